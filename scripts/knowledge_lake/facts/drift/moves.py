"""Folders that moved. The facts that apply there need new `paths`, but their words still hold."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from knowledge_lake.facts.drift.finding import MOVED, Drift
from knowledge_lake.facts.globs import anchor


class Move(NamedTuple):
    """A folder or file, and the ids of the facts whose `paths` still have its old name."""

    old: str
    new: str
    commit: str
    facts: list[str]
    repo: str | None = None  # None for the store's own.


def folders(found: Iterable[tuple[str | None, Drift]]) -> list[Move]:
    """The moves among the drifts of each repository. `a/src` and `a/test` that went to `b` are one move, of `a`."""
    alike = defaultdict(list)
    for repo, drift in found:
        if drift.kind == MOVED:
            old, new = anchor(drift.name).split("/"), anchor(drift.renamed).split("/")
            while old[1:] and new[1:] and old[-1] == new[-1]:
                del old[-1], new[-1]
            alike[repo, "/".join(old), "/".join(new)].append(drift)
    moves = []
    for (repo, *_), group in alike.items():
        source = posixpath.commonpath([anchor(drift.name) for drift in group])
        target = posixpath.commonpath([anchor(drift.renamed) for drift in group])
        moves.append(Move(source, target, group[0].commit, [*dict.fromkeys(drift.id for drift in group)], repo))
    return moves


def after_moves(path: str, drifts: Sequence[Drift]) -> str:
    """A fact's pattern, or the file of one of its checks, as it is once the moves among its drifts are made."""
    moves = {anchor(drift.name): anchor(drift.renamed) for drift in drifts if drift.kind == MOVED}
    for old in sorted(moves, key=len, reverse=True):
        if start := re.match(rf"([!/*]*){re.escape(old)}(?=/|$)", path):
            return start[1] + moves[old] + path[start.end() :]
    return path
