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
    files: dict[str, None] = {}
    only_shows = len(command) <= _LONGEST
    for program, *words in _commands(command[:_LONGEST].partition("<<")[0]):
        if program == "cd" and words:
            folder = os.path.join(folder, words[-1])
        if program in _SHOWING:
            paths = (os.path.abspath(os.path.join(folder, word)) for word in words)
            files |= dict.fromkeys(filter(os.path.isfile, paths))
        elif program not in _NEUTRAL:
            only_shows = False
    return list(files), only_shows


def moved(command: str, folder: str) -> Iterator[str]:
    """The files that `mv` or `git mv` has moved, by their new absolute paths."""
    for words in _commands(command[:_LONGEST].partition("<<")[0]):
        program, *names = [word for word in words[words[0] == "git" :] if not word.startswith("-")] or [""]
        if program == "cd" and names:
            folder = os.path.join(folder, names[-1])
        for name in names[:-1] if program == "mv" else ():
            target = os.path.abspath(os.path.join(folder, names[-1]))
            inside = os.path.join(target, os.path.basename(name.rstrip("/")))
            new = inside if os.path.exists(inside) else target
            yield new
            yield from (os.path.join(above, file) for above, _, files in os.walk(new) for file in files)


def _commands(line: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for token in re.findall(_TOKEN, line.replace("\\\n", " ")):
        if token in ";&|()\n":
            commands.append([])
        else:
            commands[-1].append(re.sub(_QUOTING, r"\1\2\3", token) if {*token} & {*"\\'\""} else token)
    return [words for words in commands if words]
