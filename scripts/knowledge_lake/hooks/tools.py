"""A tool's result as an event."""

import json
from typing import Any

from knowledge_lake import secrets
from knowledge_lake.api.events import open_events
from knowledge_lake.api.workspace import Workspace
from knowledge_lake.hooks.protocols import Event
from knowledge_lake.text import one_line, slug

_SUBJECTS = ("command", "file_path", "path", "pattern", "url", "query")
_OUTPUTS = ("stdout", "stderr", "output", "llmContent")
_READ, _KEPT = 20_000, 400  # characters


def record(workspace: Workspace, event: Event) -> None:
    """Keep what the tool was used on and, for a command, the end of its output. A file's content is not kept."""
    tool, given = event.text("tool_name"), event.fields.get("tool_input")
    inputs: dict[str, Any] = given if isinstance(given, dict) else {}
    if "knowledge" in tool or str(inputs.get("command")).startswith("knowledge "):  # The store's own words.
        return
    data = {name: one_line(secrets.mask(str(inputs[name])[:_READ]), _KEPT) for name in _SUBJECTS if inputs.get(name)}
    if error := event.fields.get("error"):
        data["failed"] = _end(str(error))
    elif "command" in data and tool != "apply_patch" and (output := _end(_output(event))):
        data["output"] = output
    with open_events(workspace) as events:
        events.ingest(f"tool.{slug(tool)[:60] or 'unnamed'}", data or {"tool": tool}, relevance=1 if error else 0.5)


def _output(event: Event) -> str:
    result = event.fields.get("tool_response") or event.fields.get("tool_output") or ""
    if isinstance(result, dict):
        return "\n".join(str(result[name]) for name in _OUTPUTS if result.get(name))
    return result if isinstance(result, str) else json.dumps(result)


def _end(text: str) -> str:
    # Masked first: a secret that was cut in two would no longer be recognised.
    return one_line(secrets.mask(text[-_READ:]))[-_KEPT:]
