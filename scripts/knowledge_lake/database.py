"""What every SQLite file here needs: opening it, telling damage from other trouble, and removing it."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

AMONG = "IN (SELECT value FROM json_each(?))"  # Takes a JSON list, which may be of any length.
# With a damaged schema, sqlite3 may fail to decode its own error message.
ERRORS = (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError)
EXISTING = "mode=rw"
# In a folder that cannot be written, SQLite cannot make the files through which readers and writers cooperate.
FROZEN = "immutable=1&mode=ro"
_LONG_LOG = 500_000  # bytes


def connect(path: Path | None, mode: str = "mode=rwc", *, timeout: float = 120) -> sqlite3.Connection:
    """A connection that any thread may use, with no implied transactions. Without a path it is to memory."""
    target = f"{path.absolute().as_uri()}?{mode}" if path else ":memory:"
    db = sqlite3.connect(target, uri=True, timeout=timeout, isolation_level=None, check_same_thread=False)
    try:
        db.execute("PRAGMA synchronous = NORMAL")  # This reads the schema too.
    except ERRORS:
        db.close()
        raise
    return db


def empty_long_log(path: Path) -> None:
    """Move a long write-ahead log into the file, unless that means waiting. Each later process would read it all."""
    with suppress(OSError, sqlite3.OperationalError):
        if Path(f"{path}-wal").stat().st_size > _LONG_LOG:
            with closing(connect(path, EXISTING, timeout=0)) as db:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def is_damage(error: Exception) -> bool:
    """Whether the file is at fault, rather than a lock, a permission or the disk."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)  # Text that is not UTF-8 has no code.
    return code == sqlite3.SQLITE_ERROR if isinstance(error, sqlite3.OperationalError) else isinstance(error, ERRORS)


def remove(path: Path) -> bool:
    """Remove the file and the two that SQLite keeps beside it. False if that is not allowed."""
    try:
        for suffix in ("-wal", "-shm", ""):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    except OSError:
        return False
    return True
