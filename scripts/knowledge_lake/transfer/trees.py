"""Directory trees drawn with lines, in which an entry means little without those above it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LINE = re.compile(r"([│├└─\s]*+)([^\s#]*)\s*(?:#+|//|←|[-—–]+ )?\s*(.*)")
_MOST_LINES, _LONGEST_PATH = 1000, 500


class Entry(NamedTuple):
    offset: int  # Of its line.
    path: str  # With the folders above it.
    note: str


def entries(lines: Sequence[str]) -> list[Entry]:
    """None at all unless it is a tree, rather than a diagram or a list: each branch hangs from a folder."""
    if len(lines) > _MOST_LINES or not any("├─" in line for line in lines):
        return []
    found: list[Entry] = []
    above: list[tuple[int, str]] = []  # How far each is indented, and its path.
    for offset, line in enumerate(lines):
        _, branch, name, note, _ = _LINE.split(line, maxsplit=1)
        if name:
            above = [outer for outer in above if outer[0] < len(branch)]
            folder = above[-1][1] if above else ""
            if len(folder) > _LONGEST_PATH or (folder and not folder.endswith("/")):
                return []
            above.append((len(branch), folder + name))
            found.append(Entry(offset, folder + name, note))
        elif note and not found:
            return []
        elif note:
            found[-1] = found[-1]._replace(note=f"{found[-1].note} {note}".strip())
    return found
