"""The log as tables: one record per id, its mentions, and a running total for each name."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from knowledge_lake.database import AMONG
from knowledge_lake.decay import faded
from knowledge_lake.lake import topic_names
from knowledge_lake.lake.curation import key_of
from knowledge_lake.lake.model import DAY, Current, Record, digest

_TABLES = """
CREATE TABLE versions (id TEXT, at INT, blob TEXT, outcome INT, counts INT DEFAULT 0, data TEXT);
CREATE INDEX versions_by_id ON versions (id);
CREATE INDEX versions_by_blob ON versions (blob);
CREATE INDEX records ON versions (outcome, at, id) WHERE counts;
CREATE TABLE mentions (
    current TEXT, key TEXT, at INT, id TEXT, name TEXT, kind TEXT, PRIMARY KEY (current, key, at, id)
) WITHOUT ROWID;
CREATE TABLE totals (
    current TEXT, key TEXT, name TEXT, kind TEXT, mentions INT DEFAULT 0, first INT, last INT, weight REAL,
    ending TEXT, PRIMARY KEY (current, key)
) WITHOUT ROWID;
CREATE INDEX totals_by_last ON totals (current, last);
CREATE INDEX totals_by_ending ON totals (ending) WHERE ending IS NOT NULL
"""
_MENTION = "INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?)"
_UNMENTION = "DELETE FROM mentions WHERE (current, key, at, id, name, kind) = (?, ?, ?, ?, ?, ?)"
_VOTERS = 30  # The latest mentions, of which a third must agree on a kind.
_NEGLIGIBLE = 1e-10  # A mention that has faded to this share of the latest one is left out of a sum.


class Total(NamedTuple):
    """A name's mentions, as first spelt. `weight` is their sum at the time of the `last`, counting 1 for each."""

    key: str
    name: str
    kind: str
    mentions: int
    first: int
    last: int
    weight: float


class _Version(NamedTuple):
    rowid: int
    at: int
    blob: str
    counts: bool
    data: str


Changes = Counter[tuple[Current, str]]  # How many mentions each key has gained.


def create(db: sqlite3.Connection) -> None:
    for statement in f"{_TABLES};{topic_names.TABLES}".split(";"):
        db.execute(statement)


