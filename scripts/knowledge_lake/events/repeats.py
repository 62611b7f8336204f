"""Finding the recent event that a new one repeats."""

import math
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
        self._by_id: OrderedDict[int, tuple[int, float, int, str]] = OrderedDict()  # seq, at, marks, terms
        self._by_marks: dict[int, dict[str, int]] = {}  # The id for each wording, oldest first.

    def add(self, id: int, seq: int, at: float, marks: int, terms: str) -> None:
        self.discard(id)
        if marks in self._by_marks and terms in self._by_marks[marks]:
            self.discard(self._by_marks[marks][terms])
        self._by_id[id] = seq, at, marks, terms
        self._by_marks.setdefault(marks, {})[terms] = id

    def discard(self, id: int) -> None:
        if id in self._by_id:
            _, _, marks, terms = self._by_id.pop(id)
            del self._by_marks[marks][terms]
            if not self._by_marks[marks]:
                del self._by_marks[marks]

    def expire(self, before: float) -> None:
        while self._by_id and self._by_id[oldest := next(iter(self._by_id))][1] < before:
            self.discard(oldest)

    def of(self, at: float, marks: int, terms: str) -> list[int]:
        """The sequence numbers of the events that this one repeats, closest first."""
        if not (alike := self._by_marks.get(marks)):
            return []
        words = terms.split()
        ours, may_lack = set(words), int(len(words) * (1 - self._threshold**2))
        latest = list(islice(reversed(alike), COMPARED))
        # A repeat holds one of any `may_lack + 1` of our words. Those that the latest event lacks rule out the most.
        probes = sorted([*words, ""], key=latest[0].__contains__)[: may_lack + 1]
        found = []
        for theirs in {text for probe in probes for text in latest if probe in text} | (alike.keys() & {terms}):
            if len(ours.difference(theirs.split())) <= may_lack:
                seq, then, _, _ = self._by_id[alike[theirs]]
                if abs(at - then) <= self._seconds:
                    found.append((similarity(words, theirs.split()), seq))
        return [seq for score, seq in sorted(found, reverse=True) if score >= self._threshold]
