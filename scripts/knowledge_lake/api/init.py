"""Making a store."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import jinja2

from knowledge_lake import config, schemas
from knowledge_lake.errors import KnowledgeError, requirement
from knowledge_lake.store import commits, documents
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import FORMAT, SETTINGS
from knowledge_lake.store.locate import follow
from knowledge_lake.store.repository import Store

# Each file here is rendered into the store, less its .j2; those in workflows/ go to the repository's top.
SCAFFOLD = Path(__file__).with_name("scaffold")


class Started(NamedTuple):
    """A store's folder; `branch` has the commit that made it, and is None if the store was there already."""

    store: Path
    trunk: str | None = None
    branch: str | None = None
    kept: tuple[str, ...] = ()  # Files that were in the way and were left as they were.


def init(
    folder: Path, *, trunk: str | None = None, apart: bool = False, clock: Callable[[], datetime] = config.now
) -> Started:
    """Make and commit a store, in the repository that `folder` is in or else in a new one. Overwrites nothing.

    A store that must stay `apart` never becomes a folder of another repository.
    """
    root = folder.expanduser().resolve()
    if (root / SETTINGS).exists():
        existing = Store(follow(root))
        if apart and existing.prefix:
            raise KnowledgeError(f"{existing.root} shares the repository {existing.top}. Choose a folder outside it.")
        return Started(existing.root)
    root.mkdir(parents=True, exist_ok=True)
    git = Git(root)
    prefix = git.maybe("rev-parse", "--show-prefix")
    if prefix is None or (prefix and (apart or git.maybe("check-ignore", f"{root}/"))):
        git("init", "--quiet", f"--initial-branch={trunk or 'main'}")
    store = Store(root)
    with store.lock():
        branch = git.maybe("symbolic-ref", "--quiet", "--short", "HEAD")
        if branch is None:
            raise KnowledgeError("No branch is checked out, so there is nowhere to commit. Run `git switch BRANCH`.")
        trunk, head = trunk or _usual_trunk(git, branch), git.commit_of("HEAD")
        _refuse_second_store(store)
        files = _scaffold(store, trunk)
        documents.read("settings", SETTINGS, files[SETTINGS])
        kept = tuple(path for path in files if os.path.lexists(root / path))
        new = {path: data for path, data in files.items() if path not in kept}
        commit = commits.build(store, new, "Start a knowledge store", [head] if head else [], config.in_utc(clock()))
        if not commits.advance(store, branch, head, commit):
            raise KnowledgeError(f"Nothing was written, because {branch} moved. Try again.")
    return Started(root, trunk, branch, kept)


def _refuse_second_store(store: Store) -> None:
    """A clone that checked out some other branch would otherwise get a store of its own, unseen by the team."""
    refs = store.git.refs("refs/remotes/origin")
    found = store.git.blobs((f"{ref}:{store.prefix}{SETTINGS}" for ref in refs), limit=0)
    for ref in refs:
        if next(found) is not None:
            raise KnowledgeError(
                f"{ref.removeprefix('refs/remotes/')} already has this store. Check out or pull that branch, "
                "then run this again."
            )


def _usual_trunk(git: Git, current: str) -> str:
    remote_default = git.maybe("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    if remote_default:
        return remote_default.removeprefix("refs/remotes/origin/")
    return next((name for name in ("main", "master") if git.commit_of(f"refs/heads/{name}")), current)


def _scaffold(store: Store, trunk: str) -> dict[str, bytes]:
    # A host's Makefile stays its own; our targets then get a file beside it.
    makefile = "knowledge.mk" if (store.root / "Makefile").exists() else "Makefile"
    values = {"format": FORMAT, "name": store.root.name, "trunk": trunk, "prefix": store.prefix}
    values |= {"makefile": makefile, "requirement": requirement}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SCAFFOLD), keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    files = {f"schemas/{file.name}": file.read_bytes() for file in sorted(schemas.FOLDER.glob("*.schema.json"))}
    for name in environment.list_templates(["j2"]):
        path = name.removesuffix(".j2")
        if path.startswith("workflows/"):
            path = os.path.relpath(store.top / ".github" / path.replace(".yml", f"{store.suffix}.yml"), store.root)
        files[makefile if path == "Makefile" else path] = environment.get_template(name).render(values).encode()
    if any((store.root / name).exists() for name in ("site", "mkdocs.yml")):  # The host's own.
        del files["mkdocs.yml"], files["site/index.md"]
    return files
