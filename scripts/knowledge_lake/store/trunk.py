"""Which commit counts as reviewed."""

import os
from contextlib import suppress
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.remote_branch import fetched_ref, newest
from knowledge_lake.store.repository import Store

Settings = dict[str, Any]

# Where to read the trunk's name. HEAD comes last, so that a checked-out branch cannot call itself the trunk.
_NAMERS = ("remotes/origin/HEAD", "heads/main", "heads/master", "remotes/origin/main", "remotes/origin/master")


class Trunk(NamedTuple):
    """The trunk's refs at one moment, the commit that is served, and that commit's settings."""

    name: str
    remote: str
    local: str | None
    tracking: str | None
    commit: str
    settings: Settings
    stamp: str  # Of the files that hold its refs.

    @property
    def tracking_ref(self) -> str:
        return fetched_ref(self.remote, self.name)

    def is_current(self, store: Store) -> bool:
        """False may also mean that git only repacked its refs."""
        return ref_stamp(store, self.name, self.remote) == self.stamp


def find_trunk(store: Store) -> Trunk:
    """The local branch, or its remote-tracking ref when that is ahead, is the only one, or is protected."""
    failure = None
    for namer in (*(f"refs/{name}" for name in _NAMERS), "HEAD"):
        try:
            if named := settings_at(store, namer):
                return _trunk(store, named["trunk"], named["remote"])
        except KnowledgeError as error:
            failure = failure or error
    raise failure or KnowledgeError(
        f"{store.root / SETTINGS} is not committed. Commit it to the trunk; if it was, run `git fsck`."
    )


def _trunk(store: Store, name: str, remote: str) -> Trunk:
    stamp = ref_stamp(store, name, remote)  # First, so that a move from here on shows as a change.
    refs = store.git.refs(*_refs(name, remote))
    local, tracking = refs.get(f"refs/heads/{name}"), newest(store.git, remote, name, refs)
    commit = tracking if not local or (tracking and store.git.is_ancestor(local, tracking)) else local
    if commit is None:
        raise KnowledgeError(
            f"The trunk, {name}, is not in this clone. Run `git fetch {remote} {name}:refs/remotes/{remote}/{name}`, "
            f"or correct `trunk` in {SETTINGS} and commit it."
        )
    settings = settings_at(store, commit)
    if settings is None:
        raise KnowledgeError(f"The store is not on {name} yet, so nothing in it counts as reviewed. Merge it first.")
    if tracking and commit != tracking:
        try:
            shared = settings_at(store, tracking)
        except Invalid:
            shared = None  # The local commits may be the mend.
        if shared and (shared["protected"] or settings["protected"]):
            commit, settings = tracking, shared | {"protected": True}
    return Trunk(name, remote, local, tracking, commit, settings, stamp)


def _refs(name: str, remote: str) -> tuple[str, ...]:
    return f"refs/heads/{name}", f"refs/remotes/{remote}/{name}", fetched_ref(remote, name)


def ref_stamp(store: Store, name: str, remote: str) -> str:
    """Changes whenever either ref does, wherever git keeps it. Asking git would cost each read a process."""
    parts: list[object] = []
    for path in (*_refs(name, remote), "reftable/tables.list", "packed-refs"):
        with suppress(OSError), open(f"{store.git_dir}/{path}", "rb", buffering=0) as file:
            known = os.fstat(file.fileno())
            parts.append((path, (known.st_ino, known.st_mtime_ns) if path == "packed-refs" else file.read()))
    return repr(parts)


def settings_at(store: Store, revision: str) -> Settings | None:
    from knowledge_lake.store import documents

    data = store.read(revision, SETTINGS)
    return None if data is None else documents.read("settings", SETTINGS, data).data
