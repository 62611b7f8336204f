"""The catalog's tables, and how changed files get into them."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from knowledge_lake.database import AMONG
from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts import cues
from knowledge_lake.store.layout import kind_of
from knowledge_lake.store.repository import Store
from knowledge_lake.text import canonical, decode

if TYPE_CHECKING:
    from knowledge_lake.search.index import TextIndex

NEVER = "9999-12-31"
_TABLES = """
CREATE TABLE facts (
    id TEXT, path TEXT UNIQUE, topic TEXT, scope TEXT, repo TEXT, starts TEXT, ends TEXT, verified TEXT,
    invalidated INT, twin INT DEFAULT 0, digest INT, data TEXT, checksum INT
);
CREATE INDEX facts_by_id ON facts (id);
CREATE INDEX facts_by_topic ON facts (topic, id, invalidated, twin, starts, ends, verified);
CREATE INDEX facts_by_digest ON facts (digest);
CREATE INDEX twins ON facts (id) WHERE twin;
CREATE INDEX pins ON facts (topic, id) WHERE json_extract(data, '$.pinned');
CREATE TABLE links (kind TEXT, source TEXT, target TEXT, starts TEXT, path TEXT);
CREATE INDEX links_by_target ON links (kind, target);
CREATE INDEX links_by_path ON links (path);
CREATE TABLE drift (id TEXT PRIMARY KEY, basis TEXT, reason TEXT, unchanged INT, paths TEXT) WITHOUT ROWID;
CREATE TABLE witnesses (id TEXT, repo TEXT, kind TEXT, name TEXT, file TEXT, text TEXT, checksum INT);
CREATE INDEX witnesses_by_id ON witnesses (id);
CREATE TABLE documents (path TEXT PRIMARY KEY, kind TEXT, data TEXT);
CREATE TABLE problems (path TEXT, line INT, cause TEXT, mend TEXT);
CREATE INDEX problems_by_path ON problems (path)
"""
# All that the text index may depend on. A sweep re-dates every fact, and need not index their words again.
_SEARCHED = "SELECT id, json_remove(data, '$.last_verified_at') FROM facts WHERE NOT twin AND NOT invalidated"
_FORKS = "SELECT group_concat(source, ' ') FROM links WHERE kind = 'supersedes' GROUP BY target HAVING count(*) > 1"
# What is known of a fact's drift holds while these stay as they were.
BASIS = "json_extract(data, '$.last_verified_at', '$.body', '$.evidence', '$.paths', '$.repo', '$.extra')"


def create(db: sqlite3.Connection) -> None:
    for statement in _TABLES.split(";"):
        db.execute(statement)
    cues.create(db)


def digest(body: str) -> int:
    return zlib.crc32(canonical(body).encode(errors="replace"))


def problems(db: sqlite3.Connection) -> list[Problem]:
    found = [Problem(*row) for row in db.execute("SELECT * FROM problems")]
    twins = "facts AS one INDEXED BY twins JOIN facts AS other USING (id) WHERE one.twin AND one.path != other.path"
    for path, other in db.execute(f"SELECT one.path, other.path FROM {twins}"):
        from knowledge_lake.facts.rules import shared_id

        found.append(Problem(path, 1, *shared_id(other)))
    return sorted(found)


def apply(
    db: sqlite3.Connection,
    text: "TextIndex",
    files: Iterable[tuple[str, bytes | Problem | None]],
    history: tuple[Store, str] | None = None,
) -> None:
    """Replace what the tables hold of each file; None removes it. `history` is their store and commit."""
    fresh = not db.execute(
        "SELECT 1 FROM facts UNION ALL SELECT 1 FROM documents UNION ALL SELECT 1 FROM problems"
    ).fetchone()
    touched, unreadable = set(), {}
    indexed: dict[str, str] = {}
    for name, content in files:
        path = name.encode(errors="replace").decode()  # A name that is not UTF-8 cannot be stored as it is.
        if not fresh:
            touched |= {row[0] for row in db.execute("SELECT id FROM facts WHERE path = ?", (path,))}
            indexed.update(db.execute(f"{_SEARCHED} AND path = ?", (path,)))
            for table in ("facts", "links", "documents", "problems"):
                db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
        try:
            if isinstance(content, Problem):
                raise Invalid([content._replace(path=path)])
            if content is not None and (fact_id := _insert(db, path, content)):
                touched.add(fact_id)
        except Invalid as error:
            db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?)", error.problems)
            if kind_of(path) == "fact":
                unreadable[path] = content if isinstance(content, bytes) else b""
    if unreadable:
        from knowledge_lake.facts.unreadable import remains

        for path, fields in remains(unreadable, history):
            _link(db, path, fields)
    db.execute("DELETE FROM links WHERE kind = 'rivals'")
    if history and (forks := [names.split() for (names,) in db.execute(_FORKS)]):
        from knowledge_lake.facts.successors import link_rivals

        link_rivals(db, forks, *history)
    _index_text(db, text, sorted(touched), indexed)
    _forget_drift(db, touched)


def bases(db: sqlite3.Connection, ids: Sequence[str]) -> dict[str, str]:
    return dict(db.execute(f"SELECT id, {BASIS} FROM facts WHERE id {AMONG}", [json.dumps(ids)]))


def keep_drift(db: sqlite3.Connection, drift: Sequence[Sequence[Any]], witnesses: Sequence[Sequence[Any]]) -> None:
    """Replace both tables' rows. A fact whose folder has moved is delivered at the new place too, from now on."""
    db.execute("DELETE FROM drift")
    db.execute("DELETE FROM witnesses")
    db.executemany("INSERT INTO drift VALUES (?, ?, ?, ?, ?)", drift)
    db.executemany("INSERT INTO witnesses VALUES (?, ?, ?, ?, ?, ?, ?)", witnesses)
    _forget_drift(db, (row[0] for row in drift))  # Of facts that were verified meanwhile.
    query = "SELECT id, json_set(data, '$.paths', json(paths)) FROM drift JOIN facts USING (id) WHERE paths NOTNULL"
    if moved := dict(db.execute(f"{query} AND NOT twin AND NOT invalidated")):
        cues.update(db, [*moved], [*map(json.loads, moved.values())])


