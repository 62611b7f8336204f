"""Merging a proposal into the trunk."""

from typing import TYPE_CHECKING

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.review.branching import keep_edits
from knowledge_lake.review.closing import close_rejected, delete_merged
from knowledge_lake.review.contents import TRAILER, is_knowledge
from knowledge_lake.review.forges.model import Behind, ChecksRunning
from knowledge_lake.review.model import Proposal, Verdict, changed
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.remote import Remote
from knowledge_lake.review.sending import caught_up, send
from knowledge_lake.review.trial import Trial, trial
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.store.remote_branch import RemoteBranch
from knowledge_lake.text import one_line
from knowledge_lake.workspace.committing import after_commit, attempts
from knowledge_lake.workspace.landing import catch_up, land
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge

_UPDATES = 3  # Of one branch, while others merge ahead of it.


def approve(queue: Queue, remote: Remote | None, proposal: Proposal, edited: Proposal) -> Verdict:
    """`edited` is the proposal itself, or has the reviewer's edits in a commit that is on no branch yet."""
    workspace, trunk = queue.workspace, queue.workspace.trunk
    _refuse_outside(workspace, edited)
    if remote and remote.forge:
        verdict = _on_forge(remote, remote.forge, proposal, edited)
    elif remote and trunk.settings["protected"] and trunk.tracking:
        verdict = _on_remote(remote, proposal, edited)
    else:
        verdict = _locally(queue, remote, proposal, edited)
    if verdict.status == "approved":
        queue.remember("shown", {proposal.id: None})
    after_commit(workspace)
    return verdict


def _locally(queue: Queue, remote: Remote | None, proposal: Proposal, edited: Proposal) -> Verdict:
    workspace, note = queue.workspace, None
    try:
        if remote:
            remote.refresh()
            note = "`knowledge sync` shares it."
    except KnowledgeError:
        note = "The remote could not be asked for teammates' decisions. `knowledge sync` asks, and then shares it."
    with queue.store.lock():
        _refuse_if_gone(queue, proposal)
        for _ in attempts(workspace):
            trunk, merged = workspace.read(lambda _: (workspace.trunk, _checked(workspace, edited)))
            if land(workspace, trunk, merged.files, _message(proposal), also=[edited.commit]):
                break
        _note_approval(queue, proposal, edited)
    return Verdict(proposal.id, "approved", where=proposal.where, note=note)


def _on_remote(remote: Remote, proposal: Proposal, edited: Proposal) -> Verdict:
    workspace = remote.workspace
    remote.refresh()
    _refuse_if_gone(remote.queue, proposal)
    merged = _checked(workspace, edited)
    try:
        parents = [merged.onto, edited.commit]
        commit = commits.build(workspace.store, merged.files, _message(proposal), parents, workspace.now())
        RemoteBranch(remote.git, remote.name, workspace.trunk.name).send(commit)
    except GitError as error:
        mend = remote.no_token or f"Merge {proposal.where} on the forge, then run `knowledge sync`."
        raise KnowledgeError(f"The remote did not take the merge. {mend}\n{error}") from None
    _note_approval(remote.queue, proposal, edited)
    return _merged_there(remote, proposal)


def _note_approval(queue: Queue, proposal: Proposal, edited: Proposal) -> None:
    """Of its commit, and of those that it was edited from. A squash may leave no trace of them in the trunk."""
    found = (queue.refs.under(folder).get(proposal.id) for folder in queue.refs.of_proposals())
    tips = {edited.commit, *(ref.commit for ref in found if ref)}
    parts = (tip for tip in tips if queue.git.is_ancestor(tip, edited.commit))
    queue.remember("approved", dict.fromkeys(parts, (proposal.id, proposal.base)))
    if edited is not proposal:
        queue.rejections.leave_out(proposal.claims_not_in(edited.facts))
    queue.drop(proposal)


def _merged_there(remote: Remote, proposal: Proposal) -> Verdict:
    try:
        with remote.turn():
            remote.fetch()
            delete_merged(remote)
            close_rejected(remote)  # Also tells of what was left out.
        note = catch_up(remote.workspace)
    except KnowledgeError as error:
        note = f"Run `knowledge sync`. {one_line(str(error))}"
    return Verdict(proposal.id, "approved", where=proposal.where, note=note)


