"""What the remote and its forge know of proposals, brought into this clone."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.review.contents import fact_in
from knowledge_lake.review.forges.finding import find_forge
from knowledge_lake.review.forges.model import NoToken, Pull
from knowledge_lake.review.markup import unquoted
from knowledge_lake.review.model import Place
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.refs import Ref
from knowledge_lake.store.git import GitError
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.store.trunk import trunk_refspec
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge

_AT_ONCE = 200  # Refs on one command line.


class Remote:
    """Made for one operation. Nothing here holds the store's lock over the network."""

    def __init__(self, workspace: Workspace, queue: Queue, url: str) -> None:
        self.workspace, self.queue, self.git, self._url = workspace, queue, workspace.store.git, url
        self.name = workspace.trunk.remote
        self.tracked = queue.refs.fetched(self.name)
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
                refs = sorted(each.ref for each in self.queue.rejections.all())  # `sync` fetches them too.
                if notes or refs != self.queue.recall("fetched").get("rejections", []):
                    self.queue.forget_rejected(self.workspace.trunk)
                    self.queue.remember("fetched", {"rejections": refs})
        except KnowledgeError as error:
            self.failure = error
            raise
        self._fresh = True
        return notes

    def fetch(self, *, prune_rejections: bool = False) -> None:
        trunk, refs = self.workspace.trunk, self.queue.refs
        # The trunk's is not forced: following a rewrite is for `sync`, and until then nothing may be pushed.
        wanted = [trunk_refspec(self.workspace.store, self.workspace.trunk), f"+{refs.local}*:{self.tracked}*"]
        had, usual, before = refs.under(refs.rejected), refs.under(refs.usual(self.name)), self.branches()
        try:
            self.transfer("fetch", [*wanted, f"+{refs.rejected}*:{refs.rejected}*"], "--prune", "--no-auto-maintenance")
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
                lost = had.keys() - refs.under(refs.rejected)
                self.git.set_refs({refs.rejected + name: had[name].commit for name in lost})
        self.queue.remember("fetched", {"usual": [ref.commit for ref in usual.values()]})
        for name, ref in self.branches().items():
            if name in before and before[name].commit != ref.commit:
                self._note_left_out(before[name].commit, ref.commit)

    def _note_left_out(self, proposed: str, now: str) -> None:
        """Record the claims that a reviewer dropped or reworded with git, or on the forge."""
        store, known = self.workspace.store, self.git.commit_of(proposed)
        summary = self.queue.summaries([proposed], self.workspace.trunk).get(proposed) if known else None
        claims = summary.proposal("", proposed, "").claims() if summary and summary.made_as else []
        files = self.git.blobs((f"{now}:{store.prefix}{fact.path}" for fact in claims), limit=FILE_LIMIT)
        kept = (
            fact_in(fact.path, data) if isinstance(data, bytes) else None
            for fact, data in zip(claims, files, strict=True)
        )
        places = [Place.of(fact) for fact in kept if fact]
        self.queue.rejections.leave_out([fact for fact in claims if Place.of(fact) not in places])

    def branches(self) -> dict[str, Ref]:
        """The remote's, by proposal's id."""
        return self.queue.refs.under(self.tracked)

    def _has_unrelated_proposals(self) -> bool:
        """Whether any starts from a commit that the trunk here does not reach, so that it cannot be reviewed."""
        trunk = self.workspace.trunk.tracking_ref
        return bool(self.git("rev-list", "--max-parents=0", f"--glob={self.tracked}*", "--not", trunk))

    def transfer(self, verb: str, refspecs: list[str], *options: str) -> None:
        """Fetch or push."""
        for start in range(0, len(refspecs), _AT_ONCE):
            some = refspecs[start : start + _AT_ONCE]
            # A push moves the user's origin/BRANCH, unless a refspec names the branch and another excludes it.
            pushed = (spec.partition(":")[2] for spec in some if verb == "push")
            unseen = [f"remote.{self.name}.fetch={sign}{ref}" for ref in pushed for sign in ("", "^")]
            self.git.network(verb, *options, self.name, *some, config=unseen)

    def push(self, refs: Mapping[str, str], expected: Mapping[str, str] | None = None) -> None:
        """Set refs on the remote, or delete those given no commit. Only one that is as `expected` is overwritten."""
        leases = [f"--force-with-lease={ref}:{commit}" for ref, commit in (expected or {}).items()]
        self.transfer("push", [f"{commit}:{ref}" for ref, commit in refs.items()], *leases)
        local = self.queue.refs.local
        self.git.set_refs({ref.replace(local, self.tracked, 1): refs[ref] for ref in refs if ref.startswith(local)})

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
        for pull in moved:
            if pull.state == "merged" and known.get(pull.number, pull).commit != pull.commit:
                self._note_left_out(known[pull.number].commit, str(self.workspace.trunk.tracking))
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
        return [*withdrawn, *(queue.refs.pulls + queue.id_of(pull) for pull in ended)]

    def _corrected(self, pull: Pull) -> Pull:
        # Gitea calls it closed when someone merged the branch with git and then deleted it.
        by_hand = pull.state == "closed" and self.git.is_ancestor(pull.commit, self.workspace.trunk.commit)
        return pull._replace(state="merged") if by_hand else pull

    def _fetch_heads(self, pulls: list[Pull]) -> None:
        heads, have = self.queue.refs.pulls, self.git.refs(self.queue.refs.pulls)
        by_hand = (pull for pull in pulls if pull.state == "open" and not self.queue.branch_of(pull))
        wanted = [pull.number for pull in by_hand if have.get(f"{heads}pr-{pull.number}") != pull.commit]
        with suppress(GitError):  # A forge makes the ref a moment after the pull request; the next refresh gets it.
            self.transfer("fetch", [f"+refs/pull/{number}/head:{heads}pr-{number}" for number in wanted])

    def _record_closed(self, forge: "Forge", pulls: list[Pull]) -> list[str]:
        from knowledge_lake.text import secrets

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
                self.queue.reject(proposal, reason, self.workspace.trunk)
                notes.append(f"{proposal.id} was rejected: {reason}")
        return notes
