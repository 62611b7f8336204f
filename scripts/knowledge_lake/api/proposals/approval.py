"""Merging a proposal into the trunk."""

from typing import TYPE_CHECKING

from knowledge_lake.api.proposals.trial import Trial, trial
from knowledge_lake.api.workspace import Workspace
from knowledge_lake.api.writing import after_commit, attempts
from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.review.contents import TRAILER, is_knowledge
from knowledge_lake.review.model import Proposal, Verdict
from knowledge_lake.review.queue import Queue
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.api.proposals.delivery import Delivery


def approve(workspace: Workspace, queue: Queue, proposal: Proposal, delivery: "Delivery | None") -> Verdict:
    _refuse_outside(workspace, proposal)
    trunk = workspace.trunk
    if delivery and (delivery.remote.forge or (trunk.settings["protected"] and trunk.tracking)):
        verdict = _on_remote(workspace, proposal, delivery)
    else:
        _locally(workspace, queue, proposal)
        note = "`knowledge sync` shares it." if delivery else None
        verdict = Verdict(proposal.id, "approved", where=proposal.where, note=note)
    after_commit(workspace)
    return verdict


def _locally(workspace: Workspace, queue: Queue, proposal: Proposal) -> None:
    with workspace.store.lock():
        _refuse_if_gone(workspace, queue, proposal)
        for _ in attempts(workspace):
            trunk, merged = workspace.read(lambda _: (workspace.trunk, _checked(workspace, proposal)))
            if commits.advance(workspace.store, trunk.name, trunk.local, _commit(workspace, proposal, merged)):
                break
        queue.drop(proposal)


def _on_remote(workspace: Workspace, proposal: Proposal, delivery: "Delivery") -> Verdict:
    remote, queue = delivery.remote, delivery.queue
    remote.refresh()
    _refuse_if_gone(workspace, queue, proposal)
    merged = _checked(workspace, proposal)
    if remote.forge:
        if not (proposal.delivered and proposal.number):
            (proposal,) = delivery.send([proposal])
        if proposal.note or not proposal.number:
            raise KnowledgeError(f"{proposal.id} has no pull request to merge. {proposal.note}")
        with remote.turn():
            commit = delivery.caught_up(proposal).commit
        remote.forge.merge(proposal.number, commit)
        queue.note_pulls([queue.pulls()[proposal.number]._replace(state="merged", commit=commit)])
    else:
        try:
            remote.transfer("push", [f"{_commit(workspace, proposal, merged)}:refs/heads/{workspace.trunk.name}"])
        except GitError as error:
            mend = remote.no_token or f"Merge {proposal.where} on the forge, then run `knowledge sync`."
            raise KnowledgeError(f"The remote did not take the merge. {mend}\n{error}") from None
        queue.drop(proposal)
    try:
        with remote.turn():
            remote.fetch()
            delivery.tidy()
        _fast_forward(workspace)
    except KnowledgeError as error:
        note = f"Run `knowledge sync`. {one_line(str(error))}"
        return Verdict(proposal.id, "approved", where=proposal.where, note=note)
    return Verdict(proposal.id, "approved", where=proposal.where)


def _fast_forward(workspace: Workspace) -> None:
    trunk = workspace.trunk
    if trunk.local and trunk.tracking:
        if not workspace.store.git.is_ancestor(trunk.local, trunk.tracking):
            raise KnowledgeError(f"{trunk.name} here has commits of its own.")
        commits.advance(workspace.store, trunk.name, trunk.local, trunk.tracking)


def _refuse_if_gone(workspace: Workspace, queue: Queue, proposal: Proposal) -> None:
    if all(each.commit != proposal.commit for each in queue.pending(workspace.trunk, proposal.id)):
        raise KnowledgeError(f"{proposal.id} has changed since it was shown, or was decided. See `knowledge pending`.")


def _checked(workspace: Workspace, proposal: Proposal) -> Trial:
    merged = trial(workspace, proposal)
    if not workspace.store.git.is_ancestor(proposal.base, merged.onto):
        raise KnowledgeError(f"{proposal.id} starts from a commit that the trunk here lacks. Run `knowledge sync`.")
    if merged.problems:
        raise Invalid(merged.problems)
    return merged


def _commit(workspace: Workspace, proposal: Proposal, merged: Trial) -> str:
    message = f"Approve {proposal.id}\n\n{proposal.title}\n\n{TRAILER}: {proposal.id}"
    return commits.build(workspace.store, merged.files, message, [merged.onto, proposal.commit], workspace.now())


def _refuse_outside(workspace: Workspace, proposal: Proposal) -> None:
    # Every commit counts, since a file that one adds and the next removes would still enter the trunk's history.
    touched = (each.path for each in workspace.store.git.touched(proposal.base, proposal.commit))
    if outside := [*proposal.outside, *(path for path in touched if not is_knowledge(workspace.store, path))]:
        raise KnowledgeError(
            f"{proposal.id} also changes {one_line(outside[0])}, which is not a knowledge file. "
            "Review and merge it as code, or reject it."
        )
