"""The lines that changed between two commits, to know where an annotation belongs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from knowledge_lake.store.git import Git

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n", re.MULTILINE)


class Hunk(NamedTuple):
    old: range
    new: range
    text: str


class Diff(NamedTuple):
    """One file, by its path afterwards. Its methods give a line of the new file, or 0 if there is no such file."""

    path: str
    hunks: Sequence[Hunk] = ()
    deleted: bool = True

    def line_of(self, old: int) -> int:
        """What took the place of an old line, or else the first change."""
        if self.deleted:
            return 0
        for hunk in self.hunks:
            if old in hunk.old:
                return max(min(hunk.new.start + old - hunk.old.start, hunk.new.stop - 1), hunk.new.start, 1)
        return max(self.hunks[0].new.start, 1) if self.hunks else 1

    def line_with(self, text: str) -> int:
        """What took the place of the first changed line that had `text`."""
        lines = (line for hunk in self.hunks for line in zip(hunk.old, hunk.text.split("\n"), strict=False))
        return self.line_of(next((number for number, line in lines if text in line), 0))


def diffs(git: Git, base: str, head: str, skip: Sequence[str]) -> dict[str, Diff]:
    """By each file's path before, leaving out the folders in `skip`."""
    compare = ("diff-tree", "-r", "-M", "--ignore-submodules=none")
    paths = (base, head, "--", *(f":(exclude,literal){folder}" for folder in skip))
    fields = iter(git(*compare, "-z", "--name-status", *paths).split("\0")[:-1])
    patches = iter(re.split(r"(?m)^diff --git ", git.raw(*compare, "-U0", *paths).decode(errors="replace"))[1:])
    found = {}
    for status in fields:
        old = next(fields)
        new = next(fields) if status[0] == "R" else old
        if status == "T":  # A file that became a link is shown as removed and added.
            next(patches)
        parts = iter(_HUNK.split(next(patches, ""))[1:])
        hunks = [Hunk(_span(*each[:2]), _span(*each[2:4]), each[4]) for each in zip(*[parts] * 5, strict=True)]
        found[old] = Diff(new, hunks, status == "D")
    return found


def _span(start: str, count: str | None) -> range:
    return range(int(start), int(start) + int(count or 1))
