"""Folders that moved. The facts that apply there need new `paths`, but their words still hold."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from knowledge_lake.facts.drift.finding import MOVED, Drift
from knowledge_lake.facts.globs import anchor
from knowledge_lake.text import counted


class Move(NamedTuple):
    """A folder or file, and the ids of the facts whose `paths` still have its old name."""

    old: str
    new: str
    commit: str
    facts: list[str]
    repo: str | None = None  # None for the store's own.

    def __str__(self) -> str:
        where, facts = f"{self.repo}: " if self.repo else "", counted(len(self.facts), "fact")
        return f"{where}{self.old} moved to {self.new} in {self.commit[:10]}; {facts} to mend."


def folders(found: Iterable[tuple[str | None, Drift]]) -> list[Move]:
    """The moves among the drifts of each repository, each once."""
    moves: dict[tuple[str | None, str, str], Move] = {}
    for repo, drift in found:
        if drift.kind == MOVED:
            old, new = drift.folder, _new_place(drift).removesuffix(anchor(drift.name).removeprefix(drift.folder))
            move = moves.setdefault((repo, old, new), Move(old, new.replace("\\", ""), drift.commit, [], repo))
            if drift.id not in move.facts[-1:]:
                move.facts.append(drift.id)
    return [*moves.values()]


def after_moves(path: str, drifts: Sequence[Drift]) -> str:
    """A fact's pattern once the moves among its drifts are made."""
    moves = {anchor(drift.name): _new_place(drift) for drift in drifts if drift.kind == MOVED}
    for old in sorted(moves, key=len, reverse=True):
        if start := re.match(rf"(!?/?|.*?[*?\]]/){re.escape(old)}(?=/|$)", path):
            return start[1] + moves[old] + path[start.end() :]
    return path


def _new_place(drift: Drift) -> str:
    """What has replaced the plain part of its pattern."""
    before, _, after = drift.name.partition(anchor(drift.name))
    return drift.renamed.removeprefix(before).removesuffix(after)
