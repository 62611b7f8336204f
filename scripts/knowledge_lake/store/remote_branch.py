"""One branch of a remote, which several clones fetch from and push to."""

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.git import Git, GitError

PUSH_ATTEMPTS = 8


class RemoteBranch:
    """`local`, `tracking` and `agreed` are the refs that this clone keeps for it."""

    def __init__(self, git: Git, remote: str, name: str) -> None:
        self.git, self.remote, self.name = git, remote, name
        self.local = f"refs/heads/{name}"
        self.tracking = f"refs/remotes/{remote}/{name}"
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
            self.git.network("push", self.remote, f"{tip}:{self.local}")
        except GitError:
            if attempt == PUSH_ATTEMPTS - 1 or self.fetch() == fetched:
                raise
            return False
        self.git.set_refs({self.agreed: tip, self.tracking: tip})
        return True

    def lost(self, commit: str) -> KnowledgeError:
        return KnowledgeError(
            f"{self.name} on {self.remote} was rewritten or deleted: it no longer has {commit[:10]}. "
            "The branch here was neither changed nor pushed. If that was meant, as after purging a leak, run "
            "`knowledge sync --accept-rewrite`. If not, restore it: "
            f"git push --force-with-lease {self.remote} {self.name}"
        )
