"""The lake's index: which files of the log it has read, and what is wrong with them."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.lake import ledger
from knowledge_lake.lake.model import Record
from knowledge_lake.lake.topics import ids
from knowledge_lake.store.index import Index, Outdated
from knowledge_lake.store.layout import kind_of
from knowledge_lake.store.repository import Store, TreeFile

FILE = "lake-8.db"


def create(db: sqlite3.Connection) -> None:
    ledger.create(db)
    ids.create(db)
    db.execute("CREATE TABLE logs (blob TEXT PRIMARY KEY) WITHOUT ROWID")
    db.execute("CREATE TABLE problems (blob TEXT, path TEXT, line INT, cause TEXT, mend TEXT)")


def follow(store: Store, index: Index, commits: Collection[str], factor: float) -> None:
    """Bring the tables up to the log that `commits` have between them, and to the daily `factor` of decay."""
    db, logs = index.db, {file.blob: file for file in files(store, commits, "lake/log") if file.blob}
    known = log_blobs(db)
    if removed := known - logs.keys():
        index.set_note("had removed files", index.note("commits"))
    # A revert or an edit is followed. But deleted rows leave traces, so once history lacks them too, start afresh.
    for old in index.note("had removed files") or ():
        if index.path and not any(store.git.is_ancestor(old, new) for new in commits):
            raise Outdated("a file of the log was purged")
    added = {blob: file for blob, file in logs.items() if blob not in known}
    db.executemany("INSERT INTO logs VALUES (?)", zip(added))
    for table in ("logs", "problems"):
        db.executemany(f"DELETE FROM {table} WHERE blob = ?", zip(removed))
    records = ledger.Ledger(db, factor)
    changed = records.apply(_parsed(store, db, added) if added else (), removed)
    if index.note("factor") not in (None, factor):
        changed |= records.reweigh()
    ids.update(records, [key for current, key in changed if current == "topics"])
    index.set_note("factor", factor)
    index.set_note("commits", [*commits])


def files(store: Store, commits: Collection[str], folder: str) -> list[TreeFile]:
    found = {file for commit in {*commits} for file in store.changes(None, commit, [folder]) if kind_of(file.path)}
    return sorted(file._replace(path=file.path.encode(errors="replace").decode()) for file in found)


def log_blobs(db: sqlite3.Connection) -> set[str]:
    return {blob for (blob,) in db.execute("SELECT blob FROM logs")}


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
