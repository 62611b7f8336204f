"""One sitting of review: what awaits a decision at this moment, and what the reviewer decides."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.review import records
from knowledge_lake.review.branching import edited_facts
from knowledge_lake.review.comparing import Compared, compare
from knowledge_lake.review.held import Decision, HeldDecisions
from knowledge_lake.review.model import CLAIMS, Edits, Proposal, Verdict
from knowledge_lake.review.notes import Notes
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.report.findings import Report
from knowledge_lake.review.report.reporter import Reporter
from knowledge_lake.review.stale import UPKEEP, Care, StaleFacts
from knowledge_lake.workspace.workspace import Workspace

_REFRESH_SECONDS = 30


class Step(NamedTuple):
    """Approve a proposal, with any edits, or reject it if there is a reason."""

    id: str
    commit: str
    reason: str | None = None
    edits: Edits | None = None


class ReviewSession:
    """Only carrying out a decision waits for the remote. Its news is fetched in the background."""

    def __init__(
        self, workspace: Workspace, upkeep: StaleFacts, grace: float, report_failure: Callable[[str], None]
    ) -> None:
        self.name = workspace.settings["name"]
        self.decisions, self.upkeep = HeldDecisions(grace, report_failure), upkeep
        self.warning = "Asking the remote for news…" if workspace.remote else None  # Why the list may be out of date.
        self._workspace, self._proposals = workspace, Proposals(workspace)
        self._notes, self._closed = Notes(workspace.local_dir), threading.Event()
        threading.Thread(target=self._follow_remote, daemon=True).start()

    def pending(self) -> list[Proposal]:
        return self._proposals.pending()

    def trunk(self) -> str:
        return self._workspace.trunk.commit

    def report(self, proposal_id: str, commit: str) -> Report:
        """Without the nearest facts, which take longer: see `compare`."""
        return Reporter(self._workspace, [], []).report(_as_shown(self.pending(), proposal_id, commit))

    def compare(self, proposal_id: str, commit: str, edits: Edits, fact_ids: Sequence[str]) -> dict[str, Compared]:
        """These facts as edited, beside all others as they will be once the decisions under way are carried out."""
        under_way, pending = self.decisions.under_way(), self.pending()
        if proposal_id == UPKEEP:
            return compare(self._workspace, self.upkeep.facts(pending), edits, fact_ids, pending, under_way)
        proposal = _as_shown(pending, proposal_id, commit)
        others = [each for each in pending if each is not proposal]
        return compare(self._workspace, proposal.claims(), edits, fact_ids, others, under_way)

    def unfinished(self) -> dict[str, Any]:
        """What the page kept of the work on each card. That on decided ones is forgotten."""
        kept, wanted = self._notes.recall("unfinished"), {UPKEEP, *(each.id for each in self.pending())}
        self._notes.remember("unfinished", dict.fromkeys(kept.keys() - wanted))
        return {name: work for name, work in kept.items() if name in wanted}

    def keep_unfinished(self, work: Mapping[str, Any]) -> None:
        wanted = {UPKEEP, *(each.id for each in self.pending())}
        self._notes.remember("unfinished", {name: work[name] for name in work.keys() & wanted})

    def decide(self, steps: Sequence[Step]) -> None:
        """Hold the first step, and the rejections of its other wordings that follow it."""
        first, pending, ids = steps[0], self.pending(), [step.id for step in steps]
        proposal = _as_shown(pending, first.id, first.commit)
        if first.reason is not None:
            self._hold(Decision(ids, "rejected", partial(self._carry_out, steps)))
            return
        used = records.fact_ids([each for each in pending if each is not proposal])
        edited = edited_facts(self._workspace, proposal, first.edits or {}, used)
        kept = [(new, proposal.actions[old.id]) for old in proposal.facts if (new := edited.get(old.id, old))]
        adds = [fact for fact, action in kept if action in CLAIMS]
        retires = {old for fact, _ in kept for old in fact.supersedes}
        retires |= {fact.id for fact, action in kept if action == "invalidate"}
        self._hold(Decision(ids, "approved", partial(self._carry_out, steps), adds, retires))

    def care_for(self, care: Care) -> None:
        self._hold(Decision([UPKEEP], "saved", partial(self._save, care), (), set(care.invalidate)))

    def follow_queued(self) -> None:
        """Settle the approvals that the forge had queued, once it has merged or closed them."""
        latest = {each.ids[0]: number for number, each in enumerate(self.decisions.all)}
        queued = {name: number for name, number in latest.items() if self.decisions.all[number].state == "queued"}
        ended = queued.keys() - {each.id for each in self.pending()} if queued else ()
        for name in ended:
            status = "closed"
            with suppress(NotFound):
                status = self._proposals.verdict(name).status
            if status == "approved":
                self.decisions.settle(queued[name], "done")
            elif status != "pending":
                self.decisions.settle(queued[name], "failed", f"It was {status} while it was queued.")

    def undo(self, number: int) -> None:
        if not self.decisions.undo(number):
            raise KnowledgeError("It is too late to undo that. To take back a fact, use `knowledge invalidate`.")

    def close(self) -> None:
        self._closed.set()
        self.decisions.close()

    def _hold(self, decision: Decision) -> None:
        if any(decision.ids[0] in each.ids for each in self.decisions.under_way()):
            raise KnowledgeError("A decision on this is under way already.")
        self.decisions.hold(decision)

    def _follow_remote(self) -> None:
        while not self._closed.is_set():
            self.warning = self._proposals.refresh()
            self._closed.wait(_REFRESH_SECONDS)

    def _save(self, care: Care) -> tuple[str, str]:
        outcome = self.upkeep.carry_out(care)
        self._notes.remember("unfinished", {UPKEEP: None})
        return outcome

    def _approve(self, step: Step) -> Verdict:
        try:
            return self._proposals.approve(step.id, commit=step.commit, edits=step.edits)
        except KnowledgeError as error:
            self.warning = self._proposals.refresh()
            with suppress(NotFound):  # Someone else was quicker, or the forge merged it and failed only to say so.
                if (verdict := self._proposals.verdict(step.id)).status == "approved":
                    return verdict._replace(note=f"Check that it is served as you meant it. {error}")
            raise

    def _carry_out(self, steps: Sequence[Step]) -> tuple[str, str]:
        first, *others = steps
        if first.reason is None:
            verdict = self._approve(first)
        else:
            verdict = self._proposals.reject(first.id, reason=first.reason, commit=first.commit)
        if verdict.status == "queued":
            return "queued", verdict.note or ""
        notes = [verdict.note]
        for step in others:  # What becomes of these does not take back the first.
            try:
                notes.append(self._proposals.reject(step.id, reason=str(step.reason), commit=step.commit).note)
            except KnowledgeError as error:
                notes.append(f"Of its other wording: {error}")
        self._notes.remember("unfinished", {step.id: None for step in steps})
        return "done", " ".join(dict.fromkeys(filter(None, notes)))


def _as_shown(pending: Sequence[Proposal], proposal_id: str, commit: str) -> Proposal:
    if found := next((each for each in pending if (each.id, each.commit) == (proposal_id, commit)), None):
        return found
    raise NotFound(f"{proposal_id} has changed since it was shown, or was decided.")
