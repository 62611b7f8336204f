"""How strongly each fact bears on a file that an agent has read or edited. A score of 1 is worth saying."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from knowledge_lake.facts import cues, globs
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.cues import ANYWHERE, ONLY_IDENTIFIERS, Cued

IsHere = Callable[[str | None], bool]  # Whether facts with this `repo` are about the checkout.
BAR = 1.0
_MOST_PLACED, _MOST_NAMED = 400, 100
_KEPT = 12  # Or else each edit of one file would bring the next weaker facts.


class Work(NamedTuple):
    """`text` is what was read, or the old and new text of an edit. `asked` is `checksums` of the last prompts."""

    text: str | None = None
    edited: bool = False
    asked: Collection[int] = ()
    only_asked: bool = False  # Only facts of this file that share a rare word with `asked`.


class Judged(NamedTuple):
    id: str
    score: float
    why: str


class _Names:
    """What a fact names of a file, of its folders and of its code. The more facts have a name, the less it weighs."""

    def __init__(self) -> None:
        self.cues: list[str] = []  # Of the file and its code, rarest first.
        self.file = self.folder = self.symbols = 0.0
        self.this_file = 0.0  # As `file`, but not by a name such as `utils.py`, which other folders have too.


def tokens(text: str) -> set[str]:
    """The identifiers in code, with and without their hyphens."""
    found = {*text.encode(errors="replace").translate(ONLY_IDENTIFIERS).decode().split()}
    return found.union(*(token.split("-") for token in found if "-" in token))


def judge(catalog: Catalog, file: str, work: Work, is_here: IsHere) -> list[Judged]:
    """The best of the facts that apply to `file`, which is from the top of its repository, or name it or its code."""
    db, code = catalog.db, tokens(work.text or "")
    named = _named(db, file, code)
    narrowness = globs.matching(db, file) | {ANYWHERE: -1}
    nearby: list[str] = []
    for paths in sorted(narrowness, key=lambda paths: -narrowness[paths]):
        ids = cues.placed(db, paths, _MOST_PLACED + 1)
        if paths != ANYWHERE or len(nearby) + len(ids) <= _MOST_PLACED:
            nearby += ids[: _MOST_PLACED - len(nearby)]
    facts = candidates(catalog, {*nearby, *named}, is_here)
    if not facts:
        return []
    scale = _Scale(db, file, code, work, facts, narrowness, named)
    best = sorted(scale.scores(facts), key=lambda pair: (-pair[0], pair[1].id))[:_KEPT]
    return [Judged(fact.id, score, scale.why(fact)) for score, fact in best]


def candidates(catalog: Catalog, ids: set[str], is_here: IsHere) -> list[Cued]:
    """Those of the facts that are served, and are about this checkout."""
    served = catalog.allow()([*ids])
    return [fact for fact in cues.rows(catalog.db, ids) if fact.id in served and is_here(fact.repo)]


def _named(db: sqlite3.Connection, file: str, code: set[str]) -> defaultdict[str, _Names]:
    """By the fact's id."""
    named: defaultdict[str, _Names] = defaultdict(_Names)
    holders = cues.holders(db, [*code, *(f"/{run}" for run in globs.runs(file))])
    for cue, ids in sorted(holders.items(), key=lambda pair: len(pair[1])):
        weight, is_path = len(ids) ** -0.5, cue[0] == "/"
        for fact_id in ids if is_path or len(named) < _MOST_NAMED else named.keys() & ids:
            names = named[fact_id]
            if is_path and not f"/{file}".endswith(cue):
                names.folder = max(names.folder, weight)
                continue
            names.cues.append(cue)
            if not is_path:
                names.symbols += weight * _sureness(cue)
                continue
            names.file = max(names.file, weight)
            if _sureness(cue.rsplit(".", 1)[0].strip("/._")) == 1:
                names.this_file = max(names.this_file, weight)
    return named


