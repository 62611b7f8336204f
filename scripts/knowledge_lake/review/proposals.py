"""The review queue: proposing changes, and deciding on them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Unpack

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.operations import FactFields
from knowledge_lake.review import records
from knowledge_lake.review.model import Proposal, Verdict, held_back
from knowledge_lake.review.reading import ProposalReader, changed
from knowledge_lake.review.report.findings import Report
from knowledge_lake.store.changes import Change
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.review.branching import Edits
    from knowledge_lake.review.contested import Contest
    from knowledge_lake.review.delivery import Delivery

__all__ = ["Proposal", "Proposals", "Report", "Verdict"]


class Proposals(ProposalReader):
    """Nothing that is proposed is served until it is approved. With a forge, each proposal is a pull request."""

    def propose(self, text: str, *, topic: str, **fields: Unpack[FactFields]) -> Proposal:
        """Offer a fact. Raises KnowledgeError if it is served, pending or was rejected, and Invalid for a bad field."""
        from knowledge_lake.review.branching import Taken, branch
        from knowledge_lake.review.screening import screened

        workspace, delivery = self._workspace, self._informed_delivery()
        with workspace.store.lock():
            pending, given = self.pending(), {**fields, "topic": topic, "body": text}
            used = Taken(records.ProposalIds(self._queue, pending), records.fact_ids(pending))
            change, conflicts = screened(workspace, self._queue, given, pending, used)
            proposal = branch(workspace, self._queue, change, used, conflicts)
        return delivery.propose(proposal, checked=True) if delivery else proposal

    def propose_invalidation(self, fact_id: str, *, reason: str) -> Proposal:
        """Offer to stop serving a fact. Refused if that is pending, or was rejected for this very reason."""
        from knowledge_lake.facts import edits

        store, delivery = self._workspace.store, self._informed_delivery()
        with store.lock():
            fact, change = self._workspace.read(lambda catalog: edits.invalidating(store, catalog, fact_id, reason))
            if same := next((each for each in self.pending() if each.actions.get(fact.id) == "invalidate"), None):
                raise KnowledgeError(f"Invalidating {fact.id} is already pending as {same.id}: {same.where}")
            records.refuse(self._queue, fact, [])
            proposal = self.queue(change)
        return delivery.propose(proposal) if delivery else proposal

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
            pending = self.pending()
            same = next((each for each in pending if holds(self._workspace.store, each, change)), None)
            used = records.ProposalIds(self._queue, pending)
            return same or branch(self._workspace, self._queue, change, used, held=held)

    def deliver(self, proposal: Proposal) -> Proposal:
        """Push a queued proposal and open its pull request. If that fails it stays queued, and its note says why.

        Never call it under the store's lock: another command may hold the remote's while it waits for that one.
        """
        delivery = None if proposal.delivered else self._delivery()
        if delivery and proposal.held:
            return proposal._replace(note=held_back(proposal))
        return delivery.propose(proposal) if delivery else proposal

    def share(self, proposal_id: str) -> Proposal:
        """Offer the team a proposal that was held back."""
        from knowledge_lake.review.branching import move

        proposal = self._as_shown(proposal_id, None)
        if proposal.held and proposal.ours:
            with self._workspace.store.lock():
                move(self._queue, proposal._replace(held=False), proposal.commit)
                self._queue.drop(proposal)
                proposal = self._still_pending(proposal.id)
        delivery = self._delivery()
        return delivery.propose(proposal) if delivery and not proposal.delivered else proposal

    def amend(self, proposal_id: str, edits: "Edits", *, commit: str | None = None, seen: bool = True) -> Proposal:
        """Set fields of a proposal's facts, by their ids; None takes a fact out. Approval or sync delivers it.

        `seen` says that the editor is its reviewer, who need not be shown it again.
        """
        from knowledge_lake.review.branching import amend

        self._workspace.refuse_past()
        proposal = self._as_shown(proposal_id, commit) if seen else self.get(proposal_id)
        with self._workspace.store.lock():
            others = [each for each in self.pending() if each.id != proposal.id]
            amend(self._workspace, self._queue, proposal, edits, records.fact_ids(others))
            amended = self._still_pending(proposal.id)
        self.mark_shown([amended] if seen else [])
        return amended

    def approve(
        self, proposal_id: str, *, commit: str | None = None, without: Sequence[str] = (), edits: "Edits | None" = None
    ) -> Verdict:
        """Merge a proposal if it is still at `commit`, by default the one last shown, and the merged store is valid.

        `without` names facts to leave out of a batch. They are not rejected, so they may be proposed again. `edits` are
        those of `amend`. Both are taken back if it fails.
        Of a proposal that was both approved and rejected, this keeps the approval.
        """
        from knowledge_lake.review.approval import approve

        if contest := self._contest(proposal_id):
            self._queue.rejections.overrule(contest.rejection)
            return Verdict(contest.id, "approved", note="Its rejection is overruled. `knowledge sync` shares that.")
        proposal = self._as_shown(proposal_id, commit)
        if edits := {**(edits or {}), **dict.fromkeys(without)}:
            verdict = self._approve_edited(proposal, edits)
        else:
            verdict = approve(self._workspace, self._queue, proposal, self._delivery())
        if verdict.status == "approved":
            self._queue.remember("shown", {proposal.id: None})
        return verdict

    def _approve_edited(self, proposal: Proposal, edits: "Edits") -> Verdict:
        from knowledge_lake.review.approval import approve
        from knowledge_lake.review.restoring import Snapshot

        delivery = self._delivery()
        with self._workspace.store.lock():
            before = Snapshot(self._workspace, self._queue, proposal)
            edited = self.amend(proposal.id, edits, commit=proposal.commit)
            before.edited(edited)
        try:
            return approve(self._workspace, self._queue, edited, delivery)
        except KnowledgeError as error:
            if delivery and not delivery.remote.failure:
                self.refresh()  # A forge may have merged it, and failed only to say so.
            if not before.restore(delivery.remote if delivery else None):
                raise KnowledgeError(f"{error}\nThe edits could not be taken back. See `knowledge pending`.") from None
            self.mark_shown([proposal])
            raise

    def reject(self, proposal_id: str, *, reason: str, commit: str | None = None) -> Verdict:
        """Close a proposal. Its words cannot be proposed again, in any clone; whoever tries is given the reason."""
        from knowledge_lake.text import secrets

        self._workspace.refuse_past()
        secrets.refuse(reason)
        if not (reason := one_line(reason, 1000)):
            raise KnowledgeError("The reason is empty. Say why: whoever proposes this again will be told.")
        if contest := self._contest(proposal_id):
            return Verdict(contest.id, "rejected", reason, note=self._take_back(contest, reason))
        proposal_id = (self._as_shown(proposal_id, commit) if commit else self.get(proposal_id)).id
        delivery = self._informed_delivery()
        with self._workspace.store.lock():
            proposal, trunk = self._still_pending(proposal_id), self._workspace.trunk
            if commit and not proposal.commit.startswith(commit):
                raise changed(proposal)
            for each in self._versions(proposal):
                self._queue.reject(each, reason, trunk)
                self._queue.drop(each)
        self._queue.forget_rejected(trunk)
        notes = [delivery.attempt(delivery.reject) if delivery else None]
        if proposal.branch and not (proposal.ours or proposal.number):
            notes.append(f"{proposal.branch} was not deleted, as it has someone's own commits or is checked out.")
        return Verdict(proposal.id, "rejected", reason, proposal.where, " ".join(filter(None, notes)) or None)

    def contested(self) -> list[str]:
        """How to settle each proposal that was approved in one clone and rejected in another."""
        from knowledge_lake.review.contested import contests

        return list(map(str, contests(self._workspace, self._queue)))

    def undelivered(self) -> dict[str, str]:
        """By branch, why a proposal was not pushed, or got no pull request, when that was last tried here."""
        return self._queue.recall("undelivered")

    def sync(self, rewritten: bool = False) -> list[str]:
        """Once the trunk is synced: take in decisions, and deliver what was queued. Returns notes for the user."""
        delivery = self._delivery()
        return delivery.sync(rewritten) if delivery else []

    def _informed_delivery(self) -> "Delivery | None":
        """So that what others have proposed or rejected is known before anything is proposed here."""
        self._workspace.refuse_past()
        if delivery := self._delivery():
            with suppress(KnowledgeError):  # Delivery then says why.
                delivery.remote.refresh()
        return delivery

    def _contest(self, proposal_id: str) -> "Contest | None":
        from knowledge_lake.review.contested import contests

        self._workspace.refuse_past()
        found = contests(self._workspace, self._queue) if self._queue.rejections.named(proposal_id) else []
        return next((each for each in found if each.id.lower() == proposal_id.lower()), None)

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

    def _versions(self, proposal: Proposal) -> Iterator[Proposal]:
        """The proposal; and once that is rejected, each commit that it was edited from."""
        yield proposal
        for _ in ("a local branch", "the remote's"):
            earlier = self._pending_as(proposal.id)
            yield from (each for each in earlier if self._workspace.store.git.is_ancestor(each.commit, proposal.commit))
