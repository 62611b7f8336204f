"""Comparing what texts name with a repository's code. It needs no store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from knowledge_lake.facts import globs, places
from knowledge_lake.facts.drift import lines
from knowledge_lake.facts.drift.code import Blobs, Code, by_part, named
from knowledge_lake.facts.drift.removals import Removal, Removals
from knowledge_lake.facts.drift.ties import Cited, Claim, Ties, is_instructions, ties
from knowledge_lake.store.git import Git, is_id

_LINES_LIMIT = 200  # Of one citation.


class Drift(NamedTuple):
    """One name of one claim. `file` and `line` are where it stood just before `commit`; a whole file has line 0."""

    id: str
    kind: str  # path, symbol or lines
    name: str
    commit: str
    file: str
    line: int = 0
    renamed: str = ""

    @property
    def reason(self) -> str:
        return f"`{self.name}` " + (
            f"is now `{self.renamed}`" if self.renamed else "changed" if self.kind == "lines" else "is gone"
        )


def drifts(git: Git, claims: Sequence[Claim], target: str = "HEAD", *, skip: Sequence[str] = ()) -> list[Drift]:
    """What each claim's base had and `target` lacks, in the claims' order. Paths that start with `skip` are no code."""
    return Comparison(git, claims, target, skip).drifts() if claims else []


class Comparison:
    """Reads the target once, and of each base only the files that differ."""

    def __init__(self, git: Git, claims: Sequence[Claim], target: str, skip: Sequence[str] = ()) -> None:
        ids = _commits(git, {target, *(each for claim in claims for each in (claim.base, claim.cited_at) if each)})
        self._claims = [each._replace(base=ids[each.base], cited_at=ids[each.cited_at or each.base]) for each in claims]
        self.ties = [ties(claim) for claim in claims]
        self.code = Code(git, ids[target], {symbol for each in self.ties for symbol in each.symbols}, skip)
        self._removals = Removals(self.code)
        self._of_files, self._of_symbol = cache(self._removals.of_files), cache(self._removals.of_symbol)

    def drifts(self) -> list[Drift]:
        waiting, citing = defaultdict(list), defaultdict(list)
        for place, claim in enumerate(self._claims):
            waiting[claim.base].append(place)
            citing[claim.cited_at] += [place] if self.ties[place].cited else []
        found: list[list[Drift]] = [[] for _ in self._claims]
        seen: dict[tuple[str, int], list[tuple[str, str]]] = {}
        then = _Then(self.code)
        for commit, step in self.code.back_to({*waiting, *citing}):
            then.step(step)
            for place in waiting.get(commit, ()):
                claim, tied = self._claims[place], self.ties[place]
                found[place] += [*self._files(claim, tied, then), *self._symbols(claim, tied, then)]
            for place in {*waiting.get(commit, ()), *citing.get(commit, ())}:
                seen[commit, place] = [then.file(each.file, self._claims[place]) for each in self.ties[place].cited]
        for place, claim in enumerate(self._claims):
            if cited := self.ties[place].cited:
                for each in zip(cited, seen[claim.cited_at, place], seen[claim.base, place], strict=True):
                    found[place] += self._lines(claim, *each)
        return [drift for each in found for drift in _distinct(each)]

    def _files(self, claim: Claim, tied: Ties, then: "_Then") -> Iterator[Drift]:
        for name in dict.fromkeys([*tied.files, *(each.file for each in tied.cited)]):
            if "*" in name:
                yield from self._pattern(claim, name, f"**/{name}", then)
            elif lost := then.lost(name, claim):
                yield Drift(claim.id, "path", name, *self._of_files(name, (*lost,), claim.base))
        for pattern in tied.patterns:
            yield from self._pattern(claim, pattern, pattern, then)

    def _pattern(self, claim: Claim, name: str, pattern: str, then: "_Then") -> Iterator[Drift]:
        anchor = globs.anchor(pattern)
        deleted = named(anchor, then.deleted_by_part) if anchor else then.deleted
        lost = [file for file in deleted if places.applies([pattern], file)]
        if lost and not any(places.applies([pattern], file) for file in self.code.named(anchor) or self.code.files):
            removal = self._of_files(anchor, (*lost,), claim.base)
            renamed = removal.renamed and name.replace(anchor, removal.renamed, 1)
            yield Drift(claim.id, "path", name, *removal._replace(renamed=renamed))

    def _symbols(self, claim: Claim, tied: Ties, then: "_Then") -> Iterator[Drift]:
        for symbol, name in tied.symbols.items():
            if (files := then.holders(symbol)) and symbol not in self.code.symbols:
                removal = self._of_symbol(symbol, (*files,), claim.base)
                renamed = removal.renamed and removal.renamed.join(name.rsplit(symbol.rpartition(" ")[2], 1))
                yield Drift(claim.id, "symbol", name, *removal._replace(renamed=renamed))

    def _lines(self, claim: Claim, cited: Cited, first: tuple[str, str], base: tuple[str, str]) -> Iterator[Drift]:
        """`first` and `base` are the file's path and blob when the lines were cited, and when they were verified."""
        file, blob = base
        if not blob or blob == self.code.files.get(file) or not (path := self._removals.moved(file, claim.base)):
            return
        original, old, new = self.code.lines([first[1] or blob, blob, self.code.files[path]])
        numbers = range(max(cited.first - 1, 0), min(cited.last, len(original), cited.first + _LINES_LIMIT))
        if lost := lines.changed(lines.followed(numbers, original, old), old, new, claim.text):
            commit = self._removals.of_line(old[lost[0]], [file, path], claim.base)
            yield Drift(claim.id, "lines", cited.text, *Removal(commit, file, lost[0] + 1))


