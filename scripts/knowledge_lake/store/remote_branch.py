"""One branch of a remote, which several clones fetch from and push to."""

from collections.abc import Callable, Mapping

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.git import Git, GitError

PUSH_ATTEMPTS = 8


def fetched_ref(remote: str, branch: str) -> str:
    """Where our own fetches put a remote's branch. `refs/remotes` is for the user's."""
    return f"refs/knowledge/remotes/{remote}/{branch}"


def newest(git: Git, remote: str, branch: str, refs: Mapping[str, str]) -> str | None:
    """The remote's tip as last seen, by the user's git or by ours. `refs` has those of the two that exist."""
    theirs = f"refs/remotes/{remote}/{branch}"
    ours, usual = refs.get(fetched_ref(remote, branch)), refs.get(theirs)
    if not (ours and usual) or ours == usual or not git.is_ancestor(usual, ours):
        return usual or ours
    # If their git once had our commit and has gone back, the branch was rewound after we fetched it.
    earlier = "".join(f"^{commit}\n" for commit in git("rev-list", "--walk-reflogs", "-100", theirs).split())
    return ours if git("rev-list", "-1", ours, "--stdin", stdin=earlier.encode()) else usual


class RemoteBranch:
    """`local` and `usual` are the user's refs for it; `tracking` and `agreed` are ours."""

    def __init__(self, git: Git, remote: str, name: str, *along: str) -> None:
        """`along` are folders of refs that each fetch brings too."""
        self.git, self.remote, self.name = git, remote, name
        self._along = [f"+{folder}*:{folder}*" for folder in along]
        self.local, self.usual = f"refs/heads/{name}", f"refs/remotes/{remote}/{name}"
        self.tracking = fetched_ref(remote, name)
        # The remote's tip when we last built on it. The tracking ref cannot say, since any fetch moves that.
        self.agreed = f"refs/knowledge/synced/{name}"

    def exchange(self, combined: Callable[[str | None], str | None]) -> tuple[str | None, str | None]:
        """Fetch, and push what `combined` makes of the remote's tip; again if another clone was first. Gives both."""
        remote, tries_left = self.fetch(), PUSH_ATTEMPTS
        while (tip := combined(remote)) and tip != remote:
            try:
                self.send(tip)
                break
            except GitError:
                tries_left, before = tries_left - 1, remote
                if not tries_left or (remote := self.fetch()) == before:
                    raise
        return remote, tip

    def fetch(self) -> str | None:
        """The remote's tip, or None if it has no such branch."""
        try:
            self.git.network(
                "fetch", "--quiet", "--no-prune", self.remote, f"+{self.local}:{self.tracking}", *self._along
            )
        except GitError as error:
            if not is_missing(error):
                raise
            return None
        return self.git.tip(self.tracking)

    def send(self, tip: str) -> None:
        """Push. The user's origin/main follows only if their branch has all that it then holds."""
        # Git moves it after any push, unless one refspec names the branch and another excludes it.
        unseen = [f"remote.{self.remote}.fetch={sign}{self.local}" for sign in ("", "^")]
        self.git.network("push", self.remote, f"{tip}:{self.local}", config=() if self.has(tip) else unseen)
        self.git.set_refs({self.agreed: tip, self.tracking: tip})

    def has(self, commit: str) -> bool:
        return self.git.is_ancestor(commit, self.local)

    def lost(self, commit: str, remote: str | None) -> KnowledgeError:
        # What was served stays so until someone decides.
        self.git.set_refs({self.tracking: commit, self.agreed: commit})
        return KnowledgeError(
            f"{self.name} on {self.remote} was rewritten or deleted: it no longer has {commit[:10]}. "
            "The branch here was neither changed nor pushed. If that was meant, as after purging a leak, run "
            "`knowledge sync --accept-rewrite`. If not, restore it: "
            f"git push --force-with-lease={self.name}:{(remote or '')[:10]} {self.remote} {commit[:10]}:{self.local}"
        )


def is_missing(error: KnowledgeError) -> bool:
    """Whether a fetch failed because the remote has no such branch."""
    return "couldn't find remote ref" in str(error)
