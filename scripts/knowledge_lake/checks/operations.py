"""Keeping a store true: testing its facts, gathering new ones, and naming who reviews them."""

from pathlib import Path
from typing import TYPE_CHECKING

from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.checks.gather.proposing import Gathered
    from knowledge_lake.checks.owners import Owners
    from knowledge_lake.checks.recording import Swept


class Upkeep:
    """Each of these is about this store alone, never a layer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def sweep(self, *, dry_run: bool = False) -> "Swept":
        """Run the checks, record what holds, and propose to invalidate what is refuted or expired."""
        from knowledge_lake.checks.sweep import sweep

        return sweep(self._workspace, dry_run=dry_run)

    def check(self) -> "Swept":
        """Test the work tree's facts against the work tree's files. Writes nothing, and needs no network or trunk."""
        from knowledge_lake.checks.sweep import check_work_tree

        return check_work_tree(self._workspace)

    def gather(self, repo: str | Path = ".", *, each: bool = False, dry_run: bool = False) -> "Gathered":
        """Propose what a listed repository, a folder or a git URL says of itself: together, or `each` fact apart."""
        from knowledge_lake.checks.gather.proposing import gather

        return gather(self._workspace, str(repo), each=each, dry_run=dry_run)

    def owners(self, *, dry_run: bool = False) -> "Owners":
        """Write the work tree's `owners` setting into CODEOWNERS, for you to commit along with it."""
        from knowledge_lake.checks.owners import owners

        return owners(self._workspace.store, dry_run=dry_run)
