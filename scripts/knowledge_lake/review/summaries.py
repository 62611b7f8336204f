"""The summaries of commits, kept in an index, since reading hundreds of proposals anew takes seconds."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

from knowledge_lake.database import AMONG
from knowledge_lake.review.contents import Summary, summarise
from knowledge_lake.store.index import Index
from knowledge_lake.workspace.workspace import Workspace


class Summaries:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._index = workspace, Index(workspace.index_dir / "proposals-3.db", _create)
        self._known: dict[str, Summary] = {}  # One operation asks for them several times.

    def of(self, commits: Sequence[str]) -> dict[str, Summary]:
        """Of those commits that share history with the trunk and are not on it."""
        index, known, query = self._index, self._known, f"SELECT * FROM summaries WHERE id {AMONG}"
        if missing := [commit for commit in commits if commit not in known]:
            rows = index.run(lambda: index.db.execute(query, (json.dumps(missing),)).fetchall())
            known.update({commit: Summary(*json.loads(data)) for commit, data in rows})
        if missing := [commit for commit in commits if commit not in known]:
            trunk = self._workspace.trunk
            new = summarise(self._workspace.store, missing, [trunk.commit, trunk.tracking or trunk.commit])
            index.run(lambda: self._keep(new))
            known.update(new)
        return {commit: known[commit] for commit in commits if commit in known}

    def keep_only(self, commits: Sequence[str]) -> None:
        """Leave no trace of the others in the file."""

        def erase() -> None:
            self._index.db.execute("PRAGMA secure_delete = ON")
            self._index.db.execute(f"DELETE FROM summaries WHERE id NOT {AMONG}", (json.dumps(commits),))
            self._index.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        self._known = {}
        self._index.run(erase)

    def _keep(self, summaries: Mapping[str, Summary]) -> None:
        rows = [(commit, json.dumps(summary)) for commit, summary in summaries.items()]
        with self._index.transaction("IMMEDIATE"):
            self._index.db.executemany("REPLACE INTO summaries VALUES (?, ?)", rows)


def _create(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE summaries (id TEXT PRIMARY KEY, data TEXT)")
