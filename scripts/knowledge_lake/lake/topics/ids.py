"""The id and the name of each topic.

The log has only the id, which never changes: the topic's first name and a tag, or a name that someone gave. The name is
worked out from the topic's items, so every clone with the same log has the same one.
"""

import json
import math
import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from knowledge_lake.database import AMONG
from knowledge_lake.lake.curation import Curation, Entry, key_of
from knowledge_lake.lake.ledger import Ledger
from knowledge_lake.lake.model import DAY, Record

_TAG = re.compile(r" #[0-9a-f]{6}$")
_READ = 200  # The latest items of a topic.


def create(db: sqlite3.Connection) -> None:
    """`wanted` and `longer` are a topic's two names. Topics with the same `rivals` want the same one."""
    db.execute("CREATE TABLE topics (key TEXT PRIMARY KEY, id, given, wanted, longer, rivals, name_key) WITHOUT ROWID")
    db.execute("CREATE INDEX topics_by_rivals ON topics (rivals)")
    db.execute("CREATE INDEX topics_by_name ON topics (name_key)")


def new_id(name: str, item_id: str) -> str:
    return f"{name} #{item_id[:6]}"


def names(ledger: Ledger, ids: Collection[str]) -> dict[str, str]:
    """What each of `ids` is called."""
    found = {total.key: total.name for total in ledger.totals("topics", keys=[*map(key_of, ids)])}
    return {each: found.get(key_of(each)) or _TAG.sub("", each) for each in ids}


def called(ledger: Ledger, name: str) -> str | None:
    """The id of the topic that has this name now."""
    row = ledger.db.execute("SELECT id FROM topics WHERE name_key = ? ORDER BY key", (key_of(name),)).fetchone()
    return row[0] if row else None


def with_ids(ledger: Ledger, entries: Sequence[Entry]) -> Iterator[Entry]:
    """The `entries` of topics.yaml, and further ones for the topics that have one of their names now."""
    curated = Curation(entries)
    yield from entries
    for entry in curated.entries:
        for name in entry.names:
            if (topic_id := called(ledger, name)) and not curated.find(topic_id):
                if name in entry.terms:
                    yield {"name": entry.name, "ids": [topic_id]}
                else:  # A topic that was renamed takes in no other, so the other steps aside.
                    query = "SELECT longer FROM topics WHERE key = ?"
                    (longer,) = ledger.db.execute(query, (key_of(topic_id),)).fetchone()
                    other = f"{longer} (2)" if curated.find(longer) else longer
                    yield {"name": other, "ids": [topic_id], "renamed": True}


def update(ledger: Ledger, keys: Collection[str]) -> None:
    """Name these topics again, once their totals are up to date."""
    db, query, among = ledger.db, f"SELECT rivals FROM topics WHERE key {AMONG}", (json.dumps([*keys]),)
    contested = {*db.execute(query, among)}
    db.execute(f"DELETE FROM topics WHERE key {AMONG}", among)
    for total in ledger.totals("topics", keys=keys):
        _name(db, total.key)
    for (rivals,) in contested | {*db.execute(query, among)}:
        _tell_apart(db, rivals, ledger.factor)


def _name(db: sqlite3.Connection, key: str) -> None:
    from knowledge_lake.lake.topics.naming import names_for

    def records(order: str, limit: int) -> list[Record]:
        query = f"""SELECT data FROM mentions CROSS JOIN versions USING (id) WHERE current = 'topics' AND key = ?
            AND counts ORDER BY mentions.at {order}, mentions.id {order} LIMIT ?"""
        return [json.loads(data) for (data,) in db.execute(query, (key, limit))]

    (first,) = records("ASC", 1)
    topic_id = first["topic"]
    # Nobody can give a topic to an item that is pulled. Format 1 has no tags to tell by.
    given = not _TAG.search(topic_id) and first["kind"] == "note"
    wanted, longer = names_for([] if given else records("DESC", _READ)) or (_TAG.sub("", topic_id),) * 2
    row = (key, topic_id, given, wanted, longer, key_of(wanted))
    db.execute("INSERT INTO topics VALUES (?, ?, ?, ?, ?, ?, NULL)", row)


def _tell_apart(db: sqlite3.Connection, rivals: str, factor: float) -> None:
    """Of the topics that want one name, one that was given it gets it, or else the one with the most momentum."""

    def precedence(key: str, given: bool, weight: float, last: int) -> tuple[bool, float, str]:
        momentum = math.log(weight) - last / DAY * math.log(factor)  # Its logarithm, at a time that all share.
        return not given, -momentum, key

    query = """SELECT key, given, weight, last, wanted, longer FROM topics CROSS JOIN totals USING (key)
        WHERE current = 'topics' AND rivals = ?"""
    taken: Counter[str] = Counter()
    for key, *_, wanted, longer in sorted(db.execute(query, (rivals,)), key=lambda row: precedence(*row[:4])):
        name = longer if taken else wanted
        taken[key_of(name)] += 1
        name += f" ({taken[key_of(name)]})" if taken[key_of(name)] > 1 else ""
        db.execute("UPDATE topics SET name_key = ? WHERE key = ?", (key_of(name), key))
        db.execute("UPDATE totals SET name = ? WHERE current = 'topics' AND key = ?", (name, key))
