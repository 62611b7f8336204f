"""A proposer's own pending proposals: listed, corrected and withdrawn."""

from typing import Any

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.edits import invalidating
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.rules import new_id
from knowledge_lake.review import records
from knowledge_lake.review.branching import Edits, Taken, branch
from knowledge_lake.review.model import Proposal, Verdict
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.rejections import WITHDRAWN
from knowledge_lake.review.screening import screened
from knowledge_lake.workspace.conversations import Conversation
from knowledge_lake.workspace.workspace import Workspace


class OwnProposals(Proposals):
    """An agent's are those of its `conversation` that nobody has changed since. A person's bear their name."""

    def __init__(self, workspace: Workspace, conversation: Conversation | None) -> None:
        super().__init__(workspace)
        self._conversation = conversation

    def mine(self) -> list[Proposal]:
        if self._conversation:
            made = self._conversation.proposed()
            return [each for each in self.pending() if each.commit in made]
        name = (self._workspace.store.git.maybe("var", "GIT_AUTHOR_IDENT") or "").partition(" <")[0]
        return [each for each in self.pending() if each.ours and each.author == name]

    def withdraw(self, proposal_id: str) -> Verdict:
        """Close a proposal without rejecting it: its words may be proposed again, and it leaves the cap."""
        delivery = self._informed_delivery()
        with self._workspace.store.lock():
            proposal = self._own(proposal_id)
            self._close(proposal)
        if self._conversation:
            self._conversation.add("withdraw", commit=proposal.commit)
        note = delivery.attempt(delivery.reject) if delivery else None
        return Verdict(proposal.id, "withdrawn", where=proposal.where, note=note)

    def correct(self, proposal_id: str, **fields: Any) -> Proposal:
        """Replace a proposal of one fact by one with these fields, such as `body`, at no cost to the cap.

        It is a new proposal, screened like any other, so that no pull request's title or approval outlives its words.
        """
        delivery = self._informed_delivery()
        with self._workspace.store.lock():
            old = self._own(proposal_id)
            new = self._successor(old, fields)
            self._close(old)
        if delivery:
            delivery.attempt(delivery.reject)
            new = delivery.propose(new, checked=True)
        if self._conversation:
            self._conversation.add("withdraw", commit=old.commit)
            self._conversation.note_proposal(new)
        return new

    def mend(self, proposal_id: str, edits: Edits) -> Proposal:
        """`amend`, for someone who is not its reviewer. Of others' proposals, an agent may only tidy an import."""
        proposal = self.get(proposal_id)
        if not self._conversation or proposal.title.startswith("Import "):
            return self.amend(proposal.id, edits, seen=False)
        ids = [fact.id for fact in self._own(proposal.id).facts]
        if [*edits] != ids or not (fields := edits[ids[0]]):
            raise KnowledgeError(f"Give new fields for {', '.join(ids)}, or run: knowledge withdraw {proposal.id}")
        return self.correct(proposal.id, **fields)

    def _own(self, proposal_id: str) -> Proposal:
        proposal = self._still_pending(proposal_id.strip().removeprefix("#"))
        if all(each.commit != proposal.commit for each in self.mine()):
            raise KnowledgeError(f"{proposal.id} is not your own, or a reviewer has changed it. Leave it to review.")
        return proposal

    def _successor(self, old: Proposal, fields: dict[str, Any]) -> Proposal:
        workspace, queue, pending = self._workspace, self._queue, self.pending()
        if [*old.actions.values()] not in (["add"], ["invalidate"]):
            raise KnowledgeError(f"{old.id} is more than one new fact or invalidation. Withdraw it instead.")
        fact, others = old.facts[0], [each for each in pending if each.id != old.id]
        ids = records.ProposalIds(queue, pending)
        if old.actions[fact.id] == "add":
            change, conflicts = screened(workspace, queue, _merged(fact, fields), others, records.fact_ids(others))
            return branch(workspace, queue, change, Taken(ids, records.fact_ids(others)), conflicts, held=old.held)
        if fields.keys() != {"body"}:
            raise KnowledgeError(f"{old.id} is an invalidation. Give only its new reason, as the text.")
        gone, change = workspace.read(lambda catalog: invalidating(workspace.store, catalog, fact.id, fields["body"]))
        records.refuse(queue, gone, others)
        return branch(workspace, queue, change, ids, held=old.held)

    def _close(self, proposal: Proposal) -> None:
        """By a rejection's record that holds no words, so that every clone drops it and none refuses them."""
        for each in self._versions(proposal):
            self._queue.rejections.add(each._replace(facts=[]), WITHDRAWN)
            self._queue.drop(each)
        self._queue.forget_rejected(self._workspace.trunk)


def _merged(fact: Fact, fields: dict[str, Any]) -> dict[str, Any]:
    """An id that was made of the old words would mislead."""
    made_up = fact.id.startswith(new_id(fact.body, ())) and "body" in fields
    return fact.fields() | ({"id": None} if made_up else {}) | fields
