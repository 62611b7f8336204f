"""Approvals that wait for the forge's checks."""

from collections.abc import Iterator

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.review.forges.model import ForgeError
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.queue import Queue
from knowledge_lake.text import one_line


def merge_waiting(proposals: Proposals, queue: Queue) -> Iterator[str]:
    """Merge each at the very commit that was approved, if it may be merged by now, and say what became of it."""
    for name, commit in queue.recall("waiting").items():
        try:
            verdict = proposals.approve(name, commit=commit)
            yield " ".join(filter(None, [f"{verdict}.", verdict.note]))
        except NotFound:  # It was decided elsewhere.
            queue.remember("waiting", {name: None})
        except KnowledgeError as error:
            status = (error.status or 503) if isinstance(error, ForgeError) else 0
            if status == 429 or status >= 500:
                yield f"{name} is still queued. {error}"
            else:
                queue.remember("waiting", {name: None})
                yield f"{name} was not merged, and needs approving again. {one_line(str(error), 500)}"
