"""Texts that a person approves, as proposals, before an agent publishes them."""

from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.store import documents
from knowledge_lake.store.changes import Change
from knowledge_lake.store.yaml_writer import dump
from knowledge_lake.text import one_line, slug
from knowledge_lake.workspace.workspace import Workspace


class Decision(NamedTuple):
    """Only an approved draft has a text and a channel, and only a rejected one a reason."""

    status: str  # pending, approved or rejected
    text: str = ""
    channel: str = ""
    reason: str = ""


class Drafts:
    """A draft is approved when its file is on the trunk, and what was approved is what that file says."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._proposals = workspace, Proposals(workspace)

    def propose(
        self, draft_id: str, text: str, *, channel: str, persona: str | None = None, template: str | None = None
    ) -> str:
        """Ask for approval, and return where it waits. Asking again under one id makes no second proposal.

        Raises KnowledgeError if there is a remote and the proposal did not reach it.
        """
        given = {"channel": channel, "persona": persona, "template": template, "text": text}
        fields = documents.drafted("draft", {name: value for name, value in given.items() if value is not None})
        change = Change(f"Post on {channel}: {one_line(text, 60)}", {_path(draft_id): dump(fields)}, draft_id)
        proposal = next((each for each in self._proposals.pending() if each.id == draft_id), None)
        if proposal is None:
            try:
                return self._proposals.verdict(draft_id).where or draft_id
            except NotFound:
                proposal = self._proposals.queue(change)
        # A runner may have pushed the branch and died before it opened the pull request.
        proposal = self._proposals.deliver(proposal._replace(delivered=bool(proposal.number)))
        if proposal.note and not proposal.delivered:
            raise KnowledgeError(proposal.note)
        return proposal.where

    def decision(self, draft_id: str) -> Decision:
        """On a draft that was proposed, as of the last sync. Deleting its branch or its file rejects it."""
        decision = self._decision(draft_id)
        if decision is None and (outdated := self._proposals.refresh()):
            raise KnowledgeError(outdated)  # Its branch may only be unfetched.
        return decision or self._decision(draft_id) or Decision("rejected", reason="its branch was deleted")

    def _decision(self, draft_id: str) -> Decision | None:
        store, trunk, path = self._workspace.store, self._workspace.trunk.commit, _path(draft_id)
        if (data := store.read(trunk, path)) is not None:
            fields = documents.read("draft", path, data).data
            return Decision("approved", fields["text"], fields["channel"])
        if store.git("rev-list", "-1", trunk, "--", path):
            return Decision("rejected", reason="withdrawn after approval")
        try:
            verdict = self._proposals.verdict(draft_id)
        except NotFound:
            return None
        # The forge may tell of a merge that the trunk here has yet to get.
        return Decision("rejected", reason=verdict.reason) if verdict.reason else Decision("pending")


def _path(draft_id: str) -> str:
    if not 0 < len(draft_id) <= 100 or slug(draft_id) != draft_id:
        raise KnowledgeError(f"{draft_id!r} cannot name a draft. Use up to 100 of a-z and 0-9, with single hyphens.")
    return f"lake/drafts/{draft_id}.yaml"
