"""Making room in a full journal, at the cost of the sources that fill it."""

from collections import Counter

from knowledge_lake.events.importance import source_of
from knowledge_lake.events.journal import Journal

_MOST_SPARED = 200
_LOWEST = -1e300


class Pruner:
    """A source with less than half of an equal share of the journal is spared, while the others have events to give."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._spared: list[str] = []
        self._due = 0  # Counting reads the whole journal, so it is done once in a twentieth of its length.
        self._floor = _LOWEST  # No rank is lower, except among the spared.

    def note(self, rank: float) -> None:
        """An event was given this rank."""
        self._floor = min(self._floor, rank)

    def evict(self, count: int, seq: int, capacity: int) -> list[int]:
        """Remove the `count` events of lowest rank, and return their ids."""
        if seq >= self._due:
            self._spared, self._due, self._floor = self._small_types(capacity), seq + capacity // 20, _LOWEST
        gone = self._journal.evict(count, self._spared, self._floor)
        if gone and self._spared:
            self._floor = max(rank for _, rank in gone)
        if len(gone) < count:
            gone += self._journal.evict(count - len(gone), [], _LOWEST)
        return [id for id, _ in gone]

    def _small_types(self, capacity: int) -> list[str]:
        types = self._journal.run("SELECT type, count(*) FROM knowledge_events WHERE count > 0 GROUP BY type")
        sources = Counter[str]()
        for type, count in types:
            sources[source_of(type)] += count
        return [type for type, _ in types if sources[source_of(type)] < capacity / len(sources) / 2][:_MOST_SPARED]
