"""Choosing the event journal: one that is named, a store's, or the user's own."""

import os
from typing import Any

from knowledge_lake import config
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events import Events
from knowledge_lake.events.settings import DEFAULTS, KEY_VARIABLE
from knowledge_lake.store.locate import init_command, is_trusted
from knowledge_lake.workspace.workspace import Workspace

_FILE = "events.db"


def open_events(workspace: Workspace | None, journal: str | None = None, *, max_events: int | None = None) -> Events:
    """`journal`, else KNOWLEDGE_EVENTS, else the store's journal, else the user's; with the store's settings."""
    journal = journal or os.environ.get("KNOWLEDGE_EVENTS")
    if workspace is None:
        return Events(journal or config.state_dir() / _FILE, max_events=max_events)
    section = workspace.settings["events"]
    _check_trust(workspace, section, journal)
    settings = {name: section[name] for name in DEFAULTS}
    # A default must not prune a journal that is not this store's.
    if max_events or (journal and section["max_events"] == DEFAULTS["max_events"]):
        settings["max_events"] = max_events
    own = workspace.local_dir / _FILE if section["journal"] == "local" else section["journal"]
    return Events(journal or own, clock=workspace.now, **settings)


def _check_trust(workspace: Workspace, section: dict[str, Any], journal: str | None) -> None:
    """A stranger's knowledge.yaml must not be able to send the user's credentials or events to its own host."""
    leaks_to_api = "://" in section["embedding"] and (journal or os.environ.get(KEY_VARIABLE))
    leaks_to_database = "://" in section["journal"] and not journal and os.environ.get("PGPASSWORD")
    if (leaks_to_api or leaks_to_database) and not is_trusted(root := workspace.store.root):
        raise KnowledgeError(
            f"The store at {root} is not trusted, and its `events` settings name a server. "
            f"If you trust it, run: {init_command(root)}"
        )
