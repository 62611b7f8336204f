"""The files that a shell command shows or moves. Codex has no other way to read one, and other agents often use it."""

import os
import re
from collections.abc import Iterator

_SHOWING = {"cat", "bat", "head", "tail", "nl", "sed", "awk", "less", "more", "grep", "rg", "jq", "wc"}
_NEUTRAL = {"cd", "echo", "printf", "sort", "uniq", "cut", "true"}
# A word with its quotes, or what ends a command or turns its output.
_TOKEN = r"""(?:[^\s'"\\;&|()<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|\d*>[>&]?|[;&|()\n]"""
_QUOTING = r"""\\(.)|'([^']*)'|"([^"]*)\""""
_LONGEST = 4000  # characters


def shown(command: str, folder: str) -> tuple[list[str], bool]:
    """The files, by their absolute paths, and whether the command does nothing else."""
    files: list[str] = []
    only_shows = len(command) <= _LONGEST
    for here, (program, *words) in _commands(command, folder):
        if program in _SHOWING:
            files += filter(os.path.isfile, (os.path.abspath(os.path.join(here, word)) for word in words))
        elif program not in _NEUTRAL:
            only_shows = False
    return [*dict.fromkeys(files)], only_shows


def moved(command: str, folder: str) -> Iterator[str]:
    """The files that `mv` or `git mv` has moved, by their new absolute paths."""
    for here, words in _commands(command, folder):
        if words[0] != "mv" and words[:2] != ["git", "mv"]:
            continue
        names = [word for word in words[words.index("mv") + 1 :] if not word.startswith("-")]
        for name in names[:-1]:
            target = os.path.abspath(os.path.join(here, names[-1]))
            inside = os.path.join(target, os.path.basename(name.rstrip("/")))
            new = inside if os.path.exists(inside) else target
            yield new
            yield from (os.path.join(above, file) for above, _, files in os.walk(new) for file in files)


def _commands(line: str, folder: str) -> Iterator[tuple[str, list[str]]]:
    """The folder that each command runs in, and its words."""
    words: list[str] = []
    for token in [*re.findall(_TOKEN, line[:_LONGEST].partition("<<")[0].replace("\\\n", " ")), ";"]:
        if token not in ";&|()\n":
            words.append(re.sub(_QUOTING, r"\1\2\3", token) if {*token} & {*"\\'\""} else token)
        elif words:
            yield folder, words
            if words[0] == "cd" and words[1:]:
                folder = os.path.join(folder, words[-1])
            words = []
