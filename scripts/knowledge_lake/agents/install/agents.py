"""The files that each agent reads, and what goes in them."""

import json
import os
import sys
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from knowledge_lake.agents.hooks.calls import TOOLS
from knowledge_lake.agents.hooks.copilot import HOOKS_FILE
from knowledge_lake.agents.install.entries import FOUND
from knowledge_lake.agents.install.files import MARK, SettingsFile, WholeFile

File = SettingsFile | WholeFile

SERVER = "knowledge"
_TIMEOUT = 10

# They write to the main branch, decide a review, or change what is trusted.
DENIED = ("add", "verify", "invalidate", "import", "approve", "reject", "review", "init", "install")
DENIED_IN_LAKE = ("prefer", "identity", "follow", "merge", "ignore")
_READING_COMMANDS = ("get", "list", "topics", "search", "recall", "similar", "history", "check")
_ALLOWED = (*_READING_COMMANDS, "propose", "propose-invalidation", "withdraw")
_PROPOSING = ("propose_fact", "propose_invalidation")
_READING_TOOLS = ("search_facts", "get_fact", "list_facts", "list_topics", "get_bundle", "check_draft")
_ALLOWED_TOOLS: tuple[str, ...] = (*_READING_TOOLS, "query_context", "get_recent", *_PROPOSING)
_ALLOWED_TOOLS += ("list_proposals", "amend_proposal", "withdraw_proposal")
_WHY_DENIED = "This is for people. Offer a change for review with knowledge propose."
# A new one goes last, since `--remove` tells ours from the user's by their order.
_DENIED = (*DENIED, *(f"lake {name}" for name in DENIED_IN_LAKE), "share", "edit", "move")
# Codex starts a server with next to no environment.
_PASSED_ON = ["KNOWLEDGE_STORE", "KNOWLEDGE_MODEL", "KNOWLEDGE_EVENTS", "HF_HOME", "SSH_AUTH_SOCK"]
_PASSED_ON += ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"]
# To open pull requests. Only these names are written, never a token.
_PASSED_ON += ["KNOWLEDGE_PROPOSE_TOKEN", "KNOWLEDGE_FORGE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "GH_HOST"]
_PASSED_ON += ["GITHUB_SERVER_URL", "GITLAB_TOKEN", "GITLAB_HOST", "GITEA_TOKEN", "FORGEJO_TOKEN"]
_PASSED_ON += ["GH_CONFIG_DIR", "DBUS_SESSION_BUS_ADDRESS", "GIT_SSH_COMMAND"]  # For gh's keyring, and for git.


class Target(NamedTuple):
    store: Path
    project: Path | None  # None is the user, in every project.
    events: bool = False

    def folder(self, name: str, variable: str = "") -> Path:
        """The agent's own folder; for the user, an environment variable may move it."""
        return self.project / name if self.project else Path(os.environ.get(variable) or Path.home() / name)


def _claude(target: Target) -> list[File]:
    folder = target.folder(".claude", "CLAUDE_CONFIG_DIR")
    events = ["SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"]
    allow = [f"Bash(knowledge {name} *)" for name in _ALLOWED] + [f"mcp__{SERVER}__{name}" for name in _ALLOWED_TOOLS]
    deny = [f"Bash(knowledge {options}{name} *)" for name in _DENIED for options in ("", "--* ")]
    settings: dict[str, Any] = {
        "hooks": _hooks(target, "claude", events),
        "permissions": {"allow": allow, "deny": deny},
    }
    if target.project:
        servers, settings["enabledMcpjsonServers"] = target.project / ".mcp.json", [SERVER]
    else:
        servers = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    return [
        SettingsFile(folder / "settings.json", settings),
        SettingsFile(servers, {"mcpServers": _server()}),
        _skill(folder),
    ]


def _codex(target: Target) -> list[File]:
    folder = target.folder(".codex", "CODEX_HOME")
    events = ["SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop"]
    server = _server()
    server[SERVER]["env_vars"] = _PASSED_ON
    server[SERVER]["tools"] = {name: {"approval_mode": "approve"} for name in _PROPOSING}
    why = _WHY_DENIED
    patterns = (["knowledge", [*DENIED, "share", "edit", "move"]], ["knowledge", "lake", list(DENIED_IN_LAKE)])
    rules = (f"prefix_rule(pattern={pattern}, decision='forbidden', justification={why!r})\n" for pattern in patterns)
    return [
        SettingsFile(folder / "hooks.json", {"hooks": _hooks(target, "codex", events)}),
        SettingsFile(folder / "config.toml", {"mcp_servers": server}),
        WholeFile(folder / "rules" / "knowledge.rules", f"# {MARK}\n{''.join(rules)}"),
        _skill(target.folder(".agents")),
    ]


def _copilot(target: Target) -> list[File]:
    folder = target.folder(".github" if target.project else ".copilot", "COPILOT_HOME")
    call = {"type": "command", "bash": _hook(target, "copilot"), "timeoutSec": _TIMEOUT}
    events = ["sessionStart", "subagentStart", "userPromptSubmitted", "postToolUse", "postToolUseFailure"]
    hooks = {event: [_matcher(target, "copilot", event) | call] for event in (*events, "preCompact", "agentStop")}
    # It has no file of deny rules, but a hook can refuse a command.
    denied = rf'("command": ?"|[;&|(] *|\\n)knowledge( --[a-z]+([ =][^ ]+)?)* ({"|".join(_DENIED)})[ ";]'
    refusal = json.dumps({"permissionDecision": "deny", "permissionDecisionReason": _WHY_DENIED})
    hooks["preToolUse"] = [{"matcher": "bash"} | call | {"bash": f"grep -Eq '{denied}' && echo '{refusal}' || true"}]
    return [
        SettingsFile(folder / "hooks" / HOOKS_FILE, {"hooks": hooks}, {"version": 1}),
        SettingsFile(folder / ("mcp.json" if target.project else "mcp-config.json"), {"mcpServers": _server()}),
        _skill(folder),
    ]


def _cursor(target: Target) -> list[File]:
    folder = target.folder(".cursor")
    call = {"command": _hook(target, "cursor"), "timeout": _TIMEOUT}
    # With no matcher, since a prompt's facts wait for the next call of any tool.
    events = ("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "preCompact", "stop")
    hooks = {event: [call] for event in events}
    permissions = {"permissions": {"deny": [f"Shell(knowledge:{name}*)" for name in _DENIED]}}
    frame = {"permissions": {"allow": [], "deny": []}, **({} if target.project else {"version": 1})}
    return [
        SettingsFile(folder / "hooks.json", {"hooks": hooks}, {"version": 1}),
        SettingsFile(folder / "mcp.json", {"mcpServers": _server("--project", "${workspaceFolder}")}),
        SettingsFile(folder / ("cli.json" if target.project else "cli-config.json"), permissions, frame),
        _skill(folder),
    ]


def _gemini(target: Target) -> list[File]:
    folder = Path(target.project or os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    events = ["SessionStart", "BeforeAgent", "AfterTool", "AfterAgent"]
    settings = {"hooks": _hooks(target, "gemini", events, _TIMEOUT * 1000), "mcpServers": _server()}
    denied = [f"knowledge {name}" for name in _DENIED]
    rule = f"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = {denied}\ndecision = 'deny'\npriority = 500\n"
    policy = WholeFile(folder / "policies" / "knowledge.toml", f"# {MARK}\n{rule}")
    # Gemini CLI reads no policy of a project, and its `tools.exclude` setting does not look at a command's words.
    return [SettingsFile(folder / "settings.json", settings), _skill(folder), *([] if target.project else [policy])]


def _claude_desktop(target: Target) -> list[File]:
    usual = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    folder = Path(Path.home() / "Library/Application Support" if sys.platform == "darwin" else usual, "Claude")
    return [SettingsFile(folder / "claude_desktop_config.json", any_client(target.store))]


def any_client(store: Path) -> dict[str, Any]:
    """What most MCP clients take. They start a server in no particular folder, so it names the store."""
    return {"mcpServers": {SERVER: {"command": str(program("knowledge")), "args": ["mcp", "--store", str(store)]}}}


def program(name: str) -> Path:
    from sysconfig import get_path, get_preferred_scheme

    folders = (get_path("scripts"), get_path("scripts", get_preferred_scheme("user")))
    return next((Path(folder, name) for folder in folders if Path(folder, name).exists()), Path(folders[0], name))


def _hook(target: Target, agent: str) -> str:
    # `|| true` spares a teammate who has not installed the tool an error at every prompt.
    options = ("" if agent == "claude" else f" {agent}") + (" --events" if target.events else "")
    return f"KNOWLEDGE_AGENT_PID=$PPID {FOUND} knowledge-hook{options} || true"


def _matcher(target: Target, agent: str, event: str) -> dict[str, Any]:
    """So that a tool that opens no file and runs no command starts no process."""
    return {"matcher": "|".join(TOOLS[agent])} if "Tool" in event and not target.events else {}


def _hooks(target: Target, agent: str, events: list[str], timeout: int = _TIMEOUT) -> dict[str, Any]:
    call = {"type": "command", "command": _hook(target, agent), "timeout": timeout}
    return {event: [_matcher(target, agent, event) | {"hooks": [call]}] for event in events}


def _server(*options: str) -> dict[str, Any]:
    return {SERVER: {"command": "sh", "args": ["-c", f'{FOUND} exec knowledge "$@"', "sh", "mcp", *options]}}


def _skill(folder: Path) -> WholeFile:
    text = files(__package__).joinpath("skill.md").read_text("utf-8").replace("MARK", MARK)
    return WholeFile(folder / "skills" / "knowledge-lake" / "SKILL.md", text)


class Agent(NamedTuple):
    files: Callable[[Target], list[File]]
    next_step: str
    has_projects: bool = True


AGENTS = {
    "claude": Agent(_claude, "Start a new Claude Code conversation."),
    "codex": Agent(_codex, "Start Codex, trust the project if it asks, and approve the new hooks with /hooks."),
    "copilot": Agent(_copilot, "Start Copilot CLI, and trust the folder if it asks."),
    "cursor": Agent(_cursor, "Restart Cursor, and enable the knowledge server in its MCP settings."),
    "gemini": Agent(
        _gemini, "Start Gemini CLI, and trust the folder if it asks. It takes deny rules only with --user."
    ),
    "claude-desktop": Agent(_claude_desktop, "Restart Claude Desktop.", has_projects=False),
}
