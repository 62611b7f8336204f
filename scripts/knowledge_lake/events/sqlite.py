"""The journal in a SQLite file, or in memory."""

import fcntl
import os
import sqlite3
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from knowledge_lake import database
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events.journal import FORMAT, TABLES, Journal, Values, places, too_new

_APPLICATION = int.from_bytes(b"KLE%d" % FORMAT)
# Each index costs a write two more pages. Most events have weight 1, so their rank is their time and one will do.
_MORE_TABLES = """;
CREATE INDEX knowledge_plain ON knowledge_events (at) WHERE rank = at;
CREATE INDEX knowledge_weighted_at ON knowledge_events (at) WHERE rank != at;
CREATE INDEX knowledge_weighted_rank ON knowledge_events (rank) WHERE rank != at;
CREATE TABLE knowledge_vectors (
    seq INTEGER REFERENCES knowledge_events ON DELETE CASCADE, model TEXT, vector BLOB, PRIMARY KEY (seq, model))
"""
_IF_DAMAGED = "Name another file, or move this one away"


@cache
def _least(spared: int) -> str:
    others = f"AND type NOT IN {places(range(spared))}" if spared else ""
    return f"""SELECT at, seq, id FROM knowledge_events WHERE rank = at AND at >= ?1 {others} UNION ALL
    SELECT rank, seq, id FROM knowledge_events WHERE rank != at AND rank >= ?1 AND rank < 1e300 {others}
    ORDER BY 1, 2 LIMIT ?"""


class SqliteJournal(Journal):
    """A commit is in the write-ahead log when it returns, so it outlives the process, though not a power cut."""

    begin = "BEGIN IMMEDIATE"
    by_time = (
        "(SELECT * FROM knowledge_events WHERE rank = at UNION ALL SELECT * FROM knowledge_events WHERE rank != at)"
    )

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self._path = path
        self._db: sqlite3.Connection | None = None

    def run(self, sql: str, values: Values = ()) -> list[Any]:
        with self.lock:
            try:
                return (self._db or self._open()).execute(sql, values).fetchall()
            except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
                mend = _IF_DAMAGED if database.is_damage(error) else "Check the path, its disk and its owner"
                raise KnowledgeError(f"Cannot use the event journal {self._path}: {error}. {mend}.") from None

    def rollback(self) -> None:
        if self._db:
            self._db.rollback()

    def evict(self, count: int, spared: Sequence[str], floor: float) -> list[tuple[int, float]]:
        gone = []
        for rank, seq, id in self.run(_least(len(spared)), (floor, *spared, *spared, count)):
            self.run("DELETE FROM knowledge_events WHERE seq = ?", (seq,))
            gone.append((id, rank))
        return gone

    def compact(self) -> None:
        self.run("VACUUM")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self.lock:
            if self._db and self._path:
                self._db.close()
                self._db = None

    def _open(self) -> sqlite3.Connection:
        if self._path is None:
            return self._connect()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite does not wait when two processes turn on the log at once. The lock is on the folder because
        # closing any descriptor of the file itself would drop SQLite's own locks.
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            if not self._path.exists():
                self._path.touch(0o600)
            return self._connect()
        finally:
            os.close(folder)

    def _connect(self) -> sqlite3.Connection:
        db = database.connect(self._path, timeout=60)
        (mark,) = db.execute("PRAGMA application_id").fetchone()
        if mark >> 8 == _APPLICATION >> 8 and mark > _APPLICATION:
            db.close()
            raise too_new(f"The event journal {self._path}", chr(mark & 0xFF))
        if mark == _APPLICATION - 1:
            from knowledge_lake.events.upgrade import add_threads

            with db:
                db.execute("BEGIN IMMEDIATE")
                add_threads(lambda sql, values: db.execute(sql, values).fetchall())
                db.execute(f"PRAGMA application_id = {_APPLICATION}")
        elif mark != _APPLICATION:
            if db.execute("SELECT 1 FROM sqlite_master").fetchall():
                db.close()
                raise sqlite3.DatabaseError("it is another program's database")
            db.executescript(
                "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; BEGIN;"
                f"{TABLES.format(seq='INTEGER')}{_MORE_TABLES}; PRAGMA application_id = {_APPLICATION}; COMMIT"
            )
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF")
        self._db = db
        return db
