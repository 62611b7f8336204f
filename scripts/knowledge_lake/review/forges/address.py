"""Where a remote's forge is, and the token that may be sent there."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.git import Git

KNOWN = {"github.com": "github", "codeberg.org": "gitea", "gitea.com": "gitea", "gitlab.com": "gitlab"}
PROPOSING = "KNOWLEDGE_PROPOSE_TOKEN"
_PORT_443 = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_SCP = re.compile(r"([^/@:]+@)?([^/:]+):(?!//)(.+)")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Address(NamedTuple):
    home: str  # Such as https://github.com; it holds no credentials.
    host: str
    repository: str  # OWNER/NAME
    over_ssh: bool
    # GitLab's groups nest, so there the folders before OWNER are part of the repository's name, not of the home.
    root: str
    path: str

    def api(self, kind: str) -> str:
        if kind == "gitlab":
            return f"{self.root}/api/v4"
        if kind != "github":
            return f"{self.home}/api/v1"
        hosted = self.host == "github.com" or self.host.endswith(".ghe.com")
        return f"https://api.{self.host}" if hosted else f"{self.home}/api/v3"


def address_of(remote_url: str, home: str | None = None, git: Git | None = None) -> Address | None:
    """None for a remote that no forge could be behind. `home` is refused unless it is on the remote's host.

    With `git`, an SSH alias is taken for the host that it stands for.
    """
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
    over_ssh, host = url.scheme not in ("http", "https"), url.hostname
    if git and "ssh" in url.scheme and host not in (*KNOWN, *_LOOPBACK, given.hostname):
        host = _unaliased(git, scp[2] if scp else url.netloc.rpartition("@")[2].partition(":")[0], given.hostname)
    host, home = _PORT_443.get(host, host), home and home.rstrip("/")
    root = f"https://{host}" if over_ssh else f"{url.scheme}://{url.netloc.rpartition('@')[2]}"  # Less any password.
    own, path = root if over_ssh else "/".join([root, *folders]), "/".join([*folders, owner, name])
    if home and not over_ssh and f"{own}/".startswith(f"{home}/") and home.startswith(root):
        root, path = home, f"{root}/{path}".removeprefix(f"{home}/")
    elif home:
        # The setting is the repository's word, and must not be able to send a user's token elsewhere.
        if not over_ssh or given.hostname != host or (given.scheme != "https" and host not in _LOOPBACK):
            raise KnowledgeError(
                f"forge.url is not the remote's own host over HTTPS, so it gets no token. Remove it, or use {own}."
            )
        own = root = home
    return Address(own, host, f"{owner}/{name}", over_ssh, root, path)


def _unaliased(git: Git, name: str, expected: str | None) -> str:
    """Asks the ssh that git would run, which connects to nothing."""
    ssh, real = os.environ.get("GIT_SSH_COMMAND") or git.maybe("config", "core.sshCommand") or "ssh", name
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["sh", "-c", f'{ssh} "$@"', "ssh", "-G", "--", name]
        said = subprocess.run(command, capture_output=True, text=True, input="", timeout=5, cwd=git.folder).stdout
        real = "".join(re.findall(r"(?m)^hostname (\S+)$", said)[:1]) or name
    # A forge's real name may lead SSH to a gateway or a bare address, where there are no pages.
    is_alias = "." not in name or real in name or real in (*KNOWN, *_PORT_443, expected)
    return (real if is_alias else name).lower()


def variables(kind: str, host: str) -> list[str]:
    """The environment variables whose token may go to this host."""
    env = os.environ
    if kind == "github":
        usual, hosts = ["GH_TOKEN", "GITHUB_TOKEN"], ("github.com", env.get("GH_HOST"), env.get("GITHUB_SERVER_URL"))
    elif kind == "gitlab":
        usual, hosts = ["GITLAB_TOKEN"], ("gitlab.com", env.get("GITLAB_HOST"), env.get("CI_SERVER_HOST"))
    else:
        return ["KNOWLEDGE_FORGE_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"]
    # Any repository can say that its host is a GitHub; that must not earn it a token for github.com.
    named = (urlsplit(each if "//" in each else f"//{each}").hostname for each in hosts if each)
    return ["KNOWLEDGE_FORGE_TOKEN", *(usual if host in (*named, *_LOOPBACK) else ())]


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
