"""Finding the forge behind a store's remote."""

import os
from typing import TYPE_CHECKING

from knowledge_lake.review.forges.address import KNOWN, PROPOSING, Address, address_of, token_at_hand, variables
from knowledge_lake.review.forges.model import ForgeError, NoToken
from knowledge_lake.review.notes import Notes
from knowledge_lake.review.queue import Queue
from knowledge_lake.store.git import Git, GitError
from knowledge_lake.store.trunk import Trunk

if TYPE_CHECKING:
    from knowledge_lake.review.forges.client import Forge


def find_forge(queue: Queue, trunk: Trunk, remote_url: str) -> "Forge | None":
    """None for a plain git remote. Raises NoToken, and ForgeError if the host cannot be asked what it is."""
    settings, git = trunk.settings["forge"], queue.store.git
    address = None if settings["kind"] == "git" else address_of(remote_url, settings.get("url"), git)
    if address is None:
        return None
    kind = detected_kind(queue, address) if settings["kind"] == "auto" else settings["kind"]
    if kind == "git":
        return None
    proposing = os.environ.get(PROPOSING, "").strip()
    token = token_at_hand(kind, address, remote_url) or _stored_password(git, address) or proposing
    if not token or not ((token + proposing).isascii() and (token + proposing).isprintable()):
        usual = variables(kind, address.host)[-1] if kind in ("github", "gitlab") else "GITEA_TOKEN"
        raise NoToken(f"There is no token for {address.host}. Set {usual}.")
    from knowledge_lake.review.forges.gitea import Gitea
    from knowledge_lake.review.forges.github import GitHub
    from knowledge_lake.review.forges.gitlab import GitLab

    if kind == "gitlab":
        return GitLab(address.api(kind), address.path, trunk.name, token, proposing)
    return (GitHub if kind == "github" else Gitea)(address.api(kind), address.repository, trunk.name, token, proposing)


def detected_kind(notes: Notes, address: Address) -> str:
    if known := KNOWN.get(address.host) or notes.recall("forge").get(address.home):
        return str(known)
    try:
        kind = "gitea" if _says(f"{address.home}/api/v1/version", "signed in user") else "git"
        if kind == "git" and _says(f"{address.root}/api/v4/version", '"401 Unauthorized"'):
            kind = "gitlab"
    except ForgeError:
        if not address.over_ssh:
            raise
        kind = "git"  # Many SSH hosts serve no pages at all.
    notes.remember("forge", {address.home: kind})
    return kind


def _says(url: str, refusal: str) -> bool:
    """Whether it gives a version, or this refusal, to one with no token. Raises ForgeError if there is no telling."""
    from knowledge_lake.net.client import Client, NoAnswer

    home = url.rpartition("/api/")[0]
    try:
        answer = Client(connect=5).call("GET", url)
    except NoAnswer as error:
        raise ForgeError(f"{home} could not be reached ({error}).") from None
    if answer.is_server_error:
        raise ForgeError(f"{home} answered {answer.status_code}.")
    is_json = "json" in answer.headers.get("content-type", "")
    return is_json and ('"version"' if answer.is_success else refusal) in answer.text


def _stored_password(git: Git, address: Address) -> str | None:
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
    try:
        answer = git("credential", "fill", stdin=f"url={address.root}/{address.path}.git\n\n".encode(), env=quiet)
    except GitError:
        return None
    return next((line.partition("=")[2] for line in answer.splitlines() if line.startswith("password=")), None)
