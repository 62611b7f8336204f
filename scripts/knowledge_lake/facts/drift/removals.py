"""Which commit took a name away, where, and what it put in its place."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from knowledge_lake.facts import diffs
from knowledge_lake.facts.diffs import Edit
from knowledge_lake.facts.drift.code import Code
from knowledge_lake.facts.drift.history import History

_AT_ONCE = 16  # Edits whose files are read together. The one that is wanted is often among the latest.


class Removal(NamedTuple):
    """`file` and `line` are where the name stood just before `commit`; a whole file has line 0."""

    commit: str
    file: str
    line: int = 0
    renamed: str = ""  # What the name is now.


class Removals:
    def __init__(self, code: Code) -> None:
        self._code, self._git = code, code.git
        self._history = History(code.git, code.commit)
        self._steps: dict[str, dict[str, Edit]] = {}

    def of_files(self, name: str, files: Sequence[str], base: str) -> Removal:
        """`files` are those that the name meant at `base`."""
        commit = self._deleting(files, base)
        steps = self._changed(commit)
        files = [file for file in files if file in steps] or files
        return Removal(commit, files[0], 0, _new_path(name, {file: self.moved(file, base) for file in files[:20]}))

    def moved(self, file: str, base: str) -> str:
        """Where git shows that a file of `base` is now, through any number of renames; empty if nowhere."""
        while file and file not in self._code.files:
            commit = self._deleting([file], base)
            step = self._changed(commit).get(file)
            file, base = step.new_path if step and step.new and commit != base else "", commit
        return file

    def _deleting(self, files: Sequence[str], base: str) -> str:
        return next((edit.commit for edit in self._history.since(base, files) if not edit.new), self._code.commit)

    def of_symbol(self, symbol: str, files: Sequence[str], base: str) -> Removal:
        """`files` had it at `base`. It is followed into the files that it moved to."""
        word = symbol.rpartition(" ")[2]
        while True:
            commit = self._losing(symbol, files, base)
            steps = self._changed(commit)
            after = self._code.symbols_in((step.new_path, step.new) for step in steps.values())
            if commit == base or not (holders := [path for path, found in after if symbol in found]):
                break
            files, base = holders, commit
        file = next((file for file in files if file in steps), files[0])
        if not (step := steps.get(file)):
            return Removal(commit, file)
        old, new = self._code.lines([step.old, step.new or "none"])
        whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
        numbers = [number for number, line in enumerate(old, 1) if word in line and whole.search(line)]
        return Removal(commit, file, min(numbers, default=0), _new_symbol(whole, numbers[:20], old, new))

    def _losing(self, symbol: str, files: Sequence[str], base: str) -> str:
        """The last commit before which one of the files had it."""
        edits = [edit for edit in self._history.since(base, files) if edit.old]
        for start in range(0, len(edits), _AT_ONCE):
            some = edits[start : start + _AT_ONCE]
            before = self._code.symbols_in((edit.path, edit.old) for edit in some)
            for edit, (_, found) in zip(some, before, strict=True):
                if symbol in found:
                    return edit.commit
        return self._code.commit

    def of_line(self, text: str, files: Sequence[str], base: str) -> str:
        """The last commit that changed a line."""
        word, edits = max(text.split(), key=len), self._history.since(base, files)
        versions = self._code.lines(blob or "none" for edit in edits for blob in (edit.old, edit.new))
        counts = ("\n".join(lines).count(word) for lines in versions)
        changing = (edit.commit for edit in edits if next(counts) != next(counts))
        return next(changing, edits[0].commit if edits else self._code.commit)

    def _changed(self, commit: str) -> dict[str, Edit]:
        """What a commit did to each file, by its path before."""
        if commit not in self._steps:
            diff = ("diff-tree", "-r", "-z", "-l5000", "--diff-merges=first-parent", commit)
            # A clone that lacks some content can still tell the files that moved unchanged.
            raw = self._git.maybe(*diff, "-M") or self._git.maybe(*diff, "-M100%") or ""
            edits = diffs.edits(raw).get(commit, ())
            self._steps[commit] = {edit.path: edit for edit in edits if not edit.new_path.startswith(self._code.skip)}
        return self._steps[commit]


def _new_path(name: str, moves: dict[str, str]) -> str:
    """The name as it would be written now, if most of its files moved alike."""
    found = []
    for old, new in moves.items():
        before, there, after = f"/{old}/".partition(f"/{name}/")
        if new and there and f"{new}/".endswith(f"/{after}"):
            whole = f"/{new}/".removesuffix(after).rstrip("/")
            found.append(whole.removeprefix(f"{before}/") if "/" in name else _short(whole, before))
    best = max(found, key=found.count, default="")
    return best.strip("/") if found.count(best) * 2 > len(moves) else ""


def _short(path: str, folder: str) -> str:
    return posixpath.basename(path) if posixpath.dirname(path) == (folder or "/") else path


def _new_symbol(whole: re.Pattern[str], numbers: Sequence[int], old: Sequence[str], new: Sequence[str]) -> str:
    """The one new word that stands in the old one's place in most of its lines, above what stood below it."""
    had, found = {*old}, list[str]()
    added = [(line, below) for line, below in pairwise([*new, ""]) if line not in had]
    for number in numbers:
        parts = whole.split(old[number - 1][:500])
        shape = re.compile(re.escape(parts[0]) + r"([\w:-]*\w)" + r"\1".join(map(re.escape, parts[1:])))
        matches = ((match[1], below) for line, below in added if (match := shape.fullmatch(line)))
        below_it = whole.split("".join(old[number : number + 1]))
        words = {word for word, below in matches if below == word.join(below_it)}
        found += words if len(words) == 1 else ()
    best = max(found, key=found.count, default="")
    is_new = best and not re.search(rf"(?<![\w:-]){re.escape(best)}(?![\w-])", "\n".join(old))
    return best if is_new and found.count(best) * 2 >= len(numbers) else ""
