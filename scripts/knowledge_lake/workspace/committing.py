"""Committing a change: validate, lock, commit."""

from collections.abc import Callable, Iterator
from functools import partial

from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.facts import meaning
from knowledge_lake.facts.stores import Plan, T
from knowledge_lake.progress import progress
from knowledge_lake.store import commits
from knowledge_lake.store.changes import Change
from knowledge_lake.store.documents import not_secret
from knowledge_lake.store.formats import with_format
from knowledge_lake.store.layout import FILE_LIMIT, kind_of
from knowledge_lake.store.repository import too_large
from knowledge_lake.text import decode_loosely, secrets
from knowledge_lake.workspace.landing import land
from knowledge_lake.workspace.validation import check_file
from knowledge_lake.workspace.workspace import Workspace


def commit(workspace: Workspace, plan: Plan[T]) -> tuple[T, str | None]:
    """Commit what `plan` makes of the trunk. Returns its result, and the commit if it changed anything.

    `plan` runs under the write lock, and again if someone's own git moves the trunk meanwhile. Follow it with
    `after_commit`.
    """
    workspace.refuse_past()
    with workspace.store.lock():
        for _ in attempts(workspace):
            (result, change), trunk = workspace.read(lambda catalog: (plan(catalog), workspace.trunk))
            if not change.files:
                return result, None
            change = _checked(workspace, change, trunk.commit)
            if made := land(workspace, trunk, change.files, change.message):
                break
    return result, made


def attempts(workspace: Workspace) -> Iterator[int]:
    """To loop over until the trunk has been advanced. Our lock does not stop someone's own git from moving it."""
    yield from range(20)
    raise KnowledgeError(f"Nothing was written, because {workspace.trunk.name} keeps moving. Try again.")


def after_commit(workspace: Workspace) -> None:
    """Call it outside the lock."""
    meaning.learn_later(workspace)  # Also indexes the commit, which spares the next hook that work.
    workspace.store.git.maybe("gc", "--auto", "--quiet")  # As `git commit` would, or loose objects pile up for ever.


def commit_of(workspace: Workspace, change: Change, *parents: str) -> str:
    """A commit of `change`, on no branch yet. Raises Invalid, before any git object exists, if a file is not valid."""
    change = _checked(workspace, change, parents[0] if parents else None)
    return commits.build(workspace.store, change.files, change.message, parents, workspace.now())


def _checked(workspace: Workspace, change: Change, parent: str | None) -> Change:
    change = change._replace(files=with_format(workspace.store, parent, change.files))
    problems: list[Problem] = []
    for path, data in progress(change.files.items(), "Checking"):
        problems += _check(path, data, partial(workspace.store.text_at, parent, path))
    if problems:
        raise Invalid(problems)
    return change._replace(message=_message(change))


def _message(change: Change) -> str:
    """A message quotes its facts, but cannot carry their `not_secret`, so `sync` would refuse those parts of it."""
    files = ((path, data) for path, data in change.files.items() if data and b"not_secret" in data)
    overruled = [text for path, data in files for text in not_secret(path, decode_loosely(data))]
    message = secrets.mask(change.message) if overruled else change.message
    for text in overruled:
        message = message.replace(text, secrets.MASK)
    secrets.refuse(message)
    return message


def _check(path: str, data: bytes | None, earlier: Callable[[], str]) -> Iterator[Problem]:
    if not kind_of(path) or any(not part or part.startswith(".") for part in path.split("/")):
        yield Problem(path, 1, "a store keeps no such file", "Write only facts, lake files and settings.")
    elif data is not None and len(data) > FILE_LIMIT:
        yield too_large(path)
    elif data is not None:
        yield from check_file(path, data, earlier=earlier)
