"""Ending decided proposals on the remote."""

from knowledge_lake.review.contents import made_as
from knowledge_lake.review.markup import quoted
from knowledge_lake.review.model import id_digest, is_named
from knowledge_lake.review.remote import Remote


def close_rejected(remote: Remote) -> None:
    """Close the pull requests of rejections that were made here, and share the records of decisions."""
    queue, rejections = remote.queue, remote.queue.rejections
    queued, waiting = queue.refs.under(queue.refs.rejecting), [each for each in rejections.all() if not each.delivered]
    opened = {id_digest(name): pull for name, pull in queue.open_pulls().items()}
    rejected = {rejection.commit for rejection in waiting}
    for rejection in waiting:
        pull = opened.get(rejection.key)
        # Its branch may have gained commits while the rejection waited.
        if remote.forge and pull and remote.git.is_ancestor(rejection.commit, pull.commit):
            remote.forge.close(pull.number, quoted(rejection.reason))
            queue.note_pulls([opened.pop(rejection.key)._replace(state="closed")])
            rejected.add(pull.commit)
    records = rejections.outgoing()
    # One that is there already is only being rid of its words.
    remote.transfer("push", [f"+{commit}:{ref}" for ref, commit in records.items()])
    rejections.mark_delivered(records, queued)
    _delete(remote, rejected)
    if waiting or records:
        queue.forget_rejected()


def delete_merged(remote: Remote) -> None:
    """Delete the remote's branches for what the remote's trunk now has, however it was merged."""
    if not remote.branches():
        return
    queue, tip = remote.queue, remote.tip
    done = set(remote.git("for-each-ref", f"--merged={tip}", "--format=%(objectname)", queue.refs.fetched).split())
    done |= {pull.commit for pull in queue.pulls().values() if pull.state == "merged"}
    # Deleting the branch of an open pull request would close it, which is a rejection.
    unwatched = [each for each in queue.undecided() if each.delivered and not each.number]
    _delete(remote, done | queue.landed(unwatched, tip))


def _delete(remote: Remote, commits: set[str]) -> None:
    """The remote's branches that are at one of these, if we made all of them."""
    found = [ref for ref in remote.branches().values() if ref.commit in commits]
    summaries = remote.queue.summaries.of([ref.commit for ref in found])
    makers = {ref: summaries[ref.commit].made_as if ref.commit in summaries else made_as(ref.body) for ref in found}
    updated = remote.queue.recall("updated")  # By the forge, at our request.
    ours = {ref.name: ref.commit for ref in found if is_named(ref.name, makers[ref]) or ref.commit in updated}
    remote.push(dict.fromkeys(ours, ""), ours)
