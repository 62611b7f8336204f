"""Pull requests that were closed on the forge, as rejections."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from knowledge_lake.review.forges.model import Pull
from knowledge_lake.review.markup import unquoted
from knowledge_lake.review.queue import Queue
from knowledge_lake.store.trunk import Trunk
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge


def record_closed(queue: Queue, forge: "Forge", trunk: Trunk, pulls: Sequence[Pull]) -> Iterator[str]:
    """Record each whose commit is here, and say so."""
    from knowledge_lake.text import secrets

    summaries = queue.summaries([pull.commit for pull in pulls], trunk)
    for pull in pulls:
        summary = summaries.get(pull.commit)
        # One that also changed code may have been closed for the code's sake.
        if summary and summary.files and not summary.outside:
            comment = unquoted(forge.last_comment(pull.number) or "")
            reason = one_line(secrets.mask(comment), 1000) or f"{pull.url} was closed"
            proposal = summary.proposal(queue.id_of(pull), pull.commit, pull.url)
            queue.reject(proposal, reason, trunk)
            yield f"{proposal.id} was rejected: {reason}"
