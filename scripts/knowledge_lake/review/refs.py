"""Every ref that review reads, listed by one git process and kept until one that is asked for moves."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.store.checkouts import being_rebased
from knowledge_lake.store.remote_branch import fetched_ref
from knowledge_lake.workspace.workspace import Workspace

_FORMAT = "--format=%(refname)%00%(objectname)%00%(worktreepath)%00%(contents:body)%00"


class Ref(NamedTuple):
    name: str  # Within its folder.
    commit: str
    checked_out: bool
    body: str  # Of its commit's message.


_listed: dict[tuple[Path, str], tuple[object, dict[str, Ref]]] = {}  # By store and folder: its stamp, and its refs.


class Refs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store, suffix = workspace, workspace.store, workspace.store.suffix
        self.branches = f"proposal{suffix}/"
        self.local = f"refs/heads/{self.branches}"
        self.held = f"refs/knowledge/held{suffix}/"  # Where no `git push --all` finds them.
        self.pulls = f"refs/knowledge/pulls{suffix}/"  # Of pull requests that were written by hand.
        self.rejected = f"refs/knowledge/rejected{suffix}/"
        self.rejecting = f"refs/knowledge/rejecting{suffix}/"  # Not delivered yet.

    @property
    def fetched(self) -> str:
        """Where our fetches put the remote's branches."""
        return fetched_ref(self._workspace.trunk.remote, self.branches)

    @property
    def usual(self) -> str:
        """Where the user's own `git fetch` puts them."""
        return f"refs/remotes/{self._workspace.trunk.remote}/{self.branches}"

    def of_proposals(self) -> tuple[str, ...]:
        """The folders that may hold one. A later one has the last word, since what is local holds edits."""
        return self.pulls, self.fetched, self.usual, self.local, self.held

    def under(self, folder: str) -> Mapping[str, Ref]:
        """By name."""
        key = self._store.root, folder
        if key not in _listed or _listed[key][0] != self._stamp(folder):
            self._list({folder, *self.of_proposals(), self.rejected, self.rejecting})
        return _listed[key][1]

    def _list(self, folders: set[str]) -> None:
        stamps = {folder: self._stamp(folder) for folder in folders}  # First, so that a later move shows as one.
        listed = self._store.git("for-each-ref", _FORMAT, *folders) + "\n"
        rows = [row.split("\0") for row in listed.split("\0\n") if row.strip()]
        rebased = being_rebased(self._store.git_dir)
        for folder, stamp in stamps.items():
            refs = (
                Ref(ref.removeprefix(folder), commit, bool(checkout) or ref in rebased, body)
                for ref, commit, checkout, body in rows
                if ref.startswith(folder)
            )
            _listed[self._store.root, folder] = stamp, {ref.name: ref for ref in refs}

    def _stamp(self, folder: str) -> dict[str, object]:
        """Git moves a ref by replacing the file that holds it."""
        top = self._store.git_dir
        files = [f"{top}/{name}" for name in ("HEAD", "packed-refs", "reftable/tables.list")]
        files += map(str, top.glob("worktrees/*/HEAD"))
        files += (f"{parent}/{name}" for parent, _, names in os.walk(top / folder) for name in names)
        stamp: dict[str, object] = {}
        for file in files:
            with suppress(OSError):
                known = os.stat(file)
                stamp[file] = known.st_ino, known.st_ctime_ns
        return stamp
