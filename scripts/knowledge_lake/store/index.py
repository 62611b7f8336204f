"""A disposable SQLite file that follows a commit."""

import _thread  # Importing threading would cost every hook a millisecond.
import json
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from knowledge_lake import database
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.git import GitError
from knowledge_lake.store.layout import kind_of
from knowledge_lake.store.repository import Store, TreeFile

T = TypeVar("T")


class Outdated(sqlite3.DatabaseError):
    """The index was built from history that has since been rewritten."""


class Index:
    """Reach `db` only inside `run`, which serialises threads and starts afresh when the file is damaged.

    Name the file NAME-1.db, and count up whenever its tables change. Without a path it lives in memory.
    """

    def __init__(self, path: Path | None, create: Callable[[sqlite3.Connection], None]) -> None:
        self.path = path
        self.memo: dict[str, Any] = {}  # For answers that a long-lived process need not work out again.
        self._create = create
        self._db: sqlite3.Connection | None = None
        self._guard = _thread.RLock()
        self._running = False

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None:
            if self.path:
                with suppress(OSError):  # SQLite then says that it cannot open the file.
                    self.path.parent.mkdir(parents=True, exist_ok=True)
            db = self._db = database.connect(self.path)
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                db.execute("PRAGMA journal_mode = WAL")
                with self.transaction("IMMEDIATE"):
                    if not db.execute("PRAGMA user_version").fetchone()[0]:
                        db.execute("CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
                        self._create(db)
                        db.execute("PRAGMA user_version = 1")
                        _remove_earlier(self.path)
        return self._db

    def run(self, work: Callable[[], T]) -> T:
        """`work` may be run again, so it must change nothing but the index. Calls may nest."""
        with self._guard:
            if self._running:
                return work()
            self._running = True
            try:
                for _ in range(3):
                    try:
                        return work()
                    except database.ERRORS as error:
                        failure = error
                        self._recover(error)
            finally:
                self._running = False
        raise KnowledgeError(f"The index cannot be used ({failure}). Run `knowledge index --rebuild`.") from failure

    def _recover(self, error: Exception) -> None:
        self.close()
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            time.sleep(0.05)  # Two processes that create the file at once are not made to wait by SQLite.
        elif database.is_damage(error):
            if self.path and not database.remove(self.path):
                self.path = None
        elif file := self.path:
            # As in an agent's sandbox, where the git directory is read-only. A copy of the file spares a rebuild.
            self.path = None
            with suppress(*database.ERRORS), closing(database.connect(file, database.FROZEN)) as db:
                self._db = _in_memory(db)

    def close(self) -> None:
        with self._guard:
            if self._db:
                self._db.close()
            self._db = None

    @contextmanager
    def transaction(self, mode: str = "DEFERRED") -> Iterator[None]:
        """A consistent view; IMMEDIATE for one that writes."""
        self.db.execute(f"BEGIN {mode}")
        with self.db:
            yield

    def note(self, key: str) -> Any:
        row = self.db.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def set_note(self, key: str, value: object) -> None:
        self.db.execute("REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))

    def follow(self, store: Store, commit: str, paths: Sequence[str]) -> list[TreeFile]:
        """Move the index to `commit` and return what changed under `paths`, to be applied in the same transaction."""
        old = self.note("commit")
        if old and self.path and _lost_files(store, old, commit):
            raise Outdated("history was rewritten")  # A fresh file also forgets whatever was purged.
        self.set_note("commit", commit)
        return [] if old == commit else store.changes(old, commit, paths)

    def copy(self) -> "Index":
        """A copy in memory, which may follow any commit, older or not."""
        from weakref import finalize

        twin = Index(None, self._create)
        twin._db = self.run(lambda: _in_memory(self.db))
        finalize(twin, twin.db.close)  # A connection is in a cycle of its own, so copies would pile up unseen.
        return twin


def _lost_files(store: Store, old: str, new: str) -> bool:
    """Whether the history of `old` has a version of a store's file that the history of `new` lacks.

    After a rebase it has none, nor when one merge that was only served gives way to the next.
    """
    if store.git.is_ancestor(old, new):
        return False

    def versions(lacking: str, having: str) -> set[str]:
        files = chain(*store.git.touched_by_commit(lacking, having, "--no-merges").values())
        return {blob for path, blob, _ in files if kind_of(path.removeprefix(store.prefix))}

    try:
        dropped = versions(new, old)
        return bool(dropped and dropped - versions(old, new))
    except GitError:
        return True


def _remove_earlier(path: Path | None) -> None:
    if path and (numbered := re.fullmatch(r"(.+)-(\d\d?)", path.stem)):
        for version in range(int(numbered[2])):
            database.remove(path.with_stem(f"{numbered[1]}-{version}"))


def _in_memory(source: sqlite3.Connection) -> sqlite3.Connection:
    source.execute("SELECT * FROM notes LIMIT 1")  # Fails on a file that is not an index.
    db = database.connect(None)
    source.backup(db)
    return db
