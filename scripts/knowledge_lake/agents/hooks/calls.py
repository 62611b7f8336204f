"""What an agent did with a tool, in the same terms for every agent."""

import json
import os
import re
from contextlib import suppress
from typing import Any

# Each agent's tools that open a file or run a command. `install` starts the hook for these alone.
_CLAUDE = {"Read": "read", "Bash": "command"}
_CLAUDE |= {"Edit": "edit", "MultiEdit": "edit", "Write": "edit", "NotebookEdit": "edit"}
TOOLS = {
    "claude": _CLAUDE,
    "codex": {"Bash": "command", "apply_patch": "edit"},
    "copilot": {"view": "read", "edit": "edit", "create": "edit", "apply_patch": "edit", "bash": "command"},
    "cursor": {"Read": "read", "Write": "edit", "Edit": "edit", "Delete": "edit", "Shell": "command"},
    "gemini": {
        "read_file": "read",
        "read_many_files": "read",
        "replace": "edit",
        "write_file": "edit",
        "run_shell_command": "command",
    },
}
_FILES = ("file_path", "path", "notebook_path", "include")
_WRITTEN = ("old_string", "new_string", "old_str", "new_str", "content", "contents", "file_text", "new_source")
_RESULTS = ("tool_response", "tool_output", "toolResult", "tool_result")
_OUTPUTS = ("file", "content", "stdout", "stderr", "output", "llmContent", "textResultForLlm", "text_result_for_llm")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
# Gemini CLI and Copilot CLI report a failed command as a tool that worked, with its status in the last lines.
_FAILED = r"(?m)^(Exit Code: |<.*with exit code )[1-9]"


class Tool:
    """One use of a tool. Its `kind` is read, edit or command, or None; a command that only shows files is a read."""

    def __init__(self, fields: dict[str, Any], folder: str) -> None:
        name, given = name_of(fields), inputs(fields)
        result = next((fields[key] for key in _RESULTS if fields.get(key)), "")
        command = str(given.get("command") or given.get("input") or "")
        self.kind = next((tools[name] for tools in TOOLS.values() if name in tools), None)
        self.files: list[str] = []  # Absolute. A command has those that it shows.
        self.text = _output(result)  # What was read, the old and new text of an edit, or a command's output.
        self.command = ""
        self.failure = _failure(fields, result)  # Codex does not say whether a command failed.
        if self.kind and (patched := "*** Begin Patch" in command and re.findall(_PATCHED, command)):
            self.kind, self.files, self.text = "edit", absolute(patched, folder), command
        elif self.kind == "command":
            from knowledge_lake.agents.hooks.shell import shown

            self.files, only_shows = shown(command, os.path.join(folder, str(given.get("dir_path") or "")))
            self.kind, self.command = "read" if self.files and only_shows else "command", command
            if not self.failure and self.text and re.search(_FAILED, self.text[-300:]):
                self.failure = self.text
        elif self.kind:
            named: Any = next((given[key] for key in _FILES if given.get(key)), [])
            self.files = absolute(named if isinstance(named, list) else [named], folder)
            if self.kind == "edit":
                edits = [edit for edit in (given, *(given.get("edits") or ())) if isinstance(edit, dict)]
                self.text = "\n".join(str(edit[key]) for edit in edits for key in _WRITTEN if edit.get(key))


def name_of(fields: dict[str, Any]) -> str:
    return str(fields.get("tool_name") or fields.get("toolName") or "")


def inputs(fields: dict[str, Any]) -> dict[str, Any]:
    given = _unpacked(fields.get("tool_input") or fields.get("toolArgs") or {})
    return given if isinstance(given, dict) else {"input": given}


def absolute(names: list[Any], folder: str) -> list[str]:
    return list({os.path.abspath(os.path.join(folder, str(name))): None for name in names})


def _unpacked(value: Any) -> Any:
    """Cursor and Copilot CLI send some objects as JSON in a string."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _output(result: Any) -> str:
    if isinstance(parts := _unpacked(result), dict) and (keys := [key for key in _OUTPUTS if key in parts]):
        return "\n".join(_output(parts[key]) for key in keys if parts[key])
    return result if isinstance(result, str) else ""


def _failure(fields: dict[str, Any], result: Any) -> str:
    parts = _unpacked(result)
    parts = parts if isinstance(parts, dict) else {}
    error = fields.get("error") or fields.get("error_message") or parts.get("error")
    if not error and parts.get("exitCode"):
        error = _output(parts)
    return str(error.get("message", "") if isinstance(error, dict) else error or "")
