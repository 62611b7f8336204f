"""Moving facts in and out."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from knowledge_lake.facts.catalog import Where
from knowledge_lake.facts.model import Fact
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.transfer.outcome import Imported


class Transfer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def import_(
        self,
        source: str | os.PathLike[str],
        *,
        topic: str | None = None,
        reviewed: bool | None = None,
        dry_run: bool = False,
    ) -> "Imported":
        """Import a file or folder, all of it or none. Raises Invalid with its problems.

        Records in the shape of facts become one commit, and all others one proposal, unless `reviewed` says which
        they are. `topic` is for those that name none. A `dry_run` writes nothing, and returns the facts too.
        """
        from knowledge_lake.transfer.importing import import_

        return import_(self._workspace, Path(source), topic, reviewed, dry_run)

    def export(self, topic: str | None = None, *, scope: str | None = None, repo: str | None = None) -> list[Fact]:
        """This store's facts, of every status, and none of a layer's."""
        return self._workspace.read(lambda catalog: catalog.facts(Where(topic, scope, repo), every=True))