class _Then:
    """The code at an earlier commit, as the files that differ from the target's."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._blobs: Blobs = {}
        self._unread: Blobs = {}
        self._holders: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.deleted: list[str] = []
        self.deleted_by_part: dict[str, list[str]] = {}
        self._absent: set[str] = set()

    def step(self, changes: Blobs) -> None:
        self._blobs |= changes
        self._unread |= changes
        absent = {path: blob for path, blob in changes.items() if path not in self._code.files}
        if any(bool(blob) != (path in self._absent) for path, blob in absent.items()):
            self._absent = {path for path in self._absent | absent.keys() if self._blobs[path]}
            self.deleted = sorted(path for path in self._absent if not is_instructions(path))
            self.deleted_by_part = by_part(self.deleted)

    def holders(self, symbol: str) -> list[str]:
        """The files that had a symbol, among those that have changed since."""
        for path, found in self._code.symbols_in(self._unread):
            for name in found:
                self._holders[name].add((path, self._unread[path]))
        self._unread = {}
        return sorted(path for path, blob in self._holders.get(symbol, ()) if self._blobs[path] == blob)

    def lost(self, name: str, claim: Claim) -> list[str]:
        """The deleted files that a name meant, if it now means none. A namesake elsewhere is no stand-in."""
        if not (deleted := named(name, self.deleted_by_part)):
            return []
        if not (left := self._code.named(name)):
            return deleted
        for folder in _folders(claim):
            here, there = ([file for file in files if _is_at(file, folder + name)] for files in (deleted, left))
            if here or there:
                moved_nearby = any(self._blobs.get(file) == "" and "/" not in name for file in left)
                return [] if there or moved_nearby else here
        return []

    def file(self, name: str, claim: Claim) -> tuple[str, str]:
        """The path and blob of the one file that a name meant."""
        paths = (path for path in (*self._code.named(name), *named(name, self.deleted_by_part)))
        had = {path: blob for path in paths if (blob := self._blobs.get(path, self._code.files.get(path)))}
        exact = [folder + name for folder in _folders(claim) if folder + name in had]
        path = exact[0] if exact else next(iter(had)) if len(had) == 1 else ""
        return path, had.get(path, "")


def _folders(claim: Claim) -> list[str]:
    """Those that a claim's relative paths may start from, the nearest first."""
    return [*(f"{globs.anchor(pattern)}/" for pattern in claim.paths), ""]


def _is_at(file: str, path: str) -> bool:
    return f"{file}/".startswith(f"{path}/")


def _distinct(found: list[Drift]) -> list[Drift]:
    """`user_id.py` is a file, and not also a symbol."""
    paths = " ".join(drift.name for drift in found if drift.kind == "path")
    return [*{drift.name: drift for drift in found if drift.kind != "symbol" or drift.name not in paths}.values()]


def _commits(git: Git, revisions: set[str]) -> dict[str, str]:
    ids = {each: each for each in revisions if is_id(each)}
    return ids | {each: git("rev-parse", "--verify", f"{each}^{{commit}}") for each in revisions - ids.keys()}
