"""Opening the repositories and pages that checks are about."""

from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.checks.repos import Repository, has_sources
from knowledge_lake.facts.checks.trees import Commit, Folder, Tree
from knowledge_lake.facts.checks.verdicts import Found, Unread
from knowledge_lake.files import locked
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.store.remote_branch import fetched_ref, newest

if TYPE_CHECKING:
    from httpx2 import URL

_FETCHED = "refs/checked"
_ONLY_THE_TIP = 1 << 62  # A time after any commit.
_USUAL_PORTS = {"http": 80, "https": 443}


def open_tree(place: Repository, cache: Path) -> Tree:
    """A repository's default branch, never the one that happens to be checked out. Raises KnowledgeError."""
    if isinstance(place.where, str) or _is_repository(Git(place.where)):
        return Commit(*open_history(place, cache, since=_ONLY_THE_TIP))
    if not has_sources(place.where):
        raise KnowledgeError(f"{place.where.name} is missing or empty")
    return Folder(place.where)


def open_history(place: Repository, cache: Path, since: int | None) -> tuple[Git, str]:
    """Git, and the same branch's commit. A URL is fetched back to the time `since`, or else is as last fetched."""
    if isinstance(place.where, Path):
        if not _is_repository(git := Git(place.where)):
            raise KnowledgeError(f"{place.where.name} is missing, or is not a git repository")
        return git, _tip(git, place.branch)
    git = Git(cache / sha256(f"{place.where}#{place.branch}".removesuffix("#").encode()).hexdigest()[:16])
    if since is not None:
        _fetch(git, place, since)
    if not (git.folder / ".git").exists() or not (tip := git.commit_of(_FETCHED)):
        raise KnowledgeError("it has not been fetched yet. Run: knowledge sweep --dry-run")
    return git, tip


def _fetch(git: Git, place: Repository, since: int) -> None:
    source = ("--quiet", "--", str(place.where), f"+{place.branch or 'HEAD'}:{_FETCHED}")
    with locked(git.folder / "fetch.lock"):
        git("init", "--quiet")
        git("config", "http.followRedirects", "false")
        git.network("fetch", *([] if git.commit_of(_FETCHED) else ["--depth=1"]), *source)
        for depth in (100, 1000, 10_000, 100_000):
            oldest = git("rev-list", "--first-parent", "--max-parents=0", "--timestamp", _FETCHED).split()[0]
            if int(oldest) <= since or not (git.folder / ".git/shallow").exists():
                break
            git.network("fetch", f"--deepen={depth}", *source)


def _is_repository(git: Git) -> bool:
    """Asked of a folder inside a repository, git would answer for that repository."""
    return (git.folder / ".git").exists() or git.maybe("rev-parse", "--absolute-git-dir") == str(git.folder)


def _tip(git: Git, branch: str) -> str:
    default = (git.maybe("symbolic-ref", "-q", "refs/remotes/origin/HEAD") or "").removeprefix("refs/remotes/origin/")
    names = [branch] if branch else [default, "main", "master"]
    for name in filter(None, names):
        refs = git.refs(f"refs/heads/{name}", f"refs/remotes/origin/{name}", fetched_ref("origin", name))
        local, tracking = refs.get(f"refs/heads/{name}"), newest(git, "origin", name, refs)
        if tracking and (not local or git.is_ancestor(local, tracking)):
            return tracking
        if local:
            return local
    if branch:
        raise KnowledgeError(f"{git.folder.name} has no branch {branch}")
    if head := git.commit_of("HEAD"):
        return head
    raise KnowledgeError(f"{git.folder.name} has no commits")


def page(url: str, hosts: Collection[str]) -> Found:
    """Never None: a 404 may only mean that we are not signed in."""
    from knowledge_lake.net.client import Client, NoAnswer

    def listed(target: "URL") -> bool:
        names = {f"[{name}]" if ":" in name else name for name in (target.host, target.raw_host.decode())}
        ports = [f":{target.port}"] if target.port else ["", f":{_USUAL_PORTS.get(target.scheme)}"]
        return any(host.lower() == name + port for host in hosts for name in names for port in ports)

    try:
        answer = Client(seconds=15, limit=FILE_LIMIT).fetch(url, listed)
        if answer.status_code != 200:
            return Unread(f"the answer was HTTP {answer.status_code}")
        return answer.content.decode(charset).encode() if (charset := answer.charset_encoding) else answer.content
    except NoAnswer as error:
        return Unread(str(error))
    except (LookupError, UnicodeError):
        return Unread("it is not in the encoding that it names", exists=True)
