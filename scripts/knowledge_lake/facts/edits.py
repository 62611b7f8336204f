"""What each write to a fact changes. Direct writes and proposals share these."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, cast

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.files import draft, file_of
from knowledge_lake.facts.model import STORED, Fact
from knowledge_lake.facts.places import overlap
from knowledge_lake.facts.rules import check_links, new_id
from knowledge_lake.facts.successors import line_of
from knowledge_lake.store.changes import NO_CHANGE, Change
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text import counted, one_line

Edit = tuple[Fact, Change]
Fields = Mapping[str, Any]


def adding(catalog: Catalog, fields: Fields, taken: Container[str] | None = None) -> Edit:
    """A new fact. Its id, if it has none, is one that is not in `taken` (by default, not in the catalog)."""
    given = {name: value for name, value in fields.items() if value is not None}
    fact_id = given.get("id") or new_id(str(given["body"]), catalog if taken is None else taken)
    fact = draft({"learned_at": catalog.today, **given, "id": fact_id})
    if repeat := repeated(catalog, fact):
        mend = f"If it still holds, run: knowledge verify {repeat.id}"
        if fact.pinned > repeat.pinned or {*fact.paths} != {*repeat.paths}:
            mend = f"To change its paths or pin it, run: knowledge edit {repeat.id}"
        raise KnowledgeError(f"This repeats the fact {repeat.id}. {mend}")
    if fact.id in catalog:
        raise KnowledgeError(f"The id {fact.id} is taken. Choose another; to replace that fact, supersede it.")
    if problems := list(check_links(Document("", fact.fields(), {}), catalog)):
        raise Invalid(problems)
    change = Change(f"Add {fact.id}\n\n{one_line(fact.body, 500)}", {fact.path: file_of(fact)}, fact.id)
    return fact._replace(origin=catalog.settings["name"]), change


def repeated(catalog: Catalog, fact: Fact, but: str = "") -> Fact | None:
    """The live fact that says the same words of the same scope, repository and place, if there is one."""
    live = (old for old in catalog.repeats(fact.body) if old.status in ("active", "upcoming") and old.id != but)
    same = (old for old in live if fact.scope in (None, old.scope) and fact.repo in (None, old.repo))
    return next((old for old in same if old.id not in fact.supersedes and overlap(old.paths, fact.paths)), None)


def successors(catalog: Catalog, fact: Fact, name: str) -> list[Fact]:
    """The live facts that have already taken the place of `name`, and that `fact` would be served beside."""
    later = line_of(catalog.db, name) - {name, fact.id, *fact.supersedes}
    live = (each for each in catalog.having("supersedes") if each.status in ("active", "upcoming")) if later else ()
    return [each for each in live if each.id in later and overlap(each.paths, fact.paths)]


def verified(store: Store, catalog: Catalog, facts: list[Fact]) -> Iterable[Fields]:
    from knowledge_lake.facts.drift.noticing import verification

    for fact in facts:
        _refuse_retired(fact, "verified")
    return verification(store, catalog, facts).values()


def invalidated(catalog: Catalog, facts: list[Fact], reason: str) -> Iterable[Fields]:
    if gone := next((fact for fact in facts if fact.invalidated_at), None):
        raise KnowledgeError(f"{gone.id} was already invalidated on {gone.invalidated_at}: {gone.invalidation_reason}")
    if not one_line(reason):
        raise KnowledgeError("The reason is empty. Say why the fact no longer holds.")
    return [{"invalidated_at": catalog.today.isoformat(), "invalidation_reason": one_line(reason)}] * len(facts)


def edited(catalog: Catalog, facts: list[Fact], fields: Fields) -> Iterable[Fields]:
    """Whoever rewords a fact vouches for it today: the old date confirmed other words."""
    for fact in facts:
        new = draft(fact.fields() | dict(fields))
        if new.body != fact.body or {*new.paths} != {*fact.paths}:
            _refuse_retired(fact, "edited")
            if (same := repeated(catalog, new, but=fact.id)) and not repeated(catalog, fact, but=fact.id):
                raise KnowledgeError(f"{fact.id} would then repeat the fact {same.id}. Invalidate one of them instead.")
        typed = {name: getattr(new, name) for name in fields}
        yield typed | ({"last_verified_at": catalog.today.isoformat()} if new.body != fact.body else {})


def changing(
    store: Store, commit: str, verb: str, facts: Sequence[Fact], mends: Iterable[Fields], why: str = ""
) -> tuple[list[Fact], Change]:
    """One change that sets the fields of each fact's mend. Returns those that change, as they will be."""
    wanted = {fact.id: _differing(fact, fields) for fact, fields in zip(facts, mends, strict=True)}
    olds = [fact for fact in facts if wanted[fact.id]]
    news = [_with(fact, wanted[fact.id]) for fact in olds]
    if not news:
        return [], NO_CHANGE
    blobs = store.git.blobs((f"{commit}:{store.prefix}{fact.path}" for fact in olds), limit=FILE_LIMIT)
    files: dict[str, bytes | None] = {}
    for old, new, data in zip(olds, news, blobs, strict=True):
        fields = {name: f"{value}\n" if name == "body" else value for name, value in wanted[old.id].items()}
        files |= {old.path: None, new.path: edit(cast("bytes", data), fields)}
    what = news[0].id if len(news) == 1 else counted(len(news), "fact")
    return news, Change(f"{verb} {what}\n\n{one_line(why)}".strip(), files, f"{verb.lower()}-{what.replace(' ', '-')}")


def invalidating(store: Store, catalog: Catalog, fact_id: str, reason: str) -> Edit:
    facts = [catalog.get(fact_id)]
    facts, change = changing(store, catalog.commit, "Invalidate", facts, invalidated(catalog, facts, reason), reason)
    return facts[0], change


def _refuse_retired(fact: Fact, done: str) -> None:
    if fact.status not in ("active", "upcoming"):
        raise KnowledgeError(f"{fact.id} is {fact.status}, so it cannot be {done}. If it holds again, add it anew.")


def _differing(fact: Fact, fields: Fields) -> Fields:
    stored = fact.fields()
    return {name: value for name, value in fields.items() if (value or None) != (stored.get(name) or None)}


def _with(fact: Fact, fields: Fields) -> Fact:
    derived = {name: value for name, value in fact._asdict().items() if name not in STORED}
    if "topic" in fields:
        derived["path"] = f"facts/{fields['topic']}/{fact.path.rpartition('/')[2]}"
    if fields.keys() & {"last_verified_at", "body", "extra"}:
        marks = [mark for mark in fact.marks if not mark.startswith(("stale", "drifted"))]
        derived |= {"stale": False, "drift": "", "marks": marks}
    if "invalidated_at" in fields:
        derived |= {"status": "invalidated", "stale": False, "marks": ["invalidated"]}
    return Fact.of(fact.fields() | dict(fields), **derived)
