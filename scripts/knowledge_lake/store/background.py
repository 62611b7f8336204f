"""Work that nobody should wait for, done by a short-lived process instead of a daemon."""

import os
import sys
from contextlib import suppress

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.store.repository import Store


def in_background(store: Store, command: str, *options: str) -> bool:
    """Start `knowledge COMMAND` at low priority, unless one is at work. It holds COMMAND.lock until it ends.

    Never fails or waits, and returns whether it started. The lock file's time is that of the last start.
    """
    import subprocess

    file, quiet = store.local_dir / f"{command}.lock", subprocess.DEVNULL
    knowledge = [sys.executable, "-P", "-m", "knowledge_lake", "--store", str(store.root), command, *options]
    with suppress(KnowledgeError, OSError), locked(file, wait=0) as lock:
        file.touch()
        # The shell returns at once and leaves the command to init, so a long-lived caller collects no zombies.
        detached = ["sh", "-c", 'nice "$@" &', "sh", *knowledge]
        subprocess.run(
            detached, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, pass_fds=[lock], cwd=os.sep
        )
        return True
    return False
