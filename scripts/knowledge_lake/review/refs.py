"""Every ref that review reads, listed by one git process and kept until one that is asked for moves."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.store.remote_branch import fetched_ref
from knowledge_lake.store.repository import Store

_FORMAT = "--format=%(refname)%00%(objectname)%00%(worktreepath)%00%(contents:body)%00"
_listed: dict[Path, tuple[dict[str, object], list[list[str]]]] = {}  # By store, with the stamp that it holds for.


class Ref(NamedTuple):
    name: str  # Within its folder.
    commit: str
    checked_out: bool
    body: str  # Of its commit's message.


class Refs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.branches = f"proposal{store.suffix}/"
        self.local = f"refs/heads/{self.branches}"
        self.held = f"refs/knowledge/held{store.suffix}/"  # Where no `git push --all` finds them.
        self.pulls = f"refs/knowledge/pulls{store.suffix}/"  # Of pull requests that were written by hand.
        self.rejected = f"refs/knowledge/rejected{store.suffix}/"
        self.rejecting = f"refs/knowledge/rejecting{store.suffix}/"  # Not delivered yet.
        self._folders = (self.local, self.held, self.pulls, self.rejected, self.rejecting)

    def fetched(self, remote: str) -> str:
        return fetched_ref(remote, self.branches)

    def usual(self, remote: str) -> str:
        """Where the user's own `git fetch` puts them."""
        return f"refs/remotes/{remote}/{self.branches}"

    def under(self, folder: str) -> dict[str, Ref]:
        """By name."""
        now, (then, rows) = self._stamp(), _listed.get(self._store.root, ({}, []))
        moved = (file for file, _ in now.items() ^ then.items())
        if any(file.startswith(folder) or not file.startswith("refs/") for file in moved):
            listed = self._store.git("for-each-ref", _FORMAT, *self._folders, f"refs/**/{self.branches}**") + "\n"
            rows = [row.split("\0") for row in listed.split("\0\n") if row.strip()]
            _listed[self._store.root] = now, rows
        found = (Ref(ref[len(folder) :], tip, bool(at), body) for ref, tip, at, body in rows if ref.startswith(folder))
        return {ref.name: ref for ref in found}

    def _stamp(self) -> dict[str, object]:
        """Git moves a ref by replacing the file that holds it."""
        top, marks = self._store.git_dir, (f"/{self.branches}", *self._folders)
        files = [f"{top}/{name}" for name in ("HEAD", "packed-refs", "reftable/tables.list")]
        files += map(str, top.glob("worktrees/*/HEAD"))
        for folder, _, names in os.walk(top / "refs"):
            if any(mark in f"{folder}/" for mark in marks):
                files += (f"{folder}/{name}" for name in names)
        stamp: dict[str, object] = {}
        for file in files:
            with suppress(OSError):
                known = os.stat(file)
                stamp[file.removeprefix(f"{top}/")] = known.st_ino, known.st_ctime_ns
        return stamp
