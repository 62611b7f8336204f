"""Sending proposals to the remote, each once."""

from collections.abc import Sequence
from contextlib import suppress

from knowledge_lake.review.contents import EDIT
from knowledge_lake.review.forges.model import ForgeError
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.remote import Remote
from knowledge_lake.store import commits
from knowledge_lake.text import one_line
from knowledge_lake.workspace.merging import merge
from knowledge_lake.workspace.outgoing import NotPushed, refuse_secrets


def deliver(remote: Remote, proposal: Proposal, *, checked: bool) -> Proposal:
    """`send` one. If that fails it stays queued, and its note says why."""
    sent: list[Proposal] = []
    why_not = remote.attempt(lambda _: sent.extend(send(remote, [proposal], checked=checked)))
    result = sent[0] if sent else proposal._replace(note=why_not)
    remote.queue.remember("undelivered", {str(result.branch): None if result.delivered else result.note})
    return result


def send(remote: Remote, proposals: Sequence[Proposal], *, checked: bool = False) -> list[Proposal]:
    """Push branches, and open their pull requests. A local branch goes once both are done.

    `checked` says that their commits were just made, and so hold no secret.
    """
    theirs = {name: ref.commit for name, ref in remote.branches().items()}
    settled = [_settled(remote, each, theirs.get(each.id), checked) for each in proposals]
    ready = [each for each in settled if not each.note]
    remote.push({each.id: each.commit for each in ready if theirs.get(each.id) != each.commit})
    return [*_open(remote, ready), *(each for each in settled if each.note)]


def caught_up(remote: Remote, proposal: Proposal) -> Proposal:
    """A forge merges by line, so two additions to one of the lake's files conflict there. Push our own merge."""
    if not (proposal.delivered and proposal.ours) or proposal.outside or proposal.actions:
        return proposal
    workspace, tip = remote.workspace, remote.tip
    merged = merge(workspace.store, proposal.base, proposal.commit, tip)
    if merged.conflicts or not any(isinstance(data, bytes) for data in merged.files.values()):
        return proposal
    message = f"Merge {workspace.trunk.name} into {proposal.id}\n\n{EDIT}: {proposal.id}"
    new = commits.build(workspace.store, merged.files, message, [tip, proposal.commit], workspace.now())
    remote.push({proposal.id: new}, {proposal.id: proposal.commit})
    return proposal._replace(commit=new, base=tip)


def _settled(remote: Remote, proposal: Proposal, theirs: str | None, checked: bool) -> Proposal:
    """The proposal as it can be pushed, or with a note that says why it is not. The remote's branch is at `theirs`."""
    queue, same = remote.queue, set(proposal.digests())
    if not remote.git.is_ancestor(proposal.base, remote.tip):
        return proposal._replace(note="Queued until `knowledge sync` has pushed the commits that it builds on.")
    try:
        if not checked:  # Anyone may commit to its branch.
            refuse_secrets(queue.store, proposal.base, proposal.commit)
    except NotPushed as refusal:
        return proposal._replace(note=one_line(str(refusal)))
    if not proposal.ours and theirs != proposal.commit:
        what = f"{proposal.commit[:10]}:refs/heads/{proposal.branch}" if proposal.held else proposal.branch
        why = "Not pushed, as it has your own commits or is checked out."
        return proposal._replace(note=f"{why} To offer it: git push {remote.name} {what}")
    for rejection in queue.rejections.named(proposal.id) if same else ():
        if same <= set(rejection.digests):
            queue.drop(proposal)
            queue.forget_rejected()
            return proposal._replace(note=f"Not sent, as the same was rejected meanwhile: {rejection.reason}")
    if theirs is None or remote.git.is_ancestor(theirs, proposal.commit):
        return proposal
    # Another clone has taken its id.
    name = f"{proposal.id}-{proposal.commit[:6]}"
    renamed = proposal._replace(id=name, branch=queue.branches + name, where=queue.branches + name, number=None)
    queue.move(renamed, proposal.commit)
    queue.drop(proposal)
    for rival in queue.pending(proposal.id) if same else ():
        if rival.commit == theirs and same <= set(rival.digests()):
            queue.drop(renamed)
            return rival._replace(note=f"Not sent, as the same is already pending: {rival.where}")
    return renamed


def _open(remote: Remote, proposals: list[Proposal]) -> list[Proposal]:
    """Give each of these, which are pushed, its pull request."""
    queue, forge = remote.queue, remote.forge
    if remote.no_token:
        note = f"Pushed, but no pull request was opened. {remote.no_token} Then run `knowledge sync`."
        for each in (each for each in proposals if each.held):
            queue.drop(each)
        return [each._replace(note=note, held=False) for each in proposals]
    names = {each.id for each in proposals} - queue.open_pulls().keys()
    for pull in queue.pulls().values():
        if forge and pull.state == "lapsed" and queue.id_of(pull) in names:
            with suppress(ForgeError):  # Then it gets a new one.
                queue.note_pulls([forge.reopen(pull.number)])
    opened = queue.open_pulls()
    if forge and (new := [each for each in proposals if each.id not in opened]):
        from knowledge_lake.review.report.markdown import pull_request
        from knowledge_lake.review.report.reporter import reports

        for report in reports(remote.workspace, new, queue.pending()):
            pull = opened[report.proposal.id] = forge.open(str(report.proposal.branch), *pull_request(report))
            queue.note_pulls([pull])
            queue.drop(report.proposal)
    sent = []
    for proposal in proposals:
        queue.drop(proposal)
        if found := opened.get(proposal.id):
            sent.append(proposal._replace(delivered=True, held=False, where=found.url, number=found.number))
        else:
            note = f"Pushed the branch to {remote.name}, which is no known forge, so there is no pull request."
            sent.append(proposal._replace(delivered=True, held=False, where=str(proposal.branch), note=note))
    return sent
