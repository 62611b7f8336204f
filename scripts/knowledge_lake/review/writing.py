"""The one write path: a change is committed, or proposed where it needs review."""

from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.stores import Plan, T
from knowledge_lake.review.agent_shell import needs_review
from knowledge_lake.store.changes import NO_CHANGE, Change, Written
from knowledge_lake.workspace.workspace import Workspace


def write(workspace: Workspace, plan: Plan[T]) -> tuple[T, Written]:
    """Returns the plan's result. A protected trunk, or an agent's shell, makes the change a proposal."""
    from knowledge_lake.workspace.committing import after_commit, commit

    def split(catalog: Catalog) -> tuple[tuple[T, Change | None], Change]:
        result, change = plan(catalog)
        if change.files and (catalog.settings["protected"] or needs_review(workspace, change)):
            return (result, change), NO_CHANGE
        return (result, None), change

    workspace.refuse_past()
    with workspace.store.lock():
        (result, for_review), made = commit(workspace, split)
        if for_review:
            from knowledge_lake.review.proposals import Proposals

            proposals = Proposals(workspace)
            queued = proposals.queue(for_review)
    if for_review:
        return result, Written(proposal=proposals.deliver(queued).where)  # Over the network, so outside the lock.
    if made:
        after_commit(workspace)
    return result, Written(made)
