"""Finding the recent event that a new one repeats."""

import math
import sys
from collections import OrderedDict
from itertools import islice

# A reworded repeat is looked for among this many, so that a flood of prose does not cost its square.
COMPARED = 100


def similarity(ours: list[str], theirs: list[str]) -> float:
    """The cosine of two lists of distinct terms; 0 if they share terms in another order (A to B, B to A)."""
    shared = set(ours).intersection(theirs)
    if [term for term in ours if term in shared] != [term for term in theirs if term in shared]:
        return 0.0
    return len(shared) / math.sqrt(len(ours) * len(theirs)) if shared else float(ours == theirs)


class Repeats:
    """The events of the last `seconds`, grouped by their marks, which a repeat must share."""

    def __init__(self, threshold: float, seconds: float) -> None:
        self._threshold, self._seconds = threshold - 1e-9, seconds
        self._by_id: OrderedDict[int, tuple[float, int, str]] = OrderedDict()
        self._by_marks: dict[int, dict[str, tuple[int, int, float, tuple[str, ...]]]] = {}

    def add(self, id: int, seq: int, at: float, marks: int, terms: str) -> None:
        self.discard(id)
        if same := self._by_marks.get(marks, {}).get(terms):
            self.discard(same[0])
        self._by_id[id] = at, marks, terms
        self._by_marks.setdefault(marks, {})[terms] = id, seq, at, tuple(map(sys.intern, terms.split()))

    def discard(self, id: int) -> None:
        if id in self._by_id:
            _, marks, terms = self._by_id.pop(id)
            del self._by_marks[marks][terms]
            if not self._by_marks[marks]:
                del self._by_marks[marks]

    def expire(self, now: float) -> None:
        while self._by_id and self._by_id[oldest := next(iter(self._by_id))][0] < now - self._seconds:
            self.discard(oldest)

    def of(self, at: float, marks: int, terms: str) -> list[int]:
        """The sequence numbers of the events that this one repeats, closest first."""
        if not (alike := self._by_marks.get(marks)):
            return []
        candidates = list(islice(reversed(alike.values()), COMPARED))
        if terms in alike:
            candidates.append(alike[terms])
        words = terms.split()
        ours, fewest = set(words), len(words) * self._threshold**2
        found = {
            (similarity(words, list(theirs)), seq)
            for _, seq, then, theirs in candidates
            if len(ours.intersection(theirs)) >= fewest and abs(at - then) <= self._seconds
        }
        return [seq for score, seq in sorted(found, reverse=True) if score >= self._threshold]
