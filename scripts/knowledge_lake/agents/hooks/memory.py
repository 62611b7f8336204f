"""What one agent of a conversation has been told, by the conversation's log. A subagent has a memory of its own."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from knowledge_lake.agents.hooks.protocols import HookInput
from knowledge_lake.workspace.conversations import Conversation, Record
from knowledge_lake.workspace.workspace import Workspace

_HALF_LIFE = 3600  # seconds
_ASKED = 24  # words


class Memory:
    def __init__(self, workspace: Workspace, event: HookInput) -> None:
        self.log = Conversation(workspace, event.conversation)
        self.past: list[Record] = []
        self._workspace, self._subagent = workspace, event.subagent

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Where the hook is installed twice, or tools run side by side, several copies run at once."""
        with self.log.locked():
            self.past = [record for record in self.log.records() if record.get("subagent", "") == self._subagent]
            yield

    def add(self, kind: str, **fields: object) -> bool:
        """Whether the record could be written. Empty fields are left out."""
        kept = {name: value for name, value in (fields | {"subagent": self._subagent}).items() if value}
        self.past.append({"kind": kind, "at": self._workspace.now().timestamp(), **kept})
        return self.log.add(kind, **kept)

    @property
    def remembered(self) -> list[Record]:
        """The records from the last time that the agent lost its context."""
        return self.past[max((place for place, record in enumerate(self.past) if record.get("forgot")), default=0) :]

    def given(self) -> set[int]:
        """A `digest` of each fact's line rather than its id, so that it comes again once its text or marks change."""
        digests: set[int] = set()
        for record in self.remembered:
            digests.update(record.get("given", ()))
        return digests

    def believed(self) -> list[str]:
        """The ids that it was given and has not been told are retired. A summary may keep them past a compaction."""
        ids: dict[str, bool] = {}
        for record in self.past:
            ids |= dict.fromkeys(record.get("ids", ()), True) | dict.fromkeys(record.get("retired", ()), False)
        return [fact_id for fact_id, believed in ids.items() if believed]

    def spent(self) -> float:
        """Tokens of facts since the start, which count for less as time passes."""
        now, total = self._workspace.now().timestamp(), 0.0
        for record in self.remembered:
            if "bundle" not in record and record.get("ids"):
                total += record.get("tokens", 0) * 0.5 ** (max(now - record["at"], 0) / _HALF_LIFE)
        return total

    def asked(self) -> list[int]:
        """Checksums of the latest words that the user typed."""
        latest = (checksum for record in reversed(self.past) for checksum in record.get("asked", ()))
        return [*dict.fromkeys(latest)][:_ASKED]

    def files(self) -> list[str]:
        """Those that it edited or was given facts for, the latest first."""
        return [*dict.fromkeys(file for record in reversed(self.remembered) for file in record.get("files", ()))]


def digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
