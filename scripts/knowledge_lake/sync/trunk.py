"""Exchanging the trunk's knowledge with the remote, and none of the user's code."""

import shutil
from typing import NamedTuple

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.versions import Side
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.refs import Refs
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.remote_branch import RemoteBranch
from knowledge_lake.store.trunk import FETCHED_DEFAULT, Trunk, has_store, settings_at, waiting_ref
from knowledge_lake.sync.fetching import follow_rename
from knowledge_lake.text import counted
from knowledge_lake.workspace.landing import follow, note_pushed
from knowledge_lake.workspace.merging import carried, combine
from knowledge_lake.workspace.outgoing import (
    NotPushed,
    differs_outside,
    files_outside,
    refuse_harmful_files,
    refuse_outside_changes,
)
from knowledge_lake.workspace.unpushed import common_ground, copied, not_copied, unpushed
from knowledge_lake.workspace.workspace import Workspace


class Synced(NamedTuple):
    """How many commits came in and went out, and what else was done."""

    pulled: int = 0
    pushed: int = 0
    notes: tuple[str, ...] = ()


class Renamed(Exception):
    """The remote's trunk has a new name, which this clone now follows."""


def how_to_offer(trunk: Trunk, commit: str | None = None) -> str:
    return f"open a pull request from them: git push {trunk.remote} {commit or trunk.branch}:refs/heads/NEW-BRANCH"