def _forget_drift(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    """Of those among these facts that were verified or reworded since they were compared with the code."""
    listed, basis = [json.dumps([*ids])], f"SELECT {BASIS} FROM facts WHERE id = drift.id"
    outdated = f"FROM drift WHERE id {AMONG} AND basis IS NOT ({basis})"
    if db.execute(f"SELECT 1 {outdated} AND (reason != '' OR paths NOTNULL)", listed).fetchone():
        db.execute("DELETE FROM notes WHERE key = 'compared'")  # The change may not have settled all, so look again.
    db.execute(f"DELETE {outdated}", listed)
    db.execute(f"DELETE FROM witnesses WHERE id {AMONG} AND id NOT IN (SELECT id FROM drift)", listed)


def _insert(db: sqlite3.Connection, path: str, content: bytes) -> str | None:
    from knowledge_lake.facts.files import read_fact
    from knowledge_lake.store import documents

    kind = kind_of(path) or ""
    if kind != "fact":
        data = decode(content, path) if kind == "template" else documents.read(kind, path, content).data
        db.execute("INSERT INTO documents VALUES (?, ?, ?)", (path, kind, json.dumps(data)))
        return None
    fact: dict[str, Any] = read_fact(path, content).data
    starts = fact.get("valid_from") or ""
    dates = (starts, fact.get("valid_until") or NEVER, fact.get("last_verified_at") or fact["learned_at"])
    names = (fact["id"], path, fact["topic"], fact.get("scope"), fact.get("repo"))
    row = (*names, *dates, bool(fact.get("invalidated_at")), digest(fact["body"]), json.dumps(fact))
    db.execute(
        "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)",
        (*row, zlib.crc32(content.replace(b"\r", b""))),
    )
    _link(db, path, fact)
    return str(fact["id"])


def _link(db: sqlite3.Connection, path: str, fact: dict[str, Any]) -> None:
    starts = fact.get("valid_from") or ""
    if (fact.get("invalidated_at") or NEVER) < starts:
        return  # Cancelled before its day, so it never replaced anything.
    for link in ("supersedes", "disputes"):
        for target in fact.get(link, ()):
            db.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?)", (link, fact["id"], target, starts, path))


def _index_text(db: sqlite3.Connection, text: "TextIndex", ids: list[str], indexed: dict[str, str]) -> None:
    from knowledge_lake.search.index import Entry

    among, listed = f"id {AMONG}", (json.dumps(ids),)
    twin = "(SELECT count(*) > 1 FROM facts AS other WHERE other.id = facts.id)"
    db.execute(f"UPDATE facts SET twin = NOT twin WHERE {among} AND twin != {twin}", listed)
    searched = dict(db.execute(f"{_SEARCHED} AND {among}", listed))
    ids = [name for name in ids if name not in searched or searched[name] != indexed.get(name)]
    facts, entries = [json.loads(searched[name]) for name in ids if name in searched], []
    cues.update(db, ids, facts)
    for fact in facts:
        learned = date.fromisoformat(fact["learned_at"])
        entries.append(Entry(fact["id"], fact["body"], f"{fact['topic']} {learned.day} {learned:%B %Y}"))
    text.update(entries, sorted({*ids} - {entry.id for entry in entries}))
