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
from knowledge_lake.lake.curation import key_of
from knowledge_lake.lake.model import DAY, Current, Record, digest

_TABLES = """
CREATE TABLE versions (id TEXT, at INT, hash TEXT, blob TEXT, outcome INT, data TEXT, counts INT);
CREATE INDEX versions_by_id ON versions (id);
CREATE INDEX versions_by_blob ON versions (blob);
CREATE INDEX records ON versions (outcome, at, id) WHERE counts;
CREATE TABLE mentions (
    current TEXT, key TEXT, at INT, id TEXT, name TEXT, kind TEXT, PRIMARY KEY (current, key, at, id)
) WITHOUT ROWID;
CREATE TABLE totals (
    current TEXT, key TEXT, name TEXT, kind TEXT, mentions INT, first INT, last INT, weight REAL,
    ending TEXT, PRIMARY KEY (current, key)
) WITHOUT ROWID;
CREATE INDEX totals_by_last ON totals (current, last);
CREATE INDEX totals_by_ending ON totals (ending) WHERE ending IS NOT NULL
"""
_MENTION = "INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?)"
_UNMENTION = "DELETE FROM mentions WHERE (current, key, at, id, name, kind) = (?, ?, ?, ?, ?, ?)"
# Of the versions of one id, the earliest counts, then the one with the lowest hash.
_ELECT = f"""UPDATE versions SET counts = rowid = (
    SELECT rowid FROM versions rival WHERE rival.id = versions.id ORDER BY at, hash LIMIT 1
) WHERE id {AMONG}"""
_VOTERS = 30  # The latest mentions, of which a third must agree on a kind.
_NEGLIGIBLE = 1e-10  # A mention that has faded to this share of the latest one is left out of a sum.
Key = tuple[Current, str]


class Total(NamedTuple):
    """A name's mentions, as first spelt. `weight` is their sum at the time of the `last`, counting 1 for each."""

    key: str
    name: str
    kind: str
    mentions: int
    first: int
    last: int
    weight: float


def create(db: sqlite3.Connection) -> None:
    for statement in _TABLES.split(";"):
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
        if keys is None:
            return self._totals("current = ? AND last >= ?", current, since)
        return self._totals(f"current = ? AND key {AMONG}", current, json.dumps([*keys]))

    def ending_in(self, keys: Collection[str]) -> list[Total]:
        """The entities of two or three words whose last word has one of `keys`."""
        return self._totals(f"ending {AMONG} ORDER BY key", json.dumps([*keys]))

    def last_words(self) -> list[Total]:
        """The entities that are also the last word of another."""
        return self._totals("current = 'entities' AND key IN (SELECT ending FROM totals WHERE ending IS NOT NULL)")

    def highest_weight(self, current: Current) -> float:
        return self.db.execute("SELECT max(weight) FROM totals WHERE current = ?", (current,)).fetchone()[0] or 1

    def times(self, current: Current, keys: Collection[str], since: float = 0) -> list[int]:
        """When any of `keys` was mentioned, in order. A record that mentions two of them counts once."""
        query = f"SELECT DISTINCT at, id FROM mentions WHERE current = ? AND key {AMONG} AND at >= ? ORDER BY at"
        return [row[0] for row in self.db.execute(query, (current, json.dumps([*keys]), since))]

    def weight(self, times: Iterable[int], at: float) -> float:
        return math.fsum(faded(1, at - time, factor=self.factor, period=DAY) for time in times)

    def fades_in(self, share: float = _NEGLIGIBLE) -> float:
        """The time in which a weight falls to `share` of itself."""
        return DAY * math.log(share, self.factor)

    def apply(self, added: Iterable[tuple[str, list[Record]]], removed: Collection[str]) -> set[Key]:
        """Take in the records of new files, by blob, and forget the files that are gone. Returns what changed."""
        gone = (json.dumps([*removed]),)
        ids = {row[0] for row in self.db.execute(f"SELECT id FROM versions WHERE blob {AMONG}", gone)}
        for blob, records in added:
            rows = [(it["id"], _time(it), digest(it), blob, it["kind"] == "outcome", json.dumps(it)) for it in records]
            self.db.executemany("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, 0)", rows)
            ids.update(record["id"] for record in records)
        changed = self._each_mention(ids, _UNMENTION)
        self.db.execute(f"DELETE FROM versions WHERE blob {AMONG}", gone)
        self.db.execute(_ELECT, (json.dumps([*ids]),))
        return self._total(changed | self._each_mention(ids, _MENTION))

    def reweigh(self) -> set[Key]:
        """Work every total out again, for a new `factor`."""
        return self._total({*self.db.execute("SELECT current, key FROM totals")})

    def _totals(self, where: str, *values: object) -> list[Total]:
        rows = self.db.execute(f"SELECT {', '.join(Total._fields)} FROM totals WHERE {where}", values)
        return list(map(Total._make, rows))

    def _each_mention(self, ids: Collection[str], statement: str) -> set[Key]:
        keys: set[Key] = set()
        for record in filter(None, map(self.get, ids)):
            mentions = [*_mentions(record)]
            self.db.executemany(statement, mentions)
            keys.update(mention[:2] for mention in mentions)
        return keys

    def _total(self, keys: set[Key]) -> set[Key]:
        self.db.executemany("DELETE FROM totals WHERE current = ? AND key = ?", keys)
        self.db.executemany("INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", filter(None, map(self._sum, keys)))
        return keys

    def _sum(self, both: Key) -> tuple[object, ...] | None:
        """A row of `totals`, made afresh so that it does not depend on the order in which a clone met the records."""
        (current, key), its = both, "FROM mentions WHERE current = ? AND key = ?"
        count, last = self.db.execute(f"SELECT count(*), max(at) {its}", both).fetchone()
        if not count:
            return None
        name, first = self.db.execute(f"SELECT name, at {its} ORDER BY at, id LIMIT 1", both).fetchone()
        latest = self.db.execute(f"SELECT kind {its} ORDER BY at DESC, id DESC LIMIT {_VOTERS}", both)
        votes = Counter(kind for (kind,) in latest)
        kind = next((it for it, n in votes.most_common() if it != "other" and 3 * n >= votes.total()), "other")
        words = name.split()
        ending = key_of(words[-1]) if current == "entities" and len(words) in (2, 3) else None
        weight = self.weight(self.times(current, [key], last - self.fades_in()), last)
        return current, key, name, kind, count, first, last, weight, ending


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
