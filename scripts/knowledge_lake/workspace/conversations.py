"""The local log of what each conversation was given, read and proposed. It is also the hook's only memory."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked, write_atomically
from knowledge_lake.text import counted
from knowledge_lake.workspace.workspace import Workspace

# Each has `kind` and `at`, in seconds since 1970.
Record = dict[str, Any]

DAY = 86_400
# How agents tell the commands that they run which conversation those belong to.
_NAMED_BY = ("KNOWLEDGE_CONVERSATION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID")
_NOBODY = "@"  # Starts the names of the daily files of what belongs to no conversation.


if TYPE_CHECKING:

    class _HasId(Protocol):
        @property
        def id(self) -> str: ...
        @property
        def commit(self) -> str: ...
        @property
        def note(self) -> str | None: ...

    Proposed = TypeVar("Proposed", bound=_HasId)


def conversation_here() -> str | None:
    """The conversation whose agent started this process, if that can be known."""
    return next(filter(None, map(os.environ.get, _NAMED_BY)), None)


class Conversation:
    """One file of JSON lines in the git directory, which any number of processes append to.

    A file that cannot be written, as in a read-only clone or on a full disk, stops nothing: it is only not added to.
    """

    def __init__(self, workspace: Workspace, name: str | None) -> None:
        self._workspace, self.known = workspace, bool(name)
        safe = "".join(char if char.isascii() and char.isalnum() else "-" for char in (name or "")[-120:])
        self._file = _folder(workspace) / f"{safe or _NOBODY + str(workspace.today())}.jsonl"

    @contextmanager
    def locked(self) -> Iterator[None]:
        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(locked(self._file))
            yield

    def records(self) -> list[Record]:
        return _read(self._file) if self.known else []

    def add(self, kind: str, **fields: object) -> bool:
        """Whether the record could be written."""
        record = {"kind": kind, "at": int(self._workspace.now().timestamp()), **fields}
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                file.write(b"\n" + json.dumps(record).encode())  # Begins a line, so a torn record spoils only itself.
            return True
        return False

    def read(self, kind: str, ids: Iterable[str] = (), *, topic: str | None = None) -> None:
        """Note a `get`, `list`, `search`, `recall` or `topics`."""
        if not self._workspace.past_commit:
            self.add(kind, ids=list(ids), topic=topic)

    def proposals_left(self) -> int:
        since = self._workspace.now().timestamp() - DAY
        made = sum(record["at"] > since for record in self._standing())
        return max(int(self._workspace.settings["agents"]["max_proposals"]) - made, 0)

    def proposed(self) -> set[str | None]:
        """The commits of the proposals that it made."""
        return {record.get("commit") for record in self._standing()}

    def _standing(self) -> list[Record]:
        """Its proposals, less those that it withdrew or replaced."""
        records = self.records()
        gone = {record["commit"] for record in records if record["kind"] == "withdraw"}
        return [record for record in records if record["kind"] == "propose" and record.get("commit") not in gone]

    def note_proposal(self, proposal: "_HasId") -> None:
        anothers = (proposal.note or "").startswith("Not sent")  # Delivery found the same pending, and gave that.
        self.add("propose", id=proposal.id, commit=None if anothers else proposal.commit)

    def propose(self, submit: "Callable[[], Proposed]") -> "Proposed":
        """Make a proposal and note it. Raises KnowledgeError in an agent's conversation that is at its cap."""
        if self.known and not os.access(self._workspace.store.git_dir, os.W_OK):
            raise KnowledgeError("This shell may not write to the store. Use the propose_fact MCP tool instead.")
        with self.locked():
            if self.known and not self.proposals_left():
                cap = self._workspace.settings["agents"]["max_proposals"]
                raise KnowledgeError(
                    f"Nothing was proposed: a conversation may make {counted(cap, 'proposal')} a day "
                    "(agents.max_proposals in knowledge.yaml). Withdraw one, or tell the user what is worth keeping."
                )
            proposal = submit()
            self.note_proposal(proposal)
        return proposal


def here(workspace: Workspace) -> Conversation:
    return Conversation(workspace, conversation_here())


def note_current(workspace: Workspace, agent_pid: int, conversation: str) -> None:
    """An MCP server outlives a conversation and is not told of the next, so the hook leaves word for it."""
    with suppress(OSError):
        write_atomically(_folder(workspace) / f"{agent_pid}.current", conversation.encode(errors="replace"))


def current(workspace: Workspace, agent_pid: int, since: float) -> str | None:
    """The conversation that a hook last saw that process in. Word from before `since` is of an earlier process."""
    file = _folder(workspace) / f"{agent_pid}.current"
    with suppress(OSError):
        return file.read_text("utf-8") if file.stat().st_mtime >= since else None
    return None


def logs(workspace: Workspace) -> Iterator[tuple[bool, list[Record]]]:
    """Each file's records, with whether they are a conversation's."""
    for file in sorted(_folder(workspace).glob("*.jsonl")):
        yield not file.name.startswith(_NOBODY), _read(file)


def prune(workspace: Workspace) -> None:
    oldest = time.time() - workspace.settings["agents"]["usage_days"] * DAY
    for file in _folder(workspace).glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < oldest:
                file.unlink()


def _folder(workspace: Workspace) -> Path:
    return workspace.local_dir / "usage"


def _read(file: Path) -> list[Record]:
    records = []
    with suppress(OSError):
        for line in file.read_text("utf-8", "replace").splitlines():
            with suppress(ValueError):
                records.append(json.loads(line))
    return records
