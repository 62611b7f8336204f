"""Reading the meaning file: what the model made of each text and word, kept so that recall needs no model."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple

from knowledge_lake import database
from knowledge_lake.database import AMONG
from knowledge_lake.search import model
from knowledge_lake.search.postings import Postings

FORMAT = 1
# Vectors have length one and are kept as signed bytes: each number times this.
SCALE = 400
NEAREST = 24  # words kept for each word

TEXTS = "texts (number INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL)"
TABLES = (
    "words (term TEXT NOT NULL UNIQUE, own INTEGER NOT NULL, vector BLOB NOT NULL, near TEXT NOT NULL)",
    TEXTS,
    "complete (digest INTEGER PRIMARY KEY)",
    "about (identity TEXT NOT NULL, centre BLOB NOT NULL)",
)


class Word(NamedTuple):
    """`near` lists terms, each behind its cosine in hundredths: `72dog 61cat`."""

    vector: bytes
    near: str

    def nearest(self, count: int) -> list[tuple[str, float]]:
        """The terms closest in meaning, each with its cosine."""
        items = sorted(self.near.split(), reverse=True)[:count]
        return [(item[2:], int(item[:2]) / 100) for item in items if item[:2].isdecimal()]


class Meaning:
    """A meaning file. One that is absent, damaged or of another format reads as empty."""

    def __init__(self, db: sqlite3.Connection | None = None, path: Path | None = None) -> None:
        self._db = db
        self._path = path

    def identity(self) -> str:
        """What tells this file from one that replaces it; empty if there is no file."""
        return "".join(identity for (identity,) in self._read("SELECT identity FROM about"))

    def fits_model(self) -> bool:
        return self.identity().startswith(model.fingerprint())

    def words(self, terms: Collection[str]) -> dict[str, Word]:
        rows = self._read(f"SELECT term, vector, near FROM words WHERE term {AMONG}", json.dumps(list(terms)))
        return {term: Word(*rest) for term, *rest in rows}

    def vectors(self, keys: list[int]) -> dict[int, bytes]:
        return dict(self._read(f"SELECT key, vector FROM texts WHERE key {AMONG}", json.dumps(keys)))

    def after(self, count: int) -> tuple[list[int], bytes]:
        """The keys of the texts learned after the first `count`, and their vectors end to end. None is taken out."""
        joined = "json_group_array(key), CAST(group_concat(vector, '') AS BLOB)"
        rows = self._read(f"SELECT {joined} FROM texts WHERE number > ?", count)
        return (json.loads(rows[0][0]), rows[0][1] or b"") if rows else ([], b"")

    def covered(self, digests: list[int]) -> list[int]:
        """Those digests all of whose texts were learned."""
        return [each for (each,) in self._read(f"SELECT * FROM complete WHERE digest {AMONG}", json.dumps(digests))]

    def note_covered(self, digest: int) -> None:
        """Remember that, unless the file is busy or read-only."""
        self._read("INSERT OR IGNORE INTO complete VALUES (?)", digest)

    def lacks(self, postings: Postings) -> tuple[list[int], int]:
        """The keys left to learn, and the digest of all entries. Only those since the last complete state are read."""
        digest = postings.totals().digest
        if self.covered([digest]):
            return [], digest
        digest, keys = postings.since(self.covered(postings.past()))
        known = {key for (key,) in self._read(f"SELECT key FROM texts WHERE key {AMONG}", json.dumps(keys))}
        return [key for key in keys if key not in known], digest

    def _read(self, query: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall() if self._db else []
        except database.ERRORS as error:
            self._db = None
            if self._path and database.is_damage(error):
                database.remove(self._path)  # Its entries then count as missing, and are learned again.
            return []


@contextmanager
def reading(path: Path | None) -> Iterator[Meaning]:
    """The meaning file at `path`. Reading never waits for a writer."""
    db = None
    with suppress(*database.ERRORS):
        db = connect(path, timeout=0.003) if path else None
    with closing(db) if db else nullcontext():
        yield Meaning(db, path)


def connect(path: Path, *, timeout: float) -> sqlite3.Connection:
    """Open an existing file. Raises one of `database.ERRORS` unless it is a meaning file of this format."""
    mode = database.EXISTING if os.access(path.parent, os.W_OK) else database.FROZEN
    db = database.connect(path, mode, timeout=timeout)
    if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
        db.close()
        raise sqlite3.DatabaseError("another format")
    return db
