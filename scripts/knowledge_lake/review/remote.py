"""What the remote and its forge know of proposals, brought into this clone."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.review.closed import record_closed
from knowledge_lake.review.contents import fact_in
from knowledge_lake.review.forges.finding import find_forge
from knowledge_lake.review.forges.model import NoToken, Pull
from knowledge_lake.review.heads import touching
from knowledge_lake.review.model import Place
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.refs import Ref
from knowledge_lake.store.git import GitError
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.store.trunk import trunk_refspec
from knowledge_lake.text import counted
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

    def refresh(self, *, rewritten: bool = False, again: bool = False) -> list[str]:
        """Fetch, and take in the forge's decisions, once. A failure is raised again without another wait."""
        if self.failure:
            raise self.failure
        if self._fresh and not again:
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
        moved = [pull for pull in news if pull.number not in known or known[pull.number].state != pull.state]
        recorded = {rejection.commit for rejection in queue.rejections.all()}
        closed = [pull for pull in moved if pull.state == "closed" and pull.commit not in recorded]
        opened = [pull for pull in (known | {pull.number: pull for pull in news}).values() if pull.state == "open"]
        by_hand, unread = touching(queue, forge, [pull for pull in (*closed, *opened) if not queue.branch_of(pull)])
        self._fetch_heads(forge, [pull for pull in by_hand if pull.state == "open"])
        closed = [pull for pull in closed if queue.branch_of(pull) or pull in by_hand]
        lapsed = [pull for pull in closed if not forge.decided(pull.number)]
        news = [pull._replace(state="lapsed") if pull in lapsed else pull for pull in news]
        refused = self._at_hand(forge, [pull for pull in closed if pull not in lapsed])
        notes = list(record_closed(queue, forge, self.workspace.trunk, refused)) if refused else []
        notes += (
            f"{pull.url} was closed by a bot or an outsider, which is no rejection."
            for pull in lapsed
            if known.get(pull.number, pull).state == "open"
        )
        if unread:
            notes.append(f"{counted(unread, 'open pull request')} may touch the store; the next sync asks the forge.")
        for pull in moved:
            if pull.state == "merged" and known.get(pull.number, pull).commit != pull.commit:
                self._note_left_out(known[pull.number].commit, str(self.workspace.trunk.tracking))
        with self.workspace.store.lock():
            self.git.set_refs(dict.fromkeys(self._outdated_refs(moved, known)))
            queue.note_pulls(news)
            queue.remember("forge", {cursor: max((pull.updated for pull in listed), default=since)})
        merged = (pull for pull in moved if pull.state == "merged" and pull.number in known and queue.branch_of(pull))
        return [*(f"{queue.id_of(pull)} was approved: {pull.url}" for pull in merged), *notes]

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

    def _fetch_heads(self, forge: "Forge", pulls: list[Pull]) -> None:
        heads, have = self.queue.refs.pulls, self.git.refs(self.queue.refs.pulls)
        wanted = [pull.number for pull in pulls if have.get(f"{heads}pr-{pull.number}") != pull.commit]
        with suppress(GitError):  # A forge makes the ref a moment after the pull request; the next refresh gets it.
            self.transfer("fetch", [f"+{forge.head_ref.format(number)}:{heads}pr-{number}" for number in wanted])

    def _at_hand(self, forge: "Forge", pulls: list[Pull]) -> list[Pull]:
        """Those whose commits are here, or could be fetched."""
        absent = [pull for pull in pulls if not self.git.commit_of(pull.commit)]
        with suppress(GitError):  # Its commits may have been purged.
            self.transfer("fetch", [forge.head_ref.format(pull.number) for pull in absent])
        return [pull for pull in pulls if pull not in absent or self.git.commit_of(pull.commit)]
