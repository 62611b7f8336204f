"""Starting a fetch when one is due."""

import time

from knowledge_lake.workspace.workspace import Workspace


def fetch_later(workspace: Workspace) -> None:
    """Start a background `fetch` of each store that is due for one. Never fails or waits."""
    for layer, trunk in workspace.read(lambda _: [(each, each.trunk) for each in workspace.stack]):
        minutes, stamp = trunk.settings["agents"]["refresh_minutes"], layer.local_dir / "fetch.lock"
        if trunk.tracking and minutes and (not stamp.exists() or time.time() - stamp.stat().st_mtime >= minutes * 60):
            from knowledge_lake.store.background import in_background

            in_background(layer.store, "fetch")
