"""How each agent tells of an event, and how it takes an answer."""

import json
import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from knowledge_lake.errors import KnowledgeError

if TYPE_CHECKING:
    from knowledge_lake.agents.hooks.calls import Tool

_CLAUDE = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop", "PostToolUse": "tool"}
_CLAUDE |= {"SubagentStart": "subagent"}
# Each agent's name for the moments that we act on.
EVENTS = {
    "claude": _CLAUDE | {"PostToolUseFailure": "tool"},
    "codex": _CLAUDE,
    "copilot": _CLAUDE | {"PostToolUseFailure": "tool", "PreCompact": "compact"},
    "cursor": {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "stop": "stop",
        "postToolUse": "tool",
        "postToolUseFailure": "tool",
        "preCompact": "compact",
    },
    "gemini": {"SessionStart": "start", "BeforeAgent": "prompt", "AfterAgent": "stop", "AfterTool": "tool"},
}
# In bytes of UTF-8. Claude Code takes 10,000 characters, and Codex about 2,500 tokens of four bytes.
CAP = 9000


class HookInput:
    """One call of the hook. `moment` is None for an event that we do not act on."""

    def __init__(self, agent: str, data: bytes) -> None:
        try:
            fields = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or not fields.keys() & {"hook_event_name", "sessionId"}:
            raise KnowledgeError("The input is not a hook event: a JSON object with `hook_event_name`.")
        self.fields: dict[str, Any] = fields
        self.agent, self._named = agent, "hook_event_name" in fields
        ours = True
        # Cursor and Copilot CLI also run Claude Code's hooks.
        if "cursor_version" in fields:
            self.agent = "cursor"
        elif agent == "copilot" or (agent == "claude" and "timestamp" in fields):
            from knowledge_lake.agents.hooks import copilot

            self.agent, self.fields = "copilot", copilot.in_claude_terms(fields)
            ours = not copilot.another_copy_answers()
        self.name = self.text("hook_event_name")
        self.moment = EVENTS[self.agent].get(self.name) if ours else None
        self.conversation = self.text("conversation_id") or self.text("session_id")
        self.subagent = self.text("agent_id")  # Its `conversation` is its parent's.
        self.folder = self.text("cwd") or next(iter(fields.get("workspace_roots") or ()), ".")

    def text(self, name: str) -> str:
        value = self.fields.get(name) or ""
        if not isinstance(value, str):
            raise KnowledgeError(f"The event's `{name}` is not text.")
        return value

    @property
    def prompt(self) -> str:
        """Gemini CLI, and Copilot CLI in a subagent, can put what the start hook said in front of it."""
        text = self.text("prompt")
        return text.rpartition("</hook_context>")[2] if text.startswith("<hook_context>") else text

    @property
    def mentioned(self) -> list[str]:
        """The files that the prompt names with @, by their absolute paths. The agent reads them with no tool."""
        if "@" not in self.prompt:
            return []
        found = re.findall(r'(?<![\w@])@(?:"([^"\n]+)"|((?:\\ |[^\s#])+))', self.prompt)[:100]
        names = (quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)]'\"`") for quoted, bare in found)
        paths = (os.path.abspath(os.path.join(self.folder, name)) for name in names if name)
        return list(dict.fromkeys(filter(os.path.isfile, paths)))

    @cached_property
    def tool(self) -> "Tool":
        from knowledge_lake.agents.hooks.calls import Tool

        return Tool(self.fields, self.folder)

    @property
    def remembers(self) -> bool:
        """Whether, at a start, the agent still has what the hook told it before."""
        # Cursor starts once, so a second start is the same event through Claude Code's settings.
        # Gemini CLI resumes without what hooks said.
        return self.agent == "cursor" or (self.agent != "gemini" and self.text("source") == "resume")

    @property
    def remembers_start(self) -> bool:
        """Copilot CLI resumes with all that hooks said, except what they said at the start."""
        return self.remembers and self.agent != "copilot"

    @property
    def ends_a_turn(self) -> bool:
        """Whether a stop ends work that the user asked for, rather than work that a hook asked for or a failed turn."""
        again = self.fields.get("stop_hook_active") or self.fields.get("loop_count") or self.subagent
        return not again and self.fields.get("status", "completed") == "completed"

    def reply(self, text: str) -> dict[str, Any] | None:
        if self.agent == "cursor":
            if self.moment == "prompt":
                return {"continue": True}
            return {"followup_message" if self.moment == "stop" else "additional_context": text} if text else {}
        if not text:
            return None
        if self.moment == "stop" and self.agent != "claude":  # Claude Code would show this form as an error.
            return {"decision": "block", "reason": text}
        nested = {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}
        if self.agent != "copilot":
            return nested
        if self.moment == "subagent":  # It comes back in front of the subagent's prompt.
            text = f"<hook_context>\n{text}\n</hook_context>"
        # An editor that runs the same hooks names the event, and reads Claude Code's form.
        return {"additionalContext": text, **(nested if self._named else {})}
