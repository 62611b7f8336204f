"""Working through the served facts that are stale or have drifted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.operations import Facts
from knowledge_lake.review import records
from knowledge_lake.review.cards import fingerprint
from knowledge_lake.review.model import Proposal

UPKEEP = ":upkeep"  # The id of their card, which no branch can have.


class Care(NamedTuple):
    """What to do with each fact, by its id."""

    shown: Mapping[str, str]  # The fingerprint of each, as the reviewer saw it.
    verify: Sequence[str]
    invalidate: Mapping[str, str]  # The reason.
    edits: Mapping[str, Mapping[str, Any]]


class StaleFacts:
    def __init__(self, facts: Facts, stale: Callable[[], Sequence[Fact]]) -> None:
        self._facts, self._stale = facts, stale

    def facts(self, pending: Sequence[Proposal]) -> list[Fact]:
        """Most pressing first, less those that a proposal already deals with."""
        proposed = records.fact_ids(pending)
        return [fact for fact in self._stale() if fact.id not in proposed]

    def carry_out(self, care: Care) -> tuple[str, str]:
        for name, shown in care.shown.items():
            if fingerprint(self._facts.get(name)) != shown:
                raise KnowledgeError(f"{name} has changed since it was shown. Nothing was saved.")
        list(self._writes(care, dry_run=True))  # So that a refusal comes before any commit.
        waiting = dict.fromkeys(fact.proposal for fact in self._writes(care, dry_run=False) if fact.proposal)
        return "done", f"It awaits review: {', '.join(waiting)}" if waiting else ""

    def _writes(self, care: Care, dry_run: bool) -> Iterator[Fact]:
        for name, fields in care.edits.items():
            mends: dict[str, Any] = {"text" if field == "body" else field: value for field, value in fields.items()}
            yield from self._facts.edit([name], dry_run=dry_run, **mends)
        # New words count as verified.
        if names := [name for name in care.verify if "body" not in care.edits.get(name, ())]:
            yield from self._facts.verify(names, dry_run=dry_run)
        for reason in dict.fromkeys(care.invalidate.values()):
            names = [name for name, why in care.invalidate.items() if why == reason]
            yield from self._facts.invalidate(names, reason=reason, dry_run=dry_run)
