"""Preferences: boosts, blocks and style notes, which override everything computed."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.files import write_atomically
from knowledge_lake.lake.curation import Curation, key_of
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
    aliases: Sequence[str] = ()  # Of a block on an entity: its other names, which are blocked too.
    surname: str | None = None  # Of a block on a person. It is blocked too, but not after one of `namesakes`.
    namesakes: Sequence[str] = ()  # The first names of other people who have that surname.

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
        rules = [each for each in preferences if each.kind != "style"]
        self._people = [each for each in rules if each.surname]
        self._terms = {}
        for kind in {each.kind for each in rules}:
            from knowledge_lake.lake.terms import Terms

            self._terms[kind] = Terms((term, it) for it in rules if it.kind == kind for term in (it.text, *it.aliases))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def blocks(self, text: str) -> dict[Preference, str]:
        """Those that match `text`, each with the words that matched."""
        if "block" not in self._terms:
            return {}
        from knowledge_lake.lake.terms import has_surname

        found = {it: it.surname for it in self._people if it.surname and has_surname(text, it.surname, it.namesakes)}
        return found | self._terms["block"].find(text)

    def allows(self, text: str) -> bool:
        return not self.blocks(text)

    def rank(self, items: Iterable[T], text: Callable[[T], str], score: Callable[[T], float]) -> Iterator[Weighed[T]]:
        """The highest boosted score first; ties keep their order. A blocked item is marked, once it is reached."""
        boosted = []
        for item in items:
            boosts = [*self._terms["boost"].find(text(item))] if "boost" in self._terms else []
            boosted.append((math.prod((boost.weight for boost in boosts), start=score(item)), item, boosts))
        for final, item, boosts in sorted(boosted, key=lambda each: -each[0]):
            yield Weighed(item, final, [*self.blocks(text(item))], boosts)


def preferences(workspace: Workspace, *, every: bool = False) -> list[Preference]:
    """Those of the store and its layers; with `every`, expired ones too. Raises Invalid rather than miss a block."""

    def all_or_none(catalog: Catalog) -> list[Preference]:
        if problems := catalog.problems("preference"):
            raise Invalid(problems)
        return _readable(catalog)

    found = [preference for layer in workspace.stack for preference in layer.read(all_or_none)]
    today = workspace.today()
    found = [preference for preference in found if every or not preference.expired(today)]
    if not any(preference.kind == "block" for preference in found):
        return found
    curation = Curation(entry for layer in workspace.stack for entry in layer.read(_entities))
    found = [_with_aliases(each, curation) if each.kind == "block" else each for each in found]
    names = {each.text: [each.text, *each.aliases] for each in found if each.kind == "block"}
    names = {text: each for text, each in names.items() if " " in "".join(each)}
    people = _surnames(workspace, names) if names else {}
    for place, each in enumerate(found):
        if each.kind == "block" and each.text in people:
            surname, namesakes = people[each.text]
            found[place] = each._replace(surname=surname, namesakes=tuple(namesakes))
    return found


def _entities(catalog: Catalog) -> list[Mapping[str, Any]]:
    if problems := catalog.problems("entities"):
        raise Invalid(problems)
    return [entry for document in catalog.documents("entities").values() for entry in document["entities"]]


def _with_aliases(block: Preference, curation: Curation) -> Preference:
    names = entry.names if (entry := curation.find(block.text)) else ()
    return block._replace(aliases=tuple(name for name in names if key_of(name) != key_of(block.text)))


def _surnames(workspace: Workspace, names: dict[str, list[str]]) -> dict[str, Any]:
    """For each block with these `names`, a surname and namesakes. They are kept, as the log is too slow for a hook."""
    from knowledge_lake.lake import branch

    file, key = workspace.index_dir / "surnames.json", [workspace.trunk.commit, branch.stamp(workspace), names]
    with suppress(OSError, ValueError):
        kept_key, kept = json.loads(file.read_bytes())
        if kept_key == key:
            return dict(kept)
    from knowledge_lake.lake import log
    from knowledge_lake.lake.names.surnames import surname_of

    found = log.read(
        workspace, lambda view: {it: surname_of(view.ledger, view.curation("entities"), names[it]) for it in names}
    )
    if not workspace.past_commit:  # Or a look at the past would send the next hook to the log.
        with suppress(OSError):
            write_atomically(file, json.dumps([key, found]).encode())
    return found


def in_force(workspace: Workspace, persona: str | None = None, channel: str | None = None) -> list[Preference]:
    return [each for each in preferences(workspace) if each.applies(persona, channel)]


def unblocked(workspace: Workspace, facts: Sequence[Fact]) -> list[Fact]:
    """Those of `facts` that no block keeps from every agent. Raises Invalid rather than miss a block."""
    rules = BoostsAndBlocks(preference for preference in in_force(workspace) if preference.kind == "block")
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
