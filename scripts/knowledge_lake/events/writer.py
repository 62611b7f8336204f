"""Appending events: merge a repeat, make room, write."""

import math
from collections.abc import Sequence

from knowledge_lake.events.drafts import Draft
from knowledge_lake.events.journal import Journal, StoredEvent
from knowledge_lake.events.model import weight
from knowledge_lake.events.repeats import Repeats
from knowledge_lake.events.settings import Settings

_FOLLOWED = "SELECT id, seq, at, marks, terms FROM"
_FAR_BEHIND = 2000


class Writer:
    """Holds only the events that a repeat could merge into, so it starts at once however large the journal is."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal, self._settings = journal, settings
        self._window = settings["merge_seconds"]
        self._forget()

    def write(self, drafts: Sequence[Draft], now: float, delivery: str | None = None) -> list[StoredEvent]:
        """Store the drafts in one transaction, and return their rows; none if `delivery` was stored before."""
        with self._journal.lock:
            try:
                with self._journal.writing():
                    if delivery is not None and not self._journal.first_delivery(delivery, now):
                        return []
                    return self._append(drafts, now)
            except BaseException:
                self._forget()
                raise

    def _forget(self) -> None:
        self._repeats = Repeats(self._settings["merge_similarity"], self._window)
        self._seen = 0

    def _follow(self, seq: int, now: float) -> None:
        """Learn what other processes wrote, up to `seq`."""
        start = max(now - self._window, 0.0)
        if 0 < seq - self._seen < _FAR_BEHIND:
            rows = self._journal.run(f"{_FOLLOWED} knowledge_events WHERE seq > ? ORDER BY seq", (self._seen,))
        else:
            self._forget()
            rows = self._journal.run(f"{_FOLLOWED} {self._journal.by_time} WHERE at >= ? ORDER BY at", (start,))
        for id, written, at, marks, terms in rows:
            if at >= start:
                self._repeats.add(id, written, at, marks, terms)

    def _append(self, drafts: Sequence[Draft], now: float) -> list[StoredEvent]:
        journal, settings = self._journal, self._settings
        seq, total, capacity = journal.head()
        if seq != self._seen and self._window:
            self._follow(seq, now)
        repeats = self._repeats
        repeats.expire(now)
        capacity = settings["max_events"] or capacity
        rows: list[StoredEvent] = []
        unwritten: dict[int, StoredEvent] = {}
        for type, data, at, relevance, marks, terms in drafts:
            seq += 1
            if twin := self._take(repeats.of(at, marks, terms), unwritten):
                id, count, evicted = twin.id, twin.count + 1, twin.evicted
                first_at, relevance = min(at, twin.first_at), max(relevance, twin.relevance)
                if at < twin.at:
                    at, data = twin.at, twin.data
            else:
                id, count, evicted, first_at = seq, 1, "", at
                total += 1
            # The last row goes in after room is made: an event is never pruned by its own arrival.
            if total > capacity and len(rows) == len(drafts) - 1:
                journal.insert(unwritten.values())
                unwritten.clear()
                evicted, total = self._evict(total - capacity), capacity
            rank = at + settings["half_life_hours"] * 3600 * math.log2(weight(relevance, count))
            row = StoredEvent(
                seq, id, type, at, first_at, count, relevance, rank, total, capacity, evicted, marks, terms, data
            )
            rows.append(row)
            unwritten[seq] = row
            if self._window and at >= now - self._window:
                repeats.add(id, seq, at, marks, terms)
        journal.insert(unwritten.values())
        self._seen = seq
        return rows

    def _take(self, seqs: Sequence[int], unwritten: dict[int, StoredEvent]) -> StoredEvent | None:
        """Remove and return the first of these rows that is still there."""
        for seq in seqs:
            if row := unwritten.pop(seq, None) or self._journal.take(seq):
                return row
        return None

    def _evict(self, count: int) -> str:
        ids = self._journal.evict(count)
        for id in ids:
            self._repeats.discard(id)
        # Past a batch's worth, readers find what is gone by comparing totals.
        return " ".join(map(str, ids[:1000]))
