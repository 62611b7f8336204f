"""Decisions that went both ways: one clone approved a proposal, and another rejected it."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from knowledge_lake.facts import edits
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.review.contents import EDIT, TRAILER, fact_in
from knowledge_lake.review.model import digest, fact_digest, id_digest
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.rejections import Rejection
from knowledge_lake.review.trial import held
from knowledge_lake.store.changes import Change
from knowledge_lake.store.git import span
from knowledge_lake.store.layout import KNOWLEDGE, kind_of, stem
from knowledge_lake.store.repository import TreeFile
from knowledge_lake.workspace.workspace import Workspace

_NAMING = f"^ *({TRAILER}|{EDIT}): "  # The message of a squash has them indented.
_LOGGED = re.compile(r"commit (\w+)\n(\w+)[^\0]*\0([^\0]*)\0")


class Contest(NamedTuple):
    id: str
    rejection: Rejection
    standing: dict[str, bytes | None]  # What the approval wrote that still stands, with what each file held before.

    def __str__(self) -> str:
        return (
            f"{self.id} was approved in one clone, and rejected in another: {self.rejection.reason}\n"
            f"To keep it: knowledge approve {self.id}\nTo take it back: knowledge reject {self.id} --reason REASON"
        )


class _Step(NamedTuple):
    """A commit that brought some of a proposal to the trunk."""

    id: str
    parent: str
    commit: str


def contests(queue: Queue) -> list[Contest]:
    """Those that nobody has settled. A forge lets a pull request end only one way, so its own are none."""
    workspace, on_forge = queue.workspace, {pull.commit for pull in queue.pulls().values()}
    rejections = [each for each in queue.rejections.all() if each.commit not in on_forge]
    if not rejections:
        return []
    tip, seen = workspace.trunk.commit, digest(" ".join(sorted(each.commit for each in rejections)))
    clear = queue.recall("uncontested")
    steps = _steps(workspace, tip, clear["tip"] if clear.get("rejections") == seen else None)
    approved, found = queue.recall("approved"), {}
    for rejection in rejections:
        own = steps.get(rejection.key, [])
        # A squash may have lost the message, but the clone that approved it knows.
        if not own and rejection.commit in approved and workspace.store.git.commit_of(rejection.commit):
            name, base = approved[rejection.commit]
            own = [_Step(name, base, rejection.commit)]
        if standing := dict(_standing(workspace, rejection, own)):
            found[rejection.commit] = Contest(own[0].id, rejection, standing)
    queue.remember("uncontested", {"tip": tip, "rejections": None if found else seen})
    return list(found.values())


def _steps(workspace: Workspace, tip: str, since: str | None) -> dict[str, list[_Step]]:
    """By the digest of the proposal's id, oldest first."""
    how = ("--topo-order", "--reverse", "--extended-regexp", f"--grep={_NAMING}", "--format=%P%x00%B%x00")
    steps: dict[str, list[_Step]] = {}
    for commit, parent, message in _LOGGED.findall(
        workspace.store.git("rev-list", *how, "--ignore-missing", *span(since, tip))
    ):
        for name in {name for _, name in re.findall(_NAMING + r"(\S+)$", message, re.MULTILINE)}:
            steps.setdefault(id_digest(name), []).append(_Step(name, parent, commit))
    return steps


def _standing(workspace: Workspace, rejection: Rejection, steps: list[_Step]) -> Iterator[tuple[str, bytes | None]]:
    store, tip = workspace.store, workspace.trunk.commit
    written: dict[str, tuple[str, TreeFile]] = {}  # With the commit before its first change.
    for step in steps:
        entries = store.changes(step.parent, step.commit, KNOWLEDGE)
        # An earlier proposal may have had the same id.
        if written or step.commit == rejection.commit or _was_rejected(workspace, rejection, entries):
            written |= {each.path: (written.get(each.path, (step.parent,))[0], each) for each in entries if each.blob}
    for path, (parent, entry) in written.items():
        before = store.read(parent, path)
        if kind_of(path) == "fact":
            now, old = workspace.read(partial(held, fact_id=stem(path))), fact_in(path, before)
            if now and now.status in ("active", "upcoming") and not (old and old.body == now.body):
                yield now.path, before
        elif entry.blob in rejection.blobs and store.git.maybe("rev-parse", f"{tip}:./{path}") == entry.blob:
            yield path, before


def _was_rejected(workspace: Workspace, rejection: Rejection, entries: list[TreeFile]) -> bool:
    facts = (fact_in(path, data) for path, data in workspace.store.contents(entries))
    blobs = {entry.blob for entry in entries}
    return bool(blobs & set(rejection.blobs)) or any(fact and fact_digest(fact) in rejection.digests for fact in facts)


def taking_back(workspace: Workspace, catalog: Catalog, contest: Contest, reason: str) -> Change:
    """Invalidate the facts that it added, and put back what it changed."""
    files = dict(contest.standing)
    for path, before in contest.standing.items():
        if before is None and kind_of(path) == "fact":
            files |= edits.invalidating(workspace.store, catalog, stem(path), reason)[1].files
    return Change(f"Take back {contest.id}\n\n{reason}", files, f"take-back-{contest.id}")
