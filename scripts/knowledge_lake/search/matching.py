"""Matching a question's terms to entries: exactly, by a shared start, or through a word of similar meaning."""

from array import array
from collections.abc import Iterable, Iterator, Sequence

from knowledge_lake.search import Row
from knowledge_lake.search.meaning import NEAREST, Meaning, Word
from knowledge_lake.search.postings import Postings
from knowledge_lake.search.scoring import Asked, Question

_MOST_TERMS = 256
_MOST_NEAR_TERMS = 1024  # for all the terms of a text together
_MOST_NEAR_POSTINGS = 4000
_LEAST_LEAD = 0.12  # A weaker match counts in an entry's score, but does not make it a candidate.
_UNRELATED = 0.29  # the cosine up to which two words count as unrelated
_SHORTEST_START = 4
_START_STRENGTH = 0.5


class Matcher:
    """What the index holds for the terms of one text."""

    def __init__(self, postings: Postings, meaning: Meaning, terms: Iterable[str]) -> None:
        self._postings = postings
        self._holders: dict[str, array[int]] = {}
        self.size = postings.totals().entries
        wanted = sorted(set(terms))
        self._counts = postings.counts(wanted)
        # Terms that no entry holds come last: they match only through others.
        kept = sorted(wanted, key=lambda term: self._counts.get(term, self.size + 1))[:_MOST_TERMS]
        words = meaning.words(kept)
        near = {term: self._near(term, words.get(term), _MOST_NEAR_TERMS // len(kept)) for term in kept}
        self._counts |= postings.counts(set().union(*near.values()))
        self._asked = {term: self._ask(term, near.get(term, {}), words.get(term)) for term in wanted}

    def question(self, terms: Sequence[str]) -> Question:
        """The question that some of the text's terms make."""
        return Question([self._asked[term] for term in terms], self.size)

    def candidates(self, question: Question, size: int, budget: float, *, whole_ties: bool) -> Iterator[list[Row]]:
        """The entries that answer most of the question first, in batches that start at `size` and grow."""
        coverage = self._coverage(question, budget)
        order, start = sorted(coverage, key=coverage.__getitem__, reverse=True), 0
        while start < len(order):
            end = start + size
            # Entry numbers depend on the order of past updates, so a cut inside a tie does too.
            while whole_ties and end < len(order) and coverage[order[end]] == coverage[order[end - 1]]:
                end += 1
            yield self._postings.rows(order[start:end])
            start, size = end, size * 4

    def _coverage(self, question: Question, budget: float) -> dict[int, float]:
        """The share of the question that each entry answers, by number. About `budget` postings are read."""
        read = self._affordable(question, budget)
        self._holders |= self._postings.holders(read - self._holders.keys())
        total: dict[int, float] = {}
        for asked, share in zip(question.asked, question.shares, strict=True):
            best: dict[int, float] = {}
            for strength, stored in sorted((asked.matches[stored], stored) for stored in read & asked.matches.keys()):
                best |= dict.fromkeys(self._holders[stored], share * strength)
            for number in total.keys() & best.keys():
                best[number] += total[number]
            total |= best
        return total

    def _near(self, term: str, word: Word | None, count: int) -> dict[str, float]:
        near = {}
        if term not in self._counts and len(term) >= _SHORTEST_START and term.isalpha():
            shorter = [term[:end] for end in range(_SHORTEST_START, min(len(term), 9))]
            near = dict.fromkeys(shorter + self._postings.longer(term), _START_STRENGTH)
        for other, cosine in word.nearest(min(count, NEAREST)) if word else ():
            near[other] = max(near.get(other, 0.01), (cosine - _UNRELATED) / (1 - _UNRELATED))
        return near

    def _ask(self, term: str, near: dict[str, float], word: Word | None) -> Asked:
        matches = {other: strength for other, strength in (near | {term: 1.0}).items() if other in self._counts}
        return Asked(term, self._counts.get(term, 0), matches, word.vector if word else None)

    def _affordable(self, question: Question, budget: float) -> set[str]:
        """The stored terms that tell the most for the postings they cost: the question's own, then near ones."""
        costs = sorted(
            (strength < 1, self._counts[stored] / strength**3, stored)
            for asked in question.asked
            for stored, strength in asked.matches.items()
            if strength >= _LEAST_LEAD
        )
        read: set[str] = set()
        spent = {False: 0, True: 0}
        for near, _, stored in costs:
            spent[near] += self._counts[stored]
            if not read or spent[near] <= (min(budget / 2, _MOST_NEAR_POSTINGS) if near else budget):
                read.add(stored)
        return read
