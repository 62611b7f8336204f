"""Which commit counts as reviewed."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.files import write_atomically
from knowledge_lake.store.git import is_id
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.remote_branch import fetched_ref, newest
from knowledge_lake.store.repository import Store

Settings = dict[str, Any]

# Where to read the trunk's name. A checked-out branch is not among them, so that it cannot call itself the trunk.
_DEFAULT = "refs/remotes/origin/HEAD"
_NAMERS = (_DEFAULT, "refs/heads/main", "refs/heads/master", "refs/remotes/origin/main", "refs/remotes/origin/master")
FETCHED_DEFAULT = "refs/knowledge/default"  # Fetched when the settings of all those are bad, as it may have the mend.
_RENAMED = "knowledge/renamed.json"


class Trunk(NamedTuple):
    """The trunk's refs at one moment, the commit that is served, and that commit's settings."""

    name: str
    remote: str
    local: str | None
    tracking: str | None  # The remote's tip as last fetched, by us or by the user.
    commit: str
    settings: Settings
    stamp: str  # Of the files that hold its refs.
    branch: str  # The user's own, which keeps its old name when the remote's is renamed.
    waiting: str | None  # Writes that their branch could not take, and that the remote lacks.

    @property
    def tracking_ref(self) -> str:
        return fetched_ref(self.remote, self.name)

    @property
    def tips(self) -> tuple[str | None, ...]:
        """If `commit` is none of these, it is a merge of them that must never be pushed."""
        return self.local, self.tracking, self.waiting

    def is_current(self, store: Store) -> bool:
        """False may also mean that git only repacked its refs."""
        return ref_stamp(store, self.name, self.remote, self.branch) == self.stamp


def find_trunk(store: Store) -> Trunk:
    """Its `commit` is the user's branch, or the remote's when that is ahead, is the only one, or is protected."""
    failure = None
    for namer in _namers(store):
        try:
            if named := settings_at(store, namer):
                return _moved_on(store, _trunk(store, named["trunk"], named["remote"]), namer, named["trunk"])
        except KnowledgeError as error:
            failure = failure or error
    raise failure or KnowledgeError(
        f"{store.root / SETTINGS} is not committed. Commit it to your main branch; if it was, run `git fsck`."
    )


def _namers(store: Store) -> Iterator[str]:
    refs = store.git.tips(*_NAMERS, FETCHED_DEFAULT)
    yield from (refs[name] for name in (*_NAMERS, FETCHED_DEFAULT) if name in refs)
    # Oldest first, since a branch can change the settings, but not what they were when it began.
    yield from (store.git.maybe("rev-list", "--reverse", "HEAD", "--", SETTINGS) or "").split()


def _moved_on(store: Store, trunk: Trunk, namer: str, name: str) -> Trunk:
    """The trunk that the remote's later settings name instead, if this clone has it."""
    with suppress(KnowledgeError):
        shared = settings_at(store, trunk.tracking) if trunk.tracking else None
        if shared and shared["trunk"] != name and store.git.is_ancestor(namer, str(trunk.tracking)):
            return _trunk(store, shared["trunk"], trunk.remote)
    return trunk


