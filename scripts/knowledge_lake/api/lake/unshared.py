"""The outcomes that agents report. Nobody has reviewed their words, so they stay in this clone, outside git."""

import json
from pathlib import Path

from knowledge_lake.api.workspace import Workspace
from knowledge_lake.files import write_atomically
from knowledge_lake.lake.model import Record

_KEPT = 500


def outcomes(workspace: Workspace) -> list[Record]:
    """The latest first."""
    return list(json.loads(_file(workspace).read_bytes())) if _file(workspace).exists() else []


def add(workspace: Workspace, record: Record) -> None:
    """Call it under the write lock."""
    write_atomically(_file(workspace), json.dumps([record, *outcomes(workspace)][:_KEPT]).encode())


def _file(workspace: Workspace) -> Path:
    return workspace.local_dir / "outcomes.json"
