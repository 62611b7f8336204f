"""Copilot CLI, which names no event in its input, and runs Claude Code's hooks as well as its own."""

import os
from typing import Any

HOOKS_FILE = "knowledge.json"
# The first of these fields that an event has tells which it is.
_SIGNS = {
    "toolResult": "PostToolUse",
    "toolName": "PostToolUseFailure",
    "response": "SubagentStop",
    "stopReason": "Stop",
    "prompt": "UserPromptSubmit",
    "agentName": "SubagentStart",
    "trigger": "PreCompact",
    "source": "SessionStart",
}


def in_claude_terms(fields: dict[str, Any]) -> dict[str, Any]:
    name = fields.get("hook_event_name") or next((name for sign, name in _SIGNS.items() if sign in fields), "")
    if name == "PostToolUseFailure" and "error" not in fields:
        name = "PreToolUse"
    parent = fields.get("parentAgentId") or fields.get("parent_agent_id")
    return fields | {
        "hook_event_name": name,
        "session_id": parent or fields.get("sessionId") or fields.get("session_id"),
        "agent_id": fields.get("agentId") or fields.get("agent_id"),
    }


def another_copy_answers() -> bool:
    """Where the hook is installed twice, one copy answers: the user's, else the project's, else Claude Code's."""
    if not (project := os.environ.get("COPILOT_PROJECT_DIR")):
        return False
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    for folder in (f"{home}/hooks", f"{project}/.github/hooks"):
        if os.path.isfile(f"{folder}/{HOOKS_FILE}"):
            return os.path.realpath(folder) != os.path.realpath(os.environ.get("COPILOT_HOOK_DIR") or os.sep)
    return False
