"""Telling the knowledge on the user's branch from their code, which is theirs to push."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from knowledge_lake.facts.versions import Side
from knowledge_lake.store import commits
from knowledge_lake.store.git import span
from knowledge_lake.store.layout import is_store_file
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Trunk, has_store
from knowledge_lake.workspace.merging import carried
from knowledge_lake.workspace.outgoing import files_outside


class Unpushed(NamedTuple):
    free: list[str]  # The latest commits that have no unpushed code behind them, and so can be pushed as they are.
    behind_code: list[str]  # Those that change only the store but follow code, oldest first. They can be copied.
    held: list[str]  # Files of the store that were committed together with code, or that build on such a commit.


def unpushed(store: Store, remote: str, local: str) -> Unpushed:
    if not files_outside(store, remote, local):
        return Unpushed([local], [], [])
    found, bound, held = Unpushed([], [], []), set[str](), set[str]()
    touched = store.git.touched_by_commit(remote, local)
    for line in store.git("rev-list", "--parents", "--topo-order", "--reverse", *span(remote, local)).splitlines():
        commit, *parents = line.split()
        files = touched.get(commit, [])
        ours = {path for path, _, status in files if is_store_file(path, store.prefix, status == "A")}
        if len(ours) < len(files) or ours & held:
            bound.add(commit)
            held |= ours
        elif bound.intersection(parents):
            bound.add(commit)
            if ours and len(parents) == 1:
                found.behind_code.append(commit)
        else:
            found.free[:] = [commit, *(each for each in found.free if each not in parents)]
    return found._replace(held=sorted(held))


def start_with(store: Store, trunk: Trunk, paths: Collection[str]) -> str:
    """A lasting commit that has these files as they are served; if possible, one that `sync` has pushed or will.

    If none has them all, as when two sides changed one, it is the served commit itself.
    """
    free = unpushed(store, trunk.tracking, trunk.local).free if trunk.tracking and trunk.local else []
    for commit in filter(None, (trunk.tracking, trunk.waiting, *free, trunk.local)):
        if has_store(store, commit) and not any(entry.path in paths for entry in store.changes(commit, trunk.commit)):
            return commit
    return trunk.commit


def copied(store: Store, originals: list[str], onto: str, now: datetime, keep: Side | None) -> str:
    """`onto` with a copy of each commit that it lacks. `git pull --rebase` then knows the originals and drops them."""
    for commit in originals:
        mark = f"(cherry picked from commit {commit})"
        if store.git("rev-list", "-1", "--fixed-strings", f"--grep={mark}", onto, f"^{commit}"):
            continue
        message = store.git("log", "-1", "--no-show-signature", "--format=%B", commit)
        copy = commits.build(store, carried(store, f"{commit}^", commit, onto, keep), f"{message}\n{mark}", [onto], now)
        if store.changes(onto, copy):
            onto = copy
    return onto
