"""Where a remote's forge is, and the token that may be sent there."""

import os
import re
import shutil
import subprocess
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from knowledge_lake.errors import KnowledgeError

_SCP = re.compile(r"([^/@:]+@)?([^/:]+):(?!//)(.+)")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Address(NamedTuple):
    home: str  # Such as https://github.com; it holds no credentials.
    host: str
    repository: str  # OWNER/NAME
    over_ssh: bool

    def api(self, kind: str) -> str:
        if kind != "github":
            return f"{self.home}/api/v1"
        hosted = self.host == "github.com" or self.host.endswith(".ghe.com")
        return f"https://api.{self.host}" if hosted else f"{self.home}/api/v3"


def address_of(remote_url: str, home: str | None = None) -> Address | None:
    """None for a remote that no forge could be behind. `home` is refused unless it is on the remote's host."""
    scp = _SCP.fullmatch(remote_url)
    try:
        url = urlsplit(f"ssh://{scp[2]}/{scp[3]}" if scp else remote_url)
        given = urlsplit(home or "")
    except ValueError:
        return None
    parts = url.path.strip("/").removesuffix(".git").split("/")
    if len(parts) < 2:
        return None
    *folders, owner, name = parts
    if not url.hostname or not all(re.fullmatch(r"[\w.-]+", part) and part.strip(".") for part in (owner, name)):
        return None
    over_ssh, host = url.scheme not in ("http", "https"), url.hostname.replace("ssh.github.com", "github.com")
    site = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"  # Less any user and password.
    own = f"https://{host}" if over_ssh else "/".join([site, *folders])
    if home and home.rstrip("/") != own:
        # The setting is the repository's word, and must not be able to send a user's token elsewhere.
        if not over_ssh or given.hostname != host or (given.scheme != "https" and host not in _LOOPBACK):
            raise KnowledgeError(
                f"forge.url is not the remote's own host over HTTPS, so it gets no token. Remove it, or use {own}."
            )
        own = home.rstrip("/")
    return Address(own, host, f"{owner}/{name}", over_ssh)


def variables(kind: str, host: str) -> list[str]:
    """The environment variables whose token may go to this host."""
    if kind != "github":
        return ["KNOWLEDGE_FORGE_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"]
    # Any repository can say that its host is a GitHub; that must not earn it a token for github.com.
    named = (os.environ.get("GH_HOST"), urlsplit(os.environ.get("GITHUB_SERVER_URL", "")).hostname)
    trusted = host in ("github.com", *named, *_LOOPBACK)
    return ["KNOWLEDGE_FORGE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"] if trusted else ["KNOWLEDGE_FORGE_TOKEN"]


def token_at_hand(kind: str, address: Address, remote_url: str) -> str | None:
    """From the environment, the remote's URL, or `gh`."""
    for name in variables(kind, address.host):
        if token := os.environ.get(name, "").strip():
            return token
    if not address.over_ssh and (password := urlsplit(remote_url).password):
        return unquote(password)
    if kind == "github" and shutil.which("gh"):
        asked = subprocess.run(["gh", "auth", "token", "--hostname", address.host], capture_output=True, text=True)
        return asked.stdout.strip() or None
    return None