class TrunkSync(RemoteBranch):
    def __init__(self, workspace: Workspace, trunk: Trunk, accept_rewrite: bool, keep: Side | None) -> None:
        super().__init__(workspace.store.git, trunk.remote, trunk.name, Refs(workspace).rejected)
        self.workspace, self.store, self.trunk = workspace, workspace.store, trunk
        self.accept_rewrite, self.keep = accept_rewrite, keep
        self.rewritten = False
        self.notes: list[str] = []
        self.refs: dict[str, str] = {}
        self.before: str | None = None  # The remote's tip at the last sync.
        self.ground: str | None = None  # For the user's branch to merge once it is pushed.

    def run(self) -> Synced:
        start = self.trunk
        try:
            remote, tip = self.exchange(self._outgoing)
        except GitError as error:
            if "[remote rejected]" not in str(error):
                raise
            raise NotPushed(
                f"{self.remote} refused the push, and the commits stay here. If {self.name} is protected there, commit "
                f"`protected: true` in {SETTINGS}, and {how_to_offer(self.trunk)}\n{error}"
            ) from None
        if remote is None and self.git.maybe("config", f"branch.{self.name}.remote") is None:
            self.git.maybe("branch", f"--set-upstream-to={self.remote}/{self.name}", self.name)  # For `git pull`.
        if tip and (waiting := self.trunk.waiting) and self.git.is_ancestor(waiting, tip):
            self.git.maybe("update-ref", "-d", waiting_ref(self.store), waiting)  # Unless a write has added to it.
        if tip and tip != remote and not self.has(tip):
            note_pushed(self.workspace, self.trunk, tip, self.ground)
        had, pulled = [commit for commit in (self.before, start.local) if commit], 0
        if remote and remote not in had and not (start.local and self.git.is_ancestor(remote, start.local)):
            pulled = int(self.git("rev-list", "--count", remote, "--not", *had))
        return Synced(pulled, self.git.count(remote, tip), tuple(self.notes))

    def _outgoing(self, remote: str | None) -> str | None:
        """Take in the remote's tip, and give what it should become."""
        self.notes, self.ground = [], None
        if remote is None and follow_rename(self.workspace):
            raise Renamed
        with self.store.lock():  # Not held over the network, where it would stall every writer.
            self._look()
            self.before = self.before or self.refs.get(self.agreed)
            tip = self._take_in(remote) if remote else self.trunk.commit
        if tip != remote:
            refuse_outside_changes(self.store, self.trunk, remote, tip)
            bad = refuse_harmful_files(self.store, remote, tip, self.workspace.read(lambda catalog: catalog.problems()))
            self.notes += [f"Pushed, but no clone can serve it until it is mended: {problem}" for problem in bad]
            if contested := Proposals(self.workspace).contested():
                raise NotPushed("\n".join(["Nothing was pushed.", *contested]))
        return tip

    def has(self, commit: str) -> bool:
        return commit == self.trunk.local or super().has(commit)

    def _look(self) -> None:
        """Read the user's branch and our waiting writes afresh. The remote's settings may be bad; ours will do."""
        head, waiting = f"refs/heads/{self.trunk.branch}", waiting_ref(self.store)
        self.refs = self.git.tips(head, waiting, self.agreed)
        local = self.refs.get(head)
        self.trunk = self.trunk._replace(local=local, waiting=self.refs.get(waiting), commit=local or self.trunk.commit)

    def _take_in(self, remote: str) -> str:
        self._follow_rewrite(remote)
        own = [tip for tip in (self.trunk.waiting, self.trunk.local) if tip and not self.git.is_ancestor(tip, remote)]
        if own and not all(self.git.merge_base(tip, remote) for tip in own):
            raise self._unrelated()
        tip = remote
        if own and self._is_protected(remote):
            self._hold(own, remote)
        else:
            for each in own:
                tip = self._with(each, tip)
            if advice := follow(self.store, self.trunk, remote, tip):
                self.notes.append(advice)
        if self.refs.get(self.agreed) != remote and (tip == remote or self.rewritten):  # A push does so too.
            self.git.set_refs({self.agreed: remote})
        return tip

    def _with(self, own: str, remote: str) -> str:
        """`remote` with the knowledge in `own`, and none of its code."""
        if not has_store(self.store, remote):
            refuse_outside_changes(self.store, self.trunk, remote, own)
        found, now = unpushed(self.store, remote, own), self.workspace.now()
        for commit in found.free:
            remote = combine(self.store, commit, remote, now, keep=self.keep)
        if found.held:
            files = f"{counted(len(found.held), 'file')} of the store, such as {found.held[0]}"
            self.notes.append(f"Committed with your code, and so shared when you run `git push`: {files}.")
        if originals := not_copied(self.store, found.behind_code, remote):
            self.ground = common_ground(self.store, originals, own, remote, now)
            parents = [copied(self.store, originals, remote, now, self.keep), self.ground]
            return commits.build(self.store, {}, "Merge knowledge from another clone", parents, now)
        return remote

    def _is_protected(self, remote: str) -> bool:
        """By the remote's own settings, so that the commit which turns protection on can still be pushed."""
        try:
            return bool((settings_at(self.store, remote) or {}).get("protected"))
        except Invalid:
            return bool(self.trunk.settings["protected"])

    def _hold(self, own: list[str], remote: str) -> None:
        for tip in own:
            base = str(self.git.merge_base(tip, remote))
            ours = {entry.path for entry in self.store.changes(base, tip)}
            differing = {entry.path for entry in self.store.changes(tip, remote)}
            if ours & differing or files_outside(self.store, base, tip):
                held = f"{self.name} is protected, so {counted(self.git.count(remote, tip), 'commit')} here"
                offer = how_to_offer(self.trunk, None if tip == self.trunk.local else tip)
                self.notes.append(f"{held} will not be pushed or served. To offer the changes, {offer}")
            elif tip != self.trunk.local or not differs_outside(self.store, tip, remote):
                self._replace(tip, remote, remote)  # It has all that they did, as after a squashed pull request.

    def _follow_rewrite(self, remote: str) -> None:
        """If the remote has lost commits: refuse, or once that is accepted, keep only what this clone never shared."""
        git, agreed, own = (
            self.git,
            self.refs.get(self.agreed),
            list(filter(None, (self.trunk.waiting, self.trunk.local))),
        )
        fork, fetched = None, self.trunk.tracking
        if fetched and (not agreed or git.is_ancestor(agreed, fetched)):
            agreed = fetched  # What a fetch has brought since was served, so its loss is a rewrite too.
        if self.trunk.local and not git.is_ancestor(self.trunk.local, remote):
            fork = git.maybe("merge-base", "--fork-point", self.usual, self.trunk.local)
        dropped = [commit for commit in (agreed, fork) if commit and not git.is_ancestor(commit, remote)]
        if not dropped:
            return
        # Among the dropped commits and the remote's, where each of our own lines begins.
        bases = {tip: git.maybe("merge-base", tip, remote, *dropped) for tip in own}
        holding = {tip: base for tip, base in bases.items() if base and not git.is_ancestor(base, remote)}
        # Whoever rewrote the trunk by hand has none of the dropped commits left, and need not be asked.
        by_hand = own and not holding and not any(git.is_ancestor(each, str(self.trunk.tracking)) for each in dropped)
        if not (self.accept_rewrite or by_hand):
            raise self.lost(dropped[0], remote)
        for tip, base in holding.items():
            if files_outside(self.store, base, tip) or differs_outside(self.store, base, tip):
                raise KnowledgeError(
                    f"{self.trunk.branch} has unpushed code on top of commits that {self.remote} has dropped, which "
                    "`git pull` and `git push` would bring back. Move it, then run this again: "
                    f"git rebase --onto {remote[:10]} {base[:10]} {self.trunk.branch}"
                )
            files, new = carried(self.store, base, tip, remote, self.keep), remote
            if files:
                new = commits.build(self.store, files, "Keep unpushed knowledge", [remote], self.workspace.now())
            self._replace(tip, new, remote)
        git.set_refs({self.usual: remote, FETCHED_DEFAULT: None, f"refs/knowledge/served{self.store.suffix}": None})
        self.rewritten, self.trunk = True, self.trunk._replace(tracking=remote)
        self.workspace.forget()
        shutil.rmtree(self.workspace.local_dir / "usage", ignore_errors=True)  # Ids are made of a fact's words.

    def _replace(self, old: str, new: str, remote: str) -> None:
        if old != self.trunk.local:
            self.git.set_refs({waiting_ref(self.store): new})
        elif commits.advance(self.store, self.trunk.branch, old, new, rewrite=True):
            self.git.set_refs({self.usual: remote})
        else:
            raise KnowledgeError(f"{self.trunk.branch} moved during the sync. Run it again.")
        self._look()

    def _unrelated(self) -> KnowledgeError:
        return KnowledgeError(
            f"{self.name} here and on {self.remote} have no history in common. Join them with "
            "`git pull --no-rebase --allow-unrelated-histories`, or `git fetch --unshallow` in a shallow clone."
        )
