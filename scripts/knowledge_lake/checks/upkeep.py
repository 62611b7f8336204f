"""Keeping a store true: trying to disprove its facts, gathering new ones, and naming who reviews them."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.reading import FactReader
from knowledge_lake.workspace.conversations import logs
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.checks.gather.proposing import Gathered
    from knowledge_lake.checks.owners import Owners
    from knowledge_lake.checks.run import Swept


class Upkeep:
    """All but `stale` are about this store alone, never a layer. Each loads only what it needs."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def sweep(self, *, dry_run: bool = False) -> "Swept":
        """Run the checks, record what holds, and propose to invalidate what is refuted or expired.

        Facts that have drifted or moved are listed, and mended in a proposal of their own where git shows a rename.
        """
        from knowledge_lake.checks.sweeping import sweep

        return sweep(self._workspace, dry_run=dry_run)

    def drift(self) -> "Swept":
        """Only compare the facts with the code, which brings the marks on served facts up to date."""
        from knowledge_lake.checks.sweeping import drift

        return drift(self._workspace)

    def stale(self, topic: str | None = None, **wanted: Any) -> list[Fact]:
        """The stale and drifted facts of this store and its layers. Those that agents here were given most come first.

        Drift counts for more than age, and among equals the oldest is first.
        """
        facts = FactReader(self._workspace).stale(topic, **wanted)
        reads = Counter(name for _, log in logs(self._workspace) for record in log for name in record.get("ids", ()))
        return sorted(facts, key=lambda fact: -(reads[fact.id] + 0.1) * (3 if fact.drift else 1))

    def check(self, *, new: bool = False) -> "Swept":
        """Test the work tree's facts against the work tree's files. Writes nothing, and needs no network or trunk.

        With `new`, a fact that was already refuted where this branch left the trunk is only noted.
        """
        from knowledge_lake.checks.work_tree import check

        return check(self._workspace, new=new)

    def gather(self, repo: str | Path = ".", *, each: bool = False, dry_run: bool = False) -> "Gathered":
        """Propose what a listed repository, a folder or a git URL says of itself: together, or `each` fact apart."""
        from knowledge_lake.checks.gather.proposing import gather

        return gather(self._workspace, str(repo), each=each, dry_run=dry_run)

    def owners(self, *, dry_run: bool = False) -> "Owners":
        """Write the work tree's `owners` setting into CODEOWNERS, for you to commit along with it."""
        from knowledge_lake.checks.owners import owners

        return owners(self._workspace.store, dry_run=dry_run)