class Ledger:
    """Times are seconds since 1970, and `factor` is what a day multiplies a weight by."""

    def __init__(self, db: sqlite3.Connection, factor: float) -> None:
        self.db, self.factor = db, factor

    def __contains__(self, record_id: object) -> bool:
        return self.db.execute("SELECT 1 FROM versions WHERE id = ?", (record_id,)).fetchone() is not None

    def get(self, record_id: str) -> Record | None:
        row = self.db.execute("SELECT data FROM versions WHERE id = ? AND counts", (record_id,)).fetchone()
        return json.loads(row[0]) if row else None

    def latest(self, *, outcomes: bool = False, since: float = 0, limit: int | None = None) -> list[Record]:
        """Items or outcomes, the latest first."""
        query = "SELECT data FROM versions WHERE counts AND outcome = ? AND at >= ? ORDER BY at DESC, id LIMIT ?"
        rows = self.db.execute(query, (outcomes, since, -1 if limit is None else limit))
        return list(json.loads(f"[{','.join(row[0] for row in rows)}]"))

    def totals(self, current: Current, *, since: float = 0, keys: Collection[str] | None = None) -> list[Total]:
        """Of the names that were mentioned `since` then, or of those with the given `keys`."""
        where, value = ("last >= ?", since) if keys is None else (f"key {AMONG}", json.dumps([*keys]))
        query = f"SELECT {', '.join(Total._fields)} FROM totals WHERE current = ? AND {where}"
        return list(map(Total._make, self.db.execute(query, (current, value))))

    def ending_in(self, keys: Collection[str]) -> list[Total]:
        """The entities of two or three words whose last word has one of `keys`."""
        query = f"SELECT {', '.join(Total._fields)} FROM totals WHERE ending {AMONG} ORDER BY key"
        return list(map(Total._make, self.db.execute(query, (json.dumps([*keys]),))))

    def shortened(self) -> list[tuple[Total, Total]]:
        """Each entity that is the last word of another, with that other."""
        query = """SELECT DISTINCT long.ending FROM totals long INDEXED BY totals_by_ending CROSS JOIN totals short
            WHERE long.ending IS NOT NULL AND short.current = 'entities' AND short.key = long.ending"""
        short = {it.key: it for it in self.totals("entities", keys=[key for (key,) in self.db.execute(query)])}
        return [(short[key_of(full.name.split()[-1])], full) for full in self.ending_in(short)]

    def extent(self, current: Current) -> tuple[int, float]:
        """How many names there are, and the highest weight that any has."""
        query = "SELECT count(*), max(weight) FROM totals WHERE current = ?"
        count, highest = self.db.execute(query, (current,)).fetchone()
        return count, highest or 1

    def times(self, current: Current, keys: Collection[str], since: float = 0) -> list[int]:
        """When any of `keys` was mentioned, in order. A record that mentions two of them counts once."""
        query = f"SELECT DISTINCT at, id FROM mentions WHERE current = ? AND key {AMONG} AND at >= ? ORDER BY at"
        return [row[0] for row in self.db.execute(query, (current, json.dumps([*keys]), since))]

    def weight(self, times: Iterable[int], at: float) -> float:
        return math.fsum(faded(1, at - time, factor=self.factor, period=DAY) for time in times)

    def fades_in(self, share: float = _NEGLIGIBLE) -> float:
        """The time in which a weight falls to `share` of itself."""
        return DAY * math.log(share, self.factor)

    def apply(self, added: Iterable[tuple[str, list[Record]]], removed: Collection[str]) -> None:
        """Take in the records of new files, by blob, and forget the files that are gone."""
        gone = (json.dumps([*removed]),)
        contested = {row[0] for row in self.db.execute(f"SELECT id FROM versions WHERE blob {AMONG}", gone)}
        changes: Changes = Counter()
        for blob, records in added:
            for record in records:
                is_first = record["id"] not in self
                row = (record["id"], _time(record), blob, record["kind"] == "outcome", is_first)
                self.db.execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)", (*row, json.dumps(record)))
                if is_first:
                    changes.update(self._mention(record))
                else:
                    contested.add(record["id"])
        for record_id in contested:
            self._elect(record_id, removed, changes)
        self.db.execute(f"DELETE FROM versions WHERE blob {AMONG}", gone)
        for (current, key), change in changes.items():
            self._total(current, key, change)
        topic_names.update(self.db, [key for current, key in changes if current == "topics"], self.factor)

    def reweigh(self) -> None:
        """Work every total out again, for a new `factor`."""
        for current, key in self.db.execute("SELECT current, key FROM totals").fetchall():
            self._total(current, key, 0)
        topic_names.update(self.db, [total.key for total in self.totals("topics")], self.factor)

    def _elect(self, record_id: str, removed: Collection[str], changes: Changes) -> None:
        """Of the versions of one id, the earliest counts, then the one with the lowest hash."""
        query = "SELECT rowid, at, blob, counts, data FROM versions WHERE id = ?"
        versions = [_Version(*row) for row in self.db.execute(query, (record_id,))]
        versions.sort(key=lambda version: (version.at, digest(json.loads(version.data)), not version.counts))
        old = next((version for version in versions if version.counts), None)
        new = next((version for version in versions if version.blob not in removed), None)
        if old is new:
            return
        self.db.execute("UPDATE versions SET counts = rowid IS ? WHERE id = ?", (new and new.rowid, record_id))
        if old:
            changes.subtract(self._mention(json.loads(old.data), _UNMENTION))
        if new:
            changes.update(self._mention(json.loads(new.data)))

    def _mention(self, record: Record, statement: str = _MENTION) -> list[tuple[Current, str]]:
        mentions = [*_mentions(record)]
        self.db.executemany(statement, mentions)
        return [mention[:2] for mention in mentions]

    def _total(self, current: Current, key: str, change: int) -> None:
        this, both = "current = ? AND key = ?", (current, key)
        first = self.db.execute(f"SELECT name, at FROM mentions WHERE {this} ORDER BY at, id", both).fetchone()
        if first is None:
            self.db.execute(f"DELETE FROM totals WHERE {this}", both)
            return
        name, first_at = first
        latest = f"SELECT kind FROM mentions WHERE {this} ORDER BY at DESC, id DESC LIMIT {_VOTERS}"
        votes = Counter(kind for (kind,) in self.db.execute(latest, both))
        kind = next((it for it, n in votes.most_common() if it != "other" and 3 * n >= votes.total()), "other")
        words = name.split()
        ending = key_of(words[-1]) if current == "entities" and len(words) in (2, 3) else None
        (last,) = self.db.execute(f"SELECT max(at) FROM mentions WHERE {this}", both).fetchone()
        (count,) = self.db.execute(f"SELECT mentions FROM totals WHERE {this}", both).fetchone() or (0,)
        # Summed afresh, so that the result does not depend on the order in which a clone met the records.
        weight = self.weight(self.times(current, [key], last - self.fades_in()), last)
        row = (current, key, name, kind, count + change, first_at, last, weight, ending)
        self.db.execute("REPLACE INTO totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def _time(record: Record) -> int:
    return int(datetime.fromisoformat(record["at"]).timestamp())


def _mentions(record: Record) -> Iterator[tuple[Current, str, int, str, str, str]]:
    if record["kind"] == "outcome":  # Or a writer would find momentum in whatever it last wrote about.
        return
    at = _time(record)
    by_key = {key_of(name): (name, kind) for name, kind in record.get("entities", {}).items()}
    for key, (name, kind) in by_key.items():
        yield "entities", key, at, record["id"], name, kind
    if topic := record.get("topic"):
        yield "topics", key_of(topic), at, record["id"], topic, "topic"
