"""The remote's proposals and decisions, brought into this clone; and the one way to push to it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.review.forges.finding import find_forge
from knowledge_lake.review.forges.model import NoToken
from knowledge_lake.review.pulls import follow
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.records import note_left_out
from knowledge_lake.review.refs import Ref
from knowledge_lake.store.git import GitError
from knowledge_lake.store.remote_branch import is_missing
from knowledge_lake.store.trunk import trunk_refspec
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge

_AT_ONCE = 200  # Refs on one command line.


class Remote:
    """Made for one operation. Nothing here holds the store's lock over the network."""

    def __init__(self, queue: Queue, url: str) -> None:
        self.queue, self.workspace, self.git, self._url = queue, queue.workspace, queue.git, url
        self.name = self.workspace.trunk.remote
        self.no_token: NoToken | None = None
        self.failure: KnowledgeError | None = None
        self._fresh = False

    @classmethod
    def of(cls, queue: Queue) -> "Remote | None":
        url = queue.git.url_of(queue.workspace.trunk.remote)
        return None if url is None or queue.workspace.past_commit else cls(queue, url)

    @cached_property
    def forge(self) -> "Forge | None":
        try:
            return find_forge(self.queue, self.workspace.trunk, self._url)
        except NoToken as error:
            self.no_token = error
            return None

    @property
    def tip(self) -> str:
        """Of its trunk, as last fetched."""
        return str(self.workspace.trunk.tracking)

    def branches(self) -> Mapping[str, Ref]:
        """By proposal's id, as last fetched."""
        return self.queue.refs.under(self.queue.refs.fetched)

    def turn(self) -> AbstractContextManager[int]:
        """One process at a time talks to the remote, or one's fetch could prune what another has just pushed."""
        return locked(self.workspace.local_dir / "remote.lock")

    def attempt(self, work: Callable[["Remote"], object]) -> str | None:
        """Run `work` on fresh news of the remote. If it fails, say why it stays queued."""
        try:
            self.refresh()
            with self.turn():
                work(self)
        except KnowledgeError as error:
            return f"Queued until the next `knowledge sync`. {one_line(str(error), 400)}"
        return None

    def refresh(self, *, rewritten: bool = False, again: bool = False) -> list[str]:
        """Fetch, and take in the forge's decisions, once. A failure is raised again without another wait."""
        if self.failure:
            raise self.failure
        if self._fresh and not again:
            return []
        try:
            with self.turn():
                self.fetch(prune_rejections=rewritten)
                notes = follow(self.queue, self.forge, partial(self.transfer, "fetch")) if self.forge else []
                refs = sorted(each.ref for each in self.queue.rejections.all())  # `sync` fetches them too.
                if notes or refs != self.queue.recall("fetched").get("rejections", []):
                    self.queue.forget_rejected()
                    self.queue.remember("fetched", {"rejections": refs})
        except KnowledgeError as error:
            self.failure = error
            raise
        self._fresh = True
        return notes

    def fetch(self, *, prune_rejections: bool = False) -> None:
        store, trunk, refs = self.workspace.store, self.workspace.trunk, self.queue.refs
        # The trunk's is not forced: following a rewrite is for `sync`, and until then nothing may be pushed.
        wanted = [trunk_refspec(store, trunk), f"+{refs.local}*:{refs.fetched}*"]
        had, usual, before = refs.under(refs.rejected), refs.under(refs.usual), self.branches()
        try:
            self.transfer("fetch", [*wanted, f"+{refs.rejected}*:{refs.rejected}*"], "--prune", "--no-auto-maintenance")
            # One that starts from a commit which the trunk here does not reach could not be reviewed.
            unrelated = ("rev-list", "--max-parents=0", f"--glob={refs.fetched}*", "--not", trunk.tracking_ref)
            if store.is_shallow() and self.git(*unrelated):
                self.transfer("fetch", wanted, "--unshallow")
        except GitError as error:
            if is_missing(error):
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
                note_left_out(self.queue, before[name].commit, ref.commit)

    def push(self, commits: Mapping[str, str], expected: Mapping[str, str] | None = None) -> None:
        """Set branches by proposal's id, or delete those given no commit. Only one as `expected` is overwritten."""
        local, fetched = self.queue.refs.local, self.queue.refs.fetched
        leases = [f"--force-with-lease={local}{name}:{commit}" for name, commit in (expected or {}).items()]
        self.transfer("push", [f"{commit}:{local}{name}" for name, commit in commits.items()], *leases)
        self.git.set_refs({fetched + name: commit for name, commit in commits.items()})

    def transfer(self, verb: str, refspecs: list[str], *options: str) -> None:
        """Fetch or push."""
        for start in range(0, len(refspecs), _AT_ONCE):
            some = refspecs[start : start + _AT_ONCE]
            # A push moves the user's origin/BRANCH, unless a refspec names the branch and another excludes it.
            pushed = (spec.partition(":")[2] for spec in some if verb == "push")
            unseen = [f"remote.{self.name}.fetch={sign}{ref}" for ref in pushed for sign in ("", "^")]
            self.git.network(verb, *options, self.name, *some, config=unseen)
