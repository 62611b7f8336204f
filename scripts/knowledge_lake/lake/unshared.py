"""The outcomes and observations that agents report. Nobody has reviewed them, so they stay in this clone."""

import json
from pathlib import Path

from knowledge_lake.files import write_atomically
from knowledge_lake.lake.model import Record
from knowledge_lake.workspace.workspace import Workspace

_KEPT = 500  # Of each kind.


def records(workspace: Workspace) -> list[Record]:
    """The latest first."""
    return list(json.loads(_file(workspace).read_bytes())) if _file(workspace).exists() else []


def add(workspace: Workspace, record: Record) -> None:
    """Call it under the write lock."""
    earlier = [each for each in records(workspace) if each["id"] != record["id"]]
    alike = [each for each in earlier if each["kind"] == record["kind"]]
    others = [each for each in earlier if each["kind"] != record["kind"]]
    write_atomically(_file(workspace), json.dumps([record, *alike[: _KEPT - 1], *others]).encode())


def _file(workspace: Workspace) -> Path:
    return workspace.local_dir / "outcomes.json"
