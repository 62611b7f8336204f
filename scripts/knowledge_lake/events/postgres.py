"""The journal in PostgreSQL, shared by several machines."""

import re
import select
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from knowledge_lake.errors import KnowledgeError, needs_extra
from knowledge_lake.events.journal import FORMAT, TABLES, Journal, StoredEvent, Values, too_new
from knowledge_lake.events.upgrade import add_threads
from knowledge_lake.text import one_line

with needs_extra("postgres"):
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

# Held to the end of the transaction, so rows become visible in the order of their sequence numbers.
_TURN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s';"
    "SET LOCAL idle_in_transaction_session_timeout = '30s';"
    "SELECT pg_advisory_xact_lock(1263289649, hashtext(current_schema()))"
)
_MARK = "Knowledge Lake journal, format "
_INDEXES = """;
CREATE INDEX knowledge_events_at ON knowledge_events (at, seq);
CREATE INDEX knowledge_events_rank ON knowledge_events (rank, seq)
"""
_COMMENT = """SELECT coalesce(obj_description(pg_class.oid, 'pg_class'), '') FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE nspname = current_schema() AND relname = ?"""
_EXTENSION = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
_VECTORS = """CREATE TABLE IF NOT EXISTS knowledge_vectors (
    seq BIGINT REFERENCES knowledge_events ON DELETE CASCADE, model TEXT, vector {}.vector, PRIMARY KEY (seq, model))"""
_MENDS = {
    "no schema": "Create the schema that the URL names",
    'extension "vector"': "Have an administrator install pgvector, and run CREATE EXTENSION vector in this database",
}


class PostgresJournal(Journal):
    """Makes its tables on first use, in the connection's schema."""

    begin = _TURN

    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            self._options: dict[str, Any] = {"connect_timeout": 10, **conninfo_to_dict(url)}
        except psycopg.Error:
            # libpq's own message would repeat the password.
            mend = "Write postgresql://USER@HOST:PORT/DATABASE."
            raise KnowledgeError(f"The journal's URL is malformed. {mend}") from None
        self._db: psycopg.Connection[Any] | None = None

    def run(self, sql: str, values: Values = ()) -> list[Any]:
        with self._cursor() as cursor:
            cursor.execute(sql.replace("?", "%s"), values or None)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def rollback(self) -> None:
        self.close()

    def insert(self, rows: Collection[StoredEvent]) -> None:
        if len(rows) < 3:
            super().insert(rows)
            return
        with self._cursor() as cursor, cursor.copy("COPY knowledge_events FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def evict(self, count: int, spared: Sequence[str], floor: float) -> list[tuple[int, float]]:
        least = f"""SELECT seq FROM knowledge_events WHERE rank >= ? AND rank < 1e300 AND type != ALL(?::text[])
        ORDER BY rank, seq LIMIT {count:d}"""
        sql = f"DELETE FROM knowledge_events WHERE seq = ANY(ARRAY({least})) RETURNING id, rank"
        return self.run(sql, (floor, list(spared)))

    def close(self) -> None:
        with self.lock:
            if self._db:
                self._db.close()
            self._db = None

    def pgvector(self) -> str:
        """Only dense embeddings need pgvector, so its table is made when they are first used."""
        if not self.run(_COMMENT, ("knowledge_vectors",)):
            with self.writing():
                self.run("CREATE EXTENSION IF NOT EXISTS vector")
                self.run(_VECTORS.format(self.run(_EXTENSION)[0][0]))
        return str(self.run(_EXTENSION)[0][0])

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.Cursor[Any]]:
        with self.lock:
            try:
                if self._db and _hung_up(self._db):
                    self.close()
                yield (self._db or self._open()).cursor()
            except psycopg.Error as error:
                cause = one_line(error.diag.message_primary or str(error), 300).rstrip(".")
                mend = next((mend for words, mend in _MENDS.items() if words in cause), "Check its URL and server")
                raise KnowledgeError(f"Cannot use the PostgreSQL journal: {cause}. {mend}.") from None

    def _open(self) -> psycopg.Connection[Any]:
        db = self._db = psycopg.connect(autocommit=True, client_encoding="utf8", **self._options)
        try:
            if self._format() != FORMAT:
                with self.writing():
                    self._bring_up_to_date()
        except BaseException:
            self.close()
            raise
        return db

    def _bring_up_to_date(self) -> None:
        format = self._format()  # Another process may have changed it while this one waited for its turn.
        if format > FORMAT:
            raise too_new("The PostgreSQL journal", format)
        if format == 0:
            self.run(TABLES.format(seq="BIGINT") + _INDEXES)
        elif format == 1:
            add_threads(self.run)
        self.run(f"COMMENT ON TABLE knowledge_events IS '{_MARK}{FORMAT}'")

    def _format(self) -> int:
        """0 if there is no journal yet. One with no mark has format 1."""
        if not (found := self.run(_COMMENT, ("knowledge_events",))):
            return 0
        return int(mark[1]) if (mark := re.match(_MARK + r"(\d+)", found[0][0])) else 1


def _hung_up(db: psycopg.Connection[Any]) -> bool:
    """An idle connection has something to read only when the server ended it, as a restart does."""
    if db.closed:
        return True
    poll = select.poll()
    poll.register(db.fileno(), select.POLLIN)
    return db.info.transaction_status == psycopg.pq.TransactionStatus.IDLE and bool(poll.poll(0))
