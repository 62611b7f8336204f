"""The lake as one persona on one channel sees it: by their preferences, and less what they have drafted."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from knowledge_lake.lake import log, personas
from knowledge_lake.lake.model import Item, Outcome
from knowledge_lake.lake.preferences import BoostsAndBlocks, Preference, Weighed, in_force
from knowledge_lake.lake.view import View
from knowledge_lake.store.lake_identity import Identity, as_of
from knowledge_lake.workspace.workspace import Workspace

T = TypeVar("T")
_INTEREST = 1.5  # What a persona's interest multiplies a score by.


class Audience:
    def __init__(self, workspace: Workspace, persona: str | None, channel: str | None) -> None:
        self._workspace, self._audience = workspace, (persona, channel)

    @cached_property
    def persona(self) -> Identity | None:
        return as_of(personas.snapshots(self._workspace), self._workspace.today()).get(self._audience[0] or "")

    def fresh(self) -> list[Item]:
        return [each.item for each in self._fresh() if self._is_open(each)]

    @cached_property
    def _rules(self) -> BoostsAndBlocks:
        interests = self.persona.interests if self.persona else ()
        boosts = [Preference(f"the persona's interest in {each}", "boost", each, _INTEREST) for each in interests]
        return BoostsAndBlocks([*in_force(self._workspace, *self._audience), *boosts])

    @cached_property
    def _drafts(self) -> list[Outcome]:
        return self._read(lambda view: view.drafts(*self._audience))

    @cached_property
    def _drafted(self) -> dict[str | None, str]:
        return {draft.item: draft.status for draft in self._drafts}

    def _fresh(self) -> list[Weighed[Item]]:
        """Each further item on a topic counts for half as much, so that one topic does not fill the list."""
        offered: Counter[str | None] = Counter()
        spread = []
        for each in self._rules.rank(self._read(View.fresh), item_text, lambda item: item.score):
            item = each.item._replace(score=each.score)
            spread.append(each._replace(item=item, score=each.score * 0.5 ** offered[item.topic]))
            if self._is_open(each):
                offered[item.topic] += 1
        return sorted(spread, key=lambda each: -each.score)

    def _is_open(self, fresh: Weighed[Item]) -> bool:
        return not fresh.blocks and fresh.item.id not in self._drafted

    def _read(self, work: Callable[[View], T]) -> T:
        return log.read(self._workspace, work)


def item_text(item: Item) -> str:
    return " ; ".join(filter(None, [item.text, item.summary, item.topic, item.source, item.url, *item.entities]))
