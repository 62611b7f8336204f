"""Who approved a change, where git's history does not say: GitHub's squash names nobody, nor does a fast-forward."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.approvals import Approval, Revision
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.remote import Remote
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace


def with_approvers(workspace: Workspace, revisions: Sequence[Revision]) -> list[Revision]:
    queue = Queue(workspace)
    merged = {pull.commit: pull.number for pull in queue.pulls().values() if pull.state == "merged"}

    def completed(revision: Revision) -> Revision:
        known = revision.approval
        number = known.pull if known else merged.get(revision.commit)
        if not number or (known and known.by):
            return revision
        return revision._replace(approval=_merge_of(queue, number) or known)

    return [*map(completed, revisions)]


def _merge_of(queue: Queue, number: int) -> Approval | None:
    """The forge is asked once for each pull request. None if it cannot be."""
    found, url = queue.recall("mergers").get(str(number)), queue.git.url_of(queue.workspace.trunk.remote)
    with suppress(KnowledgeError, OSError, KeyError, TypeError):
        if not found and url and (forge := Remote(queue, url).forge):
            pull = forge.get(f"{forge.folder}/{number}")
            name = pull["merge_user"]["username"] if "merge_user" in pull else pull["merged_by"]["login"]
            found = [one_line(name, 100), one_line(pull["merged_at"])]
            queue.remember("mergers", {str(number): found})
    return Approval(found[0], datetime.fromisoformat(found[1]).astimezone(UTC), number) if found else None
