"""The journal's tables, in the SQL that SQLite and PostgreSQL share.

Writers take turns, and each write appends a row with the next `seq`; a merge replaces the event's row with a new
one under the same `id`. So a process learns all that others did by reading the rows after the last it saw.
"""

import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events.importance import SEVERE
from knowledge_lake.events.model import Filter
from knowledge_lake.events.settings import DEFAULTS

FORMAT = 2
THREAD_COLUMNS = (
    *(f"{name} TEXT NOT NULL DEFAULT ''" for name in ("key", "state", "severity")),
    "superseded INTEGER NOT NULL DEFAULT 0",
)
_HEAD = "key != '' AND superseded = 0"
THREAD_INDEX = f"CREATE INDEX knowledge_heads ON knowledge_events (key) WHERE {_HEAD}"
# {seq} is the primary key's type. `rank` orders events for pruning, at any later time.
TABLES = f"""
CREATE TABLE knowledge_events (
    seq {{seq}} PRIMARY KEY, id BIGINT NOT NULL, type TEXT NOT NULL, at DOUBLE PRECISION NOT NULL,
    first_at DOUBLE PRECISION NOT NULL, count BIGINT NOT NULL, relevance DOUBLE PRECISION NOT NULL,
    rank DOUBLE PRECISION NOT NULL, total BIGINT NOT NULL, capacity BIGINT NOT NULL, evicted TEXT NOT NULL,
    marks BIGINT NOT NULL, terms TEXT NOT NULL, data TEXT NOT NULL, {", ".join(THREAD_COLUMNS)});
{THREAD_INDEX};
CREATE TABLE knowledge_deliveries (key TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL);
CREATE INDEX knowledge_deliveries_at ON knowledge_deliveries (at)
"""
DELIVERY_SECONDS = 7 * 86_400
_LOOKED_AT = 1000  # An agent's start waits for the overview, however large the journal is.

Values = Sequence[Any]


class StoredEvent(NamedTuple):
    """A row of the journal. `total`, `capacity` and `evicted` (ids) describe the journal after this row's write."""

    seq: int
    id: int
    type: str
    at: float
    first_at: float
    count: int  # type: ignore[assignment]
    relevance: float
    rank: float
    total: int
    capacity: int
    evicted: str
    marks: int
    terms: str
    data: str
    key: str = ""
    state: str = ""
    severity: str = ""
    superseded: int = 0


