"""Preferences: boosts, blocks and style notes, which override everything computed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.layout import stem
from knowledge_lake.text import canonical
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.facts.stores import Plan

T = TypeVar("T")


class Preference(NamedTuple):
    id: str
    kind: str  # boost, block or style
    text: str
    weight: float = 2
    persona: str | None = None
    channel: str | None = None
    created_at: date | None = None
    valid_until: date | None = None
    reason: str | None = None
    path: str = ""
    proposal: str | None = None  # Where a write waits for review, if it does.

    @classmethod
    def of(cls, fields: Mapping[str, Any], path: str) -> "Preference":
        dates = {name: date.fromisoformat(fields[name]) for name in ("created_at", "valid_until") if fields.get(name)}
        return cls(**{**fields, **dates}, path=path)

    def expired(self, today: date) -> bool:
        return self.valid_until is not None and self.valid_until < today

    def applies(self, persona: str | None, channel: str | None) -> bool:
        return self.persona in (None, persona) and self.channel in (None, channel)


class Weighed(NamedTuple, Generic[T]):
    item: T
    score: float
    blocks: Sequence[Preference]
    boosts: Sequence[Preference]


class BoostsAndBlocks:
    """The blocks and boosts among some preferences."""

    def __init__(self, preferences: Iterable[Preference]) -> None:
        self._terms = None
        if terms := [(each.text, each) for each in preferences if each.kind != "style"]:
            from knowledge_lake.lake.terms import Terms

            self._terms = Terms(terms)

    def __bool__(self) -> bool:
        return self._terms is not None

    def weigh(self, item: T, score: float, text: str) -> Weighed[T]:
        matched = [match.owner for match in self._terms.find(text)] if self._terms else []
        boosts = [each for each in matched if each.kind == "boost"]
        for boost in boosts:
            score *= boost.weight
        return Weighed(item, score, [each for each in matched if each.kind == "block"], boosts)

    def allows(self, text: str) -> bool:
        return not self.weigh(None, 0, text).blocks

    def rank(self, items: Iterable[T], text: Callable[[T], str], score: Callable[[T], float]) -> list[Weighed[T]]:
        """The highest boosted score first; ties keep their order. Blocked items are marked, not removed."""
        weighed = (self.weigh(item, score(item), text(item) if self else "") for item in items)
        return sorted(weighed, key=lambda each: -each.score)


def preferences(workspace: Workspace, *, every: bool = False) -> list[Preference]:
    """Those of the store and its layers; with `every`, expired ones too. Raises Invalid rather than miss a block."""

    def all_or_none(catalog: Catalog) -> list[Preference]:
        if problems := catalog.problems("preference"):
            raise Invalid(problems)
        return _readable(catalog)

    found = [preference for layer in workspace.stack for preference in layer.read(all_or_none)]
    return [preference for preference in found if every or not preference.expired(workspace.today())]


def in_force(workspace: Workspace, persona: str | None = None, channel: str | None = None) -> list[Preference]:
    return [preference for preference in preferences(workspace) if preference.applies(persona, channel)]


def unblocked(workspace: Workspace, facts: Sequence[Fact]) -> list[Fact]:
    """Those of `facts` that no block keeps from every agent. Raises Invalid rather than miss a block."""
    blocks = [preference for preference in in_force(workspace) if preference.kind == "block"]
    if not blocks or not facts:
        return [*facts]
    rules = BoostsAndBlocks(blocks)
    return [fact for fact in facts if rules.allows(wording(fact))]


def wording(fact: Fact) -> str:
    """The text of a fact that blocks and boosts are looked for in."""
    return f"{fact.body} ; {fact.id} ; {fact.topic}"


def prefer(kind: str, text: str, **options: str | float | date | None) -> "Plan[Preference]":
    """Add a preference; `options` are its other fields. Raises KnowledgeError for an exact repeat."""
    from knowledge_lake.facts.rules import new_id
    from knowledge_lake.store import documents
    from knowledge_lake.store.changes import Change
    from knowledge_lake.store.yaml_writer import dump

    given = {name: str(value) for name, value in options.items() if value is not None}

    def plan(catalog: Catalog) -> tuple[Preference, Change]:
        paths = [*catalog.documents("preference"), *(problem.path for problem in catalog.problems("preference"))]
        name = new_id(f"{kind} {text}", set(map(stem, paths)))
        fields = {"id": name, "kind": kind, "text": text, **given, "created_at": str(catalog.today)}
        typed = documents.drafted("preference", fields)
        preference = Preference.of(typed, f"lake/preferences/{name}.yaml")
        for old in _readable(catalog):
            if _gist(old) == _gist(preference) and not old.expired(catalog.today):
                raise KnowledgeError(f"This repeats the preference {old.id}. To change it, edit {old.path}.")
        data = dump({field: typed[field] for field in fields})
        return preference, Change(f"Prefer: {name}", {preference.path: data}, name)

    return plan


def _readable(catalog: Catalog) -> list[Preference]:
    return [Preference.of(fields, path) for path, fields in catalog.documents("preference").items()]


def _gist(preference: Preference) -> tuple[str | None, ...]:
    return preference.kind, canonical(preference.text), preference.persona, preference.channel
