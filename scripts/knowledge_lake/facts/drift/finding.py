"""Comparing what texts name with a repository's code. It needs no store."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from knowledge_lake.facts import globs
from knowledge_lake.facts.drift import lines
from knowledge_lake.facts.drift.code import Code
from knowledge_lake.facts.drift.earlier import Then
from knowledge_lake.facts.drift.removals import Removals
from knowledge_lake.facts.drift.symbols import declares_flag
from knowledge_lake.facts.drift.ties import Claim, ties
from knowledge_lake.facts.drift.witnesses import Witness, its_files, witnesses
from knowledge_lake.facts.places import literal
from knowledge_lake.store.git import Git, is_id

MOVED = "moved"
_LINES_LIMIT = 200  # Of one citation.


class Drift(NamedTuple):
    """One name of one claim. `file` and `line` are where it stood just before `commit`; a whole file has line 0."""

    id: str
    kind: str  # path, symbol or lines; or MOVED for one of its `paths`, whose files have gone elsewhere together.
    name: str
    commit: str
    file: str
    line: int = 0
    renamed: str = ""
    folder: str = ""  # Of a move: the topmost one that went along.

    @property
    def reason(self) -> str:
        if self.renamed:
            return f"`{self.name}` is now `{self.renamed}`"
        return f"`{self.name}` {'changed' if self.kind == 'lines' else 'is gone'}"


class Compared(NamedTuple):
    """One claim beside one repository at `commit`."""

    commit: str
    drifts: list[Drift]
    unchanged: bool  # It is tied to some code, and that is as it was.
    witnesses: list[Witness]
    places: list[str]  # Those of its `paths` that match some file.
    repo: str | None = None  # None for the store's own.


def drifts(git: Git, claims: Sequence[Claim], target: str = "HEAD", *, skip: Sequence[str] = ()) -> list[Drift]:
    """What each claim's base had and `target` lacks, in the claims' order. Paths that start with `skip` are no code."""
    outcomes = Comparison(git, claims, target, skip).outcomes() if claims else {}
    return [drift for each in outcomes.values() for drift in each.drifts]


class Comparison:
    """Reads the target once, and of each base only the files that differ."""

    def __init__(self, git: Git, claims: Sequence[Claim], target: str, skip: Sequence[str] = ()) -> None:
        ids = _commits(git, {target, *(each for claim in claims for each in (claim.base, claim.cited_at) if each)})
        self._claims = [each._replace(base=ids[each.base], cited_at=ids[each.cited_at or each.base]) for each in claims]
        self._code = Code(git, ids[target], {symbol for each in claims for symbol in ties(each).symbols}, skip)
        self._then, self._removals = Then(self._code), Removals(self._code)
        self._of_files, self._of_symbol = cache(self._removals.of_files), cache(self._removals.of_symbol)
        self._moved, self._pattern = cache(self._removals.moved), cache(self._lost_pattern)

    def outcomes(self) -> dict[str, Compared]:
        """By id. Claims that share one are one claim with several bases, of which the first counts its lines."""
        code, then = self._code, self._then
        firsts: dict[str, Claim] = {}
        waiting = defaultdict(list)
        for claim in self._claims:
            firsts.setdefault(claim.id, claim)
            for commit in {claim.base, claim.cited_at}:
                waiting[commit].append(claim)
        drifts: dict[str, list[Drift]] = defaultdict(list)
        seen: dict[str, list[Witness]] = {}
        cited: dict[tuple[str, str], list[tuple[str, str]]] = {}
        changed = set()
        for commit, step in code.back_to(waiting):
            then.step(step)
            for claim in waiting[commit]:
                cited[commit, claim.id] = [then.file(each.file, claim) for each in ties(claim).cited]
                if commit == claim.base:
                    places = [*self._places(claim)]
                    # A name that starts from the claim's folder has moved with it, and is right as it is.
                    now = claim._replace(paths=[*(it.renamed for it in places if it.kind == MOVED), *claim.paths])
                    drifts[claim.id] += [*self._files(claim, now), *places, *self._symbols(claim)]
                    seen[claim.id] = [*witnesses(code, claim, now.folders)]
                    its = its_files(code, claim, seen[claim.id])
                    if not its or any(map(then.differs, its)):
                        changed.add(claim.id)
        for name, found in self._lines([*firsts.values()], cited):
            if isinstance(found, Drift):
                drifts[name].append(found)
            else:
                seen[name].append(found)
                changed.discard(name)  # Its lines are its code, whatever became of the rest of their file.
        sums = code.checksums(each.file for found in seen.values() for each in found if each.text)
        return {
            name: Compared(
                code.commit,
                _distinct(drifts[name]),
                name not in changed and not drifts[name],
                [each._replace(checksum=sums.get(each.file)) if each.text else each for each in seen[name]],
                [*filter(code.has_match, claim.patterns)],
            )
            for name, claim in firsts.items()
        }

    def _files(self, claim: Claim, now: Claim) -> Iterator[Drift]:
        for name in ties(claim).named_files:
            if "*" in name:
                if lost := self._pattern(name, f"**/{name}", claim.base):
                    yield lost._replace(id=claim.id, kind="path")
            elif files := self._then.lost(name, now.folders):
                yield Drift(claim.id, "path", name, *self._of_files(name, (*files,), claim.base))

    def _places(self, claim: Claim) -> Iterator[Drift]:
        for pattern in claim.patterns:
            if lost := self._pattern(pattern, pattern, claim.base):
                yield lost._replace(id=claim.id)

    def _lost_pattern(self, name: str, pattern: str, base: str) -> Drift | None:
        """With no id, since many claims share a pattern."""
        if self._code.has_match(pattern) or not (lost := self._then.deleted_like(pattern)):
            return None
        old = globs.anchor(pattern)
        commit, file, _, new = self._of_files(old, (*lost,), base)
        if new and not self._code.has_match(pattern.replace(old, literal(new), 1)):
            new = ""
        drift = Drift("", "path", name, commit, file, 0, new and name.replace(old, literal(new), 1))
        if not (new and self._then.has_moved(lost, old, new)):
            return drift
        return drift._replace(kind=MOVED, folder=self._then.top_of_move(old, new))

    def _symbols(self, claim: Claim) -> Iterator[Drift]:
        for symbol, name in ties(claim).symbols.items():
            if (files := self._then.holders(symbol)) and symbol not in self._code.symbols:
                if not self._code.unreadable.isdisjoint(map(self._code.files.get, files)):
                    continue
                if f"--{name}" in claim.text and not self._was_our_flag(name, claim, files):
                    continue
                removal = self._of_symbol(symbol, (*files,), claim.base)
                renamed = removal.renamed and removal.renamed.join(name.rsplit(symbol.rpartition(" ")[2], 1))
                yield Drift(claim.id, "symbol", name, *removal._replace(renamed=renamed))

    def _was_our_flag(self, name: str, claim: Claim, files: list[str]) -> bool:
        """Another tool's flag still works when the last script that passed it is gone."""
        old = [line for text in self._code.lines(f"{claim.base}:{file}" for file in files) for line in text]
        return any(declares_flag(line, name, claim.text) for line in old if name in line)

    def _lines(
        self, claims: list[Claim], files: dict[tuple[str, str], list[tuple[str, str]]]
    ) -> Iterator[tuple[str, Drift | Witness]]:
        """For each citation, its claim's id and its drift, or else where its lines are now."""
        asked = []
        for claim in claims:
            versions = zip(ties(claim).cited, files[claim.cited_at, claim.id], files[claim.base, claim.id], strict=True)
            for cited, (_, first), (file, blob) in versions:
                if path := blob and self._moved(file, claim.base):
                    asked.append((claim, cited, file, path, [first or blob, blob, self._code.files[path]]))
        texts = self._code.lines(blob for *_, blobs in asked for blob in dict.fromkeys(blobs))
        for claim, cited, file, path, blobs in asked:
            read = {blob: next(texts) for blob in dict.fromkeys(blobs)}
            original, old, new = (read[blob] for blob in blobs)
            numbers = range(max(cited.first - 1, 0), min(cited.last, len(original), cited.first + _LINES_LIMIT))
            followed = lines.followed(numbers, original, old)
            if lost := new and lines.changed(followed, old, new, claim.text):
                commit = self._removals.of_line(old[lost[0]], [file, path], claim.base)
                yield claim.id, Drift(claim.id, "lines", cited.text, commit, file, lost[0] + 1)
            elif kept := {old[at]: times for at in followed if old[at] and (times := new.count(old[at]))}:
                yield claim.id, Witness("lines", cited.text, path, json.dumps(kept))


def _distinct(found: list[Drift]) -> list[Drift]:
    """`user_id.py` is a file, and not also a symbol. A text that spells out one of its moved `paths` has drifted."""
    paths = " ".join(drift.name for drift in found if drift.kind == "path")
    kept = (drift for drift in found if drift.kind != "symbol" or drift.name not in paths)
    return [*{(drift.name, drift.kind == MOVED): drift for drift in kept}.values()]


def _commits(git: Git, revisions: set[str]) -> dict[str, str]:
    return {each: each if is_id(each) else git("rev-parse", "--verify", f"{each}^{{commit}}") for each in revisions}
