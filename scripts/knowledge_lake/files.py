"""Files that other processes use at the same time."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from knowledge_lake.errors import KnowledgeError


@contextmanager
def locked(path: Path, wait: float = 120) -> Iterator[int]:
    """Hold a lock that dies with its holder. A child that inherits the yielded descriptor holds it too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + wait
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    busy = f"Another command still holds {path}. Try again when it has finished."
                    raise KnowledgeError(busy) from None
                time.sleep(0.01)
        yield file.fileno()


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file whole or not at all, keeping its permissions and any link to it."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        draft.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666)
        draft.write_bytes(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
