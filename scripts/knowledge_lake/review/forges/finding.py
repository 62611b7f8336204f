"""Finding the forge behind a store's remote."""

from typing import TYPE_CHECKING

from knowledge_lake.review.forges.address import Address, address_of, token_at_hand, variables
from knowledge_lake.review.forges.model import ForgeError, NoToken
from knowledge_lake.review.queue import Queue
from knowledge_lake.store.git import Git, GitError
from knowledge_lake.store.trunk import Trunk

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge

_KNOWN = {"github.com": "github", "codeberg.org": "gitea", "gitea.com": "gitea", "gitlab.com": "gitlab"}


def find_forge(queue: Queue, trunk: Trunk, remote_url: str) -> "Forge | None":
    """None for a plain git remote. Raises NoToken, and ForgeError if the host cannot be asked what it is."""
    settings = trunk.settings["forge"]
    address = None if settings["kind"] in ("git", "gitlab") else address_of(remote_url, settings.get("url"))
    if address is None:
        return None
    kind = detected_kind(queue, address) if settings["kind"] == "auto" else settings["kind"]
    if kind in ("git", "gitlab"):
        return None
    token = token_at_hand(kind, address, remote_url) or _stored_password(queue.store.git, address)
    if not token or not (token.isascii() and token.isprintable()):
        usual = variables(kind, address.host)[-1] if kind == "github" else "GITEA_TOKEN"
        raise NoToken(f"There is no token for {address.host}. Set {usual}.")
    from knowledge_lake.review.forges.gitea import Gitea
    from knowledge_lake.review.forges.github import GitHub

    return (GitHub if kind == "github" else Gitea)(address.api(kind), address.repository, trunk.name, token)


def detected_kind(queue: Queue, address: Address) -> str:
    if known := _KNOWN.get(address.host) or queue.recall("forge").get(address.home):
        return str(known)
    from knowledge_lake.review.forges.gitea import is_gitea

    try:
        kind = "gitea" if is_gitea(address.home) else "git"
    except ForgeError:
        if not address.over_ssh:
            raise
        kind = "git"  # Many SSH hosts serve no pages at all.
    queue.remember("forge", {address.home: kind})
    return kind


def _stored_password(git: Git, address: Address) -> str | None:
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
    try:
        answer = git("credential", "fill", stdin=f"url={address.home}/{address.repository}.git\n\n".encode(), env=quiet)
    except GitError:
        return None
    return next((line.partition("=")[2] for line in answer.splitlines() if line.startswith("password=")), None)
