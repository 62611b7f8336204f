"""Making a store."""

import os
import re
import shlex
from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import jinja2

from knowledge_lake import config
from knowledge_lake.errors import KnowledgeError, NotFound, requirement
from knowledge_lake.store import commits, documents
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import FORMAT, SETTINGS
from knowledge_lake.store.locate import follow
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import find_trunk
from knowledge_lake.text.zones import is_zone, local_name

# Each file here is rendered into the store, less its .j2; those in workflows/ or gitlab/ go to the repository's top.
SCAFFOLD = Path(__file__).with_name("scaffold")
WORKFLOWS = ("review", "nightly", "site")
PIPELINE = ".gitlab-ci.yml"
_CI = {"github": ("workflows", ".github/workflows"), "gitlab": ("gitlab", ".gitlab")}  # From where, to where.
_FOLDERS = ("knowledge", "team-knowledge")  # A project may have code of its own in the first.


class Started(NamedTuple):
    """A store's folder; `branch` has the commit that made it, and is None if the store was there already."""

    store: Path
    trunk: str | None = None
    branch: str | None = None
    kept: tuple[str, ...] = ()  # Files that were in the way and were left as they were.
    added: tuple[str, ...] = ()  # Workflows that a store which was there already has gained.


def init(
    folder: Path,
    *,
    trunk: str | None = None,
    apart: bool = False,
    workflows: Collection[str] = (),
    forge: str | None = None,
    clock: Callable[[], datetime] = config.now,
) -> Started:
    """Make and commit a store, in the repository that `folder` is in or else in a new one. Overwrites nothing.

    At the top of a project that has other files, the store gets a folder of its own and a pointer to it. Only the
    review workflow is then written, and those in `workflows`, which may also be added to a store that exists.
    They are for `forge`, github or gitlab, by default the one that the repository seems to be on.
    A store that must stay `apart` never becomes a folder of another repository.
    """
    root = folder.expanduser().resolve()
    if existing := _existing(root):
        if apart and existing.prefix:
            raise KnowledgeError(f"{existing.root} shares the repository {existing.top}. Choose a folder outside it.")
        if workflows or forge:
            return _add_workflows(existing, workflows or ["review"], forge, clock)
        return Started(existing.root)
    root.mkdir(parents=True, exist_ok=True)
    git = Git(root)
    prefix = git.maybe("rev-parse", "--show-prefix")
    if prefix is None or (prefix and (apart or git.maybe("check-ignore", f"{root}/"))):
        git("init", "--quiet", f"--initial-branch={trunk or 'main'}")
    store = Store(root)
    branch = _branch(store)
    _refuse_second_store(store)
    trunk = trunk or _usual_trunk(git, branch)
    forge = forge or _usual_forge(store, "origin")
    if apart or store.prefix or {*os.listdir(root)} <= {".git", ".DS_Store", "facts", "lake"}:
        files = _scaffold(store, root.name, trunk, WORKFLOWS, forge)
    else:
        store = Store(_free_folder(root))
        pointer = f"# This repository's knowledge is in the folder below.\nstore: {store.root.name}\n"
        files = _scaffold(store, root.name, trunk, {"review", *workflows}, forge)
        files[f"../{SETTINGS}"] = pointer.encode()
    documents.read("settings", SETTINGS, files[SETTINGS])
    kept = _commit(store, files, "Start a knowledge store", clock)
    return Started(store.root, trunk, branch, kept)


def _existing(root: Path) -> Store | None:
    for folder in (root, root / _FOLDERS[0]) if (root / ".git").exists() else (root,):
        try:
            return Store(follow(folder))
        except NotFound:
            if (folder / SETTINGS).exists():  # A pointer that leads nowhere.
                raise
    return None


def _free_folder(top: Path) -> Path:
    for folder in (top / name for name in _FOLDERS):
        if not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
            folder.mkdir(exist_ok=True)
            return folder
    raise KnowledgeError(f"{' and '.join(_FOLDERS)} are both taken. Name another folder: knowledge init DIR")


def _add_workflows(
    store: Store, workflows: Collection[str], forge: str | None, clock: Callable[[], datetime]
) -> Started:
    settings = find_trunk(store).settings
    kind = settings["forge"]["kind"]
    forge = forge or (kind if kind in _CI else _usual_forge(store, settings["remote"]))
    files = _scaffold(store, settings["name"], settings["trunk"], workflows, forge, is_new=False)
    files = {path: data for path, data in files.items() if _CI[forge][1] in path}
    kept = _commit(store, files, "Add workflows for the knowledge store", clock)
    return Started(store.root, kept=kept, added=tuple(path for path in files if path not in kept))


def _commit(store: Store, files: dict[str, bytes], message: str, clock: Callable[[], datetime]) -> tuple[str, ...]:
    """Commit the files to the branch that is checked out, and return those that were in the way."""
    with store.lock():
        branch, head = _branch(store), store.git.commit_of("HEAD")
        kept = tuple(path for path in files if os.path.lexists(store.root / path))
        if new := {path: data for path, data in files.items() if path not in kept}:
            commit = commits.build(store, new, message, [head] if head else [], config.in_utc(clock()))
            if not commits.advance(store, branch, head, commit):
                raise KnowledgeError(f"Nothing was written, because {branch} moved. Try again.")
    return kept


def _branch(store: Store) -> str:
    if branch := store.git.maybe("symbolic-ref", "--quiet", "--short", "HEAD"):
        return branch
    raise KnowledgeError("No branch is checked out, so there is nowhere to commit. Run `git switch BRANCH`.")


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


def _usual_forge(store: Store, remote: str) -> str:
    if named := re.match(r"(\w+://)?[^/:]*(:[^/@]*@[^/:]*)?(github|gitlab)", store.git.url_of(remote) or ""):
        return named[3]
    return "gitlab" if (store.top / PIPELINE).exists() else "github"


def _scaffold(
    store: Store, title: str, trunk: str, workflows: Collection[str], forge: str, *, is_new: bool = True
) -> dict[str, bytes]:
    # A host's Makefile stays its own; our targets then get a file beside it.
    makefile = "knowledge.mk" if (store.root / ("Makefile" if is_new else "knowledge.mk")).exists() else "Makefile"
    zone = local_name() if is_zone(local_name()) else "UTC"
    suffix = "" if store.prefix == f"{_FOLDERS[0]}/" else store.suffix
    values = {"format": FORMAT, "name": title, "timezone": zone, "trunk": trunk, "prefix": store.prefix}
    values |= {"makefile": makefile, "requirement": requirement, "suffix": suffix, "quote": shlex.quote}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SCAFFOLD), keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    files = {f"schemas/{file.name}": file.read_bytes() for file in sorted(config.SCHEMAS.glob("*.schema.json"))}
    for name in environment.list_templates(["j2"]):
        path = name.removesuffix(".j2")
        folder, _, file = path.partition("/")
        if folder in ("workflows", "gitlab"):
            if folder != _CI[forge][0] or file not in (PIPELINE, *(f"knowledge-{each}.yml" for each in workflows)):
                continue
            place = file if file == PIPELINE else f"{_CI[forge][1]}/{file.replace('.yml', f'{suffix}.yml')}"
            path = os.path.relpath(store.top / place, store.root)
        files[makefile if path == "Makefile" else path] = environment.get_template(name).render(values).encode()
    if any((store.root / name).exists() for name in ("site", "mkdocs.yml")):  # The host's own.
        del files["mkdocs.yml"], files["site/index.md"]
    return files
