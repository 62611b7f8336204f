"""What one client's tools share: the store, the journal and the conversation."""

import os
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from mcp.server.mcpserver import Context

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events import Events
from knowledge_lake.events.opening import open_events
from knowledge_lake.knowledge import Knowledge
from knowledge_lake.store.locate import locate
from knowledge_lake.workspace.conversations import Conversation, conversation_here, current
from knowledge_lake.workspace.refreshing import fetch_later

if TYPE_CHECKING:
    from knowledge_lake.review.own import OwnProposals

_LOOK_SECONDS = 5  # Fetches are minutes apart, and asking whether one is due costs as much as reading a fact.


class Connection:
    """The store is looked for until it is found, so the server starts without one and each tool can say why."""

    def __init__(self, store: str | None, project: Path | None, at: str | None) -> None:
        self._store, self._project, self._at = store, project, at
        self._name = conversation_here() or f"mcp-{os.urandom(8).hex()}"
        self._since = time.time() - 60  # The first hooks run while the server starts.
        self._next_look = 0.0
        self._guard = threading.RLock()
        self._knowledge: Knowledge | None = None
        self._events: Events | None = None

    @property
    def knowledge(self) -> Knowledge:
        """The store, with a background fetch if one is due."""
        knowledge = self._open()
        if not self._at and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            fetch_later(knowledge.workspace)
        return knowledge

    def _open(self) -> Knowledge:
        with self._guard:
            if self._knowledge is None:
                self._knowledge = Knowledge.open(locate(self._store, start=self._project, trusted=True), at=self._at)
            return self._knowledge

    @property
    def events(self) -> Events:
        """The store's journal, or the user's own where no store is named or trusted."""
        with self._guard:
            if not (self._knowledge or self._store or os.environ.get("KNOWLEDGE_STORE")):
                try:
                    locate(start=self._project, trusted=True)
                except KnowledgeError:
                    self._events = self._events or open_events(None)
                    return self._events
            return self._open().events

    @property
    def posts(self) -> bool:
        """Whether the store is used for writing posts: it has a persona or follows a source."""
        try:
            lake = self._open().lake
            return bool(lake.personas(every=True) or lake.sources())
        except (KnowledgeError, OSError):
            return False

    def path(self, given: str) -> Path | None:
        return Path(self._project or "", given) if given else None

    def own(self, context: Context) -> "OwnProposals":
        from knowledge_lake.review.own import OwnProposals

        return OwnProposals(self.knowledge.workspace, self.conversation(context))

    def conversation(self, context: Context) -> Conversation:
        thread = (context.request_context.meta or {}).get("threadId")  # Codex names it with each call.
        workspace = self._open().workspace
        name = thread if isinstance(thread, str) else current(workspace, os.getppid(), self._since)
        return Conversation(workspace, name or self._name)
