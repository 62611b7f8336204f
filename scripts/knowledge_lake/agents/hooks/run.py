"""One run of the hook, which neither fails nor keeps the agent waiting."""

import _thread
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from knowledge_lake.agents.hooks.protocols import EVENTS, HookInput
from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.store.locate import locate

if TYPE_CHECKING:
    from knowledge_lake.workspace.workspace import Workspace

PATIENCE = 8  # Seconds; less than the timeout that `install` gives the agent.
INPUT_LIMIT = 64 << 20


class Run:
    def __init__(self) -> None:
        self.agent, self.named, self.tool_events = "claude", os.environ.get("KNOWLEDGE_STORE"), False
        self.folder: Path | None = None
        self.workspace: Workspace | None = None

    def answer(self, arguments: list[str]) -> None:
        # A signal would have to wait for SQLite, which may itself be waiting for a lock.
        _thread.start_new_thread(self._give_up_later, ())
        try:
            self._parse(arguments)
            event = HookInput(self.agent, sys.stdin.buffer.read(INPUT_LIMIT))
            if (reply := event.reply(self._context(event))) is not None:
                sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
        except Exception as error:  # noqa: BLE001
            self._fail(str(error) if isinstance(error, KnowledgeError) else f"{type(error).__name__}: {error}")

    def _parse(self, arguments: list[str]) -> None:
        words = iter(arguments)
        for word in words:
            name, _, value = word.partition("=")
            if word in EVENTS:
                self.agent = word
            elif word == "--events":
                self.tool_events = True
            elif name == "--store" and (store := value or next(words, None)):
                self.named = store
            else:
                raise KnowledgeError(f"The argument {word!r} is unknown or incomplete. See `knowledge-hook --help`.")

    def _context(self, event: HookInput) -> str:
        if event.moment is None:
            return ""
        self.folder = Path(event.folder)
        try:
            root = locate(self.named, start=self.folder, trusted=True)
        except NotFound:
            if self.named:
                raise
            return ""  # Installed for the user, and this project has no store.
        from knowledge_lake.agents.hooks.moments import Responder
        from knowledge_lake.store.repository import Store
        from knowledge_lake.workspace.workspace import Workspace

        self.workspace = Workspace(Store(root))
        text = Responder(self.workspace, event, tool_events=self.tool_events).context()
        with suppress(OSError):
            (self.workspace.local_dir / "hook-ran").touch()
        return text

    def _give_up_later(self) -> None:
        time.sleep(PATIENCE)
        try:
            self._fail(f"It gave up after {PATIENCE} s. If the index was being built, that goes on in the background.")
            # Or else every hook would start the same long build, and be stopped in it.
            if workspace := self.workspace:
                from knowledge_lake.store.background import in_background

                in_background(workspace.store, "index")
        finally:
            os._exit(0)

    def _fail(self, error: str) -> None:
        from knowledge_lake.agents.status import note_failure

        print(f"knowledge-hook: {error}", file=sys.stderr, flush=True)
        root = None
        with suppress(KnowledgeError, OSError, ValueError):
            root = locate(self.named, start=self.folder)
        note_failure(root, error)
