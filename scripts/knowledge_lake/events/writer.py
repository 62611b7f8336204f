"""Appending events: merge a repeat, carry on its thread, make room, write."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from knowledge_lake.events.drafts import Draft, draft, draft_of
from knowledge_lake.events.importance import lead
from knowledge_lake.events.journal import Journal, StoredEvent, places
from knowledge_lake.events.model import BadEvent, Data, weight
from knowledge_lake.events.periods import When
from knowledge_lake.events.pruning import Pruner
from knowledge_lake.events.repeats import Repeats
from knowledge_lake.events.settings import Settings

_FOLLOWED = "SELECT id, seq, at, marks, terms FROM"
_FAR_BEHIND = 2000
_BATCH = 500


class Writer:
    """Holds only the events that a repeat could merge into, so it starts at once however large the journal is."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal, self._settings = journal, settings
        self._window, self._half_life = settings["merge_seconds"], settings["half_life_hours"] * 3600
        self._pruner = Pruner(journal)
        self._unwritten: dict[int, StoredEvent] = {}
        self._forget()

    def one(
        self, type: str, data: Data, relevance: float, at: When | None, sent: tuple[Any, ...], now: datetime
    ) -> StoredEvent:
        return self._write([draft(type, data, relevance, at, sent, now)], now.timestamp())[0]

    def once(self, delivery: str, record: object, now: datetime) -> StoredEvent | None:
        from hashlib import sha256

        digest = sha256(delivery.encode(errors="replace")).hexdigest()[:32]
        rows = self._write([draft_of(record, now)], now.timestamp(), digest)
        return rows[0] if rows else None

    def many(self, records: Iterable[object], now: datetime) -> list[StoredEvent]:
        drafts = []
        for position, record in enumerate(records, 1):
            try:
                drafts.append(draft_of(record, now))
            except BadEvent as error:
                error.position = position
                raise
        order = sorted(range(len(drafts)), key=lambda place: drafts[place].at)
        rows = []
        for start in range(0, len(order), _BATCH):
            rows += self._write([drafts[place] for place in order[start : start + _BATCH]], now.timestamp())
        return [row for _, row in sorted(zip(order, rows, strict=True))]

    def _write(self, drafts: Sequence[Draft], now: float, delivery: str | None = None) -> list[StoredEvent]:
        """Store drafts, oldest first, in one transaction. Returns their rows; none if `delivery` was stored before."""
        with self._journal.lock:
            try:
                with self._journal.writing():
                    if delivery is not None and not self._journal.first_delivery(delivery, now):
                        return []
                    return self._append(drafts, now)
            except BaseException:
                self._forget()
                self._unwritten.clear()
                raise

    def _forget(self) -> None:
        self._repeats = Repeats(self._settings["merge_similarity"], self._window)
        self._seen = 0

    def _follow(self, seq: int, drafts: Sequence[Draft], now: float) -> bool:
        """Learn what the drafts could merge into. True if that is all that any event of the present could."""
        journal, live = self._journal, drafts[0].at >= now - self._window
        start = max(now - 2 * self._window if live else drafts[0].at - self._window, 0.0)
        if not live:
            self._forget()
            marks = list({each.marks for each in drafts})
            sql = f"{_FOLLOWED} {journal.by_time} WHERE at >= ? AND at <= ? AND marks IN {places(marks)} ORDER BY at"
            rows = journal.run(sql, (start, drafts[-1].at + self._window, *marks))
        elif seq == self._seen:
            rows = []
        elif self._seen and 0 < seq - self._seen < _FAR_BEHIND:
            rows = journal.run(f"{_FOLLOWED} knowledge_events WHERE seq > ? ORDER BY seq", (self._seen,))
        else:
            self._forget()
            rows = journal.run(f"{_FOLLOWED} {journal.by_time} WHERE at >= ? ORDER BY at", (start,))
        for row in rows:
            if row[2] >= start:
                self._repeats.add(*row)
        self._repeats.expire(start)
        return bool(live)

    def _append(self, drafts: Sequence[Draft], now: float) -> list[StoredEvent]:
        journal, unwritten = self._journal, self._unwritten
        seq, total, capacity = journal.head()
        live = self._window and self._follow(seq, drafts, now)
        capacity = self._settings["max_events"] or capacity
        keys = [each.thread.key for each in drafts if each.thread.key]
        heads = journal.heads(keys) if keys else {}
        rows: list[StoredEvent] = []
        for type, data, at, relevance, marks, terms, (key, state, severity) in drafts:
            seq += 1
            if twin := self._take(self._repeats.of(at, marks, terms)):
                id, count, evicted = twin.id, twin.count + 1, twin.evicted
                first_at, relevance = min(at, twin.first_at), max(relevance, twin.relevance)
                if at < twin.at:
                    at, data = twin.at, twin.data
            else:
                id, count, evicted, first_at = seq, 1, "", at
                total += 1
            head = heads.get(key)
            superseded = int(head is not None and head.at > at)
            if head and not superseded:
                # An update need not say again what it does not change.
                state = state or head.state
                severity = severity or (head.severity if head.state != "resolved" else "")
                self._supersede(head)
            # The last row goes in after room is made: an event is never pruned by its own arrival.
            if total > capacity and len(rows) == len(drafts) - 1:
                self._flush()
                evicted, total = self._evict(total - capacity, seq, capacity), capacity
            rank = self._rank(at, relevance, count) + (0 if superseded else lead(state, severity))
            row = StoredEvent(
                seq, id, type, at, first_at, count, relevance, rank, total, capacity, evicted, marks, terms, data,
                key, state, severity, superseded,
            )  # fmt: skip
            rows.append(row)
            unwritten[seq] = row
            if key and not superseded:
                heads[key] = row
            if self._window:
                self._repeats.add(id, seq, at, marks, terms)
        self._flush()
        self._seen = seq if live else 0
        return rows

    def _rank(self, at: float, relevance: float, count: int) -> float:
        rank: float = at if relevance == count == 1 else at + self._half_life * math.log2(weight(relevance, count))
        self._pruner.note(rank)
        return rank

    def _supersede(self, row: StoredEvent) -> None:
        rank = self._rank(row.at, row.relevance, row.count)
        if row.seq in self._unwritten:
            self._unwritten[row.seq] = row._replace(superseded=1, rank=rank)
        else:
            self._journal.run("UPDATE knowledge_events SET superseded = 1, rank = ? WHERE seq = ?", (rank, row.seq))

    def _flush(self) -> None:
        if self._unwritten:
            self._journal.insert(self._unwritten.values())
            self._unwritten.clear()

    def _take(self, seqs: Sequence[int]) -> StoredEvent | None:
        """Remove and return the first of these rows that is still there."""
        for seq in seqs:
            if seq in self._unwritten:
                return self._unwritten.pop(seq)
            if rows := self._journal.rows("DELETE FROM knowledge_events WHERE seq = ? RETURNING *", (seq,)):
                return rows[0]
        return None

    def _evict(self, count: int, seq: int, capacity: int) -> str:
        ids = self._pruner.evict(count, seq, capacity)
        for id in ids:
            self._repeats.discard(id)
        # Past a batch's worth, readers find what is gone by comparing totals.
        return " ".join(map(str, ids[:1000]))
