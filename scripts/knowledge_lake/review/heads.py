"""Which hand-written pull requests touch the store. The others, most of a project's, are never fetched."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from knowledge_lake.review.contents import is_knowledge
from knowledge_lake.review.forges.model import ForgeError, Pull
from knowledge_lake.review.queue import Queue

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge

_AT_ONCE = 200  # Each costs a request, of which a workflow has 1,000 an hour.


def touching(queue: Queue, forge: "Forge", pulls: Sequence[Pull]) -> tuple[list[Pull], int]:
    """Those that do, and how many are left to ask about next time. The forge is asked once for each commit."""

    def touches(pull: Pull) -> bool | None:
        listed = False
        try:
            for path in forge.files(pull.number):
                if is_knowledge(queue.store, path):
                    return True
                listed = True
        except ForgeError as error:
            return True if error.status in (404, 422) else None  # It cannot list them, so git must.
        return not listed

    known = queue.recall("touching")
    new = sorted((pull for pull in pulls if pull.commit not in known), key=lambda pull: -pull.updated)[:_AT_ONCE]
    if new:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(8) as pool:
            answers = dict(zip((pull.commit for pull in new), pool.map(touches, new), strict=True))
        queue.remember("touching", dict.fromkeys(known.keys() - {pull.commit for pull in pulls}) | answers)
        known |= answers
    return [pull for pull in pulls if known.get(pull.commit)], sum(known.get(pull.commit) is None for pull in pulls)
