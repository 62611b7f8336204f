"""The name of each topic. It is worked out from the topic's items, so every clone with the same log has the same one.

The log has only a topic's id, which never changes: its first name and a tag, or a name that someone gave.
"""

import json
import math
import re
import sqlite3
from collections import Counter
from collections.abc import Collection

from knowledge_lake.database import AMONG
from knowledge_lake.lake.curation import key_of
from knowledge_lake.lake.model import DAY, Record

TABLES = """
CREATE TABLE topics (key TEXT PRIMARY KEY, id TEXT, given INT, wanted TEXT, longer TEXT, rivals TEXT, name TEXT,
    name_key TEXT) WITHOUT ROWID;
CREATE INDEX topics_by_rivals ON topics (rivals);
CREATE INDEX topics_by_name ON topics (name_key)
"""
_TAG = re.compile(r" #[0-9a-f]{6}$")
_READ = 200  # The latest items of a topic.


def new_id(name: str, item_id: str) -> str:
    return f"{name} #{item_id[:6]}"


def first_name(topic_id: str) -> str:
    return _TAG.sub("", topic_id)


def names(db: sqlite3.Connection, ids: Collection[str]) -> dict[str, str]:
    """What each of `ids` is called."""
    found = dict(db.execute(f"SELECT key, name FROM topics WHERE key {AMONG}", (json.dumps([*map(key_of, ids)]),)))
    return {each: found.get(key_of(each)) or first_name(each) for each in ids}


def called(db: sqlite3.Connection, name: str) -> tuple[str, str] | None:
    """The id of the topic that has this name now, and its longer name."""
    row = db.execute("SELECT id, longer FROM topics WHERE name_key = ? ORDER BY key", (key_of(name),)).fetchone()
    return (row[0], row[1]) if row else None


def update(db: sqlite3.Connection, keys: Collection[str], factor: float) -> None:
    """Name these topics again, once their totals are up to date."""
    query, among = f"SELECT rivals FROM topics WHERE key {AMONG}", (json.dumps([*keys]),)
    contested = {*db.execute(query, among)}
    db.execute(f"DELETE FROM topics WHERE key {AMONG}", among)
    for key in keys:
        _name(db, key)
    for (rivals,) in contested | {*db.execute(query, among)}:
        _tell_apart(db, rivals, factor)


def _name(db: sqlite3.Connection, key: str) -> None:
    from knowledge_lake.lake.naming import names_for

    def records(order: str, limit: int) -> list[Record]:
        query = f"""SELECT data FROM mentions CROSS JOIN versions USING (id) WHERE current = 'topics' AND key = ?
            AND counts ORDER BY mentions.at {order}, mentions.id {order} LIMIT ?"""
        return [json.loads(data) for (data,) in db.execute(query, (key, limit))]

    for first in records("ASC", 1):
        topic_id = first["topic"]
        # Nobody can give a topic to an item that is pulled. Format 1 has no tags to tell by.
        given = not _TAG.search(topic_id) and first["kind"] == "note"
        items = [] if given else records("DESC", _READ)
        wanted, longer = names_for(items) or (first_name(topic_id),) * 2
        row = (key, topic_id, given, wanted, longer, key_of(wanted))
        db.execute("INSERT INTO topics VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)", row)


def _tell_apart(db: sqlite3.Connection, rivals: str, factor: float) -> None:
    """Of the topics that want one name, one that was given it gets it, or else the one with the most momentum."""
    query = """SELECT key, given, weight, last, wanted, longer FROM topics CROSS JOIN totals USING (key)
        WHERE current = 'topics' AND rivals = ?"""
    rows = db.execute(query, (rivals,)).fetchall()
    rows.sort(key=lambda row: (-row[1], row[3] / DAY * math.log(factor) - math.log(row[2]), row[0]))
    taken: Counter[str] = Counter()
    for key, *_, wanted, longer in rows:
        name = longer if taken else wanted
        taken[key_of(name)] += 1
        name += f" ({taken[key_of(name)]})" if taken[key_of(name)] > 1 else ""
        db.execute("UPDATE topics SET name = ?, name_key = ? WHERE key = ?", (name, key_of(name), key))
        db.execute("UPDATE totals SET name = ? WHERE current = 'topics' AND key = ?", (name, key))
