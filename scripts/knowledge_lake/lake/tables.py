"""The lake's index: which files each branch has, and what is wrong with them."""

import sqlite3
from collections.abc import Iterator, Mapping

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.lake import ledger
from knowledge_lake.lake.branch import FOLDERS
from knowledge_lake.lake.model import Record
from knowledge_lake.lake.topics import ids
from knowledge_lake.store.index import Index, Outdated
from knowledge_lake.store.layout import kind_of
from knowledge_lake.store.repository import Store, TreeFile

FILE = "lake-6.db"


def create(db: sqlite3.Connection) -> None:
    ledger.create(db)
    ids.create(db)
    db.execute("CREATE TABLE files (tip TEXT, path TEXT, blob TEXT, kind TEXT, PRIMARY KEY (path, tip)) WITHOUT ROWID")
    db.execute("CREATE INDEX files_by_blob ON files (kind, blob)")
    db.execute("CREATE TABLE problems (blob TEXT, path TEXT, line INT, cause TEXT, mend TEXT)")


def follow(store: Store, index: Index, tips: dict[str, str], factor: float) -> None:
    """Bring the tables up to the commits of the trunk and of the lake branch, and to the daily `factor` of decay."""
    db = index.db
    old_tips, old_factor = index.note("state") or ({}, factor)
    known = log_blobs(db)
    for tip in old_tips.keys() - tips.keys():
        if index.path:
            raise Outdated("a lake branch was deleted")  # A fresh file also forgets whatever was purged.
        db.execute("DELETE FROM files WHERE tip = ?", (tip,))
    added = {}
    for tip, commit in tips.items():
        for entry in index.follow(store, commit, FOLDERS, tip):
            path, kind = entry.path.encode(errors="replace").decode(), kind_of(entry.path)
            db.execute("DELETE FROM files WHERE path = ? AND tip = ?", (path, tip))
            if entry.blob and kind:
                db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (tip, path, entry.blob, kind))
                if kind == "log" and entry.blob not in known:
                    added[entry.blob] = entry._replace(path=path)
    removed = known - log_blobs(db)
    db.executemany("DELETE FROM problems WHERE blob = ?", ((blob,) for blob in removed))
    records = ledger.Ledger(db, factor)
    changed = records.apply(_parsed(store, db, added) if added else (), removed)
    if old_factor != factor:
        changed |= records.reweigh()
    ids.update(records, [key for current, key in changed if current == "topics"])
    index.set_note("state", [tips, factor])


def log_blobs(db: sqlite3.Connection) -> set[str]:
    return {blob for (blob,) in db.execute("SELECT blob FROM files WHERE kind = 'log'")}


def snapshots(db: sqlite3.Connection, before: str) -> list[tuple[str, str]]:
    """The path and blob of the last snapshots whose paths sort `before` that one, the latest first."""
    query = "SELECT DISTINCT path, blob FROM files WHERE kind = 'snapshot' AND path < ? ORDER BY path DESC LIMIT 200"
    return db.execute(query, (before,)).fetchall()


def problems(db: sqlite3.Connection) -> list[Problem]:
    """Why log files were left out."""
    return sorted(Problem(*row) for row in db.execute("SELECT path, line, cause, mend FROM problems"))


def _parsed(store: Store, db: sqlite3.Connection, logs: Mapping[str, TreeFile]) -> Iterator[tuple[str, list[Record]]]:
    from knowledge_lake.store.lake_files import read_log

    for blob, (path, data) in zip(logs, store.contents([*logs.values()]), strict=True):
        try:
            if isinstance(data, Problem):
                raise Invalid([data])
            yield blob, read_log(path, data or b"")
        except Invalid as error:
            db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?)", ((blob, *each) for each in error.problems))
