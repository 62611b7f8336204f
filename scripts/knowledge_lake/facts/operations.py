"""Operations on facts: all of the reading, and the writes."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypedDict, Unpack

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.reading import FactReader
from knowledge_lake.facts.stores import OpenStore, Plan, Write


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


class Facts(FactReader):
    """Writes go to this store, never to a layer. With a protected trunk they become proposals: see `Fact.proposal`."""

    def __init__(self, workspace: OpenStore, write: Write) -> None:
        super().__init__(workspace)
        self._commit_or_propose = write

    def add(self, text: str, *, topic: str, **fields: Unpack[FactFields]) -> Fact:
        """Commit a fact. Raises KnowledgeError for an exact repeat or an id in use, and Invalid for a bad field."""
        from knowledge_lake.facts import edits

        return self._write(lambda catalog: edits.adding(catalog, {**fields, "topic": topic, "body": text}))

    def verify(self, fact_id: str) -> Fact:
        """Record that a fact still holds today."""
        from knowledge_lake.facts import edits

        self._refuse_layers_fact(fact_id)
        return self._write(lambda catalog: edits.verifying(self._workspace.store, catalog, fact_id))

    def invalidate(self, fact_id: str, *, reason: str) -> Fact:
        """Stop serving a fact. Its file stays, with the day and the reason."""
        from knowledge_lake.facts import edits

        self._refuse_layers_fact(fact_id)
        return self._write(lambda catalog: edits.invalidating(self._workspace.store, catalog, fact_id, reason))

    def _refuse_layers_fact(self, fact_id: str) -> None:
        found = self._find(fact_id)
        if found.layer is not self._workspace:
            root = found.layer.store.root
            raise KnowledgeError(f"{found.id} is a fact of {found.origin}, not of this store. Add --store {root}")

    def _write(self, plan: Plan[Fact]) -> Fact:
        fact, written = self._commit_or_propose(plan)
        return fact._replace(status="proposed", proposal=written.proposal) if written.proposal else fact
