"""Comparing what texts name with a repository's code. It needs no store."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from knowledge_lake.facts import globs, places
from knowledge_lake.facts.drift import lines
from knowledge_lake.facts.drift.code import Code, named
from knowledge_lake.facts.drift.earlier import Then
from knowledge_lake.facts.drift.removals import Removals
from knowledge_lake.facts.drift.ties import Cited, Claim, Ties, ties
from knowledge_lake.facts.drift.witnesses import Witness, its_files, witnesses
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


class Outcome(NamedTuple):
    drifts: list[Drift]
    unchanged: bool  # It is tied to some code, and that is as it was.
    witnesses: list[Witness]


def drifts(git: Git, claims: Sequence[Claim], target: str = "HEAD", *, skip: Sequence[str] = ()) -> list[Drift]:
    """What each claim's base had and `target` lacks, in the claims' order. Paths that start with `skip` are no code."""
    outcomes = Comparison(git, claims, target, skip).outcomes() if claims else {}
    return [drift for each in outcomes.values() for drift in each.drifts]


class Comparison:
    """Reads the target once, and of each base only the files that differ."""

    def __init__(self, git: Git, claims: Sequence[Claim], target: str, skip: Sequence[str] = ()) -> None:
        ids = _commits(git, {target, *(each for claim in claims for each in (claim.base, claim.cited_at) if each)})
        self._claims = [each._replace(base=ids[each.base], cited_at=ids[each.cited_at or each.base]) for each in claims]
        self._ties = [ties(claim) for claim in claims]
        self.code = Code(git, ids[target], {symbol for each in self._ties for symbol in each.symbols}, skip)
        self._removals = Removals(self.code)
        self._of_files, self._of_symbol = cache(self._removals.of_files), cache(self._removals.of_symbol)
        self._moved = cache(self._removals.moved)

    def outcomes(self) -> dict[str, Outcome]:
        """By id. Claims that share one are one claim with several bases, of which the first counts its lines."""
        waiting, citing = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for place, claim in enumerate(self._claims):
            waiting[claim.base].append(place)
            citing[claim.cited_at] += [place] if self._ties[place].cited else []
        drifts: dict[str, list[Drift]] = {claim.id: [] for claim in self._claims}
        seen = {claim.id: [*witnesses(self.code, claim)] for claim in self._claims}
        files: dict[tuple[str, int], list[tuple[str, str]]] = {}
        then, changed = Then(self.code), set[str]()
        for commit, step in self.code.back_to({*waiting, *citing}):
            then.step(step)
            for place in waiting.get(commit, ()):
                claim, tied = self._claims[place], self._ties[place]
                drifts[claim.id] += [*self._files(claim, tied, then), *self._symbols(claim, tied, then)]
                its = its_files(self.code, claim, seen[claim.id])
                changed |= {claim.id} if not its or any(map(then.differs, its)) else set()
            for place in {*waiting.get(commit, ()), *citing.get(commit, ())}:
                files[commit, place] = [then.file(each.file, self._claims[place]) for each in self._ties[place].cited]
        for claim, cited, found in self._cited(files):
            if isinstance(found, Drift):
                drifts[claim.id].append(found)
            else:
                seen[claim.id].append(Witness("lines", cited.text, *found))
                changed.discard(claim.id)  # Its lines are its code, whatever became of the rest of their file.
        sums = self.code.checksums(each.file for found in seen.values() for each in found if each.text)
        for each in seen.values():
            each[:] = (one._replace(checksum=sums.get(one.file)) if one.text else one for one in each)
        changed |= {name for name in drifts if drifts[name]}
        return {name: Outcome(_distinct(drifts[name]), name not in changed, seen[name]) for name in drifts}

    def _files(self, claim: Claim, tied: Ties, then: Then) -> Iterator[Drift]:
        for name in dict.fromkeys([*tied.files, *(each.file for each in tied.cited)]):
            if "*" in name:
                yield from self._pattern(claim, name, f"**/{name}", then)
            elif lost := then.lost(name, claim):
                yield Drift(claim.id, "path", name, *self._of_files(name, (*lost,), claim.base))
        for pattern in tied.patterns:
            yield from self._pattern(claim, pattern, pattern, then)

    def _pattern(self, claim: Claim, name: str, pattern: str, then: Then) -> Iterator[Drift]:
        anchor = globs.anchor(pattern)
        deleted = named(anchor, then.deleted_by_part) if anchor else then.deleted
        lost = [file for file in deleted if places.applies([pattern], file)]
        if lost and not any(places.applies([pattern], file) for file in self.code.named(anchor) or self.code.files):
            removal = self._of_files(anchor, (*lost,), claim.base)
            renamed = removal.renamed and name.replace(anchor, removal.renamed, 1)
            yield Drift(claim.id, "path", name, *removal._replace(renamed=renamed))

    def _symbols(self, claim: Claim, tied: Ties, then: Then) -> Iterator[Drift]:
        for symbol, name in tied.symbols.items():
            if (files := then.holders(symbol)) and symbol not in self.code.symbols:
                if not self.code.unreadable.isdisjoint(map(self.code.files.get, files)):
                    continue
                removal = self._of_symbol(symbol, (*files,), claim.base)
                renamed = removal.renamed and removal.renamed.join(name.rsplit(symbol.rpartition(" ")[2], 1))
                yield Drift(claim.id, "symbol", name, *removal._replace(renamed=renamed))

    def _cited(
        self, files: dict[tuple[str, int], list[tuple[str, str]]]
    ) -> Iterator[tuple[Claim, Cited, Drift | tuple[str, str]]]:
        """Each citation with its drift, or else with the file that has its lines now, and those as JSON."""
        asked, firsts = [], {claim.id: place for place, claim in reversed([*enumerate(self._claims)])}
        for place in (place for place in firsts.values() if self._ties[place].cited):
            claim = self._claims[place]
            versions = zip(self._ties[place].cited, files[claim.cited_at, place], files[claim.base, place], strict=True)
            for cited, (_, first), (file, blob) in versions:
                if path := blob and self._moved(file, claim.base):
                    asked.append((claim, cited, file, path, [first or blob, blob, self.code.files[path]]))
        texts = self.code.lines(blob for *_, blobs in asked for blob in dict.fromkeys(blobs))
        for claim, cited, file, path, blobs in asked:
            original, old, new = map({blob: next(texts) for blob in dict.fromkeys(blobs)}.__getitem__, blobs)
            numbers = range(max(cited.first - 1, 0), min(cited.last, len(original), cited.first + _LINES_LIMIT))
            followed = lines.followed(numbers, original, old)
            if lost := new and lines.changed(followed, old, new, claim.text):
                commit = self._removals.of_line(old[lost[0]], [file, path], claim.base)
                yield claim, cited, Drift(claim.id, "lines", cited.text, commit, file, lost[0] + 1)
            elif kept := {
                old[number]: times for number in followed if old[number] and (times := new.count(old[number]))
            }:
                yield claim, cited, (path, json.dumps(kept))


def _distinct(found: list[Drift]) -> list[Drift]:
    """`user_id.py` is a file, and not also a symbol."""
    paths = " ".join(drift.name for drift in found if drift.kind == "path")
    return [*{drift.name: drift for drift in found if drift.kind != "symbol" or drift.name not in paths}.values()]


def _commits(git: Git, revisions: set[str]) -> dict[str, str]:
    ids = {each: each for each in revisions if is_id(each)}
    return ids | {each: git("rev-parse", "--verify", f"{each}^{{commit}}") for each in revisions - ids.keys()}
