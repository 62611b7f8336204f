"""One branch of a remote, which several clones fetch from and push to."""

from collections.abc import Mapping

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
    """`local`, `tracking` and `agreed` are the refs that this clone keeps for it."""

    def __init__(self, git: Git, remote: str, name: str) -> None:
        self.git, self.remote, self.name = git, remote, name
        self.local = f"refs/heads/{name}"
        self.tracking = fetched_ref(remote, name)
        self.usual = f"refs/remotes/{remote}/{name}"
        # The remote's tip when we last built on it. The tracking ref cannot say, since any fetch moves that.
        self.agreed = f"refs/knowledge/synced/{name}"

    def fetch(self) -> str | None:
        """The remote's tip, or None if it has no such branch."""
        try:
            self.git.network("fetch", "--quiet", self.remote, f"+{self.local}:{self.tracking}")
        except GitError as error:
            if "couldn't find remote ref" not in str(error):
                raise
            return None
        return self.git.commit_of(self.tracking)

    def push(self, tip: str, fetched: str | None, attempt: int) -> bool:
        """False if another clone has pushed since `fetched`. On the last `attempt`, counted from 0, that is raised."""
        try:
            self.send(tip)
        except GitError:
            if attempt == PUSH_ATTEMPTS - 1 or self.fetch() == fetched:
                raise
            return False
        return True

    def send(self, tip: str) -> None:
        """Push. The user's origin/main follows only if their branch has all that it then holds."""
        # Git moves it after any push, unless a refspec names the branch and another excludes it.
        unseen = [f"remote.{self.remote}.fetch={sign}{self.local}" for sign in ("", "^")]
        seen = self.git.is_ancestor(tip, self.local)
        self.git.network("push", self.remote, f"{tip}:{self.local}", config=() if seen else unseen)
        self.git.set_refs({self.agreed: tip, self.tracking: tip})

    def lost(self, commit: str) -> KnowledgeError:
        return KnowledgeError(
            f"{self.name} on {self.remote} was rewritten or deleted: it no longer has {commit[:10]}. "
            "The branch here was neither changed nor pushed. If that was meant, as after purging a leak, run "
            "`knowledge sync --accept-rewrite`. If not, restore it: "
            f"git push --force-with-lease {self.remote} {self.name}"
        )
