"""Where a fact applies: its gitignore-style `paths`, from the top of its repository."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product

from pathspec import GitIgnoreSpec

_CHARACTER = re.compile(r"\[[!^]?\]?[^]]*\]|\\.|.", re.DOTALL)
_EXTENSION = re.compile(r"[^/]\.[\w[\]*?]*[\w\]]$")


def applies(paths: Sequence[str], file: str) -> bool:
    """A fact without paths applies anywhere. A `file` that ends in a slash stands for any file in that folder."""
    if file.endswith("/"):
        return overlap(paths, [f"/{literal(file.lstrip('/'))}**"])
    return not paths or _spec(tuple(paths)).match_file(file)


def literal(path: str) -> str:
    """The pattern that matches a path as it is spelt."""
    return re.sub(r"[*?]", r"[\g<0>]", re.sub(r"[][{},]|^[!#]", r"\\\g<0>", path))


def overlap(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether one file could match both. In doubt it could: exceptions (`!`) and what `[...]` holds are not weighed."""
    if not ours or not theirs:
        return True
    return any(_meet(one, other) for one, other in product(ours, theirs) if "!" not in (one[:1], other[:1]))


@lru_cache(maxsize=4096)
def _spec(paths: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(paths)


@lru_cache(maxsize=4096)
def _meet(one: str, other: str) -> bool:
    return _agree(_reach(one, other), _reach(other, one), "**", _same_name)


def _reach(pattern: str, other: str) -> list[str]:
    """A pattern also matches all inside a folder of its name; but *.py must not meet *.ts in a folder called a.py."""
    is_file = _EXTENSION.search(pattern) and "**" in _names(other)
    return _names(pattern) if is_file else [*_names(pattern), "**"]


def _names(pattern: str) -> list[str]:
    """The folder and file names that a pattern asks for, from the top; `**` is any number of them."""
    names = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        names.insert(0, "**")
    if names[-1] == "**":
        names.pop()
    return [*names, "*"] if pattern.endswith(("/", "/**")) else names


def _same_name(one: str, other: str) -> bool:
    return _agree(_CHARACTER.findall(one), _CHARACTER.findall(other), "*", _same_character)


def _same_character(one: str, other: str) -> bool:
    return one[-1] == other[-1] or one[0] in "?[" or other[0] in "?["


def _agree(ours: Sequence[str], theirs: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Whether one sequence fits both patterns, in which `star` stands for any run of items."""
    reached = {(0, 0)}
    for i, j in product(range(len(ours) + 1), range(len(theirs) + 1)):
        if (i, j) in reached:
            pair = [*ours[i : i + 1], *theirs[j : j + 1]]
            if star in pair:
                reached |= {(i + 1, j), (i, j + 1)}
            elif len(pair) == 2 and same(*pair):
                reached.add((i + 1, j + 1))
    return (len(ours), len(theirs)) in reached
