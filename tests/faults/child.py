"""A `knowledge` command in a forked process, which starts with its imports done so that a fault hits its real work."""

import ctypes
import multiprocessing
import os
import resource
import signal
import time
import traceback
from contextlib import suppress
from typing import NamedTuple

from click.testing import CliRunner

from knowledge_lake.cli import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["click.testing", "feedparser", "git", "jsonschema", "numpy"]
    + [f"knowledge_lake.knowledge.{name}" for name in ("init", "proposals", "sync", "transfer", "upkeep", "writing")]
    + [f"knowledge_lake.cli.{name}" for name in ("events", "lake", "read", "review", "store", "upkeep", "write")]
)
CRASHED, KILLED = "crashed", "killed"


class Ended(NamedTuple):
    status: int | str
    said: str = ""
    seconds: float = 0


def run(words, *, kill_after=None, hardship=None, stdin=None):
    """`hardship` is called in the new process first. A kill takes the git processes of its group too."""
    ours, theirs = _FORKS.Pipe(duplex=False)
    words = list(map(str, words))
    child = _FORKS.Process(target=_run, args=(theirs, words, dict(os.environ), hardship, stdin))
    child.start()
    theirs.close()
    with ours:
        ours.recv()
        if not ours.poll(300 if kill_after is None else kill_after):
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        try:
            ended = Ended(*ours.recv())
        except EOFError:
            ended = Ended(CRASHED if kill_after is None else KILLED, "The process died.")
    child.join()
    return ended


def _run(pipe, words, environment, hardship, stdin):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    if hardship:
        hardship()
    pipe.send(None)
    start = time.perf_counter()
    try:
        result = CliRunner().invoke(main, words, stdin, catch_exceptions=False, prog_name="knowledge")
        pipe.send((result.exit_code, result.output, time.perf_counter() - start))
    except Exception:  # noqa: BLE001
        pipe.send((CRASHED, traceback.format_exc()[-1500:]))


def limit_files(size):
    # With the signal blocked, which git inherits, a write past the limit fails as one on a full disk does.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def obey_permissions():
    """Root gives up the capabilities that let it, and the programs that it starts, write to read-only files."""
    if os.geteuid() == 0:
        libc, drop_from_bounding_set, dac_override, version_3 = ctypes.CDLL(None), 24, 1, 0x20080522
        libc.prctl(drop_from_bounding_set, dac_override, 0, 0, 0)
        libc.capset((ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)())
