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
from knowledge_lake.workspace.merging import carried, combine
from knowledge_lake.workspace.outgoing import files_outside, new_commits

_MARK = "(cherry picked from commit {})"


class Unpushed(NamedTuple):
    free: list[str]  # The latest commits that have no unpushed code behind them, and so can be pushed as they are.
    behind_code: list[str]  # Those that change only the store but follow code, oldest first. They can be copied.
    held: list[str]  # Files of the store that were committed together with code, or that build on such a commit.


def unpushed(store: Store, remote: str, local: str) -> Unpushed:
    if not files_outside(store, remote, local):
        return Unpushed([local], [], [])
    found, bound, held = Unpushed([], [], []), set[str](), set[str]()
    touched = new_commits(store, remote, local)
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


def not_copied(store: Store, originals: list[str], remote: str) -> list[str]:
    grep = ("rev-list", "-1", "--fixed-strings", remote)
    return [commit for commit in originals if not store.git(*grep, f"--grep={_MARK.format(commit)}", f"^{commit}")]


def copied(store: Store, originals: list[str], onto: str, now: datetime, keep: Side | None) -> str:
    """`onto` with a copy of each commit. `git pull --rebase` then knows the originals and drops them."""
    for commit in originals:
        message = store.git("log", "-1", "--no-show-signature", "--format=%B", commit)
        files = carried(store, f"{commit}^", commit, onto, keep)
        copy = commits.build(store, files, f"{message}\n{_MARK.format(commit)}", [onto], now)
        if store.changes(onto, copy):
            onto = copy
    return onto


def common_ground(store: Store, originals: list[str], local: str, remote: str, now: datetime) -> str:
    """A commit for both branches to merge, with the files of the copied commits and none of the code before them.

    A merging `git pull` starts from it, so a teammate's later change to those files is no conflict. The copies cannot
    serve: `git pull --rebase` looks for them only among the commits that the user's branch lacks.
    """
    base, *others = store.git("merge-base", "--all", local, remote).split()
    for other in others:
        base = combine(store, other, base, now, keep="theirs")
    files = {entry.path: entry for commit in originals for entry in store.changes(f"{commit}^", commit)}
    message = "\n".join(["Share knowledge that follows unpushed code\n", *map(_MARK.format, originals)])
    return commits.build(store, files, message, [base], now)
