"""Every event's terms and weight in memory, kept in step with the journal, for exact ranking."""

import math
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.events.journal import Journal
from knowledge_lake.events.model import Filter, Hit, weight

Scores = NDArray[np.float64]

_PAGE = 5000
_CHANGES = f"""SELECT seq, id, type, at, count, relevance, terms, evicted, total
FROM knowledge_events WHERE seq > ? ORDER BY seq LIMIT {_PAGE}"""
_EVERYTHING = Filter()
# In half-lives: how far decay is followed before a float would reach zero, and how far the base time may lag.
_FLOOR, _DRIFT = -800.0, 64.0
# Each later slot weighs this much more, so that of two equal events the later wins.
_LATER = 2.0**-50


class Ranking:
    """Each row gets the next slot in some parallel arrays; the slot of a removed event weighs nothing.

    Only the question's terms carry idf. An event's vector then never changes, so a write costs one append per term
    and idf is still exact. Decay multiplies all events alike, so weights are kept as of a base time.
    """

    def __init__(self, journal: Journal, half_life: float) -> None:
        self._journal, self._half_life = journal, half_life
        self._reset()

    def _reset(self) -> None:
        self.seqs = array("q")
        self._times, self._weights = array("d"), array("d")
        self._decayed, self._norms = array("d"), array("d")
        self._kinds = array("q")
        self._slots: dict[int, int] = {}
        self._kind_of: dict[str, int] = {}
        self._postings: dict[str, array[int]] = {}
        self._idfs: dict[str, float] = {}  # Of the terms that were asked for since the last write.
        self._seen = 0
        self._base = self._latest = 0.0
        self._capped = False

    def catch_up(self) -> None:
        """Apply what was written since the last call, by any process."""
        try:
            while rows := self._journal.run(_CHANGES, (self._seen,)):
                if len(self.seqs) > 2 * len(self._slots) + 1000:
                    self._reset()
                    continue
                self._idfs.clear()
                for row in rows:
                    self._apply(*row)
                if len(rows) < _PAGE:
                    # No event is ever lacking here, so equal totals mean equal contents.
                    if len(self._slots) != rows[-1][-1]:
                        self._drop_missing()
                    break
        except BaseException:
            self._reset()
            raise

    def _apply(
        self, seq: int, id: int, type: str, at: float, count: int, relevance: float, terms: str, evicted: str, _: int
    ) -> None:
        self._seen = seq
        if not count:
            return
        for gone in (id, *map(int, evicted.split())):
            self._remove(gone)
        slot = self._slots[id] = len(self.seqs)
        words, postings = terms.split(), self._postings
        for word in words:
            if word in postings:
                postings[word].append(slot)
            else:
                postings[word] = array("q", (slot,))
        own = weight(relevance, count) * (1 + slot * _LATER)
        self.seqs.append(seq)
        self._times.append(at)
        self._weights.append(own)
        self._decayed.append(own * 2.0 ** min(max((at - self._base) / self._half_life, _FLOOR), _DRIFT))
        self._norms.append((len(words) or 1) ** -0.5)
        self._kinds.append(self._kind_of.setdefault(type, len(self._kind_of)))
        self._latest = max(self._latest, at)

    def _remove(self, id: int) -> None:
        if (slot := self._slots.pop(id, None)) is not None:
            self._weights[slot] = self._decayed[slot] = 0.0

    def _drop_missing(self) -> None:
        stored = {seq for (seq,) in self._journal.run("SELECT seq FROM knowledge_events")}
        for id in [id for id, slot in self._slots.items() if self.seqs[slot] not in stored]:
            self._remove(id)

    def matching(self, terms: Iterable[str], limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events that share a term with the question, by the cosine of tf-idf vectors."""
        similarities, length = np.zeros(len(self.seqs)), 0.0
        for term in terms:
            if term in self._postings:
                slots = np.frombuffer(self._postings[term], np.int64)
                if term not in self._idfs:
                    holders = int(np.count_nonzero(np.frombuffer(self._weights).take(slots)))
                    # Squared, as it stands in for the event's idf too.
                    self._idfs[term] = math.log1p(len(self._slots) / holders) ** 2 if holders else 0
                np.add.at(similarities, slots, self._idfs[term])
                length += self._idfs[term] ** 2
        if not length:
            return []
        similarities *= np.frombuffer(self._norms)
        return self.best(similarities, limit, only, now, length**-0.5)

    def freshest(self, limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events when all are equally similar."""
        return self.best(np.ones(len(self.seqs)), limit, only, now) if self._slots else []

    def best(self, similarities: Scores, limit: int, only: Filter, now: float, scale: float = 1.0) -> list[Hit]:
        """The highest products of similarity (one per slot), relevance and decay."""
        if self._capped or now < self._latest or abs(now - self._base) > _DRIFT * self._half_life:
            self._rebase(now)
        scores = similarities * np.frombuffer(self._decayed)
        if only != _EVERYTHING:
            scores *= self._allowed(only)
        return [(self.seqs[slot], similarities.item(slot) * scale) for slot in _top(scores, limit)]

    def _rebase(self, now: float) -> None:
        # An event from a clock that runs ahead has no age, so weights taken now are good for this moment only.
        self._base, self._capped = now, now < self._latest
        halvings = np.clip((np.frombuffer(self._times) - now) / self._half_life, _FLOOR, 0)
        np.multiply(np.frombuffer(self._weights), np.exp2(halvings), out=np.frombuffer(self._decayed))

    def _allowed(self, only: Filter) -> NDArray[Any]:
        times = np.frombuffer(self._times)
        allowed = (times >= only.since) & (times <= only.until)
        if only.types is not None:
            allowed &= np.array([only.covers(type) for type in self._kind_of])[np.frombuffer(self._kinds, np.int64)]
        return allowed


def _top(scores: Scores, limit: int) -> list[int]:
    """The slots of the highest positive scores, highest first. Overwrites `scores`."""
    if limit > 32:
        slots = np.flatnonzero(scores)
        if len(slots) > limit:
            slots = slots[np.argpartition(scores[slots], -limit)[-limit:]]
        return list(slots[np.argsort(-scores[slots])].tolist())
    # For a few, repeated argmax beats a partition several times over.
    found: list[int] = []
    while len(found) < limit and scores.item(slot := int(scores.argmax())) > 0:
        found.append(slot)
        scores[slot] = 0
    return found
