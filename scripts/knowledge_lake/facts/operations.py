"""Operations on facts: all of the reading, and the writes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.reading import FactList, FactReader, where_of
from knowledge_lake.facts.stores import OpenStore, Plan, Write
from knowledge_lake.store.changes import Change
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.facts.approvals import Revision

One = str | Fact
Several = list[str] | list[Fact] | tuple[str, ...]


class FactFields(TypedDict, total=False):
    """What may be said of a new fact besides its text and topic."""

    id: str | None
    scope: str | None
    confidence: str | None
    source: str | None
    evidence: Sequence[str] | str | None
    provenance: str | None
    repo: str | None
    paths: Sequence[str] | str | None
    pinned: bool | None
    holder: str | None
    learned_at: date | str | None
    valid_from: date | str | None
    valid_until: date | str | None
    supersedes: Sequence[str] | str | None
    disputes: Sequence[str] | str | None
    checks: Sequence[Mapping[str, Any]] | None
    not_secret: Sequence[str] | str | None
    extra: Mapping[str, Any] | None


class Mends(TypedDict, total=False):
    """What `edit` can set. An empty list of paths means anywhere."""

    text: str | None
    topic: str | None
    paths: Sequence[str] | str | None
    pinned: bool | None
    not_secret: Sequence[str] | str | None


class Facts(FactReader):
    """Writes go to this store, never to a layer. With a protected trunk they become proposals: see `Fact.proposal`.

    Given a list of ids or facts, a write changes all in one commit or none, and returns those that it changed.
    With `dry_run` it returns the same and writes nothing.
    """

    def __init__(
        self, workspace: OpenStore, write: Write, ask_forge: "Callable[[Sequence[Revision]], Sequence[Revision]]"
    ) -> None:
        super().__init__(workspace)
        self._commit_or_propose, self._ask_forge = write, ask_forge

    def history(self, fact_id: str) -> "Sequence[Revision]":
        """The commits that changed a fact, newest first. If git does not say who approved one, the forge may."""
        from knowledge_lake.facts.approvals import revisions

        name, layer, *_ = self._find(fact_id)
        found = revisions(layer.store.git, *layer.read(lambda catalog: (catalog.commit, catalog.get(name))))
        return self._ask_forge(found) if layer is self._workspace else found

    def add(self, text: str, *, topic: str, **fields: Unpack[FactFields]) -> Fact:
        """Commit a fact. Raises KnowledgeError for an exact repeat or an id in use, and Invalid for a bad field."""
        from knowledge_lake.facts import edits

        given = {**fields, "topic": topic, "body": text}
        fact, written = self._commit_or_propose(lambda catalog: edits.adding(catalog, given))
        return _awaiting(fact, written.proposal)

    def select(
        self, *, topic: str | None = None, path: str | Path | None = None, source: str | None = None
    ) -> FactList:
        """This store's served facts that match all that is given, to pass to `verify`, `invalidate`, `edit` or `move`.

        `path` takes those whose own `paths` reach that file or folder. `source` also takes each line and part of it.
        """
        where = where_of(topic, None, None, path)
        facts = self._workspace.read(lambda catalog: catalog.facts(where))
        return [fact for fact in facts if (path is None or fact.paths) and (source is None or _is_from(fact, source))]

    @overload
    def verify(self, fact_id: One, *, dry_run: bool = False) -> Fact: ...
    @overload
    def verify(self, fact_id: Several, *, dry_run: bool = False) -> FactList: ...
    def verify(self, fact_id: One | Several, *, dry_run: bool = False) -> Fact | FactList:
        """Record that a fact still holds today."""
        from knowledge_lake.facts import edits

        return self._change("Verify", fact_id, partial(edits.verified, self._workspace.store), dry_run)

    @overload
    def invalidate(self, fact_id: One, *, reason: str, dry_run: bool = False) -> Fact: ...
    @overload
    def invalidate(self, fact_id: Several, *, reason: str, dry_run: bool = False) -> FactList: ...
    def invalidate(self, fact_id: One | Several, *, reason: str, dry_run: bool = False) -> Fact | FactList:
        """Stop serving a fact. Its file stays, with the day and the reason."""
        from knowledge_lake.facts import edits

        return self._change("Invalidate", fact_id, partial(edits.invalidated, reason=reason), dry_run, reason)

    @overload
    def edit(self, fact_id: One, *, dry_run: bool = False, **mends: Unpack[Mends]) -> Fact: ...
    @overload
    def edit(self, fact_id: Several, *, dry_run: bool = False, **mends: Unpack[Mends]) -> FactList: ...
    def edit(self, fact_id: One | Several, *, dry_run: bool = False, **mends: Unpack[Mends]) -> Fact | FactList:
        """Mend a fact in place. It keeps its id; new text counts as verified today, by whoever wrote it."""
        from knowledge_lake.facts import edits

        if unknown := sorted(mends.keys() - Mends.__annotations__.keys()):
            raise TypeError(f"edit() got an unexpected keyword argument {unknown[0]!r}")
        fields = {"body" if name == "text" else name: value for name, value in mends.items() if value is not None}
        if not fields:
            raise KnowledgeError("There is nothing to change. Give a new text, topic or paths, or pin or unpin it.")
        if "body" in fields and len(self._own_ids(fact_id)) > 1:
            raise KnowledgeError("Several facts cannot have one text. Edit them one at a time.")
        return self._change("Edit", fact_id, partial(edits.edited, fields=fields), dry_run)

    def move(self, topic: str, *, to: str, dry_run: bool = False) -> FactList:
        """Rename a topic, or merge it into another. Its retired facts and its owners go with it."""
        from knowledge_lake.facts.moving import moving

        return self._write(lambda catalog: moving(self._workspace.store, catalog, topic, to), dry_run)

    def _change(
        self,
        verb: str,
        named: One | Several,
        mend: Callable[[Catalog, FactList], Iterable[Mapping[str, Any]]],
        dry_run: bool,
        why: str = "",
    ) -> Fact | FactList:
        from knowledge_lake.facts.edits import changing

        def plan(catalog: Catalog) -> tuple[FactList, Change]:
            facts = [*{fact.id: fact for fact in map(catalog.get, ids)}.values()]
            return changing(self._workspace.store, catalog.commit, verb, facts, mend(catalog, facts), why)

        ids = self._own_ids(named)
        facts = self._write(plan, dry_run)
        if isinstance(named, str | Fact):
            return facts[0] if facts else self.get(ids[0])
        return facts

    def _own_ids(self, named: One | Several) -> Sequence[str]:
        given = [named] if isinstance(named, str | Fact) else named
        found = [self._find(each if isinstance(each, str) else each.id) for each in given]
        if other := next((each for each in found if each.layer is not self._workspace), None):
            root = other.layer.store.root
            raise KnowledgeError(f"{other.id} is a fact of {other.origin}, not of this store. Add --store {root}")
        return [*dict.fromkeys(each.id for each in found)]

    def _write(self, plan: Plan[FactList], dry_run: bool) -> FactList:
        if dry_run:
            return self._workspace.read(plan)[0]
        facts, written = self._commit_or_propose(plan)
        return [_awaiting(fact, written.proposal) for fact in facts]


def _awaiting(fact: Fact, proposal: str | None) -> Fact:
    return fact._replace(status="proposed", proposal=proposal) if proposal else fact


def _is_from(fact: Fact, source: str) -> bool:
    """AGENTS.md takes AGENTS.md:12, and docs takes docs/a.md; INC-1 does not take INC-12."""
    start = one_line(source).removeprefix("./").rstrip("/")
    return bool(start and fact.source and re.match(rf"{re.escape(start)}($|[:#/])", fact.source))
