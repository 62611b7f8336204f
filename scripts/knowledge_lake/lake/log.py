"""The log, read from the trunk and the lake branch together, and added to on whichever takes commits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary, finalize

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.lake import branch, tables, unshared
from knowledge_lake.lake.model import Record, digest
from knowledge_lake.lake.view import View
from knowledge_lake.store.changes import Change
from knowledge_lake.store.index import Index
from knowledge_lake.workspace.serving import served_trunk
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.search.encoder import Vectors

T = TypeVar("T")
_PER_FILE = 500
_indexes: WeakKeyDictionary[Workspace, Index] = WeakKeyDictionary()


def read(workspace: Workspace, work: Callable[[View], T]) -> T:
    """Run `work` on one consistent view of the lake. It may be run again, so it must change nothing but the index."""
    index = _index(workspace)

    def attempt(catalog: Catalog) -> T:
        own = partial(unshared.records, workspace) if workspace.personal else list
        view = View(index, catalog, workspace.now(), own)
        if index.db.in_transaction:
            return work(view)
        _catch_up(workspace, index, catalog)
        with index.transaction():
            return work(view)

    return workspace.read(lambda catalog: index.run(lambda: attempt(catalog)))


def _catch_up(workspace: Workspace, index: Index, catalog: Catalog) -> None:
    factor = catalog.settings["lake"]["decay"]
    stamp = branch.stamp(workspace)  # First, so that a move from here on shows as a change.
    if index.note("seen") == [catalog.commit, stamp, factor]:
        return
    with index.transaction("IMMEDIATE"):
        # Asked again under the lock: stepping back behind another process would look like a rewrite.
        moved = not workspace.past_commit and not workspace.trunk.is_current(workspace.store)
        trunk = served_trunk(workspace.store, workspace.now()).commit if moved else catalog.commit
        tables.follow(workspace.store, index, [trunk, *branch.tips(workspace).values()], factor)
        index.set_note("seen", [trunk, stamp, factor])


def vectors(workspace: Workspace, texts: dict[str, str]) -> "dict[str, Vectors]":
    """The vector of each item's text, by id. The index keeps them until the next call, or a purge."""
    from knowledge_lake.search.vectors import remembered

    index = _index(workspace)
    return index.run(lambda: remembered(index.db, texts))


def commit(workspace: Workspace, plan: Callable[[View], Change]) -> str | None:
    """Commit the log files or snapshots that `plan` makes, under the write lock. They never wait for review."""
    from knowledge_lake.workspace import committing

    workspace.refuse_past()

    def planned() -> Change:
        change = read(workspace, plan)
        subject, newline, body = change.message.partition("\n")
        return change._replace(message=f"{subject} [skip ci]{newline}{body}")

    with workspace.store.lock():
        if workspace.settings["protected"]:
            change = planned()
            return branch.LakeBranch(workspace).commit(change) if change.files else None
        _, made = committing.commit(workspace, lambda _: (None, planned()))
    if made:
        committing.after_commit(workspace)
    return made


def append(workspace: Workspace, records: Sequence[Record], message: str) -> str | None:
    """Commit those of `records` that the log does not have yet."""

    def plan(view: View) -> Change:
        unseen = [record for record in records if record["id"] not in view.ledger]
        return Change(message, log_files(unseen, view.now))

    made = commit(workspace, plan)
    with suppress(KnowledgeError):  # Indexed now, while the parser is loaded, so that the next reader need not load it.
        read(workspace, lambda _: None)
    return made


def log_files(records: Sequence[Record], now: datetime) -> dict[str, bytes]:
    """Named after their content, so that two clones never write different files to one path."""
    from knowledge_lake.store.yaml_writer import dump

    parts = (list(records[start : start + _PER_FILE]) for start in range(0, len(records), _PER_FILE))
    return {f"lake/log/{now:%Y-%m/%d}-{digest(part)[:12]}.yaml": dump({"records": part}) for part in parts}


def _index(workspace: Workspace) -> Index:
    if workspace not in _indexes:
        index = Index(workspace.index_dir / tables.FILE, tables.create)
        finalize(workspace, index.close)  # Or each later process would first read the whole write-ahead log.
        _indexes.setdefault(workspace, index.copy() if workspace.past_commit else index)  # Another thread may be first.
    return _indexes[workspace]
