"""What the lake holds at one commit and time."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from knowledge_lake.decay import faded
from knowledge_lake.errors import NotFound
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.lake.curation import Curation, key_of
from knowledge_lake.lake.ledger import Ledger
from knowledge_lake.lake.lists import entries
from knowledge_lake.lake.model import DAY, Current, Item, Outcome, Record
from knowledge_lake.lake.names import surnames
from knowledge_lake.lake.performance import Performance, is_verdict, latest_outcomes, performance
from knowledge_lake.lake.scores import Scores
from knowledge_lake.lake.topics import ids
from knowledge_lake.store.index import Index
from knowledge_lake.text import one_line

OUTCOME_LIMIT = 2000  # Rates, hints and recent posts rest on this many of the latest outcomes.
FRESH_LIMIT = 2000


class View:
    """Valid only inside the `log.read` that passed it."""

    def __init__(self, index: Index, catalog: Catalog, now: datetime, unshared: Callable[[], list[Record]]) -> None:
        self._unshared = unshared
        self.index, self.catalog, self.now = index, catalog, now
        self.settings: dict[str, Any] = catalog.settings["lake"]
        self.ledger = Ledger(index.db, self.settings["decay"])
        self._curations: dict[Current, Curation] = {}

    def curation(self, current: Current) -> Curation:
        """The curated names, with what the log adds to them."""
        if current not in self._curations:
            listed = entries(self.catalog, current)
            if current == "topics":
                self._curations[current] = Curation(ids.with_ids(self.ledger, listed))
            else:
                self._curations[current] = Curation([*listed, *surnames.as_aliases(self.ledger, Curation(listed))])
        return self._curations[current]

    def topic_id(self, name: str) -> str | None:
        """What the log has for the topic that is shown as `name`."""
        curated = self.curation("topics").find(name)
        return curated.id if curated else ids.called(self.ledger, name)

    def topic_ids(self, name: str) -> list[str]:
        """All that the log has for the topic that is shown as `name`."""
        curated = self.curation("topics").find(name)
        return [*(curated.ids if curated else filter(None, [ids.called(self.ledger, name)]))]

    def scores(self, current: Current) -> Scores:
        return Scores(self.ledger, current, self.curation(current), self.settings)

    def items(self, days: float | None = None, limit: int | None = None) -> list[Item]:
        """The latest first, under their curated names."""
        since = 0 if days is None else self.now.timestamp() - days * DAY
        own = [item for item in map(Item.of, self._own("note")) if item.at.timestamp() >= since]
        items = [*own, *map(Item.of, self.ledger.latest(since=since, limit=limit))]
        return self.named(sorted(items, key=lambda item: item.at, reverse=True)[:limit])

    def item(self, item_id: str) -> Item:
        if item := self._by_id([one_line(item_id)]):
            return item[0]
        raise NotFound(f"The lake has no item {item_id!r}. `knowledge lake show items` lists their ids.")

    def fresh(self) -> list[Item]:
        """What flowed in lately on a topic with momentum, scored, the best first."""
        momentum = {key_of(topic.name): topic.score for topic in self.scores("topics").at(self.now)}
        scored = []
        for item in self.items(self.settings["fresh_days"], FRESH_LIMIT):
            if item.topic and (score := momentum.get(key_of(item.topic))):
                # A first pull brings in a feed's back catalogue, which ranks behind the news, but by its topic.
                age = min((self.now - (item.published or item.at)).total_seconds(), 30 * DAY)
                scored.append(item._replace(score=faded(score, age, factor=self.ledger.factor, period=DAY)))
        return sorted(scored, key=lambda item: -item.score)

    def weather(self) -> list[Item]:
        """Each place's latest reading, if it is from the last day."""
        readings = [item for item in self.items(1, FRESH_LIMIT) if item.kind == "weather"]
        in_order = sorted(readings, key=lambda item: item.published or item.at)
        return [*{item.source: item for item in in_order}.values()]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [*map(Outcome.of, [*self._own("outcome"), *self.ledger.latest(outcomes=True, limit=OUTCOME_LIMIT)])]

    def drafts(self, persona: str | None, channel: str | None) -> list[Outcome]:
        """Each draft's last outcome. One that names no persona or channel belongs to all of them."""
        return [
            draft
            for draft in latest_outcomes(self.outcomes)
            if (not persona or draft.persona in (None, persona)) and (not channel or draft.channel in (None, channel))
        ]

    def subjects(self, drafts: Sequence[Outcome]) -> dict[str, Item]:
        """The items that `drafts` are about, by id."""
        return {item.id: item for item in self._by_id([draft.item for draft in drafts if draft.item])}

    def with_subjects(self, drafts: Sequence[Outcome]) -> list[Outcome]:
        """`drafts` with their topics and the names in their texts, as these are called now."""
        subjects = self.subjects(drafts)
        logged = self.named([Item(it.id, it.at, "outcome", topic=it.topic, entities=it.entities) for it in drafts])
        found = []
        for draft, own in zip(drafts, logged, strict=True):
            item = subjects.get(draft.item or "", own)
            names = own.entities or tuple(name for name in item.entities if name in (draft.text or ""))
            found.append(draft._replace(topic=item.topic, entities=names))
        return found

    def posts(self, drafts: Sequence[Outcome]) -> list[Outcome]:
        """Those that were lately published, or approved to be."""
        since = self.now.timestamp() - self.settings["recent_days"] * DAY
        said = (draft for draft in drafts if draft.status in ("approved", "published"))
        return [post for post in said if post.text and post.at.timestamp() >= since]

    def performance(self, drafts: Sequence[Outcome], may_say: Callable[[str], bool] = bool) -> list[Performance]:
        """A reason that fails `may_say` is left out of the hints."""
        muted = [
            draft if not is_verdict(draft) or may_say(draft.reason or "") else draft._replace(reason=None)
            for draft in drafts
        ]
        half_life, enough = self.settings["outcome_half_life_days"], self.settings["hint_after"]
        return performance(muted, self.now, half_life=half_life, enough=enough)

    def _by_id(self, item_ids: Sequence[str]) -> list[Item]:
        own = {record["id"]: record for record in self._own("note")}
        records = filter(None, (self.ledger.get(each) or own.get(each) for each in item_ids))
        return self.named([Item.of(record) for record in records if record["kind"] != "outcome"])

    def _own(self, kind: str) -> list[Record]:
        return [record for record in self._unshared() if record["kind"] == kind]

    def named(self, items: Sequence[Item]) -> list[Item]:
        """`items` with the names that their topics and entities have now."""
        entities, topics = self.curation("entities"), self.curation("topics")
        names = ids.names(self.ledger, {item.topic for item in items if item.topic})
        return [
            item._replace(
                topic=item.topic and (topics.shown(item.topic) if topics.find(item.topic) else names[item.topic]),
                entities=tuple(dict.fromkeys(filter(None, map(entities.shown, item.entities)))),
            )
            for item in items
        ]
