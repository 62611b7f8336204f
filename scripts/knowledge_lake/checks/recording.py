"""Acting on what a sweep found."""

import json
from collections.abc import Sequence

from knowledge_lake.checks.run import EXPIRED, CheckedFact, Swept
from knowledge_lake.database import AMONG
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.files import forget_redated, redated
from knowledge_lake.facts.model import Fact
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.writing import write
from knowledge_lake.store.changes import Change
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text import counted
from knowledge_lake.workspace.workspace import Workspace

_LISTED_LIMIT = 100
_EVIDENCE_LIMIT = 100  # The schema's.


class Recorder:
    """At most one commit and one proposal; with a protected trunk, only the proposal."""

    def __init__(self, workspace: Workspace, facts: Sequence[Fact], checked_at: str) -> None:
        self._workspace, self._checked_at = workspace, checked_at
        self._facts = {fact.id: fact for fact in facts}
        self._proposals, self._today = Proposals(workspace), workspace.today()

    def write(self, swept: Swept, due: list[str]) -> Swept:
        try:
            if self._workspace.settings["protected"]:
                return self._propose(swept, due)
            return self._record(self._propose(swept, []), due)
        finally:
            forget_redated()

    def _worth_review(self, due: list[str], ended: list[CheckedFact]) -> bool:
        """Verifications alone take a person's time only once a fact is half way to stale, or they would every day."""
        patience = self._workspace.settings["stale_after_days"] / 2
        return bool(ended) or any((self._today - self._facts[it].last_verified_at).days >= patience for it in due)

    def _record(self, swept: Swept, due: list[str]) -> Swept:
        def plan(catalog: Catalog) -> tuple[list[str], Change]:
            edited = self._edited_meanwhile(catalog)
            unedited = [name for name in due if name not in edited]
            message = f"Verify {counted(len(unedited), 'fact')}\n\nTheir checks hold."
            return unedited, Change(message, self._files(catalog, unedited, []), f"sweep-{self._today}")

        if not due:
            return swept
        recorded, written = write(self._workspace, plan)
        awaiting = [f"This is an agent's shell, so the verifications await review at {written.proposal}"]
        notes = [*swept.notes, *awaiting] if written.proposal else swept.notes
        return swept._replace(commit=written.commit, recorded=recorded, notes=notes)

    def _propose(self, swept: Swept, due: list[str]) -> Swept:
        ended = [*swept.refuted, *swept.expired]
        if not self._worth_review(due, ended):
            return swept
        workspace, proposals = self._workspace, self._proposals
        if outdated := proposals.refresh():
            swept = swept._replace(notes=[*swept.notes, outdated])
        with workspace.store.lock():  # Or two sweeps at once would both find nothing pending.
            due, ended = self._not_yet_proposed(due, ended)
            if not self._worth_review(due, ended):
                return swept
            files = workspace.read(lambda catalog: self._files(catalog, due, ended))
            name = f"invalidate-{ended[0].id}" if len(ended) == 1 and not due else f"sweep-{self._today}"
            proposal = proposals.queue(Change(_message(ended, len(due)), files, name))
        proposal = proposals.deliver(proposal)
        return swept._replace(
            recorded=due,
            proposed=[finding.id for finding in ended],
            proposal=proposal.id,
            where=proposal.where,
            notes=[*swept.notes, proposal.note] if proposal.note else swept.notes,
        )

    def _not_yet_proposed(self, due: list[str], ended: list[CheckedFact]) -> tuple[list[str], list[CheckedFact]]:
        """Any pending change holds back a verification; only another invalidation, or new checks, an invalidation."""
        pending = self._proposals.pending()
        actions = [pair for proposal in pending for pair in proposal.actions.items()]
        offered = (fact for proposal in pending for fact in proposal.facts if fact.id in self._facts)
        rechecked = {fact.id for fact in offered if fact.checks != self._facts[fact.id].checks}
        edited = self._workspace.read(self._edited_meanwhile)
        known = self._proposals.known_facts(
            self._facts[finding.id]._replace(invalidated_at=self._today, invalidation_reason=_reason(finding))
            for finding in ended
        )
        touched = edited | {name for name, _ in actions}
        settled = edited | rechecked | set(known) | {name for name, action in actions if action == "invalidate"}
        return [name for name in due if name not in touched], [each for each in ended if each.id not in settled]

    def _edited_meanwhile(self, catalog: Catalog) -> set[str]:
        """The ids of facts that changed while the checks ran, which was outside the lock."""
        paths = {entry.path for entry in self._workspace.store.changes(self._checked_at, catalog.commit, ["facts"])}
        return {fact.id for fact in self._facts.values() if fact.path in paths}

    def _files(self, catalog: Catalog, held: list[str], ended: list[CheckedFact]) -> dict[str, bytes]:
        store, files = self._workspace.store, {}
        endings = {self._facts[finding.id].path: self._invalidation(finding) for finding in ended}
        fields = dict(catalog.db.execute(f"SELECT path, data FROM facts WHERE id {AMONG}", [json.dumps(held)]))
        wanted = endings.keys() | fields.keys()
        entries = [entry for entry in store.changes(None, catalog.commit, ["facts"]) if entry.path in wanted]
        for path, data in store.contents(entries):
            if isinstance(data, bytes) and path in endings:
                files[path] = edit(data, endings[path])
            elif isinstance(data, bytes):
                files[path] = redated(path, data, json.loads(fields[path]), self._today.isoformat())
        return files

    def _invalidation(self, finding: CheckedFact) -> dict[str, object]:
        fields: dict[str, object] = {"invalidated_at": self._today.isoformat(), "invalidation_reason": _reason(finding)}
        if finding.evidence:
            kept = self._facts[finding.id].evidence[: _EVIDENCE_LIMIT - 1]
            fields["evidence"] = [*kept, f"Refuted by {finding.evidence}"]
        return fields


def _reason(finding: CheckedFact) -> str:
    return f"{'Expired' if finding.state == EXPIRED else 'Check failed'}: {finding.reason}"


def _message(ended: Sequence[CheckedFact], held: int) -> str:
    deeds = []
    if ended:
        deeds.append(f"invalidate {ended[0].id if len(ended) == 1 else counted(len(ended), 'fact')}")
    if held:
        deeds.append(f"verify {counted(held, 'fact')}")
    lines = [f"Sweep: {' and '.join(deeds)}", ""]
    for finding in ended[:_LISTED_LIMIT]:
        lines.append(f"- {finding.id}: {_reason(finding)}" + (f" ({finding.evidence})" if finding.evidence else ""))
    if len(ended) > _LISTED_LIMIT:
        lines.append(f"- and {len(ended) - _LISTED_LIMIT:,} more")
    return "\n".join(lines)
