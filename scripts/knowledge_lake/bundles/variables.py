"""What a template may use. Each variable is worked out only if it is used."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from knowledge_lake.bundles.choosing import Why, choose
from knowledge_lake.bundles.fit import Sources
from knowledge_lake.bundles.model import Ranked, Request
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.catalog import Catalog, Where
from knowledge_lake.facts.gathering import gather
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.reading import FactReader
from knowledge_lake.facts.stores import OpenStore
from knowledge_lake.lake.preferences import BoostsAndBlocks, Preference, Weighed, in_force, preferences, wording
from knowledge_lake.text import counted
from knowledge_lake.text.typed import as_name
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.bundles.lake_variables import LakeVariables

T = TypeVar("T")
_LOOKUPS = (
    '`knowledge search "WORDS"`, `knowledge list --topic TOPIC`; `knowledge get ID` for evidence.',
    '`knowledge propose "FACT" --topic TOPIC --evidence "WHY"` offers one for review.',
)
_SPARE = 20  # Facts and events that are fetched beyond a limit, for blocks to remove and boosts to raise.
_EVENTS = 5


class Variables:
    def __init__(self, workspace: Workspace, request: Request) -> None:
        persona, channel, template = (
            as_name(name) if name else None for name in (request.persona, request.channel, request.template)
        )
        if request.name != "session":  # A coding agent is not the store's one persona unless it says so.
            from knowledge_lake.lake.personas import choose_persona

            persona = choose_persona(workspace, request.persona)
        self._request = request._replace(persona=persona, channel=channel, template=template)
        self._workspace, self._facts = workspace, FactReader(workspace)
        self._choose = partial(choose, explain=request.explain)
        # Read whatever the template uses, so that a bad preference stops every bundle.
        self._rules = BoostsAndBlocks(in_force(workspace, persona, channel))

    def sources(self) -> Sources:
        return {
            "query": lambda: self._request.query,
            "channel": lambda: self._request.channel,
            "template": lambda: self._request.template,
            "today": self._workspace.today,
            "pinned": self._pinned,
            "placed": self._placed,
            "facts": lambda: self._recall(self._request.query),
            "recall": lambda: self._recall,
            "facts_in": lambda: self._facts_in,
            "topics": self._topics,
            "blocks": self._blocks,
            "styles": lambda: self._preferences("style", 2),
            "boosts": lambda: self._preferences("boost", 1),
            "lookups": lambda: self._all(_LOOKUPS, str),
            "events": self._events,
            "persona": lambda: self._lake.shown_persona(),
            "item": lambda: self._lake.item,
            "entities": lambda: self._lake.entities,
            "trending": lambda: self._lake.topics,
            "items": lambda: self._lake.items,
            "weather": lambda: self._lake.weather(),
            "posts": lambda: self._lake.posts(),
            "article": lambda: self._lake.article(),
            "story": lambda: self._lake.story(),
            "said": lambda: self._lake.said,
            "names_used": lambda: self._lake.names_used(),
            "angles": lambda: self._lake.angles(),
            "performance": lambda: self._all(self._lake.performance, lambda row: row.template),
            "hint": lambda: self._lake.hint(),
            "related_facts": self._related_facts,
        }

    @cached_property
    def _lake(self) -> "LakeVariables":
        from knowledge_lake.bundles.lake_variables import LakeVariables

        return LakeVariables(self._workspace, self._request)

    def _pinned(self) -> Ranked:
        """With the other sides of their disputes. Everything else that may be dropped goes before these do."""

        def pins(_: OpenStore, catalog: Catalog) -> list[Fact]:
            facts = catalog.pinned(Where(scope=self._request.scope, repo=self._request.repo))
            return [side for fact in facts for side in (fact, *catalog.served(fact.rivals))]

        facts = {(fact.origin, fact.id): fact for fact in gather(self._workspace, pins)}
        return self._in_order(facts.values(), lambda _: "pinned", math.inf)

    def _placed(self) -> Ranked:
        """The facts whose `paths` cover the request's, those of the deepest place first."""
        facts = [fact for fact in self._listed() if fact.paths and not fact.pinned] if self._request.path else []
        facts.sort(key=lambda fact: (min(path.count("/") for path in fact.paths), _trust(fact)), reverse=True)
        return self._in_order(facts, lambda fact: f"applies in {', '.join(fact.paths)}", 8)

    def _facts_in(self, topic: str | None = None) -> Ranked:
        return self._in_order(sorted(self._listed(topic), key=_trust, reverse=True), lambda fact: f"on {fact.topic}", 2)

    def _in_order(self, facts: Iterable[Fact], why: Callable[[Fact], str], weight: float) -> Ranked:
        ranked = self._rules.rank(facts, wording, lambda _: 1)
        return self._choose(ranked, lambda fact: (fact.id, why(fact)), weight=weight)

    def _listed(self, topic: str | None = None) -> list[Fact]:
        return self._facts.list(topic, scope=self._request.scope, repo=self._request.repo, path=self._request.path)

    def _recall(self, text: str | None, limit: int = 5) -> Ranked:
        return self._best(self._recalled(text, limit), limit)

    def _related_facts(self) -> Ranked:
        """Those that bear on the task or the item; with neither, on the leading topics and entities."""
        item = self._lake.item
        texts = [self._request.query] if self._request.query else []
        if item:
            texts.append(f"{item.text} {(item.summary or '')[:200]}")
        if not texts:
            texts = [item.text for item in self._lake.items.items[:3]]
            texts += [it.name for ranked in (self._lake.topics, self._lake.entities) for it in ranked.items[:3]]
        by_id = {fact.id: fact for text in texts for fact in self._recalled(text, 5)}
        return self._best([*by_id.values()], 5)

    def _recalled(self, text: str | None, limit: int) -> list[Fact]:
        scope, repo, lexical = self._request.scope, self._request.repo, self._request.portable
        limit += _SPARE if self._rules else 0
        path = self._request.path
        return self._facts.recall(text, limit=limit, scope=scope, repo=repo, path=path, lexical=lexical) if text else []

    def _best(self, facts: Sequence[Fact], limit: int) -> Ranked:
        ranked = self._rules.rank(facts, wording, lambda fact: fact.score)
        return self._choose(ranked, _bears_on_task, limit=limit, weight=8)

    def _topics(self) -> Ranked:
        topics = self._facts.topics(scope=self._request.scope, repo=self._request.repo)
        ranked = self._rules.rank(topics, lambda topic: topic.name, lambda topic: topic.facts)
        return self._choose(ranked, lambda topic: (topic.name, counted(topic.facts, "fact")), weight=4)

    def _all(self, items: Sequence[T], name: Callable[[T], str]) -> Ranked:
        ranked = (Weighed(item, 0, (), ()) for item in items)
        return self._choose(ranked, lambda item: (name(item), "always offered"))

    def _blocks(self) -> Ranked:
        return self._preferences("block", 1)._replace(fixed=True)

    def _preferences(self, kind: str, weight: float) -> Ranked:
        def unfit(preference: Preference) -> str | None:
            if preference.expired(self._workspace.today()):
                return f"expired after {preference.valid_until}"
            if not preference.applies(self._request.persona, self._request.channel):
                return f"only for {' on '.join(filter(None, [preference.persona, preference.channel]))}"
            return None

        of_kind = [it for it in preferences(self._workspace, every=True) if it.kind == kind]
        of_kind.sort(key=lambda it: -it.weight)
        # A block overrides a boost. A note on style may well name what is not to be said.
        ranked = [Weighed(it, 0, [*self._rules.blocks(it.text)] if kind == "boost" else (), ()) for it in of_kind]
        return self._choose(ranked, lambda it: (it.text, it.id), weight=weight, unfit=unfit)

    def _events(self) -> Ranked:
        workspace, query = self._workspace, self._request.query
        if self._request.portable or not self._request.live or workspace.past_commit or not _has_journal(workspace):
            return Ranked([])
        from knowledge_lake.events.opening import open_events

        try:
            with open_events(workspace) as journal:
                events = journal.query(query or "", _EVENTS + _SPARE).events
        except KnowledgeError:
            return Ranked(["The events could not be read; `knowledge events count` says why."])
        lines = {event.line(workspace.now()): event for event in events}
        ranked = self._rules.rank(lines, lambda line: f"{lines[line].type} ; {lines[line].text}", lambda _: 1)
        return self._choose(ranked, lambda line: (line, "open, recent, or bears on the task"), limit=_EVENTS, weight=2)


def _has_journal(workspace: Workspace) -> bool:
    """Asked without loading the events engine, which most bundles would wait for in vain."""
    elsewhere = os.environ.get("KNOWLEDGE_EVENTS") or workspace.settings["events"]["journal"] != "local"
    return bool(elsewhere) or (workspace.local_dir / "events.db").exists()


def _bears_on_task(fact: Fact) -> Why:
    return fact.id, f"bears on the task, score {fact.score:.2f}"


def _trust(fact: Fact) -> tuple[object, ...]:
    return not fact.stale, ("low", "medium", "high").index(fact.confidence), fact.last_verified_at
