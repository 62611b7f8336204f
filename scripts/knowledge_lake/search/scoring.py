"""How well an entry answers a question, and whether it bears on it at all. Pure rules."""

import math
from array import array
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from knowledge_lake.search import Row
from knowledge_lake.search.languages import OTHER_SMALL_WORDS, OTHER_TRADE, SMALL_WORDS
from knowledge_lake.search.meaning import SCALE
from knowledge_lake.search.widespread import WIDESPREAD
from knowledge_lake.text.english import FILLER, MONTHS, TRADE
from knowledge_lake.text.words import is_unspaced, stem, terms

# Ranking, where answering every term of the question is worth 1.
_SUBJECT = 0.15  # the question names the entry's first term
_PHRASES = 0.2  # the question's neighbouring terms are neighbours in the entry too
_DATE = 0.45  # for each two neighbours of the entry's context that the question names, as in "June 2026"
WORD_VECTORS = 1.4  # times the likeness of meaning, as told from word vectors
MODEL = 2.0  # times the likeness of meaning, as told by the model

# Relevance: what evidence times score must reach, which grows with the chances to match by accident.
_BAR = 0.043
_GROWTH = 0.2
_FEWEST_ENTRIES = 40  # Below this, a store is too small to show that a word is rare.
_MOST_ENTRIES = 1000  # Beyond this, rarity alone accounts for the size of the store.


class _Kind(NamedTuple):
    """What a kind of word counts for: its weight in ranking, and its worth as evidence of relevance."""

    weight: float
    evidence: float


_SLIGHT, _FILLER, _COMMON = _Kind(0.7, 0.02), _Kind(0.7, 0.2), _Kind(0.9, 0.27)
_WIDESPREAD, _SPECIFIC = _Kind(1, 0.5), _Kind(1, 1)
# In a script without spaces. Two ideographs or Korean syllables are about a word; two letters are a part of one.
_TWO_SYLLABLES, _TWO_LETTERS = _Kind(0.9, 0.8), _Kind(0.9, 0.15)
_KINDS = {
    stem(word): kind
    for words, kind in ((SMALL_WORDS.split(), _SLIGHT), (TRADE.union(MONTHS.split()), _COMMON), (FILLER, _FILLER))
    for word in words
}


class Asked(NamedTuple):
    """A term of a question. `matches` holds the stored terms that answer it, each with a strength up to 1."""

    term: str
    holders: int
    matches: dict[str, float]
    vector: bytes | None


class Match(NamedTuple):
    """What an entry's words show: the share of the question that they answer, a bonus for their order, and evidence."""

    row: Row
    coverage: float
    order: float
    evidence: dict[str, float]  # by the entry's term

    def score(self, likeness: float, weight: float) -> float:
        """What entries are ranked by: near 1 for a restatement of the question, whatever the size of the store."""
        return round((self.coverage + self.order + weight * likeness) / (1 + _SUBJECT + _PHRASES + weight), 6)


class Question:
    """The distinct terms of a question to a store of `size` entries, each with its share of the whole."""

    def __init__(self, in_order: list[Asked], size: int) -> None:
        by_term = {asked.term: asked for asked in in_order}
        self.asked = [by_term[term] for term in sorted(by_term)]
        self._terms, self._size = by_term.keys(), size
        self._pairs = set(pairwise(asked.term for asked in in_order))
        self._either_way = self._pairs | {(second, first) for first, second in self._pairs}
        self._rarities: list[float] = []
        self._answers: dict[str, list[tuple[int, float]]] = {}
        weights, rarest = [], _rarity(1, size)
        for place, asked in enumerate(self.asked):
            kind, rarity = _kind_of(asked.term), _rarity(asked.holders, size)
            weights.append(kind.weight * math.sqrt(rarity))
            self._rarities.append((1 + min(rarity / rarest, 1)) / 2)
            for stored, strength in asked.matches.items():
                self._answers.setdefault(stored, []).append((place, strength))
        total = sum(weights)
        self.shares = [weight / total for weight in weights]

    def match(self, row: Row) -> Match:
        held = row.terms.split()
        answers: dict[int, tuple[float, str]] = {}
        for stored in sorted(self._answers.keys() & held):
            for place, strength in self._answers[stored]:
                answers[place] = max(answers.get(place, (0, "")), (strength, stored))
        evidence: dict[str, float] = {}
        for place, (strength, stored) in answers.items():
            # `sessionId` answered by `session` is no better than `session`, and is not a second word.
            worth = min(_kind_of(stored).evidence, _kind_of(self.asked[place].term).evidence)
            evidence[stored] = max(evidence.get(stored, 0), strength * worth * self._rarities[place])
        subject = bool(held) and held[0] in self._terms
        phrases = len(self._pairs.intersection(pairwise(held))) / max(len(self._pairs), 1)
        dates = len(self._either_way.intersection(pairwise(row.context.split())))
        return Match(
            row,
            coverage=sum(strength * self.shares[place] for place, (strength, _) in answers.items()),
            order=_SUBJECT * subject + _PHRASES * phrases + _DATE * dates,
            evidence=evidence,
        )

    def likeness(self, match: Match, vector: bytes | None) -> float:
        """Close to the cosine of the question and the entry's `vector`, from word vectors alone.

        For the part of the question that has no vectors, or an entry that has none, it is guessed from the words.
        """
        guess = (0.23 + 0.25 * match.coverage) * min(sum(match.evidence.values()), 1)
        if vector is None:
            return guess
        direction, known = self._direction
        cosine: float = sum(map(mul, direction, array("b", vector))) / SCALE
        return known * cosine + (1 - known) * guess

    def relevance(self, match: Match, score: float, questions: int) -> float:
        """1 or more if the entry bears on the question. More entries, longer ones and more questions raise the bar."""
        entries = min(max(self._size, _FEWEST_ENTRIES), _MOST_ENTRIES)
        chances = entries * (match.row.terms.count(" ") + 1) * questions
        return sum(match.evidence.values()) * score / (_BAR * math.pow(chances, _GROWTH))

    @cached_property
    def _direction(self) -> tuple[list[float], float]:
        """The weighted sum of the terms' vectors at length one, and the share of the question that has vectors."""
        known = [(share, asked.vector) for share, asked in zip(self.shares, self.asked, strict=True) if asked.vector]
        shares = [share for share, _ in known]
        total = [sum(map(mul, shares, column)) for column in zip(*(array("b", row) for _, row in known), strict=False)]
        length = math.hypot(*total) or 1
        return [value / length for value in total], sum(shares)


def _rarity(holders: int, size: int) -> float:
    return math.log((size + 2) / (min(holders, size) + 0.5))


@lru_cache(maxsize=1 << 12)
def _kind_of(term: str) -> _Kind:
    if len(term) == 1:
        return _SLIGHT
    if kind := (_KINDS if term.isascii() else _other_kinds()).get(term):
        return kind
    if is_unspaced(term[0]):
        return _TWO_SYLLABLES if min(term) >= "\u3400" else _TWO_LETTERS
    if term.isdigit() and (len(term) == 2 or (len(term) == 4 and term.startswith("20"))):  # A small number or a year.
        return _COMMON
    return _WIDESPREAD if term in WIDESPREAD else _SPECIFIC


@cache
def _other_kinds() -> dict[str, _Kind]:
    trade = {
        term: _COMMON if min(term) >= "\u3400" or not is_unspaced(term[0]) else _SLIGHT for term in terms(OTHER_TRADE)
    }
    return trade | dict.fromkeys(terms(OTHER_SMALL_WORDS), _SLIGHT)
