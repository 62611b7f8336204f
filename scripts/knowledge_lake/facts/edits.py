"""What each write to a fact changes. Direct writes and proposals share these."""

from collections.abc import Container, Mapping
from typing import Any

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.files import draft, file_of
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.places import overlap
from knowledge_lake.facts.rules import check_links, new_id
from knowledge_lake.store.changes import NO_CHANGE, Change
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text import one_line

Edit = tuple[Fact, Change]


def adding(catalog: Catalog, fields: Mapping[str, Any], taken: Container[str] | None = None) -> Edit:
    """A new fact. Its id, if it has none, is one that is not in `taken` (by default, not in the catalog)."""
    given = {name: value for name, value in fields.items() if value is not None}
    fact_id = given.get("id") or new_id(str(given["body"]), catalog if taken is None else taken)
    fact = draft({"learned_at": catalog.today, **given, "id": fact_id})
    if repeat := repeated(catalog, fact):
        mend = f"If it still holds, run: knowledge verify {repeat.id}"
        if fact.pinned > repeat.pinned or {*fact.paths} != {*repeat.paths}:
            mend = f"To change its paths or pin it, add: --supersedes {repeat.id}"
        raise KnowledgeError(f"This repeats the fact {repeat.id}. {mend}")
    if fact.id in catalog:
        raise KnowledgeError(f"The id {fact.id} is taken. Choose another; to replace that fact, supersede it.")
    if problems := list(check_links(Document("", fact.fields(), {}), catalog)):
        raise Invalid(problems)
    change = Change(f"Add {fact.id}\n\n{one_line(fact.body, 500)}", {fact.path: file_of(fact)}, fact.id)
    return fact._replace(origin=catalog.settings["name"]), change


def repeated(catalog: Catalog, fact: Fact) -> Fact | None:
    """The live fact that says the same words of the same scope, repository and place, if there is one."""
    live = (old for old in catalog.repeats(fact.body) if old.status in ("active", "upcoming"))
    same = (old for old in live if fact.scope in (None, old.scope) and fact.repo in (None, old.repo))
    return next((old for old in same if old.id not in fact.supersedes and overlap(old.paths, fact.paths)), None)


def verifying(store: Store, catalog: Catalog, fact_id: str) -> Edit:
    fact = catalog.get(fact_id)
    if fact.status not in ("active", "upcoming"):
        raise KnowledgeError(f"{fact.id} is {fact.status}, so it cannot be verified. If it holds again, add it anew.")
    if fact.last_verified_at >= catalog.today:
        return fact, NO_CHANGE
    marks = [mark for mark in fact.marks if not mark.startswith("stale")]
    fresh = fact._replace(last_verified_at=catalog.today, stale=False, marks=marks)
    files = _edited(store, catalog, fact, last_verified_at=catalog.today.isoformat())
    return fresh, Change(f"Verify {fact.id}", files, f"verify-{fact.id}")


def invalidating(store: Store, catalog: Catalog, fact_id: str, reason: str) -> Edit:
    fact, reason = catalog.get(fact_id), one_line(reason)
    if fact.invalidated_at:
        raise KnowledgeError(f"{fact.id} was already invalidated on {fact.invalidated_at}: {fact.invalidation_reason}")
    if not reason:
        raise KnowledgeError("The reason is empty. Say why the fact no longer holds.")
    gone = fact._replace(invalidated_at=catalog.today, invalidation_reason=reason, status="invalidated")
    files = _edited(store, catalog, fact, invalidated_at=catalog.today.isoformat(), invalidation_reason=reason)
    change = Change(f"Invalidate {fact.id}\n\n{reason}", files, f"invalidate-{fact.id}")
    return gone._replace(stale=False, marks=["invalidated"]), change


def _edited(store: Store, catalog: Catalog, fact: Fact, **fields: object) -> dict[str, bytes]:
    return {fact.path: edit(store.read(catalog.commit, fact.path) or b"", fields)}
