"""Writing what an import works out: as a commit, a proposal, or one of each."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.facts import meaning
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.edits import invalidating
from knowledge_lake.facts.exports import exported
from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.model import Fact
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.writing import write
from knowledge_lake.store.changes import Change
from knowledge_lake.store.layout import stem
from knowledge_lake.text import counted, slug
from knowledge_lake.transfer import reading
from knowledge_lake.transfer.batch import Batch, History
from knowledge_lake.transfer.origin import Origin
from knowledge_lake.transfer.records import Passed, Record
from knowledge_lake.workspace.workspace import Workspace

_ABOUT_YOU = "it is about you; import it with --personal"


class Imported(NamedTuple):
    """After a dry run, what would have been."""

    added: list[str]  # Ids, now on the main branch.
    proposed: list[str]  # Ids, awaiting review.
    proposals: list[str]  # Where they await it.
    skipped: int  # Already there, pending, rejected or left out before.
    passed_over: dict[str, int]  # What was not a fact, by the reason.
    passed: Sequence[Passed] = ()  # The same, each with its file and line.
    superseded: Sequence[str] = ()  # The ids of facts whose lines changed.
    retired: Sequence[str] = ()  # The ids of facts whose lines are gone.
    pinned: Sequence[str] = ()
    facts: Sequence[Fact] = ()  # In a dry run, the new ones and the retired.
    notes: Sequence[str] = ()  # What is left for the user to do.
    outdated: Sequence[tuple[str, str]] = ()  # A new fact's id, and a name in it that the code has lost.


class Transfer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def import_(
        self,
        source: str | os.PathLike[str],
        *,
        topic: str | None = None,
        reviewed: bool | None = None,
        dry_run: bool = False,
    ) -> Imported:
        """Import a file or folder, all of it or none. Raises Invalid with its problems.

        Records in the shape of facts become one commit, and all others one proposal, unless `reviewed` says which
        they are. `topic` is for those that name none. A `dry_run` writes nothing, and returns the facts too.
        """
        workspace, path = self._workspace, Path(source)
        store, proposals, protected = workspace.store, Proposals(workspace), workspace.settings["protected"]
        records, passed, problems = reading.read(path, store.root)
        origin = Origin(path, store, workspace.settings)
        passed += [Passed(_ABOUT_YOU, record.path) for record in records if origin.is_private(record)]
        records = [origin.placed(record) for record in records if not origin.is_private(record)]
        if reviewed is None and workspace.remote and not origin.is_shared(records):
            reviewed = False  # A commit would leave with the next sync.
        if reviewed is not None:
            records = [record._replace(reviewed=reviewed) for record in records]
        if protected or not all(record.reviewed for record in records):
            proposals.refresh()  # What teammates proposed, rejected or left out.

        def change(catalog: Catalog, facts: Sequence[Fact], retired: Sequence[Fact]) -> Change:
            files: dict[str, bytes | None] = {fact.path: file_of(fact) for fact in facts}
            for fact in retired:
                files |= invalidating(store, catalog, fact.id, str(fact.invalidation_reason))[1].files
            name = path.resolve().name
            message = f"Import {counted(len(facts), 'fact')} from {name}"
            if retired:
                message += f", and retire {len(retired):,}"
            return Change(message, files, f"import-{slug(name)[:40] or 'facts'}")

        def plan(catalog: Catalog) -> tuple[Batch, Change]:
            batch = Batch(catalog, _history(workspace, proposals, origin, records), topic)
            if all_problems := [*islice(chain(problems, batch.take(records)), reading.PROBLEM_LIMIT + 1)]:
                raise reading.refusal(all_problems)
            return batch, change(catalog, batch.facts(reviewed=True), batch.retired if reviewed else ())

        queued: list[str] = []
        notes = []
        if dry_run:
            batch, _ = workspace.read(plan)
        else:
            batch, written = write(workspace, plan)
            if written.proposal:
                queued, protected = [written.proposal], True
            retiring = () if reviewed else batch.retired
            offered = workspace.read(lambda catalog: change(catalog, batch.facts(reviewed=False), retiring))
            if offered.files:
                proposal = proposals.submit(*offered, held=not origin.is_shared(records))
                queued.append(proposal.where)
                notes.append(proposal.note or f"Next: `knowledge review`, or `knowledge approve {proposal.id}`.")
            meaning.learn(workspace)
        new = [*batch.facts(reviewed=True), *batch.facts(reviewed=False)]
        passed = sorted([*dict.fromkeys(passed), *batch.passed], key=lambda each: (each.path, each.line))
        added = [] if protected else [fact.id for fact in batch.facts(reviewed=True)]
        return Imported(
            added=added,
            proposed=[fact.id for fact in new[len(added) :]],
            proposals=queued,
            skipped=len(records) - len(new) - sum(bool(each.line) for each in batch.passed),
            passed_over=dict(Counter(each.why for each in passed)),
            passed=passed,
            superseded=[old for fact in new for old in fact.supersedes],
            retired=[fact.id for fact in batch.retired],
            pinned=[fact.id for fact in new if fact.pinned],
            facts=[*new, *batch.retired] if dry_run else [],
            notes=notes,
            outdated=batch.outdated,
        )

    def export(self, topic: str | None = None, *, scope: str | None = None, repo: str | None = None) -> list[Fact]:
        """This store's facts, of every status, and none of a layer's."""
        return exported(self._workspace, topic, scope, repo)


def _history(workspace: Workspace, proposals: Proposals, origin: Origin, records: Sequence[Record]) -> History:
    if not any(record.name for record in records):
        return History([], proposals.known_facts, (), origin)
    deletions = ("log", "-z", "--format=", "--name-only", "--diff-filter=D", "--no-renames", "--full-history")
    deleted = workspace.store.git(*deletions, workspace.trunk.commit, "--", "facts").split("\0")
    pending = [fact for proposal in proposals.pending() for fact in proposal.facts]
    return History(pending, partial(proposals.known_facts, left_out=True), set(map(stem, deleted)), origin)
