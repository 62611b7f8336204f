"""Putting a change on the trunk, without disturbing the code or the work on the user's own branch."""

from collections.abc import Sequence
from contextlib import suppress

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Trunk, has_store, waiting_ref
from knowledge_lake.workspace.merging import combine, merge
from knowledge_lake.workspace.outgoing import differs_outside, files_outside
from knowledge_lake.workspace.unpushed import unpushed
from knowledge_lake.workspace.workspace import Workspace


def land(
    workspace: Workspace, trunk: Trunk, files: commits.Files, message: str, also: Sequence[str] = ()
) -> str | None:
    """Commit `files`, a change to what is served, with `also` as further parents. None if the trunk moved meanwhile.

    It goes on the user's branch where it can. If that is busy, or lacks what the change builds on, it waits for `sync`
    on a ref of our own, and is served from there.
    """
    landing = _Landing(workspace, trunk, files, message, also)
    try:
        if parent := landing.place_on_branch():
            return landing.on_branch(parent)
    except commits.Busy:
        with suppress(Invalid):
            if trunk.tracking:
                return landing.aside(trunk.tracking)
        raise
    try:
        return landing.aside(trunk.tracking or trunk.commit)
    except Invalid:  # It builds on the user's unpushed commits too.
        return landing.on_branch(trunk.local or trunk.commit)


class _Landing:
    def __init__(
        self, workspace: Workspace, trunk: Trunk, files: commits.Files, message: str, also: Sequence[str]
    ) -> None:
        self.store, self.git, self.now = workspace.store, workspace.store.git, workspace.now()
        self.trunk, self.files, self.message, self.also = trunk, files, message, also

    def place_on_branch(self) -> str | None:
        """What is served, if the user's branch can move there; else that branch, if it has our files as served."""
        local, served = self.trunk.local, self.trunk.commit
        if served in self.trunk.tips and can_follow(self.store, local, served):
            return served
        return local if local and self._fits(local) else None

    def on_branch(self, parent: str) -> str | None:
        trunk, local = self.trunk, self.trunk.local
        has_code = parent == local and self._has_unpushed_code(parent)
        if has_code and (base := self._shared_base(parent)):
            # Made beside their code and merged in, so that `sync` can push this very commit, and so can they.
            commit = self._commit(base, self.message)
            subject = self.message.partition("\n")[0].replace(" [skip ci]", "")
            tip = commits.build(self.store, self.files, f"Merge knowledge: {subject}", [parent, commit], self.now)
        else:
            commit = tip = self._commit(parent, self.message.replace(" [skip ci]", "") if has_code else self.message)
        if not commits.advance(self.store, trunk.branch, local, tip):
            return None
        if parent != local:
            note_followed(self.store, trunk, trunk.tracking, tip)
        return commit

    def aside(self, remote: str) -> str:
        parent = self.trunk.waiting or remote
        with suppress(Invalid):  # A conflict is for `sync` to raise.
            parent = combine(self.store, parent, remote, self.now)
        commit = self._commit(parent, self.message)
        self.git.raw(*commits.FLUSH, "update-ref", waiting_ref(self.store), commit)
        return commit

    def _has_unpushed_code(self, local: str) -> bool:
        remote = self.trunk.tracking
        if remote is None:
            return "[skip ci]" in self.message and bool(self.store.prefix or files_outside(self.store, None, local))
        return not self.git.is_ancestor(local, remote) and bool(files_outside(self.store, remote, local))

    def _shared_base(self, local: str) -> str | None:
        """A commit of the user's branch that has none of their unpushed code, and our files as they are served."""
        if remote := self.trunk.tracking:
            for base in filter(None, (*unpushed(self.store, remote, local).free, self.git.merge_base(local, remote))):
                if self._fits(base) and has_store(self.store, base):
                    return base
        return None

    def _fits(self, parent: str) -> bool:
        served = self.trunk.commit
        return parent == served or not any(entry.path in self.files for entry in self.store.changes(parent, served))

    def _commit(self, parent: str, message: str) -> str:
        files, served = self.files, self.trunk.commit
        if not self._fits(parent):
            wanted = commits.build(self.store, files, message, [served], self.now, throwaway=True)
            files, conflicts = merge(self.store, served, wanted, parent)
            if conflicts:
                raise Invalid(conflict._replace(mend="Run `knowledge sync`, then try again.") for conflict in conflicts)
        # A further parent must not bring along commits whose changes this one lacks.
        also = [
            other
            for other in self.also
            if parent == served or self.git.is_ancestor(self.git.merge_base(other, served) or other, parent)
        ]
        return commits.build(self.store, files, message, [parent, *also], self.now)


def can_follow(store: Store, local: str | None, tip: str) -> bool:
    """Whether the user's branch can be fast-forwarded with no change to their code."""
    if local is None or local == tip:
        return True
    return store.git.is_ancestor(local, tip) and not differs_outside(store, local, tip)


def note_followed(store: Store, trunk: Trunk, remote: str | None, tip: str) -> None:
    """Once the user's branch is at `tip`, their origin/main may show what that has, and nothing in it still waits."""
    refs: dict[str, str | None] = {}
    if remote and store.git.is_ancestor(remote, tip):
        refs[f"refs/remotes/{trunk.remote}/{trunk.name}"] = remote
    if trunk.waiting and store.git.is_ancestor(trunk.waiting, tip):
        refs[waiting_ref(store)] = None
    with suppress(GitError):  # Their own fetch is moving it.
        store.git.set_refs(refs)


def note_pushed(workspace: Workspace, trunk: Trunk, pushed: str, ground: str | None) -> None:
    """Let the user's git see how much of their branch is pushed, or they would squash or pull those changes again."""
    store, local, usual = workspace.store, trunk.local, f"refs/remotes/{trunk.remote}/{trunk.name}"
    if local is None:
        return
    with suppress(KnowledgeError):  # They are in the middle of something.
        if ground:
            merged = commits.build(store, {}, "Merge shared knowledge", [local, ground], workspace.now())
            if commits.advance(store, trunk.branch, local, merged):
                local = merged
        # Their branch has all of that commit, so `git push --force-with-lease` still guards what teammates added.
        shared, seen = store.git.merge_base(local, pushed), store.git.tip(usual)
        if shared and seen and shared != seen and store.git.is_ancestor(seen, shared):
            store.git("update-ref", "-m", "knowledge sync", usual, shared, seen)


def follow(store: Store, trunk: Trunk, remote: str | None, tip: str) -> str | None:
    """Move the user's branch to `tip` if that changes only the store. Otherwise say what is left for them to do."""
    if trunk.local is None or store.git.is_ancestor(tip, trunk.local):
        return None
    advice = f"Your {trunk.branch} was left as it is, and the news is served all the same. `git pull` brings it in."
    try:
        if not can_follow(store, trunk.local, tip) or not commits.advance(store, trunk.branch, trunk.local, tip):
            return advice
    except KnowledgeError:  # They are in the middle of something.
        return advice
    note_followed(store, trunk, remote, tip)
    return None


def catch_up(workspace: Workspace) -> str | None:
    """`follow` what was last fetched."""
    trunk = workspace.trunk
    return follow(workspace.store, trunk, trunk.tracking, trunk.tracking) if trunk.tracking else None
