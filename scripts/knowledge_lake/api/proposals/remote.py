"""What the remote and its forge know of proposals, brought into this clone."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from knowledge_lake.api.proposals.hosting import find_forge
from knowledge_lake.api.workspace import Workspace
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.forges.model import NoToken, Pull
from knowledge_lake.review.markup import unquoted
from knowledge_lake.review.queue import Queue
from knowledge_lake.store.git import GitError
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.forges.client import Forge

_AT_ONCE = 200  # Refs on one command line.


class Remote:
    """Made for one operation. Nothing here holds the store's lock over the network."""

    def __init__(self, workspace: Workspace, queue: Queue, url: str) -> None:
        self.workspace, self.queue, self.git, self._url = workspace, queue, workspace.store.git, url
        self.name = workspace.trunk.remote
        self.tracked = f"refs/remotes/{self.name}/"
        self.no_token: NoToken | None = None
        self.failure: KnowledgeError | None = None
        self._fresh = False

    @cached_property
    def forge(self) -> "Forge | None":
        try:
            return find_forge(self.queue, self.workspace.trunk, self._url)
        except NoToken as error:
            self.no_token = error
            return None

    def turn(self) -> AbstractContextManager[int]:
        """One process at a time talks to the remote, or one's fetch could prune what another has just pushed."""
        return locked(self.workspace.local_dir / "remote.lock")

    def refresh(self, *, rewritten: bool = False) -> list[str]:
        """Fetch, and take in the forge's decisions, once. A failure is raised again without another wait."""
        if self.failure:
            raise self.failure
        if self._fresh:
            return []
        try:
            with self.turn():
                self.fetch(prune_rejections=rewritten)
                notes = self._follow(self.forge) if self.forge else []
        except KnowledgeError as error:
            self.failure = error
            raise
        self._fresh = True
        return notes

    def fetch(self, *, prune_rejections: bool = False) -> None:
        trunk, branches, shared = self.workspace.trunk, self.queue.branches, self.queue.rejections.shared
        # The trunk's is not forced: following a rewrite is for `sync`, and until then nothing may be pushed.
        wanted = [f"refs/heads/{trunk.name}:{trunk.tracking_ref}", f"+refs/heads/{branches}*:{self.tracked}{branches}*"]
        had = self.git.refs(shared)
        try:
            self.transfer("fetch", [*wanted, f"+{shared}*:{shared}*"], "--prune")
            if self.workspace.store.is_shallow() and self._has_unrelated_proposals():
                self.transfer("fetch", wanted, "--unshallow")
        except GitError as error:
            if "couldn't find remote ref" in str(error):
                raise KnowledgeError(f"{self.name} does not have {trunk.name} yet.") from None
            if "non-fast-forward" in str(error):
                raise KnowledgeError(f"{trunk.name} on {self.name} was rewritten.") from None
            raise
        finally:
            if not prune_rejections:  # A remote that was moved or mirrored may have lost them.
                self.git.set_refs(had)

    def _has_unrelated_proposals(self) -> bool:
        """Whether any starts from a commit that the trunk here does not reach, so that it cannot be reviewed."""
        proposals, trunk = f"--glob={self.tracked}{self.queue.branches}*", self.workspace.trunk.tracking_ref
        return bool(self.git("rev-list", "--max-parents=0", proposals, "--not", trunk))

    def transfer(self, verb: str, refspecs: list[str], *options: str) -> None:
        """Fetch or push."""
        for start in range(0, len(refspecs), _AT_ONCE):
            self.git.network(verb, *options, self.name, *refspecs[start : start + _AT_ONCE])

    def _follow(self, forge: "Forge") -> list[str]:
        """Take in the pull requests that changed since the last time, and say which were decided."""
        queue, known, cursor = self.queue, self.queue.pulls(), f"seen {forge.repository}"
        since = queue.recall("forge").get(cursor) if known else None
        listed = forge.pulls(since)
        ours = (pull for pull in listed if pull.state == "open" or pull.number in known or queue.branch_of(pull))
        news = [self._corrected(pull) for pull in ours if known.get(pull.number) != pull]
        self._fetch_heads(list((known | {pull.number: pull for pull in news}).values()))
        moved = [pull for pull in news if pull.number not in known or known[pull.number].state != pull.state]
        rejected = self._record_closed(forge, [pull for pull in moved if pull.state == "closed"])
        with self.workspace.store.lock():
            self.git.set_refs(dict.fromkeys(self._outdated_refs(moved, known)))
            queue.note_pulls(news)
            queue.remember("forge", {cursor: max((pull.updated for pull in listed), default=since)})
        merged = (pull for pull in moved if pull.state == "merged" and pull.number in known and queue.branch_of(pull))
        return [*(f"{queue.id_of(pull)} was approved: {pull.url}" for pull in merged), *rejected]

    def _outdated_refs(self, moved: list[Pull], known: Mapping[int, Pull]) -> list[str]:
        """Unsent rejections of pull requests that were reopened, and the heads of hand-written ones that ended."""
        queue = self.queue
        reopened = {pull.commit for pull in moved if pull.number in known and pull.state != "closed"}
        withdrawn = [each.ref for each in queue.rejections.all() if each.commit in reopened and not each.delivered]
        ended = [pull for pull in moved if pull.state != "open" and not queue.branch_of(pull)]
        return [*withdrawn, *(queue.heads + queue.id_of(pull) for pull in ended)]

    def _corrected(self, pull: Pull) -> Pull:
        # Gitea calls it closed when someone merged the branch with git and then deleted it.
        by_hand = pull.state == "closed" and self.git.is_ancestor(pull.commit, self.workspace.trunk.commit)
        return pull._replace(state="merged") if by_hand else pull

    def _fetch_heads(self, pulls: list[Pull]) -> None:
        heads, have = self.queue.heads, self.git.refs(self.queue.heads)
        by_hand = (pull for pull in pulls if pull.state == "open" and not self.queue.branch_of(pull))
        wanted = [pull.number for pull in by_hand if have.get(f"{heads}pr-{pull.number}") != pull.commit]
        with suppress(GitError):  # A forge makes the ref a moment after the pull request; the next refresh gets it.
            self.transfer("fetch", [f"+refs/pull/{number}/head:{heads}pr-{number}" for number in wanted])

    def _record_closed(self, forge: "Forge", pulls: list[Pull]) -> list[str]:
        from knowledge_lake import secrets

        recorded = {rejection.commit for rejection in self.queue.rejections.all()}
        pulls = [pull for pull in pulls if pull.commit not in recorded]
        absent = [pull for pull in pulls if not self.git.commit_of(pull.commit)]
        with suppress(GitError):  # Its commits may have been purged.
            self.transfer("fetch", [f"refs/pull/{pull.number}/head" for pull in absent])
        commits = [pull.commit for pull in pulls if pull not in absent or self.git.commit_of(pull.commit)]
        summaries, notes = self.queue.summaries(commits, self.workspace.trunk), []
        for pull in pulls:
            summary = summaries.get(pull.commit)
            # One that also changed code may have been closed for the code's sake.
            if summary and summary.files and not summary.outside:
                comment = unquoted(forge.last_comment(pull.number) or "")
                reason = one_line(secrets.mask(comment), 1000) or f"{pull.url} was closed"
                proposal = summary.proposal(self.queue.id_of(pull), pull.commit, pull.url)
                self.queue.rejections.add(proposal, reason)
                notes.append(f"{proposal.id} was rejected: {reason}")
        return notes
