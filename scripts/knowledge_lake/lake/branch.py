"""The unprotected branch that takes the log and snapshots when the trunk takes only pull requests."""

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.changes import Change
from knowledge_lake.store.remote_branch import RemoteBranch, newest
from knowledge_lake.store.trunk import ref_stamp
from knowledge_lake.text import counted
from knowledge_lake.workspace.workspace import Workspace

# Nothing else is ever read from the branch, since nobody reviews it.
FOLDERS = ("lake/log", "lake/snapshots")


def name(workspace: Workspace) -> str:
    return str(workspace.settings["lake"]["branch"]) + workspace.store.suffix


def tips(workspace: Workspace) -> dict[str, str]:
    """The commits of the local branch and of its remote-tracking ref, where they exist; in the past, as they were."""
    branch, git = LakeBranch(workspace), workspace.store.git
    refs = branch.local, branch.tracking, branch.usual
    found = git.tips(*refs)
    if workspace.past_commit:
        before = f"--before=@{max(int(workspace.now().timestamp()), 0)} +0000"
        found = {ref: git("rev-list", "-1", before, tip) for ref, tip in found.items()}
    return {ref: tip for ref, tip in found.items() if tip}


def stamp(workspace: Workspace) -> str:
    """Changes whenever `tips` does, and starts no process."""
    return f"{workspace.past_commit} {ref_stamp(workspace.store, name(workspace), workspace.trunk.remote)}"


def sync(workspace: Workspace, rewritten: bool) -> list[str]:
    """Exchange the branch with the remote, and say what was done. `rewritten` follows a remote that lost commits."""
    return LakeBranch(workspace).sync(rewritten) if workspace.settings["protected"] or tips(workspace) else []


class LakeBranch(RemoteBranch):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.store = workspace, workspace.store
        super().__init__(self.store.git, workspace.trunk.remote, name(workspace))
        if self.name == workspace.trunk.name:
            raise KnowledgeError(f"`lake.branch` in knowledge.yaml is the main branch, {self.name}. Choose another.")

    def commit(self, change: Change) -> str:
        """Call it under the write lock."""
        from knowledge_lake.workspace.committing import commit_of

        refs = self.git.tips(self.local, self.tracking, self.usual, self.agreed)
        local, agreed = refs.get(self.local), refs.get(self.agreed)
        tracking = newest(self.git, self.remote, self.name, refs)
        ahead = tracking and all(self.git.is_ancestor(old, tracking) for old in (local, agreed) if old)
        parent = tracking if ahead else local
        # With no parent the branch starts empty, so it holds no workflow that a push could start.
        new = commit_of(self.workspace, change, *filter(None, [parent]))
        self._advance(local, new)
        if ahead and tracking:
            self.git.set_refs({self.agreed: tracking})
        return new

    def sync(self, rewritten: bool) -> list[str]:
        before = self.git.commit_of(self.local)
        remote, tip = self.exchange(lambda remote: self._take_in(remote, rewritten))
        came, went = self._added(before, remote), self._added(remote, tip)
        return [f"Branch {self.name}: took in {counted(came, 'file')} and sent {went:,}."] if came or went else []

    def _take_in(self, remote: str | None, rewritten: bool) -> str | None:
        with self.store.lock():
            refs = self.git.tips(self.local, self.agreed)
            local, agreed = refs.get(self.local), refs.get(self.agreed)
            dropped = agreed if agreed and not (remote and self.git.is_ancestor(agreed, remote)) else None
            if dropped and not rewritten:
                raise self.lost(dropped, remote)
            tip = self._combined(local, remote, dropped) if local else remote
            if tip and tip != local:
                self._advance(local, tip, rewrite=bool(dropped))
            elif local and not tip:
                self.git("update-ref", "-d", self.local, local)
            self.git.set_refs({self.agreed: remote, self.tracking: remote, self.usual: remote})
        if dropped:
            self.workspace.forget()
        return tip

    def _combined(self, local: str, remote: str | None, dropped: str | None) -> str | None:
        """Files are only ever added, so a merge is a union. After a rewrite it takes only those never shared."""
        from knowledge_lake.store import commits

        base = dropped or (remote and self.git.merge_base(local, remote))
        if not dropped and base == remote:
            return local
        own = {entry.path: entry for entry in self.store.changes(base, local, FOLDERS) if entry.blob}
        if base == local or (dropped and not own):
            return remote
        parents = [commit for commit in (remote, None if dropped else local) if commit]
        message = "Merge the lake of another clone [skip ci]"
        return commits.build(self.store, own, message, parents, self.workspace.now())

    def _advance(self, old: str | None, new: str, *, rewrite: bool = False) -> None:
        from knowledge_lake.store import commits

        if not commits.advance(self.store, self.name, old, new, rewrite=rewrite):
            raise KnowledgeError(f"Nothing was written, because {self.name} moved. Try again.")

    def _added(self, old: str | None, new: str | None) -> int:
        return sum(bool(entry.blob) for entry in self.store.changes(old, new, FOLDERS)) if new else 0
