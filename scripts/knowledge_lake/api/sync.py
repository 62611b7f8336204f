"""Exchanging the trunk with a git remote."""

import shutil
from typing import Literal, NamedTuple

from knowledge_lake.api import meaning
from knowledge_lake.api.lake import branch as lake_branch
from knowledge_lake.api.merging import Side, merge
from knowledge_lake.api.outgoing import NotPushed, files_outside, refuse_harmful_files, refuse_outside_changes
from knowledge_lake.api.proposals import Proposals
from knowledge_lake.api.refresh import shared_trunk
from knowledge_lake.api.workspace import Workspace
from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.remote_branch import PUSH_ATTEMPTS, RemoteBranch
from knowledge_lake.store.trunk import Trunk, settings_at
from knowledge_lake.text import counted

Keep = Literal["local", "remote"]
_SIDES: dict[Keep | None, Side] = {"local": "ours", "remote": "theirs"}


class Synced(NamedTuple):
    """How many commits came in and went out, and what else was done."""

    pulled: int = 0
    pushed: int = 0
    notes: tuple[str, ...] = ()


def sync(workspace: Workspace, *, accept_rewrite: bool = False, keep: Keep | None = None) -> Synced:
    workspace.refuse_past()
    trunk = shared_trunk(workspace, accept_rewrite=accept_rewrite)
    exchange = _TrunkSync(workspace, trunk, accept_rewrite, keep)
    synced, refusal = Synced(), None
    try:
        synced = exchange.run()
    except NotPushed as error:
        refusal = error  # Proposals and the lake can still be exchanged.
    notes = [*Proposals(workspace).sync(exchange.rewritten), *lake_branch.sync(workspace, accept_rewrite)]
    meaning.learn_later(workspace)
    if refusal:
        raise KnowledgeError("\n".join([str(refusal), *notes]))
    return synced._replace(notes=(*synced.notes, *notes))


def how_to_offer(trunk: Trunk) -> str:
    return f"open a pull request from them: git push {trunk.remote} {trunk.name}:refs/heads/NEW-BRANCH"


class _TrunkSync(RemoteBranch):
    def __init__(self, workspace: Workspace, trunk: Trunk, accept_rewrite: bool, keep: Keep | None) -> None:
        super().__init__(workspace.store.git, trunk.remote, trunk.name)
        self.workspace, self.store, self.trunk = workspace, workspace.store, trunk
        self.accept_rewrite, self.keep = accept_rewrite, keep
        self.rewritten = False

    def run(self) -> Synced:
        if not self.git.commit_of(self.agreed) and self.trunk.tracking:
            self.git.set_refs({self.agreed: self.trunk.tracking})
        pulled = 0
        for attempt in range(PUSH_ATTEMPTS):
            remote = self.fetch()
            with self.store.lock():  # Not held over the network, where it would stall every writer.
                before = self.git.commit_of(self.local)
                local = self._take_in(before, remote) if remote else before
            if local != before or remote != self.trunk.tracking:
                pulled += self.git.count(before, remote)
            outgoing = self.git.count(remote, local)
            if outgoing and remote and self._is_protected(remote):
                held = f"{self.name} is protected, so {counted(outgoing, 'commit')} here will not be pushed or served"
                return Synced(pulled, 0, (f"{held}. To offer the changes, {how_to_offer(self.trunk)}",))
            if local is None or not outgoing or self._send(local, remote, attempt):
                break
        return Synced(pulled, outgoing)

    def _is_protected(self, remote: str) -> bool:
        """By the remote's own settings, so that the commit which turns protection on can still be pushed."""
        try:
            return bool((settings_at(self.store, remote) or {}).get("protected"))
        except Invalid:
            return bool(self.trunk.settings["protected"])

    def _send(self, local: str, remote: str | None, attempt: int) -> bool:
        refuse_outside_changes(self.store, self.trunk, remote, local)
        refuse_harmful_files(self.store, remote, local)
        try:
            pushed = self.push(local, remote, attempt)
        except GitError as error:
            if "[remote rejected]" not in str(error):
                raise
            raise NotPushed(
                f"{self.remote} refused the push, and the commits stay here. If {self.name} is protected there, commit "
                f"`protected: true` in {SETTINGS}, and {how_to_offer(self.trunk)}\n{error}"
            ) from None
        if pushed and self.git.maybe("config", f"branch.{self.name}.remote") is None:
            self.git.maybe("branch", f"--set-upstream-to={self.remote}/{self.name}", self.name)  # For `git pull`.
        return pushed

    def _take_in(self, local: str | None, remote: str) -> str | None:
        """Bring the local branch up to date, and return its tip."""
        shared = (self.git.commit_of(self.agreed), local and self._fork_point())
        dropped = [commit for commit in shared if commit and not self.git.is_ancestor(commit, remote)]
        # Whoever rewrote the trunk by hand has none of the dropped commits left, and need not be asked.
        holds_dropped = any(not local or self.git.is_ancestor(commit, local) for commit in dropped)
        if holds_dropped and not self.accept_rewrite:
            raise self.lost(dropped[0])
        tip = self._combined(local, remote, dropped) if local else None
        if local and tip and tip != local:
            rewrite = not self.git.is_ancestor(local, tip)
            if not commits.advance(self.store, self.name, local, tip, rewrite=rewrite):
                raise KnowledgeError(f"{self.name} moved during the sync. Run it again.")
        self.git.set_refs({self.agreed: remote})
        if dropped:
            self.rewritten = True
            self.git.set_refs({self.usual: remote})
            self.workspace.forget()
            shutil.rmtree(self.workspace.local_dir / "usage", ignore_errors=True)  # Ids are made of a fact's words.
        return tip

    def _fork_point(self) -> str | None:
        return self.git.maybe("merge-base", "--fork-point", self.usual, self.local)

    def _combined(self, local: str, remote: str, dropped: list[str]) -> str:
        if self.git.is_ancestor(local, remote):
            return remote
        # After a rewrite, only what this clone never shared is carried over.
        base = self.git.maybe("merge-base", local, remote, *dropped)
        if base is None:
            raise KnowledgeError(
                f"{self.name} here and on {self.remote} have no history in common. Join them with "
                "`git pull --no-rebase --allow-unrelated-histories`, or `git fetch --unshallow` in a shallow clone."
            )
        if base == local:
            return remote
        if base == remote:
            return local
        if not dropped and self._is_protected(remote):
            return remote if self._was_squashed(base, local, remote) else local
        refuse_outside_changes(self.store, self.trunk, base, local)
        merged = merge(self.store, base, local, remote, keep=_SIDES.get(self.keep))
        if merged.conflicts:
            mend = "Run `knowledge sync --keep local` or `--keep remote`; history keeps the other version."
            raise Invalid(conflict._replace(mend=mend) for conflict in merged.conflicts)
        parents = [remote] if base in dropped or not self.git.is_ancestor(base, remote) else [remote, local]
        message = "Merge knowledge from another clone"
        return commits.build(self.store, merged.files, message, parents, self.workspace.now())

    def _was_squashed(self, base: str, local: str, remote: str) -> bool:
        """Whether the remote has all that our commits did, as after a pull request that was squashed or rebased."""
        ours = {entry.path for entry in self.store.changes(base, local)}
        differing = {entry.path for entry in self.store.changes(local, remote)}
        return not ours & differing and not files_outside(self.store, base, local)
