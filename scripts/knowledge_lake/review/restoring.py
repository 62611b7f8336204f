"""Putting a proposal back as it was, when edits were made for an approval that then failed."""

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.remote import Remote
from knowledge_lake.workspace.workspace import Workspace


class Snapshot:
    """Take it before the edits, and call `edited` after them, both under the store's lock."""

    def __init__(self, workspace: Workspace, queue: Queue, proposal: Proposal) -> None:
        self._workspace, self._queue, self._id = workspace, queue, proposal.id
        refs = queue.refs
        found = {folder: refs.under(folder).get(proposal.id) for folder in (refs.local, refs.held)}
        self._refs = {folder + proposal.id: ref.commit if ref else None for folder, ref in found.items()}
        self._pushed = refs.under(refs.fetched(workspace.trunk.remote)).get(proposal.id)
        self._records = set(refs.under(refs.rejecting))

    def edited(self, proposal: Proposal) -> None:
        refs = self._queue.refs
        self._edited = proposal.commit
        new = refs.under(refs.rejecting).keys() - self._records
        self._left_out: dict[str, str | None] = {refs.rejecting + name: None for name in new}

    def restore(self, remote: Remote | None) -> bool:
        """Whether the edits are taken back. They stay once they are merged, or others have built on them."""
        git, queue, trunk = self._workspace.store.git, self._queue, self._workspace.trunk
        now = next(iter(queue.pending(trunk, self._id)), None)
        merged = git.is_ancestor(self._edited, trunk.tracking or trunk.commit) or any(
            (pull.state, pull.commit) == ("merged", self._edited) for pull in queue.pulls().values()
        )
        if merged or (now and not git.is_ancestor(self._edited, now.commit)):
            return False
        tip = remote.branches().get(self._id) if remote else None
        if remote and tip and git.is_ancestor(self._edited, tip.commit):
            # What had not left this machine must not be pushed now, since it holds what the reviewer took out.
            if not (self._pushed and now and now.ours):
                return False
            ref = queue.refs.local + self._id
            try:
                with remote.turn():
                    remote.push({ref: self._pushed.commit}, {ref: tip.commit})
            except KnowledgeError:
                return False
        with self._workspace.store.lock():
            # Of one that was decided meanwhile, only the record of what was left out is taken back.
            git.set_refs(self._left_out | (self._refs if now else {}))
        return True
