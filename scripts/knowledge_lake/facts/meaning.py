"""Adding meaning to the index ahead of time, so that `recall` needs no model."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from knowledge_lake import config
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.stores import OpenStore
from knowledge_lake.files import write_atomically
from knowledge_lake.search import model

_RETRY_SECONDS = 3600


def download(*, insist: bool = False) -> str | None:
    """Fetch the model if it is missing, or say why not. Unless we `insist`, a failure is not retried for an hour."""
    failed = config.state_dir() / "download-failed"
    if model.installed() or (not insist and failed.exists() and time.time() - failed.stat().st_mtime < _RETRY_SECONDS):
        return None
    try:
        model.download()
    except KnowledgeError as error:
        with suppress(OSError):
            write_atomically(failed, b"")
        return str(error)
    return None


def learn(workspace: OpenStore) -> None:
    """Add meaning to all that lacks it, downloading the model if need be. Without a model, ranking stays lexical."""
    download()
    before = math.inf
    while 0 < (left := _to_learn(workspace)) < before:  # Facts may arrive while we work.
        with _progress() as report:
            workspace.index.run(lambda: workspace.text().learn(report))
        before = left


def learn_later(workspace: OpenStore) -> None:
    """Have a short-lived background process do `learn`, if it is needed and none is at it. Never fails or waits."""
    with suppress(KnowledgeError, OSError):
        if _to_learn(workspace) and workspace.index.path:
            from knowledge_lake.store.background import in_background

            in_background(workspace.store, "index")


def _to_learn(workspace: OpenStore) -> int:
    return workspace.read(lambda catalog: catalog.text.missing() if model.installed() else 0)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    from tqdm import tqdm

    with tqdm(desc="Learning meaning", unit="", delay=1, disable=None, leave=False) as bar:

        def report(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report
