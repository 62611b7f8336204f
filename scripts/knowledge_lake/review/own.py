"""A proposer's own pending proposals: listed, corrected and withdrawn."""

from typing import Any

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review.closing import close_rejected
from knowledge_lake.review.model import Edits, Proposal, Verdict
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.workspace.conversations import Conversation
from knowledge_lake.workspace.workspace import Workspace


class OwnProposals(Proposals):
    """An agent's are those of its `conversation` that nobody has changed since. A person's bear their name."""

    def __init__(self, workspace: Workspace, conversation: Conversation | None) -> None:
        super().__init__(workspace)
        self._conversation = conversation

    def mine(self) -> list[Proposal]:
        return self._mine_among(self.pending())

    def withdraw(self, proposal_id: str) -> Verdict:
        """Close a proposal without rejecting it: its words may be proposed again, and it leaves the cap."""
        remote = self._informed_remote()
        with self._workspace.store.lock():
            proposal = self._own(proposal_id)
            self._withdraw(proposal)
        note = remote.attempt(close_rejected) if remote else None
        return Verdict(proposal.id, "withdrawn", where=proposal.where, note=note)

    def correct(self, proposal_id: str, **fields: Any) -> Proposal:
        """Replace a proposal of one fact by one with these fields, such as `body`, at no cost to the cap.

        It is a new proposal, screened like any other, so that no pull request's title or approval outlives its words.
        """
        from knowledge_lake.review.screening import corrected

        remote = self._informed_remote()
        with self._workspace.store.lock():
            old = self._own(proposal_id)
            new = corrected(self._queue, old, fields)
            self._withdraw(old)
        if remote:
            remote.attempt(close_rejected)
        new = self._send(remote, new, checked=True)
        if self._conversation:
            self._conversation.note_proposal(new)
        return new

    def mend(self, proposal_id: str, edits: Edits) -> Proposal:
        """`amend`, for someone who is not its reviewer. Of others' proposals, an agent may only tidy an import."""
        proposal = self.get(proposal_id)
        if not self._conversation or proposal.is_import():
            return self.amend(proposal.id, edits, seen=False)
        ids = [fact.id for fact in self._own(proposal.id).facts]
        if [*edits] != ids or not (fields := edits[ids[0]]):
            raise KnowledgeError(f"Give new fields for {', '.join(ids)}, or run: knowledge withdraw {proposal.id}")
        return self.correct(proposal.id, **fields)

    def _mine_among(self, proposals: list[Proposal]) -> list[Proposal]:
        if self._conversation:
            made = self._conversation.proposed()
            return [each for each in proposals if each.commit in made]
        name = (self._workspace.store.git.maybe("var", "GIT_AUTHOR_IDENT") or "").partition(" <")[0]
        return [each for each in proposals if each.ours and each.author == name]

    def _own(self, proposal_id: str) -> Proposal:
        proposal = self._still_pending(proposal_id.strip().removeprefix("#"))
        if not self._mine_among([proposal]):
            raise KnowledgeError(f"{proposal.id} is not your own, or a reviewer has changed it. Leave it to review.")
        return proposal

    def _withdraw(self, proposal: Proposal) -> None:
        self._queue.close(proposal, None)
        if self._conversation:
            self._conversation.add("withdraw", commit=proposal.commit)
