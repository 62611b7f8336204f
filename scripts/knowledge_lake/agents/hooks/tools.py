"""A tool's result as an event."""

from knowledge_lake.agents.hooks import calls
from knowledge_lake.agents.hooks.protocols import HookInput
from knowledge_lake.events.opening import open_events
from knowledge_lake.text import one_line, secrets, slug
from knowledge_lake.workspace.workspace import Workspace

_SUBJECTS = ("command", "file_path", "path", "pattern", "url", "query")
_READ, _KEPT = 20_000, 400  # characters


def record(workspace: Workspace, event: HookInput) -> None:
    """Keep what the tool was used on and, for a command, the end of its output. A file's content is not kept."""
    tool, inputs = calls.name_of(event.fields), calls.inputs(event.fields)
    if "knowledge" in tool or str(inputs.get("command")).startswith("knowledge "):  # The store's own words.
        return
    data = {name: one_line(secrets.mask(str(inputs[name])[:_READ]), _KEPT) for name in _SUBJECTS if inputs.get(name)}
    if error := event.tool.failure:
        data["failed"] = _end(error)
    elif event.tool.kind == "command" and (output := _end(event.tool.text)):
        data["output"] = output
    with open_events(workspace) as events:
        events.ingest(f"tool.{slug(tool)[:60] or 'unnamed'}", data or {"tool": tool}, relevance=1 if error else 0.5)


def _end(text: str) -> str:
    # Masked first: a secret that was cut in two would no longer be recognised.
    return one_line(secrets.mask(text[-_READ:]))[-_KEPT:]
