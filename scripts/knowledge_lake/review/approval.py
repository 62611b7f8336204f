"""Merging a proposal into the trunk."""

from itertools import count
from typing import TYPE_CHECKING

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.review.contents import TRAILER, is_knowledge
from knowledge_lake.review.forges.model import Behind, ChecksRunning
from knowledge_lake.review.model import Proposal, Verdict
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.reading import changed
from knowledge_lake.review.trial import Trial, trial
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.store.remote_branch import RemoteBranch
from knowledge_lake.text import one_line
from knowledge_lake.workspace.committing import after_commit, attempts
from knowledge_lake.workspace.landing import catch_up, land
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.review.delivery import Delivery
    from knowledge_lake.review.forges.client import Forge

_UPDATES = 3  # Of one branch, while others merge ahead of it.


def approve(workspace: Workspace, queue: Queue, proposal: Proposal, delivery: "Delivery | None") -> Verdict:
    _refuse_outside(workspace, proposal)
    trunk = workspace.trunk
    if delivery and (delivery.remote.forge or (trunk.settings["protected"] and trunk.tracking)):
        verdict = _on_remote(workspace, proposal, delivery)
    else:
        note = _ask(delivery) if delivery else None
        _locally(workspace, queue, proposal)
        verdict = Verdict(proposal.id, "approved", where=proposal.where, note=note)
    after_commit(workspace)
    return verdict


def _ask(delivery: "Delivery") -> str:
    """Learn of teammates' decisions. Returns what is left to do."""
    try:
        delivery.remote.refresh()
    except KnowledgeError:
        return "The remote could not be asked for teammates' decisions. `knowledge sync` asks, and then shares it."
    return "`knowledge sync` shares it."


def _locally(workspace: Workspace, queue: Queue, proposal: Proposal) -> None:
    with workspace.store.lock():
        _refuse_if_gone(workspace, queue, proposal)
        for _ in attempts(workspace):
            trunk, merged = workspace.read(lambda _: (workspace.trunk, _checked(workspace, proposal)))
            if land(workspace, trunk, merged.files, _message(proposal), also=[proposal.commit]):
                break
        _note_approval(workspace, queue, proposal)


def _note_approval(workspace: Workspace, queue: Queue, proposal: Proposal) -> None:
    """Of its commit, and of those that it was edited from. A squash may leave no trace of them in the trunk."""
    refs, remote = queue.refs, workspace.trunk.remote
    found = (refs.under(folder).get(proposal.id) for folder in (refs.fetched(remote), refs.usual(remote), refs.local))
    tips = {proposal.commit, *(ref.commit for ref in found if ref)}
    parts = (tip for tip in tips if workspace.store.git.is_ancestor(tip, proposal.commit))
    queue.remember("approved", dict.fromkeys(parts, (proposal.id, proposal.base)))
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
        if why := _on_forge(workspace, proposal, delivery, remote.forge, proposal.number):
            return Verdict(proposal.id, "queued", where=proposal.where, note=f"{why} See {proposal.where}")
    else:
        try:
            parents = [merged.onto, proposal.commit]
            commit = commits.build(workspace.store, merged.files, _message(proposal), parents, workspace.now())
            RemoteBranch(remote.git, remote.name, workspace.trunk.name).send(commit)
        except GitError as error:
            mend = remote.no_token or f"Merge {proposal.where} on the forge, then run `knowledge sync`."
            raise KnowledgeError(f"The remote did not take the merge. {mend}\n{error}") from None
        _note_approval(workspace, queue, proposal)
    try:
        with remote.turn():
            remote.fetch()
            delivery.tidy()
            delivery.reject()  # Also tells of what was left out.
        note = catch_up(workspace)
    except KnowledgeError as error:
        note = f"Run `knowledge sync`. {one_line(str(error))}"
    return Verdict(proposal.id, "approved", where=proposal.where, note=note)


def _on_forge(
    workspace: Workspace, proposal: Proposal, delivery: "Delivery", forge: "Forge", number: int
) -> str | None:
    """Merge its pull request, or say what that waits for."""
    queue = delivery.queue
    with delivery.remote.turn():
        proposal = delivery.caught_up(proposal)
    for updates in count():
        commit = proposal.commit
        queue.remember("shown", {proposal.id: commit})  # It has gained nothing but the trunk.
        try:
            merged = forge.merge(number, commit, approve=queue.recall("waiting").get(proposal.id) != commit)
            break
        except ChecksRunning:
            queue.remember("waiting", {proposal.id: commit})
            return "It is not merged until its checks pass. Then `knowledge sync` in this clone merges it."
        except Behind as error:
            if updates == _UPDATES:
                raise KnowledgeError(f"{error} The trunk keeps moving; try again.") from None
            forge.update(number, commit)
            proposal = _updated(workspace, proposal, delivery)
    queue.remember("waiting", {proposal.id: None})
    if not merged:
        return "It is in the merge queue, and is not served until the forge has merged it."
    queue.note_pulls([queue.pulls()[number]._replace(state="merged", commit=commit)])
    return None


def _updated(workspace: Workspace, seen: Proposal, delivery: "Delivery") -> Proposal:
    """The proposal after the forge brought it up to date, if it still writes exactly the files that were approved."""
    queue = delivery.queue
    delivery.remote.refresh(again=True)
    catch_up(workspace)
    for now in queue.pending(workspace.trunk, seen.id):
        written = queue.summaries([seen.commit, now.commit], workspace.trunk)
        if now.commit in written and written[now.commit].blobs == written[seen.commit].blobs:
            _refuse_outside(workspace, now)
            _checked(workspace, now)
            if seen.ours or seen.commit in queue.recall("updated"):
                queue.remember("updated", {seen.commit: None, now.commit: True})
            return now
    raise changed(seen)


def _refuse_if_gone(workspace: Workspace, queue: Queue, proposal: Proposal) -> None:
    reopened = proposal.id in queue.open_pulls()
    for rejection in queue.rejections.named(proposal.id):
        edited = proposal.ours and workspace.store.git.is_ancestor(rejection.commit, proposal.commit)
        same = rejection.commit == proposal.commit or edited or set(rejection.digests) & set(proposal.digests())
        if same and not (reopened and rejection.delivered):
            raise KnowledgeError(f"{rejection.verdict(proposal.id)}\nIf that was a mistake, `knowledge add` the fact.")
    if all(each.commit != proposal.commit for each in queue.pending(workspace.trunk, proposal.id)):
        raise KnowledgeError(f"{proposal.id} has changed since it was shown, or was decided. See `knowledge pending`.")


def _checked(workspace: Workspace, proposal: Proposal) -> Trial:
    merged = trial(workspace, proposal)
    if not workspace.store.git.is_ancestor(proposal.base, merged.onto):
        raise KnowledgeError(f"{proposal.id} starts from a commit that the trunk here lacks. Run `knowledge sync`.")
    if merged.problems:
        raise Invalid(merged.problems)
    return merged


def _message(proposal: Proposal) -> str:
    return f"Approve {proposal.id}\n\n{proposal.title}\n\n{TRAILER}: {proposal.id}"


def _refuse_outside(workspace: Workspace, proposal: Proposal) -> None:
    # Every commit counts, since a file that one adds and the next removes would still enter the trunk's history.
    touched = () if proposal.single else workspace.store.git.touched(proposal.base, proposal.commit)
    if outside := [*proposal.outside, *(path for path, *_ in touched if not is_knowledge(workspace.store, path))]:
        raise KnowledgeError(
            f"{proposal.id} also changes {one_line(outside[0])}, which is not a knowledge file. "
            "Review and merge it as code, or reject it."
        )
