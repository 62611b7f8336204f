"""What this clone already knows of the things that are proposed. Nothing here uses the network."""

import re
from collections.abc import Sequence

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.model import Fact
from knowledge_lake.review.contents import TRAILER, fact_in
from knowledge_lake.review.model import Place, Proposal, Verdict, digest, id_digest
from knowledge_lake.review.queue import Queue
from knowledge_lake.store.layout import FILE_LIMIT


class EndedIds:
    """Those of pull requests and rejections, which a new proposal cannot have."""

    def __init__(self, queue: Queue) -> None:
        self._ids = {queue.id_of(pull) for pull in queue.pulls().values()}
        self._rejected = {rejection.key for rejection in queue.rejections.all()}

    def __contains__(self, name: object) -> bool:
        return name in self._ids or id_digest(str(name)) in self._rejected


def fact_ids(pending: Sequence[Proposal]) -> set[str]:
    return {fact.id for proposal in pending for fact in proposal.facts}


class Verdicts:
    """On all that is among `pending` or was rejected; with `left_out`, also on what reviewers dropped or reworded."""

    def __init__(self, queue: Queue, pending: Sequence[Proposal], *, left_out: bool = False) -> None:
        known = [(place, Verdict(each.id, "pending", where=each.where)) for each in pending for place in each.places()]
        known += ((place, each.verdict()) for each in queue.rejections.all() for place in each.places)
        known += ((place, Verdict(place.digest, "left out")) for place in queue.rejections.left_out() if left_out)
        self._by_digest: dict[str, list[tuple[Place, Verdict]]] = {}
        for place, verdict in known:
            self._by_digest.setdefault(place.digest, []).append((place, verdict))

    def on(self, fact: Fact) -> Verdict | None:
        new = Place.of(fact)
        return next((verdict for old, verdict in self._by_digest.get(new.digest, ()) if old.covers(new)), None)

    def on_words(self, body: str) -> Verdict | None:
        """Wherever they were said to hold."""
        return next((verdict for _, verdict in self._by_digest.get(digest(body), ())), None)


def refuse(queue: Queue, fact: Fact, pending: Sequence[Proposal]) -> None:
    """Raise KnowledgeError if the same is among `pending`, or was rejected."""
    if verdict := Verdicts(queue, pending).on(fact):
        if verdict.status == "pending":
            raise KnowledgeError(f"This is already pending as {verdict.id}: {verdict.where}")
        raise KnowledgeError(f"This was proposed before, and rejected: {verdict.reason}")


def note_left_out(queue: Queue, proposed: str, now: str) -> None:
    """Record the claims that a reviewer dropped or reworded with git, or on the forge."""
    summary = queue.summaries.of([proposed]).get(proposed)
    if summary and summary.made_as:
        files = queue.git.blobs((f"{now}:{queue.store.prefix}{path}" for path in summary.facts), limit=FILE_LIMIT)
        kept = filter(None, map(fact_in, summary.facts, files))
        queue.rejections.leave_out(summary.proposal("", proposed, "").claims_not_in(kept))


def decided(queue: Queue, name: str) -> Verdict | None:
    """What became of a proposal that is not pending."""
    for pull in queue.pulls().values():
        if pull.state == "merged" and queue.id_of(pull) == name:
            return Verdict(name, "approved", where=pull.url)
    for rejection in queue.rejections.named(name):
        return rejection.verdict(name)
    if not re.fullmatch(r"[\w.-]+", name):
        return None
    trailer = f"--grep=^ *{TRAILER}: {name.replace('.', '[.]')}$"
    has_fact = queue.workspace.read(lambda catalog: name in catalog)  # A squashed merge may have lost the trailer.
    if has_fact or queue.git("rev-list", "-1", trailer, queue.workspace.trunk.commit):
        return Verdict(name, "approved")
    return None
