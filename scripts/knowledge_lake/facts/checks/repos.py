"""Which repository a check is about, and where this machine has it checked out. Nothing here runs git."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.checks.verdicts import Check
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.checkouts import shared_git_dir
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Settings


class Repository(NamedTuple):
    """A folder or a git URL, with the branch to read if it is not the default."""

    where: Path | str
    branch: str = ""

    @classmethod
    def of(cls, text: str, base: Path) -> "Repository":
        where, _, branch = text.partition("#")
        is_url = ":" in where.partition("/")[0]  # As git tells them apart.
        return cls(where if is_url else (base / os.path.expanduser(where)).resolve(), branch)


class Repos:
    """The store's own repository, and those that its settings list."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.own = Repository(store.top)
        places = {name: Repository.of(text, store.root) for name, text in settings["checks"]["repos"].items()}
        self.listed = {name: self.own if place == Repository(store.root) else place for name, place in places.items()}
        self._own_name = settings["name"]

    def place(self, name: str | None) -> Repository | None:
        """None for a repository that is not listed."""
        if name in self.listed:
            return self.listed[name]
        return self.own if name in (None, self._own_name) else None

    def required(self, name: str | None) -> Repository:
        if place := self.place(name):
            return place
        raise KnowledgeError(f"it is not under checks.repos in {SETTINGS}")


def repo_of(fact: Fact, check: Check) -> str | None:
    return check.get("repo") or fact.repo


def has_sources(folder: Path) -> bool:
    """False for a bare repository, and for the empty folder that an absent disk or submodule leaves."""
    names = set(os.listdir(folder)) if os.path.isdir(folder) and os.access(folder, os.R_OK) else set()
    return bool(names - {".git"}) and not names >= {"HEAD", "objects", "refs"}


def is_same(one: Path | str, other: Path | str) -> bool:
    """Whether two checkouts or URLs are of one repository: its worktrees, its clones, or clones of one remote."""
    return one == other or bool(_identities(one) & _identities(other))


def is_called(top: Path, name: str) -> bool:
    """Whether a checkout's folder, or the address of its origin, ends in `name`, such as `shop` or `acme/shop`."""
    ending = "/" + _address(name).strip("/").lower()
    return any(f"/{identity.lower()}".endswith(ending) for identity in _identities(top))


def _identities(where: Path | str) -> set[str]:
    if isinstance(where, str):
        return {_address(where)}
    found = {_address(str(where))}
    with suppress(OSError, ValueError):  # No repository, so it is known by its path alone.
        git_dir = shared_git_dir(where)
        found.add(_address(str(git_dir.resolve())))
        found.update(_address(str(Repository.of(url, where).where)) for url in _origins(git_dir))
    return found


def _origins(git_dir: Path) -> Iterator[str]:
    """Only origin's URLs: other remotes may be templates or vendored code, which unrelated repositories share."""
    section = ""
    for line in map(str.strip, os.fsdecode((git_dir / "config").read_bytes()).splitlines()):
        name, _, value = line.partition("=")
        if line.startswith("["):
            section = line
        elif section == '[remote "origin"]' and name.strip() == "url":
            yield value.strip(' "')


def _address(url: str) -> str:
    """The same for a repository's https and ssh URLs."""
    scheme, _, rest = url.rpartition("://")
    host, _, path = rest.partition("/" if scheme or rest.startswith("/") else ":")
    host = host.rpartition("@")[2].partition(":")[0]
    address = f"{host}/{path.strip('/').removesuffix('.git').strip('/')}"
    return address.lower() if host else address
