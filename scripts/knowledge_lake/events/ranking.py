"""Every event's terms and weight in memory, kept in step with the journal, for exact ranking."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.events.importance import STANDINGS, Variety, incidental, shape_of, source_of
from knowledge_lake.events.journal import Journal
from knowledge_lake.events.model import Filter, Hit, weight
from knowledge_lake.events.questions import Question

Scores = NDArray[np.float64]

_PAGE = 5000
_CHANGES = f"""SELECT seq, id, type, at, count, relevance, terms, evicted, key, state, severity, superseded, total
FROM knowledge_events WHERE seq > ? ORDER BY seq LIMIT {_PAGE}"""
_EVERYTHING = Filter()
_STANDING = {standing: number for number, standing in enumerate(STANDINGS)}
# In half-lives: how far decay is followed before a float would reach zero, and how far the base time may lag.
_FLOOR, _DRIFT = -800.0, 64.0
# Each later slot weighs this much more, so that of two equal events the later wins.
_LATER = 2.0**-50
# "The last deploy" is the latest of the events that match at least this well, beside the best match.
_CLOSE = 0.6


class Ranking:
    """Each row gets the next slot in some parallel arrays; the slot of a removed event weighs nothing.

    Only the question's terms carry idf. An event's vector then never changes, so a write costs one append per term
    and idf is still exact. Decay multiplies all events alike, so weights are kept as of a base time.
    """

    def __init__(self, journal: Journal, half_life: float) -> None:
        self._journal, self._half_life = journal, half_life
        self._asked = False
        self._reset()

    def _reset(self) -> None:
        self.seqs = array("q")
        self._times, self._weights = array("d"), array("d")
        self._decayed, self._norms = array("d"), array("d")
        self._types, self._sources, self._standings, self._shapes = array("q"), array("q"), array("q"), array("q")
        self._unindexed: list[str] = []  # The terms of the last slots.
        self._postings: dict[str, array[int]] = defaultdict(partial(array, "q"))
        self._slots: dict[int, int] = {}
        self._heads: dict[str, int] = {}  # The slot of each thread's latest event.
        self._type_numbers: dict[str, int] = {}
        self._idfs: dict[str, float] = {}  # Of the terms that were asked for since the last write.
        self._seen = 0
        self._base = self._latest = 0.0
        self._capped = False

    def catch_up(self) -> None:
        """Apply what was written since the last call, by any process."""
        try:
            while rows := self._journal.run(_CHANGES, (self._seen,)):
                if len(self.seqs) > 2 * len(self._slots) + 1000:  # Most slots are empty.
                    self._reset()
                    continue
                self._idfs.clear()
                self._apply(rows)
                if len(rows) < _PAGE:
                    # No event is ever lacking here, so equal totals mean equal contents.
                    if len(self._slots) != rows[-1][-1]:
                        self._drop_missing()
                    break
        except BaseException:
            self._reset()
            raise

    def _apply(self, rows: list[Any]) -> None:
        slots, known = self._slots, bool(self._base)
        for seq, id, type, at, count, relevance, terms, evicted, key, state, severity, superseded, _ in rows:
            if not count:
                continue
            # Before the first question nothing was read that could have gone since, or else the totals will differ.
            if id in slots or (evicted and known):
                for gone in (id, *map(int, evicted.split())):
                    self._remove(gone)
            slot = slots[id] = len(self.seqs)
            if key and not superseded:
                if key in self._heads:
                    self._standings[self._heads[key]] |= 1  # The same standing, but superseded.
                self._heads[key] = slot
            own = weight(relevance, count) * (1 + slot * _LATER)
            self.seqs.append(seq)
            self._times.append(at)
            self._weights.append(own)
            self._decayed.append(known and own * 2.0 ** min(max((at - self._base) / self._half_life, _FLOOR), _DRIFT))
            self._norms.append((terms.count(" ") + 1) ** -0.5)
            self._types.append(self._type_numbers.setdefault(type, len(self._type_numbers)))
            self._sources.append(hash(source_of(type)))
            self._standings.append(_STANDING[state, severity, superseded])
            self._unindexed.append(f" {terms} ")
            self._shapes.append(shape_of(key, terms))
        self._seen = rows[-1][0]
        self._latest = max(self._latest, max(self._times[-len(rows) :], default=0))

    def _remove(self, id: int) -> None:
        if (slot := self._slots.pop(id, None)) is not None:
            self._weights[slot] = self._decayed[slot] = 0.0

    def _drop_missing(self) -> None:
        stored = {seq for (seq,) in self._journal.run("SELECT seq FROM knowledge_events")}
        for id in [id for id, slot in self._slots.items() if self.seqs[slot] not in stored]:
            self._remove(id)

    def matching(self, question: Question, limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events that share a term with the question's subject, by the cosine of tf-idf vectors."""
        # Most processes ask once, and reading through the terms is quicker than indexing them.
        if self._asked:
            for slot, terms in enumerate(self._unindexed, len(self.seqs) - len(self._unindexed)):
                for term in terms.split():
                    self._postings[term].append(slot)
            self._unindexed.clear()
        similarities, length = self._overlap(question.subject)
        if length and question.standing:
            more, longer = self._overlap(question.standing)
            similarities += np.minimum(more, similarities / 2)
            length += longer
        self._asked = True
        if not length:
            return []
        if not question.latest:
            similarities *= np.frombuffer(self._norms)
        return self.best(similarities, question, limit, only, now, length**-0.5)

    def _overlap(self, shares: dict[str, float]) -> tuple[Scores, float]:
        """Each event's product with these terms, and the square of their length."""
        products, length = np.zeros(len(self.seqs)), 0.0
        for term, share in shares.items():
            if found := self._postings.get(term) if self._asked else self._holding(f" {term} "):
                slots = np.frombuffer(found, np.int64)
                if term not in self._idfs:
                    holders = int(np.count_nonzero(np.frombuffer(self._weights).take(slots)))
                    # Squared, as it stands in for the event's idf too.
                    self._idfs[term] = math.log1p(len(self._slots) / holders) ** 2 if holders else 0
                np.add.at(products, slots, share * self._idfs[term])
                length += (share * self._idfs[term]) ** 2
        return products, length

    def _holding(self, text: str) -> "array[int]":
        return array("q", [slot for slot, terms in enumerate(self._unindexed) if text in terms])

    def foremost(self, question: Question, limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events when all are equally similar. Asked what is wrong, only those that tell of trouble."""
        if not self._slots:
            return []
        troubled = (self._importance(question) > 1).astype(np.float64)
        hits = self.best(troubled, question, limit, only, now) if question.standing else []
        return hits or self.best(np.ones(len(self.seqs)), question, limit, only, now)

    def best(
        self, similarities: Scores, question: Question, limit: int, only: Filter, now: float, scale: float = 1.0
    ) -> list[Hit]:
        """The highest products of similarity (one per slot), importance, relevance and decay."""
        if self._capped or now < self._latest or abs(now - self._base) > _DRIFT * self._half_life or not self._base:
            self._rebase(now)
        weighed = similarities * self._importance(question)
        scores = weighed * np.frombuffer(self._decayed)
        if only != _EVERYTHING:
            scores *= self._allowed(only)
        if question.latest:
            close = similarities * (scores > 0)
            found = np.flatnonzero((close >= _CLOSE * close.max()) & (close > 0))
            slots = found[np.argsort(np.frombuffer(self._times)[found], kind="stable")[: -limit - 1 : -1]].tolist()
        else:
            slots = self._varied(scores, Variety(limit, broad=question.weigh is not incidental))
        return [(self.seqs[slot], weighed.item(slot) * scale) for slot in slots]

    def _importance(self, question: Question) -> Scores:
        return _table(question.weigh).take(np.frombuffer(self._standings, np.int64))

    def _varied(self, scores: Scores, variety: Variety) -> list[int]:
        """The slots to show, in order. Overwrites `scores`."""
        while (score := scores.item(slot := int(scores.argmax()))) > variety.bar:
            scores[slot] = 0
            source, shape = self._sources[slot], self._shapes[slot]
            shape_spent, source_spent = variety.offer(slot, score, source, shape)
            # A flood is put aside at once, when no more of it could be shown.
            if shape_spent:
                scores *= np.frombuffer(self._shapes, np.int64) != shape
            if source_spent:
                scores *= np.frombuffer(self._sources, np.int64) != source
        return variety.chosen()

    def _rebase(self, now: float) -> None:
        # An event from a clock that runs ahead has no age, so weights taken now are good for this moment only.
        self._base, self._capped = now, now < self._latest
        halvings = np.clip((np.frombuffer(self._times) - now) / self._half_life, _FLOOR, 0)
        np.multiply(np.frombuffer(self._weights), np.exp2(halvings), out=np.frombuffer(self._decayed))

    def _allowed(self, only: Filter) -> NDArray[Any]:
        times = np.frombuffer(self._times)
        allowed = (times >= only.since) & (times <= only.until)
        if only.types is not None:
            wanted = np.array([only.covers(type) for type in self._type_numbers])
            allowed &= wanted[np.frombuffer(self._types, np.int64)]
        return allowed


@cache
def _table(weigh: Callable[[str, str, int], float]) -> Scores:
    return np.array([weigh(*standing) for standing in STANDINGS], np.float64)