def _on_forge(remote: Remote, forge: "Forge", proposal: Proposal, edited: Proposal) -> Verdict:
    queue = remote.queue
    remote.refresh()
    _refuse_if_gone(queue, proposal)
    _checked(remote.workspace, edited)
    if edited is proposal:
        return _merge_pull(remote, forge, proposal)
    # From here on the edits stay. An approval outlives a push on most forges, so if the branch were put back, the
    # reviewer's would count for the very facts that they took out.
    edited = keep_edits(queue, proposal, edited)
    queue.remember("shown", {edited.id: edited.commit})
    try:
        return _merge_pull(remote, forge, edited)
    except KnowledgeError as error:
        kept = f"Your edits are kept in the proposal. To try again with them: knowledge approve {edited.id}"
        raise KnowledgeError(f"{error}\n{kept}") from None


def _merge_pull(remote: Remote, forge: "Forge", proposal: Proposal) -> Verdict:
    queue, updates = remote.queue, 0
    with remote.turn():
        if not (proposal.delivered and proposal.number):
            (proposal,) = send(remote, [proposal])
        if proposal.note or not (number := proposal.number):
            raise KnowledgeError(f"{proposal.id} has no pull request to merge. {proposal.note}")
        proposal = caught_up(remote, proposal)
    while True:
        commit = proposal.commit
        queue.remember("shown", {proposal.id: commit})  # It has gained nothing but the trunk.
        try:
            merged = forge.merge(number, commit, approve=queue.recall("waiting").get(proposal.id) != commit)
            break
        except ChecksRunning:
            queue.remember("waiting", {proposal.id: commit})
            why = "It is not merged until its checks pass. Then `knowledge sync` in this clone merges it."
            return _queued(proposal, why)
        except Behind as error:
            if updates == _UPDATES:
                raise KnowledgeError(f"{error} {remote.workspace.trunk.name} keeps moving; try again.") from None
            forge.update(number, commit)
            proposal, updates = _updated(remote, proposal), updates + 1
    queue.remember("waiting", {proposal.id: None})
    if not merged:
        return _queued(proposal, "It is in the merge queue, and is not served until the forge has merged it.")
    queue.note_pulls([queue.pulls()[number]._replace(state="merged", commit=commit)])
    return _merged_there(remote, proposal)


def _queued(proposal: Proposal, why: str) -> Verdict:
    return Verdict(proposal.id, "queued", where=proposal.where, note=f"{why} See {proposal.where}")


def _updated(remote: Remote, seen: Proposal) -> Proposal:
    """The proposal after the forge brought it up to date, if it still writes exactly the files that were approved."""
    queue, workspace = remote.queue, remote.workspace
    remote.refresh(again=True)
    catch_up(workspace)
    for now in queue.pending(seen.id):
        written = queue.summaries.of([seen.commit, now.commit])
        if written[now.commit].blobs == written[seen.commit].blobs:
            _refuse_outside(workspace, now)
            _checked(workspace, now)
            if seen.ours or seen.commit in queue.recall("updated"):
                queue.remember("updated", {seen.commit: None, now.commit: True})
            return now
    raise changed(seen)


def _refuse_if_gone(queue: Queue, proposal: Proposal) -> None:
    reopened = proposal.id in queue.open_pulls()
    for rejection in queue.rejections.named(proposal.id):
        edited = proposal.ours and queue.git.is_ancestor(rejection.commit, proposal.commit)
        same = rejection.commit == proposal.commit or edited or set(rejection.digests) & set(proposal.digests())
        if same and not (reopened and rejection.delivered):
            raise KnowledgeError(f"{rejection.verdict(proposal.id)}\nIf that was a mistake, `knowledge add` the fact.")
    if all(each.commit != proposal.commit for each in queue.pending(proposal.id)):
        raise KnowledgeError(f"{proposal.id} has changed since it was shown, or was decided. See `knowledge pending`.")


def _checked(workspace: Workspace, proposal: Proposal) -> Trial:
    merged = trial(workspace, proposal)
    if not workspace.store.git.is_ancestor(proposal.base, merged.onto):
        trunk = workspace.trunk.name
        raise KnowledgeError(f"{proposal.id} starts from a commit that {trunk} lacks here. Run `knowledge sync`.")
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
