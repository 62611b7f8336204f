"""Starting a fetch, or a look for drift, when one is due."""

import time
from contextlib import suppress
from pathlib import Path

from knowledge_lake.files import write_atomically
from knowledge_lake.store.trunk import Trunk
from knowledge_lake.workspace.workspace import Workspace

_RETRY_MINUTES = 10


def fetch_later(workspace: Workspace) -> None:
    """Start a background `fetch` and `sweep --drift` of each store that is due for one. Never fails or waits."""

    def state(layer: Workspace) -> tuple[Workspace, Trunk, bool]:
        return layer.read(lambda catalog: (layer, layer.trunk, catalog.may_have_drifted))

    for layer, trunk, moved in workspace.read(lambda _: [*map(state, workspace.stack)]):
        minutes, asked = trunk.settings["agents"]["refresh_minutes"], layer.index_dir / "drift-asked"
        if trunk.tracking and minutes and _is_older(layer.local_dir / "fetch.lock", minutes):
            _start(layer, "fetch")
        with suppress(OSError):
            is_new = moved and (_is_older(asked, _RETRY_MINUTES) or asked.read_text() != trunk.commit)
            # A listed repository moves without the trunk.
            is_due = is_new or (trunk.settings["checks"]["repos"] and _is_older(asked, minutes or _RETRY_MINUTES))
            if is_due and layer.index.path and _start(layer, "sweep", "--drift"):
                write_atomically(asked, trunk.commit.encode())


def _is_older(stamp: Path, minutes: float) -> bool:
    return not stamp.exists() or time.time() - stamp.stat().st_mtime >= minutes * 60


def _start(layer: Workspace, *command: str) -> bool:
    from knowledge_lake.store.background import in_background

    return in_background(layer.store, *command)
