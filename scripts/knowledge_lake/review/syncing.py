"""What `sync` does for proposals: taking in decisions, and delivering all that was queued."""

import os
from collections.abc import Callable, Iterator, Sequence

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.review.closing import close_rejected, delete_merged
from knowledge_lake.review.contents import TRAILER
from knowledge_lake.review.forges.model import ForgeError
from knowledge_lake.review.model import Proposal, Verdict, held_back
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.remote import Remote
from knowledge_lake.review.sending import caught_up, send
from knowledge_lake.store import commits
from knowledge_lake.store.layout import KNOWLEDGE
from knowledge_lake.text import counted, one_line
from knowledge_lake.workspace.merging import merge


def sync(remote: Remote, rewritten: bool) -> list[str]:
    """Returns notes for the user."""
    queue = remote.queue
    if rewritten:
        queue.git.set_refs(dict.fromkeys(queue.git.refs(queue.refs.pulls)))
        # Ids are made of a fact's words, which may be what was purged.
        queue.remember("shown", dict.fromkeys(queue.recall("shown").keys() - {each.id for each in queue.pending()}))
        queue.remember("approved", dict.fromkeys(queue.recall("approved")))
    try:
        notes = remote.refresh(rewritten=rewritten)
    except KnowledgeError as error:
        note = f"Proposals were not synced; none is lost. {one_line(str(error), 400)}"
        _note_undelivered(remote, note)
        return [note]
    why_not = remote.attempt(lambda _: notes.extend(_deliver_all(remote)))
    tokenless = remote.no_token if os.environ.get("CI") else None  # There nobody will come with a token.
    _note_undelivered(remote, why_not or str(tokenless or ""))
    notes += (f"{each.id}: {held_back(each)}" for each in queue.pending() if each.held)
    if why_not:
        left = len(_unsent(queue))
        notes.append(f"{counted(left, 'proposal')} left. {why_not}" if left else why_not)
    return notes


def merge_waiting(queue: Queue, approve: Callable[[str, str], Verdict]) -> Iterator[str]:
    """Try each approval that waits for the forge's checks, at its very commit, and say what became of it."""
    for name, commit in queue.recall("waiting").items():
        try:
            verdict = approve(name, commit)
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


def _deliver_all(remote: Remote) -> Iterator[str]:
    yield from _restack(remote)
    close_rejected(remote)
    yield from _send(remote, _unsent(remote.queue))
    delete_merged(remote)
    if remote.forge:
        yield from _send(remote, _orphans(remote.queue))
        for proposal in remote.queue.pending():
            if caught_up(remote, proposal) != proposal:
                yield f"Merged {remote.workspace.trunk.name} into {proposal.id}, as both changed one file."


def _send(remote: Remote, proposals: Sequence[Proposal]) -> list[str]:
    """Send those that are branches of knowledge alone, and say what became of each."""
    sent = send(remote, [each for each in proposals if each.branch and not each.outside])
    return [f"{each.id}: {each.note or each.where}" for each in sent]


def _unsent(queue: Queue) -> list[Proposal]:
    return [each for each in queue.pending() if not (each.delivered or each.held)]


def _orphans(queue: Queue) -> list[Proposal]:
    """Branches that never had a pull request. The clone that pushed one may be gone, as those of CI soon are."""
    asked = {queue.id_of(pull) for pull in queue.pulls().values()}
    return [each for each in queue.pending() if each.delivered and each.ours and each.id not in asked]


def _note_undelivered(remote: Remote, why_not: str) -> None:
    queue, stuck = remote.queue, {}
    if why_not:
        orphans = _orphans(queue) if remote.failure or remote.no_token or remote.forge else []
        stuck = {str(each.branch): why_not for each in (*_unsent(queue), *orphans) if each.ours}
    queue.remember("undelivered", dict.fromkeys(queue.recall("undelivered")) | stuck)


def _restack(remote: Remote) -> Iterator[str]:
    """Make anew, on the remote's tip, each proposal that stands on history which the remote does not have."""
    store, trunk, tip, pending = remote.workspace.store, remote.workspace.trunk, remote.tip, remote.queue.pending()
    asked = "".join(f"{each.base}\n" for each in pending) + f"^{tip}\n"
    missing = set(store.git("rev-list", "--stdin", stdin=asked.encode()).split() if pending else ())
    for proposal in (each for each in pending if each.base in missing and each.ours and not each.outside):
        if store.changes(tip, trunk.commit, KNOWLEDGE) and store.git.is_ancestor(proposal.base, trunk.commit):
            continue  # What it builds on is only waiting to be pushed.
        merged = merge(store, proposal.base, proposal.commit, tip)
        if merged.conflicts:
            yield f"{proposal.id} changes {merged.conflicts[0].path}, which was rewritten on {trunk.name}. Reject it."
            continue
        message = f"{proposal.title}\n\n{TRAILER}: {proposal.id}"
        new = commits.build(store, merged.files, message, [tip], proposal.created_at)
        if (theirs := remote.branches().get(proposal.id)) and theirs.commit == proposal.commit:
            remote.push({proposal.id: new}, {proposal.id: proposal.commit})
        if not proposal.delivered:
            remote.queue.move(proposal, new)
        yield f"Moved {proposal.id} onto the present history of {trunk.name}."