def _trunk(store: Store, name: str, remote: str) -> Trunk:
    git, renamed = store.git, _renamed(store)
    name = renamed.get(name, name)
    for branch in (*(old for old, new in renamed.items() if new == name), name):
        stamp = ref_stamp(store, name, remote, branch)  # First, so that a move from here on shows as a change.
        refs = git.tips(*_refs(store, name, remote, branch))
        if f"refs/heads/{branch}" in refs and f"refs/heads/{name}" not in refs:
            break
    local, tracking = refs.get(f"refs/heads/{branch}"), newest(git, remote, name, refs)
    commit = tracking if not local or (tracking and git.is_ancestor(local, tracking)) else local
    if commit is None:
        if (default := _default_branch(store, remote)) and renamed.get(default, default) != name:
            return _trunk(store, default, remote)
        fetch = f"git fetch {remote} {name}:refs/remotes/{remote}/{name}"
        mend = f"Run `{fetch}`, or correct `trunk` in {SETTINGS} and commit it."
        raise KnowledgeError(f"The main branch, {name}, is not in this clone. {mend}")
    settings = settings_at(store, commit)
    if settings is None and tracking and has_store(store, tracking):
        commit, settings = tracking, settings_at(store, tracking)  # Their branch parted before the store began.
    if settings is None:
        raise KnowledgeError(f"The store is not on {name} yet, so nothing in it counts as reviewed. Merge it first.")
    if tracking and commit != tracking:
        try:
            shared = settings_at(store, tracking)
        except Invalid:
            shared = None  # The local commits may be the mend.
        if shared and (shared["protected"] or settings["protected"]):
            commit, settings = tracking, shared | {"protected": True}
    waiting = refs.get(waiting_ref(store))
    if waiting and any(git.is_ancestor(waiting, tip) for tip in (tracking, local) if tip):
        waiting = None
    return Trunk(name, remote, local, tracking, commit, settings, stamp, branch, waiting)


def _default_branch(store: Store, remote: str) -> str | None:
    """In a clone of all the remote's branches, which lacks the trunk only if that was renamed."""
    default = store.git.maybe("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD")
    if default and store.git.commit_of(default) and "*" in (store.git.maybe("config", f"remote.{remote}.fetch") or ""):
        return default.removeprefix(f"refs/remotes/{remote}/")
    return None


def _renamed(store: Store) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return dict(json.loads((store.git_dir / _RENAMED).read_bytes()))
    return {}


def note_rename(store: Store, old: str, new: str) -> None:
    """From now on, settings that name the branch `old` mean `new`."""
    names = {name: new if now == old else now for name, now in _renamed(store).items() if name != new}
    write_atomically(store.git_dir / _RENAMED, json.dumps(names | {old: new}).encode())


def waiting_ref(store: Store) -> str:
    return f"refs/knowledge/waiting{store.suffix}"


def _refs(store: Store, name: str, remote: str, branch: str) -> tuple[str, ...]:
    heads = dict.fromkeys((f"refs/heads/{name}", f"refs/heads/{branch}"))
    return *heads, f"refs/remotes/{remote}/{name}", fetched_ref(remote, name), waiting_ref(store)


def ref_stamp(store: Store, name: str, remote: str, branch: str | None = None) -> str:
    """Changes whenever one of the branch's refs does, wherever git keeps it. Asking git would cost a process."""
    parts: list[object] = []
    refs = _refs(store, name, remote, branch or name)
    for path in (*refs, _DEFAULT, _RENAMED, "reftable/tables.list", "packed-refs"):
        with suppress(OSError), open(f"{store.git_dir}/{path}", "rb", buffering=0) as file:
            known = os.fstat(file.fileno())
            parts.append((path, (known.st_ino, known.st_mtime_ns) if path == "packed-refs" else file.read()))
    return repr(parts)


def settings_at(store: Store, revision: str) -> Settings | None:
    from knowledge_lake.store import documents

    data = _settings_file(store, revision)
    return None if data is None else documents.read("settings", SETTINGS, data).data


def has_store(store: Store, commit: str) -> bool:
    return _settings_file(store, commit) is not None


def _settings_file(store: Store, revision: str) -> bytes | None:
    return _remembered(store, revision, SETTINGS) if is_id(revision) else store.read(revision, SETTINGS)


_remembered = lru_cache(maxsize=16)(Store.read)  # A commit's files never change.


def trunk_refspec(store: Store, trunk: Trunk) -> str:
    """Fetches the trunk, unless it was rewritten since either we or the user last saw it."""
    if store.git.tip(trunk.tracking_ref) != trunk.tracking:
        store.git.set_refs({trunk.tracking_ref: trunk.tracking})
    return f"refs/heads/{trunk.name}:{trunk.tracking_ref}"
