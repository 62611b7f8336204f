"""Who merged a pull request, where git's history does not say."""

from contextlib import suppress

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.remote import Remote
from knowledge_lake.workspace.workspace import Workspace


def merged_by(workspace: Workspace, number: int) -> str | None:
    """The forge is asked once for each. None if it cannot be."""
    queue = Queue(workspace.store)
    name: str | None = queue.recall("mergers").get(str(number))
    if not name and (url := workspace.store.git.url_of(workspace.trunk.remote)):
        with suppress(KnowledgeError, OSError):
            if forge := Remote(workspace, queue, url).forge:
                name = (forge.call("GET", f"/pulls/{number}").json().get("merged_by") or {}).get("login")
                queue.remember("mergers", {str(number): name})
    return name
