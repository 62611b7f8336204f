"""The lake as one persona on one channel sees it: by their preferences, and by what the channel has had."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from knowledge_lake.lake import log, personas
from knowledge_lake.lake.model import Item, Outcome
from knowledge_lake.lake.preferences import BoostsAndBlocks, Weighed, in_force
from knowledge_lake.lake.steering import Steer, Steering, by_meaning
from knowledge_lake.lake.view import View
from knowledge_lake.store.lake_identity import Identity, as_of
from knowledge_lake.workspace.workspace import Workspace

T = TypeVar("T")


class Audience:
    """With `lexical`, items are ranked without the sentence model, and so alike on every machine."""

    def __init__(self, workspace: Workspace, persona: str | None, channel: str | None, lexical: bool = False) -> None:
        self._workspace, self._persona, self._channel, self._lexical = workspace, persona, channel, lexical

    @cached_property
    def persona(self) -> Identity | None:
        return as_of(personas.snapshots(self._workspace), self._workspace.today()).get(self._persona or "")

    def fresh(self) -> list[Item]:
        return [each.item for each in self._fresh() if not each.blocks and not self._closed(each.item)]

    @cached_property
    def _rules(self) -> BoostsAndBlocks:
        return BoostsAndBlocks(in_force(self._workspace, self._persona, self._channel))

    @cached_property
    def _drafts(self) -> list[Outcome]:
        """Those of every persona, since the channel's readers see them all."""
        return self._read(lambda view: view.with_subjects(view.drafts(None, self._channel)))

    @cached_property
    def _drafted(self) -> dict[str | None, str]:
        return {draft.item: draft.status for draft in self._drafts}

    @cached_property
    def _candidates(self) -> list[Item]:
        return self._read(View.fresh)

    @cached_property
    def _steered(self) -> dict[str, Steer]:
        interests = self.persona.interests if self.persona else ()
        steering = self._read(lambda view: Steering(view, self._drafts, interests))
        likeness = by_meaning(self._workspace, [] if self._lexical else steering.texts(self._candidates))
        return {item.id: steering.steer(item, likeness) for item in self._candidates}

    def _fresh(self) -> list[Weighed[Item]]:
        """Each further item on a topic counts for half as much, so that one topic does not fill the list."""
        offered: Counter[str | None] = Counter()
        spread = []
        for each in self._rules.rank(self._candidates, item_text, lambda it: it.score * self._steered[it.id].factor):
            item = each.item._replace(score=each.score)
            spread.append(each._replace(item=item, score=each.score * 0.5 ** offered[item.topic]))
            if not each.blocks and not self._closed(item):
                offered[item.topic] += 1
        return sorted(spread, key=lambda each: -each.score)

    def _closed(self, item: Item) -> str | None:
        """Why a fresh item is not offered."""
        if item.id in self._drafted:
            return f"a draft about it was {self._drafted[item.id]}"
        return "drafts were rejected for its subject" if self._steered[item.id].refused else None

    def _read(self, work: Callable[[View], T]) -> T:
        return log.read(self._workspace, work)


def item_text(item: Item) -> str:
    return " ; ".join(filter(None, [item.text, item.summary, item.topic, item.source, item.url, *item.entities]))
