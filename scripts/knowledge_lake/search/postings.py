"""The lexical tables: each entry's terms, and for each term the entries that hold it."""

import json
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from knowledge_lake.database import AMONG
from knowledge_lake.search import Row
from knowledge_lake.text.words import terms

# A term's list is cut into blocks of entry numbers, so a change rewrites a bounded amount.
_BLOCK_BITS = 12
_DIGEST_MASK = (1 << 63) - 1
_MOST_PAST = 64

_TABLES = (
    """text_entries (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, key INTEGER NOT NULL, terms TEXT NOT NULL,
        context TEXT NOT NULL, text TEXT NOT NULL)""",
    "text_postings (term TEXT, block INTEGER, numbers BLOB NOT NULL, PRIMARY KEY (term, block)) WITHOUT ROWID",
    "text_totals (one INTEGER PRIMARY KEY, entries INTEGER NOT NULL, digest INTEGER NOT NULL)",
    # Entries numbered up to `last` were all there when the digest was that one.
    "text_past (step INTEGER PRIMARY KEY, digest INTEGER NOT NULL, last INTEGER NOT NULL)",
)


class Totals(NamedTuple):
    """`digest` changes whenever the set of texts does."""

    entries: int
    digest: int


class Postings:
    """The tables, in a database that the caller owns."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def create(self) -> None:
        for table in _TABLES:
            self._db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        self._db.execute("CREATE INDEX IF NOT EXISTS text_entries_by_key ON text_entries (key)")
        self._db.execute("INSERT OR IGNORE INTO text_totals VALUES (1, 0, 0)")

    def update(self, put: Iterable[tuple[str, str, str]], remove: Iterable[str]) -> None:
        new = {id_: (text, context) for id_, text, context in put}
        gone = self._select(f"id {AMONG}", [*remove, *new])
        self._delete(gone)
        (last,) = self._db.execute("SELECT coalesce(max(number), 0) FROM text_entries").fetchone()
        added = [_row(number, id_, *entry) for number, (id_, entry) in enumerate(new.items(), last + 1)]
        self._insert(added, new)
        entries, before = self.totals()
        digest = (before + sum(row.key for row in added) - sum(row.key for row in gone)) & _DIGEST_MASK
        self._db.execute("UPDATE text_totals SET entries = ?, digest = ?", (entries + len(added) - len(gone), digest))
        if gone or added:
            self._note_past(before, last)

    def totals(self) -> Totals:
        return Totals(*self._db.execute("SELECT entries, digest FROM text_totals").fetchone())

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        """How many entries hold each term; terms that none holds are left out."""
        query = f"SELECT term, sum(length(numbers)) / 4 FROM text_postings WHERE term {AMONG} GROUP BY term"
        return dict(self._db.execute(query, [json.dumps(list(wanted))]))

    def longer(self, start: str) -> list[str]:
        """The first few terms that continue `start` with a letter."""
        query = "SELECT DISTINCT term FROM text_postings WHERE term >= ?1 || 'a' AND term < ?1 || '{' LIMIT 4"
        return [term for (term,) in self._db.execute(query, [start])]

    def holders(self, wanted: Collection[str]) -> "dict[str, array[int]]":
        """For each term, the numbers of the entries that hold it, in order."""
        found = {term: array("I") for term in wanted}
        query = f"SELECT term, numbers FROM text_postings WHERE term {AMONG} ORDER BY term, block"
        for term, numbers in self._db.execute(query, [json.dumps(list(wanted))]):
            found[term].frombytes(numbers)
        return found

    def rows(self, numbers: list[int]) -> list[Row]:
        return self._select(f"number {AMONG}", numbers)

    def rows_by_key(self, keys: list[int]) -> list[Row]:
        return self._select(f"key {AMONG}", keys)

    def past(self) -> list[int]:
        """The digests before the last few updates."""
        return [digest for (digest,) in self._db.execute("SELECT digest FROM text_past")]

    def since(self, past: list[int]) -> tuple[int, list[int]]:
        """The digest, and the key of each entry that may have come after the latest of those `past` ones."""
        # One statement, so that a reader outside any transaction sees one state.
        query = f"""SELECT digest, (
            SELECT json_group_array(key) FROM text_entries
            WHERE number > (SELECT coalesce(max(last), 0) FROM text_past WHERE digest {AMONG})) FROM text_totals"""
        digest, keys = self._db.execute(query, [json.dumps(past)]).fetchone()
        return digest, json.loads(keys)

    def texts(self, keys: list[int]) -> dict[int, str]:
        return dict(self._db.execute(f"SELECT key, text FROM text_entries WHERE key {AMONG}", [json.dumps(keys)]))

    def _select(self, condition: str, values: list[int] | list[str]) -> list[Row]:
        query = f"SELECT number, id, key, terms, context FROM text_entries WHERE {condition}"
        return list(map(Row._make, self._db.execute(query, [json.dumps(values)])))

    def _delete(self, rows: list[Row]) -> None:
        self._db.executemany("DELETE FROM text_entries WHERE number = ?", [(row.number,) for row in rows])
        where = "WHERE term = ? AND block = ?"
        for place, numbers in _by_place(rows):
            (held,) = self._db.execute(f"SELECT numbers FROM text_postings {where}", place).fetchone()
            if left := set(array("I", held)).difference(numbers):
                self._db.execute(f"UPDATE text_postings SET numbers = ? {where}", (array("I", sorted(left)), *place))
            else:
                self._db.execute(f"DELETE FROM text_postings {where}", place)

    def _note_past(self, digest: int, last: int) -> None:
        self._db.execute("UPDATE text_past SET last = ?1 WHERE last > ?1", [last])  # Freed numbers are used again.
        self._db.execute("INSERT INTO text_past (digest, last) VALUES (?, ?)", (digest, last))
        self._db.execute("DELETE FROM text_past WHERE step <= last_insert_rowid() - ?", [_MOST_PAST])

    def _insert(self, rows: list[Row], new: dict[str, tuple[str, str]]) -> None:
        self._db.executemany(
            "INSERT INTO text_entries VALUES (?, ?, ?, ?, ?, ?)", [(*row, new[row.id][0]) for row in rows]
        )
        self._db.executemany(
            """INSERT INTO text_postings VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET numbers = CAST(numbers || excluded.numbers AS BLOB)""",
            [(*place, array("I", numbers)) for place, numbers in _by_place(rows)],
        )


def key_of(text: str) -> int:
    from hashlib import blake2b

    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) & _DIGEST_MASK


def _by_place(rows: list[Row]) -> list[tuple[tuple[str, int], list[int]]]:
    places = defaultdict(list)
    for row in rows:
        block = row.number >> _BLOCK_BITS
        for term in row.terms.split():
            places[term, block].append(row.number)
    return list(places.items())


def _row(number: int, id_: str, text: str, context: str) -> Row:
    around = terms(context)
    # The day of a date must not make its entry a match for "retry 3 times".
    found_by = terms(text) + [term for term in around if len(term) > 2 or not term.isdigit()]
    return Row(number, id_, key_of(text), " ".join(dict.fromkeys(found_by)), " ".join(around))