class Journal(ABC):
    """One connection, opened on first use and shared by threads. Failures are raised as KnowledgeError."""

    begin: str  # Starts a transaction, and waits for this writer's turn.
    by_time = "knowledge_events"  # What to select from when filtering or ordering by `at`.

    def __init__(self) -> None:
        self.lock = threading.RLock()
        _OPEN.add(self)

    @abstractmethod
    def run(self, sql: str, values: Values = ()) -> list[Any]:
        """The rows of one statement, whose placeholders are question marks."""

    @abstractmethod
    def rollback(self) -> None:
        """Undo the transaction, if one is still open."""

    @abstractmethod
    def close(self) -> None:
        """Close the connection. The next use opens another."""

    @abstractmethod
    def evict(self, count: int, spared: Sequence[str], floor: float) -> list[tuple[int, float]]:
        """Remove the events of lowest rank from `floor` up, but none of `spared` types. Returns ids and ranks."""

    def compact(self) -> None:  # noqa: B027
        """Give back the space of deleted rows, unless the database does so itself."""

    def pgvector(self) -> str | None:
        """The schema that has pgvector, which need not be the journal's. None if vectors are stored as bytes."""
        return None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A writer's turn, as one transaction."""
        with self.lock:
            try:
                self.run(self.begin)
                yield
                self.run("COMMIT")
            except BaseException:
                self.rollback()
                raise

    def head(self) -> tuple[int, int, int]:
        """The last sequence number, the number of events, and the most that the last writer allowed."""
        rows = self.run("SELECT seq, total, capacity FROM knowledge_events ORDER BY seq DESC LIMIT 1")
        return rows[0] if rows else (0, 0, DEFAULTS["max_events"])

    def insert(self, rows: Collection[StoredEvent]) -> None:
        for row in rows:
            self.run("INSERT INTO knowledge_events VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", row)

    def rows(self, sql: str, values: Values) -> list[StoredEvent]:
        return [*map(StoredEvent._make, self.run(sql, values))]

    def heads(self, keys: Sequence[str]) -> dict[str, StoredEvent]:
        """The latest event of each of these threads."""
        rows = self.rows(f"SELECT * FROM knowledge_events WHERE {_HEAD} AND key IN {places(keys)}", keys)
        return {row.key: row for row in rows}

    def fetch(self, seqs: Sequence[int]) -> dict[int, StoredEvent]:
        wanted = ",".join(["(?)"] * len(seqs))  # For IN, SQLite would first build a table.
        sql = f"SELECT knowledge_events.* FROM (VALUES {wanted}) AS wanted JOIN knowledge_events ON seq = column1"
        return {row.seq: row for row in self.rows(sql, seqs)} if seqs else {}

    def clear(self, only: Filter) -> int:
        """Remove events, and return how many."""
        where, values = condition(only)
        with self.writing():
            seq, _, capacity = self.head()
            removed = self._tally(only)
            self.run(f"DELETE FROM knowledge_events WHERE at < 0 OR {where}", values)
            # A row that no filter selects carries the sequence on, and tells other processes to look again.
            total = self._tally(Filter())
            self.insert([StoredEvent(seq + 1, 0, "", -1, -1, 0, 0, 1e300, total, capacity, "", 0, "", "")])
        self.compact()
        return removed

    def first_delivery(self, key: str, now: float) -> bool:
        """Record a delivery; false if it was recorded before."""
        self.run("DELETE FROM knowledge_deliveries WHERE at < ?", (now - DELIVERY_SECONDS,))
        sql = "INSERT INTO knowledge_deliveries VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING key"
        return bool(self.run(sql, (key, now)))

    def count(self, only: Filter) -> int:
        return self.head()[1] if only == Filter() else self._tally(only)

    def _tally(self, only: Filter) -> int:
        where, values = condition(only)
        return int(self.run(f"SELECT count(*) FROM {self.by_time} WHERE {where}", values)[0][0])

    def recent(self, limit: int | None, only: Filter) -> list[StoredEvent]:
        where, values = condition(only)
        sql = f"SELECT * FROM {self.by_time} WHERE {where} ORDER BY at DESC, seq DESC LIMIT ?"
        return self.rows(sql, [*values, 2**62 if limit is None else limit])

    def foremost(self, each: int, since: float, open_since: float) -> list[StoredEvent]:
        """Of each type, those of highest rank: recent ones, and open and severe ones."""
        latest = f"SELECT seq, type, rank, at FROM {self.by_time} WHERE at >= ? ORDER BY at DESC LIMIT {_LOOKED_AT}"
        severe = f"""SELECT seq, type, rank, at FROM knowledge_events WHERE rank != at AND rank >= ? AND at >= ?
        AND (at >= ? OR state = 'open') AND severity IN {SEVERE} ORDER BY rank DESC LIMIT {_LOOKED_AT}"""
        placed = f"""SELECT seq, row_number() OVER (PARTITION BY type ORDER BY rank DESC, seq DESC) AS place
        FROM (SELECT * FROM ({latest}) AS latest UNION SELECT * FROM ({severe}) AS severe) AS either"""
        sql = f"""SELECT knowledge_events.* FROM ({placed}) AS placed JOIN knowledge_events USING (seq)
        WHERE place <= ? AND superseded = 0"""
        return self.rows(sql, (max(since, 0), since, min(since, open_since), since, each))


def places(values: Sequence[Any]) -> str:
    """A list of placeholders, for IN."""
    return f"({','.join('?' * len(values))})"


def too_new(journal: str, format: object) -> KnowledgeError:
    return KnowledgeError(
        f"{journal} has format {format}, and this version of Knowledge Lake reads up to {FORMAT}. "
        "Upgrade Knowledge Lake."
    )


def condition(only: Filter) -> tuple[str, list[Any]]:
    """A filter as SQL and its values."""
    where, values = "at >= ? AND at <= ?", list[Any]((max(only.since, 0.0), only.until))
    if only.types is not None:
        where += f" AND ({' OR '.join(['substr(type || ?, 1, ?) = ?'] * len(only.types)) or 'FALSE'})"
        values += [value for type in only.types for value in (".", len(type) + 1, type + ".")]
    return where, values


# A connection must not cross a fork: the child would share a socket, or believe that it holds SQLite's locks.
_OPEN: weakref.WeakSet[Journal] = weakref.WeakSet()
_HELD: list[Journal] = []
_FORKING = threading.Lock()


def _before_fork() -> None:
    _FORKING.acquire()
    for journal in list(_OPEN):
        journal.lock.acquire()
        _HELD.append(journal)
        journal.close()


def _after_fork() -> None:
    while _HELD:
        _HELD.pop().lock.release()
    _FORKING.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
