"""The review queue: proposing changes, and deciding on them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Unpack

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.operations import FactFields
from knowledge_lake.review.agent_shell import refuse_agent
from knowledge_lake.review.closing import close_rejected
from knowledge_lake.review.model import Edits, Proposal, Verdict, changed, held_back
from knowledge_lake.review.reading import ProposalReader
from knowledge_lake.review.remote import Remote
from knowledge_lake.review.report.findings import Report
from knowledge_lake.store.changes import Change
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.review.contested import Contest

__all__ = ["Proposal", "Proposals", "Report", "Verdict"]


class Proposals(ProposalReader):
    """Nothing that is proposed is served until it is approved. With a forge, each proposal is a pull request.

    `approve`, `reject` and `share` are for people, and raise KnowledgeError in an agent's shell.
    """

    def propose(self, text: str, *, topic: str, **fields: Unpack[FactFields]) -> Proposal:
        """Offer a fact. Raises KnowledgeError if it is served, pending or was rejected, and Invalid for a bad field."""
        from knowledge_lake.review.screening import new_fact

        remote = self._informed_remote()
        return self._send(remote, new_fact(self._queue, {**fields, "topic": topic, "body": text}), checked=True)

    def propose_invalidation(self, fact_id: str, *, reason: str) -> Proposal:
        """Offer to stop serving a fact. Refused if that is pending, or was rejected for this very reason."""
        from knowledge_lake.review.screening import new_invalidation

        remote = self._informed_remote()
        return self._send(remote, new_invalidation(self._queue, fact_id, reason), checked=True)

    def submit(
        self, message: str, files: Mapping[str, bytes | None], name: str | None = None, *, held: bool = False
    ) -> Proposal:
        """Offer knowledge files, by path in the store, for one decision. None removes a file.

        If the very same change is pending, that is returned. One that is `held` does not leave this machine until it
        is approved or shared.
        """
        return self.deliver(self.queue(Change(message, files, name), held=held))

    def queue(self, change: Change, *, held: bool = False) -> Proposal:
        """The part of `submit` that needs no network, and so may run under the store's lock."""
        from knowledge_lake.review.branching import branch, holds

        self._workspace.refuse_past()
        with self._workspace.store.lock():
            same = next((each for each in self.pending() if holds(self._workspace.store, each, change)), None)
            return same or branch(self._queue, change, held=held)

    def deliver(self, proposal: Proposal) -> Proposal:
        """Push a queued proposal and open its pull request. If that fails it stays queued, and its note says why.

        Never call it under the store's lock: another command may hold the remote's while it waits for that one.
        """
        remote = Remote.of(self._queue)
        if remote and proposal.held:
            return proposal._replace(note=held_back(proposal))
        return self._send(remote, proposal)

    def share(self, proposal_id: str) -> Proposal:
        """Offer the team a proposal that was held back."""
        refuse_agent(f"share {proposal_id}")
        proposal = self._as_shown(proposal_id, None)
        if proposal.held and proposal.ours:
            with self._workspace.store.lock():
                self._queue.move(proposal._replace(held=False), proposal.commit)
                self._queue.drop(proposal)
                proposal = self._still_pending(proposal.id)
        return self._send(Remote.of(self._queue), proposal)

    def amend(self, proposal_id: str, edits: Edits, *, commit: str | None = None, seen: bool = True) -> Proposal:
        """Set fields of a proposal's facts, by their ids; None takes a fact out. Approval or sync delivers it.

        `seen` says that the editor is its reviewer, who need not be shown it again. An agent may only tidy an import.
        """
        from knowledge_lake.review.branching import keep_edits, with_edits

        self._workspace.refuse_past()
        proposal = self._as_shown(proposal_id, commit) if seen else self.get(proposal_id)
        if not proposal.is_import():
            refuse_agent(f"amend {proposal.id} EDITS")
        amended = keep_edits(self._queue, proposal, with_edits(self._queue, proposal, edits))
        self.mark_shown([amended] if seen else [])
        return amended

    def approve(
        self, proposal_id: str, *, commit: str | None = None, without: Sequence[str] = (), edits: Edits | None = None
    ) -> Verdict:
        """Merge a proposal if it is still at `commit`, by default the one last shown, and the merged store is valid.

        `without` names facts to leave out of a batch. They are not rejected, so they may be proposed again. `edits` are
        those of `amend`. If it fails, neither is made, unless it is the forge that refuses; the error then says so.
        Of a proposal that was both approved and rejected, this keeps the approval.
        """
        refuse_agent(f"approve {proposal_id}")
        if contest := self._contest(proposal_id):
            self._queue.rejections.overrule(contest.rejection)
            return Verdict(contest.id, "approved", note="Its rejection is overruled. `knowledge sync` shares that.")
        return self._approve(proposal_id, commit, {**(edits or {}), **dict.fromkeys(without)})

    def reject(self, proposal_id: str, *, reason: str, commit: str | None = None) -> Verdict:
        """Close a proposal. Its words cannot be proposed again, in any clone; whoever tries is given the reason."""
        from knowledge_lake.text import secrets

        refuse_agent(f"reject {proposal_id} --reason REASON")
        secrets.refuse(reason)
        if not (reason := one_line(reason, 1000)):
            raise KnowledgeError("The reason is empty. Say why: whoever proposes this again will be told.")
        if contest := self._contest(proposal_id):
            return Verdict(contest.id, "rejected", reason, note=self._take_back(contest, reason))
        proposal_id, remote = self.get(proposal_id).id, self._informed_remote()
        with self._workspace.store.lock():
            proposal = self._still_pending(proposal_id)
            if commit and not proposal.commit.startswith(commit):
                raise changed(proposal)
            self._queue.close(proposal, reason)
        notes = [remote.attempt(close_rejected) if remote else None]
        if proposal.branch and not (proposal.ours or proposal.number):
            notes.append(f"{proposal.branch} was not deleted, as it has someone's own commits or is checked out.")
        return Verdict(proposal.id, "rejected", reason, proposal.where, " ".join(filter(None, notes)) or None)

    def contested(self) -> list[str]:
        """How to settle each proposal that was approved in one clone and rejected in another."""
        from knowledge_lake.review.contested import contests

        return list(map(str, contests(self._queue)))

    def undelivered(self) -> dict[str, str]:
        """By branch, why a proposal was not pushed, or got no pull request, when that was last tried here."""
        return self._queue.recall("undelivered")

    def sync(self, rewritten: bool = False) -> list[str]:
        """Once the trunk is synced: take in decisions, and deliver what was queued. Returns notes for the user."""
        from knowledge_lake.review.syncing import merge_waiting, sync

        remote = Remote.of(self._queue)
        return [*sync(remote, rewritten), *merge_waiting(self._queue, self._approve)] if remote else []

    def _approve(self, proposal_id: str, commit: str | None, edits: Edits | None = None) -> Verdict:
        """A person has decided, so this may run in anyone's shell."""
        from knowledge_lake.review.approval import approve
        from knowledge_lake.review.branching import with_edits

        proposal = self._as_shown(proposal_id, commit)
        edited = with_edits(self._queue, proposal, edits) if edits else proposal
        return approve(self._queue, Remote.of(self._queue), proposal, edited)

    def _send(self, remote: Remote | None, proposal: Proposal, *, checked: bool = False) -> Proposal:
        if not remote or proposal.delivered:
            return proposal
        from knowledge_lake.review.sending import deliver

        return deliver(remote, proposal, checked=checked)

    def _informed_remote(self) -> Remote | None:
        """So that what others have proposed or rejected is known before anything is proposed here."""
        self._workspace.refuse_past()
        if remote := Remote.of(self._queue):
            with suppress(KnowledgeError):  # Delivery then says why.
                remote.refresh()
        return remote

    def _contest(self, proposal_id: str) -> "Contest | None":
        self._workspace.refuse_past()
        if not self._queue.rejections.named(proposal_id):
            return None
        from knowledge_lake.review.contested import contests

        return next((each for each in contests(self._queue) if each.id.lower() == proposal_id.lower()), None)

    def _take_back(self, contest: "Contest", reason: str) -> str:
        from knowledge_lake.review.contested import taking_back
        from knowledge_lake.workspace.committing import after_commit, commit

        workspace = self._workspace
        if workspace.settings["protected"]:
            change = workspace.read(lambda catalog: taking_back(workspace, catalog, contest, reason))
            return f"Taking it back awaits review at {self.submit(*change).where}"
        commit(workspace, lambda catalog: (None, taking_back(workspace, catalog, contest, reason)))
        after_commit(workspace)
        return "`knowledge sync` shares that."
