"""Every bundle of a store, for a report to compare."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

from knowledge_lake.bundles import rendering
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.store.repository import Store
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace

Rendered = dict[str, str | list[Problem]]  # Each bundle's text, or why it has none.


def rendered(workspace: Workspace) -> Rendered:
    texts: Rendered = {}
    with closing(workspace.index):
        for name in rendering.names(workspace):
            try:
                texts[name] = rendering.bundle(workspace, rendering.Request(name, portable=True)).text
            except Invalid as error:
                texts[name] = error.problems
            except KnowledgeError as error:
                cause = f"the bundle {name} would no longer render ({one_line(str(error), 300)})"
                texts[name] = [Problem("", 1, cause, "Mend it.")]
    return texts


def rendered_at(root: Path, commit: str, now: datetime) -> Rendered:
    return rendered(Workspace(Store(root), clock=lambda: now, layered=False).at(commit))
