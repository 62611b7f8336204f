"""Turning other tools' records into facts, all of them or none."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.api import meaning
from knowledge_lake.api.edits import repeated
from knowledge_lake.api.proposals import Proposals
from knowledge_lake.api.workspace import Change, Workspace
from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.files import draft, file_of
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.rules import check_links, new_id
from knowledge_lake.progress import progress
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.text import canonical, counted, slug
from knowledge_lake.transfer import reading
from knowledge_lake.transfer.records import Found, Passed, Record, fact_fields

_DEFAULT_TOPIC = "imported"
_PROBLEM_LIMIT = 100


class Imported(NamedTuple):
    added: list[str]  # Ids, now on the trunk.
    proposed: list[str]  # Ids, awaiting review.
    proposals: list[str]  # Where they await it.
    skipped: int  # Already there, pending, or rejected before.
    passed_over: dict[str, int]  # What was not a fact, by the reason.


def import_(workspace: Workspace, source: Path, topic: str | None, reviewed: bool | None) -> Imported:
    records, passed, problems = _sorted_out(reading.read(source))
    if reviewed is not None:
        records = [record._replace(reviewed=reviewed) for record in records]
    name, proposals = source.resolve().name, Proposals(workspace)
    batch: _Batch

    def plan(catalog: Catalog) -> Change:
        nonlocal batch
        batch = _Batch(catalog, proposals.known_among, topic)
        if found := [*islice(chain(problems, batch.take(records)), _PROBLEM_LIMIT + 1)]:
            raise _refusal(found)
        return _change(batch.reviewed, name)

    written = workspace.write(plan)
    queued = [proposals.submit(_change(batch.unreviewed, name)).where] if batch.unreviewed else []
    meaning.learn(workspace)
    added = [fact.id for fact in batch.reviewed]
    proposed = [fact.id for fact in batch.unreviewed]
    if written.proposal:
        added, proposed, queued = [], added + proposed, [written.proposal, *queued]
    return Imported(added, proposed, queued, len(records) - len(added) - len(proposed), dict(passed))


def _sorted_out(everything: Iterable[Found]) -> tuple[list[Record], Counter[str], list[Problem]]:
    records, passed, problems = [], Counter[str](), []
    for found in everything:
        if isinstance(found, Record):
            records.append(found)
        elif isinstance(found, Passed):
            passed[found.why] += 1
        else:
            problems.append(found)
            if len(problems) > _PROBLEM_LIMIT:
                raise _refusal(problems)
    return records, passed, problems


def _refusal(problems: list[Problem]) -> Invalid:
    more = Problem("", 1, f"there are more than these {_PROBLEM_LIMIT} problems", "Mend these, then import again.")
    return Invalid(sorted(problems[:_PROBLEM_LIMIT]) + ([more] if problems[_PROBLEM_LIMIT:] else []))


def _change(facts: Sequence[Fact], source: str) -> Change:
    files = {fact.path: file_of(fact) for fact in facts}
    message = f"Import {counted(len(facts), 'fact')} from {source}"
    return Change(message, files, f"import-{slug(source)[:40] or 'facts'}")


class _Batch:
    """The new facts among some records, by whether they were reviewed."""

    def __init__(self, catalog: Catalog, known_among: Callable[[list[str]], Container[str]], topic: str | None) -> None:
        self.reviewed: list[Fact] = []
        self.unreviewed: list[Fact] = []
        self._catalog, self._known_among, self._topic = catalog, known_among, topic
        self._by_id: dict[str, tuple[Record, Fact]] = {}
        self._said: set[tuple[str | None, ...]] = set()

    def __contains__(self, fact_id: object) -> bool:
        return fact_id in self._by_id or fact_id in self._catalog

    def take(self, records: Sequence[Record]) -> Iterator[Problem]:
        """It works only as far as its problems are asked for."""
        # Those with ids first, so that no id that we make up is one that a later record needs.
        for record in progress(sorted(records, key=lambda record: not record.fields.get("id")), "Importing"):
            try:
                self._take(record)
            except Invalid as error:
                yield from (problem._replace(path=record.path, line=record.line) for problem in error.problems)
            except (ValueError, RecursionError, OverflowError) as error:
                yield Problem(record.path, record.line, str(error), "Mend it, then import again.")
        self._pin()
        self.unreviewed = self._never_proposed(self.unreviewed)
        # Otherwise, what a person vouches for is committed even if someone also proposed it.
        if self._catalog.settings["protected"]:
            self.reviewed = self._never_proposed(self.reviewed)
        yield from self._dangling()

    def _pin(self) -> None:
        room = self._catalog.settings["agents"]["pin_budget"] * 4
        room -= sum(len(fact.line().encode()) + 3 for fact in self._catalog.having("pinned") if fact.pinned)
        pins = set()
        for record, fact in sorted(self._by_id.values(), key=lambda pair: pair[0].pin or 0):
            if record.pin is not None and (size := len(fact.line().encode()) + 3) <= room:
                room -= size
                pins.add(fact.id)
        for batch in (self.reviewed, self.unreviewed):
            batch[:] = [fact._replace(pinned=True) if fact.id in pins else fact for fact in batch]

    def _never_proposed(self, facts: list[Fact]) -> list[Fact]:
        known = self._known_among([fact.body for fact in facts]) if facts else ()
        return [fact for fact in facts if fact.body not in known]

    def _take(self, record: Record) -> None:
        fields = fact_fields(record, self._catalog.today)
        fact_id = fields["id"] if "id" in fields else new_id(record.name or str(fields.get("body", "")), self)
        fact = draft({"id": fact_id, "topic": self._topic or record.topic or _DEFAULT_TOPIC} | fields)
        claim = (canonical(fact.body), fact.scope, fact.repo, *fact.paths)
        if fact.id in self:
            other = self._by_id[fact.id][1] if fact.id in self._by_id else self._catalog.get(fact.id)
            if canonical(other.body) != claim[0]:
                raise Invalid([Problem("", 1, f"the id {fact.id} belongs to another fact", "Give this one a new id.")])
            if fact.invalidated_at and not other.invalidated_at:
                mend = f"Run `knowledge invalidate {fact.id}`, or leave this record out."
                raise Invalid([Problem("", 1, f"{fact.id} is invalidated here, but not in the store", mend)])
        elif self._is_new(fact, claim, has_id="id" in fields):
            self._by_id[fact.id] = record, fact
            self._said.add(claim)
            batch = self.reviewed if record.reviewed else self.unreviewed
            batch.append(fact)

    def _is_new(self, fact: Fact, claim: tuple[str | None, ...], *, has_id: bool) -> bool:
        if has_id:  # It is its own record, even where one that was invalidated says the same.
            return bool(fact.invalidated_at) or not repeated(self._catalog, fact)
        earlier = {(claim[0], old.scope, old.repo, *old.paths) for old in self._catalog.repeats(fact.body)}
        return claim not in self._said and claim not in earlier

    def _dangling(self) -> Iterator[Problem]:
        for record, fact in self._by_id.values():
            if fact.supersedes or fact.disputes:
                for problem in check_links(Document(record.path, fact.fields(), {}), self):
                    yield problem._replace(line=record.line)
            for target in (*fact.supersedes, *fact.disputes):
                if record.reviewed and target in self._by_id and not self._by_id[target][0].reviewed:
                    cause = f"this would be committed, but names {target}, which would only be proposed"
                    yield Problem(record.path, record.line, cause, "Import both with --propose or with --reviewed.")
