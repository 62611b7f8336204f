"""Taking in what became of pull requests on the forge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from knowledge_lake.review.contents import is_knowledge
from knowledge_lake.review.forges.model import ForgeError, Pull
from knowledge_lake.review.markup import unquoted
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.records import note_left_out
from knowledge_lake.store.git import GitError
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge

Fetch = Callable[[list[str]], None]

_AT_ONCE = 200  # To list a pull request's files costs a request, of which a workflow has 1,000 an hour.


def follow(queue: Queue, forge: "Forge", fetch: Fetch) -> list[str]:
    """Take in those that changed since the last time, and say which were decided."""
    known, cursor = queue.pulls(), f"seen {forge.repository}"
    since = queue.recall("forge").get(cursor) if known else None
    listed = forge.pulls(since)
    ours = (pull for pull in listed if pull.state == "open" or pull.number in known or queue.branch_of(pull))
    news = {pull.number: _corrected(queue, pull) for pull in ours if known.get(pull.number) != pull}
    moved = [pull for pull in news.values() if pull.number not in known or known[pull.number].state != pull.state]
    recorded = {rejection.commit for rejection in queue.rejections.all()}
    closed = [pull for pull in moved if pull.state == "closed" and pull.commit not in recorded]
    opened = [pull for pull in (known | news).values() if pull.state == "open"]
    by_hand, unread = _touching(queue, forge, [pull for pull in (*closed, *opened) if not queue.branch_of(pull)])
    _fetch_heads(queue, forge, fetch, [pull for pull in by_hand if pull.state == "open"])

    notes, refused = [], []
    for pull in moved:
        before = known.get(pull.number)
        if pull.state == "merged" and before:
            if before.commit != pull.commit:
                note_left_out(queue, before.commit, str(queue.workspace.trunk.tracking))
            if queue.branch_of(pull):
                notes.append(f"{queue.id_of(pull)} was approved: {pull.url}")
        elif pull in closed and (queue.branch_of(pull) or pull in by_hand):
            if forge.decided(pull.number):
                refused.append(pull)
                continue
            news[pull.number] = pull._replace(state="lapsed")
            if before and before.state == "open":
                notes.append(f"{pull.url} was closed by a bot or an outsider, which is no rejection.")
    notes += _reject(queue, forge, fetch, refused) if refused else ()
    if unread:
        notes.append(f"{counted(unread, 'open pull request')} may touch the store; the next sync asks the forge.")

    with queue.store.lock():
        reopened = {pull.commit for pull in moved if pull.number in known and pull.state != "closed"}
        unsent = (each.ref for each in queue.rejections.all() if each.commit in reopened and not each.delivered)
        ended = (pull for pull in moved if pull.state != "open" and not queue.branch_of(pull))
        queue.git.set_refs(dict.fromkeys([*unsent, *(queue.refs.pulls + queue.id_of(pull) for pull in ended)]))
        queue.note_pulls(news.values())
        queue.remember("forge", {cursor: max((pull.updated for pull in listed), default=since)})
    return notes


def _corrected(queue: Queue, pull: Pull) -> Pull:
    # Gitea calls it closed when someone merged the branch with git and then deleted it.
    by_hand = pull.state == "closed" and queue.git.is_ancestor(pull.commit, queue.workspace.trunk.commit)
    return pull._replace(state="merged") if by_hand else pull


def _touching(queue: Queue, forge: "Forge", pulls: Sequence[Pull]) -> tuple[list[Pull], int]:
    """Those that touch the store, and how many are left to ask about next time. Each commit is asked about once.

    The others, most of a project's, are never fetched.
    """
    known = queue.recall("touching")
    new = sorted((pull for pull in pulls if pull.commit not in known), key=lambda pull: -pull.updated)[:_AT_ONCE]
    if new:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(8) as pool:
            answers = dict(pool.map(lambda pull: (pull.commit, _touches(queue, forge, pull)), new))
        queue.remember("touching", dict.fromkeys(known.keys() - {pull.commit for pull in pulls}) | answers)
        known |= answers
    return [pull for pull in pulls if known.get(pull.commit)], sum(known.get(pull.commit) is None for pull in pulls)


def _touches(queue: Queue, forge: "Forge", pull: Pull) -> bool | None:
    listed = False
    try:
        for path in forge.files(pull.number):
            if is_knowledge(queue.store, path):
                return True
            listed = True
    except ForgeError as error:
        return True if error.status in (404, 422) else None  # It cannot list them, so git must.
    return not listed


def _fetch_heads(queue: Queue, forge: "Forge", fetch: Fetch, pulls: Sequence[Pull]) -> None:
    heads = queue.refs.pulls
    have = {(ref.name, ref.commit) for ref in queue.refs.under(heads).values()}
    wanted = [pull for pull in pulls if (queue.id_of(pull), pull.commit) not in have]
    with suppress(GitError):  # A forge makes the ref a moment after the pull request; the next refresh gets it.
        fetch([f"+{forge.head_ref.format(pull.number)}:{heads}{queue.id_of(pull)}" for pull in wanted])


def _reject(queue: Queue, forge: "Forge", fetch: Fetch, pulls: Sequence[Pull]) -> Iterator[str]:
    """Record as a rejection each whose commit is here or can be fetched, and say so."""
    from knowledge_lake.text import secrets

    absent = [pull for pull in pulls if not queue.git.commit_of(pull.commit)]
    with suppress(GitError):  # Its commits may have been purged.
        fetch([forge.head_ref.format(pull.number) for pull in absent])
    summaries = queue.summaries.of([pull.commit for pull in pulls])
    for pull in pulls:
        summary = summaries.get(pull.commit)
        # One that also changed code may have been closed for the code's sake.
        if summary and summary.files and not summary.outside:
            comment = unquoted(forge.last_comment(pull.number) or "")
            reason = one_line(secrets.mask(comment), 1000) or f"{pull.url} was closed"
            queue.reject(summary.proposal(queue.id_of(pull), pull.commit, pull.url), reason)
            yield f"{queue.id_of(pull)} was rejected: {reason}"