class _Scale:
    """A fact's score is the greater of its claim, by place or name, and the likeness of its words to the work."""

    def __init__(
        self,
        db: sqlite3.Connection,
        file: str,
        code: set[str],
        work: Work,
        facts: list[Cued],
        narrowness: Mapping[str, float],
        named: defaultdict[str, _Names],
    ) -> None:
        self._work, self._narrowness, self._named = work, narrowness, named
        self._words = {fact.id: {*fact.words.split()} for fact in facts}
        known: set[str] = set().union(*self._words.values())
        self._in_code = cues.words(" ".join(code)) & known
        self._in_path = cues.words(file.rsplit(".", 1)[0]) & known
        asked = {*work.asked}
        self._in_prompt = {word for word in known if asked and cues.checksum(word) in asked}
        rarity = cues.rarity(db, self._in_code | self._in_path | self._in_prompt)
        self._weights = {word: weight**2 for word, weight in rarity.items()}
        # A long file or prompt shares many words by chance.
        self._code_weight = (30 / (len(code) + 20)) ** 0.5
        self._prompt_weight = (8 / max(len(asked), 8)) ** 0.5
        # The more facts are near, the more of them match by chance. A read says less of the task than an edit.
        self._base = 0.85 + 0.8 * work.edited - 0.25 * math.log(max(len(facts), 50))
        applying = [fact for fact in facts if fact.paths in narrowness]
        at = Counter(narrowness[fact.paths] for fact in applying)
        self._crowd = {level: sum(count for other, count in at.items() if other >= level) for level in at}
        self._naming = sum(max(map(_sureness, named[fact.id].cues), default=0) for fact in applying)

    def scores(self, facts: list[Cued]) -> Iterator[tuple[float, Cued]]:
        """Lines under one heading are about one thing, so each shares in the likeness of the others."""
        near = [(fact, self._likeness(fact)) for fact in facts if self._is_near(fact)]
        sections = defaultdict(list)
        for fact, own in near:
            sections[fact.section or fact.id].append(own)
        means = {section: math.fsum(each) / len(each) for section, each in sections.items()}
        for fact, own in near:
            likeness = 0.6 * own + 0.4 * means[fact.section or fact.id]
            yield max(likeness, self._claim(fact) + max(likeness, 0) / 10), fact

    def _is_near(self, fact: Cued) -> bool:
        names, applies = self._named[fact.id], fact.paths in self._narrowness
        is_tied = fact.paths != ANYWHERE or bool(names.cues)
        if self._work.only_asked:
            return applies and is_tied and self._shared(fact, self._in_prompt) >= 0.5
        if not applies:
            return bool(names.this_file) or names.symbols >= 1
        return is_tied or len(self._in_file(fact)) >= 3

    def _likeness(self, fact: Cued) -> float:
        names, all_symbols = self._named[fact.id], _all_symbols(fact)
        brevity = (20 / (len(self._words[fact.id]) + 10)) ** 0.5
        return (
            self._base
            + 1.1 * math.log1p(self._shared(fact, self._in_code) * self._code_weight * brevity)
            + 1.4 * math.log1p(self._shared(fact, self._in_prompt) * self._prompt_weight * brevity)
            + 0.3 * (math.log1p(self._shared(fact, self._in_path)) + names.file + names.folder)
            + 0.3 * (math.log1p(names.symbols) + names.symbols / all_symbols + fact.is_rule)
            - 0.3 * math.log(max(all_symbols - names.symbols, 1))  # It is about code that is not here.
            - 0.1 * (fact.paths not in self._narrowness)
            - 0.12 * math.log(max(fact.size, 100) / 200)
        )

    def _claim(self, fact: Cued) -> float:
        """A claim is shared among the facts that make it: one fact of a folder is sure to come, one of 100 is not."""
        names = self._named[fact.id]
        if fact.paths not in self._narrowness:
            return 2.5 * names.this_file**2
        claims = [2.5 * names.file**2]
        if fact.paths != ANYWHERE:
            level = self._narrowness[fact.paths]
            claims.append((2.3 + min(level, 4) / 10) / self._crowd[level] ** 0.5)
        if names.symbols:
            share = min(3 * names.symbols / _all_symbols(fact), 1)  # A list of a dozen names says little of each.
            claims.append(1.8 * min(names.symbols, 1) * (share / max(self._naming, 1)) ** 0.5)
        return max(claims)

    def why(self, fact: Cued) -> str:
        reasons = []
        if fact.paths != ANYWHERE:
            reasons.append("applies to this file" if fact.paths in self._narrowness else "applies elsewhere")
        if names := self._named[fact.id].cues:
            reasons.append(f"names {', '.join(cue.lstrip('/') for cue in names[:4])}")
        if shared := self._in_file(fact):
            reasons.append(f"shares {len(shared)} of its {len(self._words[fact.id])} words with the file")
        return "; ".join(reasons)

    def _in_file(self, fact: Cued) -> set[str]:
        words = self._words[fact.id]
        return (words & self._in_code) | (words & self._in_path)

    def _shared(self, fact: Cued, words: set[str]) -> float:
        """The weight of those of `words` that the fact has."""
        return math.fsum(map(self._weights.__getitem__, self._words[fact.id] & words))


def _all_symbols(fact: Cued) -> float:
    return 1 + sum(_sureness(cue) for cue in fact.cues.splitlines() if cue[0] not in '/$"')


def _sureness(name: str) -> float:
    """`retry` may be in any file by chance; `retry_limit` and `RetryLimit` are not."""
    return (0.6 if name.istitle() else 0.3) if name.isalpha() and name[1:].islower() else 1
