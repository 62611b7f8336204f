"""`install` and `--remove` change our own entries and nothing else."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.agents.install.agents import AGENTS, Target
from knowledge_lake.agents.install.json_text import JsonText
from tests.support import git, write

SETTINGS = ".claude/settings.json"
OLD_CALL = 'KNOWLEDGE_AGENT_PID=$PPID PATH="$HOME/.local/share/knowledge-lake/bin:$PATH" knowledge-hook || true'
CLAUDE = AGENTS["claude"].files(Target(Path(), Path()))[0]
DENY = CLAUDE.ours["permissions"]["deny"]


@pytest.fixture
def project(store, tmp_path, monkeypatch):
    git(tmp_path, "init", "--quiet", "app")
    monkeypatch.chdir(tmp_path / "app")
    return tmp_path / "app"


def hook(command):
    return {"type": "command", "command": command, "timeout": 10}


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("claude", SETTINGS, ""),
        ("claude", SETTINGS, "{}"),
        ("claude", SETTINGS, '{\n  "permissions": {\n    "allow": [],\n    "deny": [ ]\n  },\n  "hooks": {\n  }\n}\n'),
        ("claude", SETTINGS, '\ufeff{\r\n\t"model": "opus" // Ours.\r\n}'),
        ("claude", SETTINGS, json.dumps({"permissions": {"deny": [DENY[0], "Bash(knowledge approve *)"]}})),
        ("claude", ".mcp.json", '{"mcpServers": {"knowledge": {"command": "uvx", "args": ["knowledge", "mcp"]}}}'),
        ("copilot", ".github/mcp.json", '// Ours.\n{\n  "mcpServers": {\n    // "old": {},\n  },\n}\n'),
        ("cursor", ".cursor/hooks.json", '{"version": 1}\n'),
        ("cursor", ".cursor/cli.json", '{"permissions": {"allow": ["Shell(ls)"]}}'),
        ("gemini", ".gemini/settings.json", '{\n  /* "a": 1, */\n  "url": "https://a.example//b",\n}\n'),
        ("codex", ".codex/config.toml", ""),
        ("codex", ".codex/config.toml", "# Only a note."),
        ("codex", ".codex/config.toml", 'mcp_servers.a.command = "x"\r\nmodel = "m"\r\n\r\n'),
        ("codex", ".codex/config.toml", 'mcp_servers = {other = {command = "x"}}'),
        ("codex", ".codex/config.toml", "[mcp_servers.a]\n[tui]\n[mcp_servers.b]\n"),
    ],
)
def test_removing_gives_the_same_bytes(cli, project, agent, path, text):
    file = project / path
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode())
    cli("install", agent, "--remove")
    assert file.read_bytes() == text.encode()
    cli("install", agent, "--events")
    cli("install", agent)
    assert b"knowledge" in file.read_bytes()
    cli("install", agent, "--remove")
    assert file.read_bytes() == text.encode()


def test_what_the_user_adds_later_stays(cli, project):
    cli("install", "codex")
    with open(project / ".codex/config.toml", "a") as file:
        file.write('\n# For docs.\n[mcp_servers.docs]\ncommand = "docs"\n')
    hooks = JsonText((project / ".codex/hooks.json").read_text())
    hooks.add(("hooks", "Stop", 0, "hooks"), hook("make lint"))
    write(project, {".codex/hooks.json": hooks.text.replace('"hooks": {', '"hooks": { // Ours.')})
    assert cli.json("install", "codex")["changes"] == []
    cli("install", "codex", "--remove")
    left = (project / ".codex/config.toml").read_text()
    assert "# For docs." in left
    assert tomllib.loads(left) == {"mcp_servers": {"docs": {"command": "docs"}}}
    hooks = JsonText((project / ".codex/hooks.json").read_text())
    assert "// Ours." in hooks.text
    assert hooks.data == {"hooks": {"Stop": [{"hooks": [hook("make lint")]}]}}


def test_a_users_own_call_of_the_hook_is_kept_and_not_doubled(cli, project):
    theirs = {"hooks": {"SessionStart": [{"hooks": [hook("./audit.sh && knowledge-hook")]}]}}
    write(project, {SETTINGS: json.dumps(theirs)})
    cli("install", "claude")
    assert json.loads((project / SETTINGS).read_text())["hooks"]["SessionStart"] == theirs["hooks"]["SessionStart"]
    cli("install", "claude", "--remove")
    assert json.loads((project / SETTINGS).read_text()) == theirs


@pytest.mark.parametrize("upgrade", [False, True])
def test_what_version_0_2_installed_is_upgraded_and_removed(cli, project, upgrade):
    cli("install", "claude")
    mine = "Bash(knowledge approve *)"
    old = {event: [{"hooks": [hook(OLD_CALL)]}] for event in ("SessionStart", "UserPromptSubmit", "Stop")}
    deny = [mine, *(rule for rule in DENY if rule != mine)]
    write(project, {SETTINGS: json.dumps({"hooks": old, "permissions": {"deny": deny}}, indent=2)})
    assert "Run `knowledge install claude` again" in cli("status").stdout
    if upgrade:
        cli("install", "claude")
        assert json.loads((project / SETTINGS).read_text())["hooks"] == CLAUDE.ours["hooks"]
        assert "again" not in cli("status").stdout
    cli("install", "claude", "--remove")
    assert json.loads((project / SETTINGS).read_text()) == {"permissions": {"deny": [mine]}}


def test_a_file_that_an_older_version_made_goes_after_an_upgrade(cli, project):
    rules = AGENTS["cursor"].files(Target(project, project))[2].ours["permissions"]["deny"]
    write(project, {".cursor/cli.json": json.dumps({"permissions": {"allow": [], "deny": rules[:-1]}})})
    cli("install", "cursor")
    cli("install", "cursor", "--remove")
    assert not (project / ".cursor").exists()


def test_sorted_rules_are_still_ours():
    assert CLAUDE.removed(json.dumps({"permissions": {"deny": sorted(DENY)}}).encode(), None) is None


gaps = st.lists(st.sampled_from([" ", "\n", "\n  ", "\t", '// a, "b" ]\n', "/* } \n */"]), max_size=2).map("".join)


@st.composite
def typed(draw, value):
    """A value as JSON, with spaces, comments and trailing commas wherever they may stand."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=draw(st.booleans()))
    if isinstance(value, dict):
        parts = [f'"{name}"{draw(gaps)}:{draw(gaps)}{draw(typed(each))}' for name, each in value.items()]
    else:
        parts = [draw(typed(each)) for each in value]
    inside = ",".join(draw(gaps) + part + draw(gaps) for part in parts) + "," * (bool(parts) and draw(st.booleans()))
    return ("{%s}" if isinstance(value, dict) else "[%s]") % (inside + draw(gaps))


def some_of(**optional):
    return st.fixed_dictionaries({}, optional=optional)


rules = st.lists(st.sampled_from([*DENY[:3], "Read(.env)", "é //", ",]"]), max_size=3)
hooks = st.lists(st.sampled_from([{"hooks": [hook("make")]}, {"hooks": []}, None]), max_size=2)
settings = some_of(hooks=some_of(Stop=hooks, Other=hooks), permissions=some_of(deny=rules, ask=rules), other=rules)


@given(settings.flatmap(typed), st.sampled_from(["\n", "\r\n"]))
def test_any_settings_however_typed_come_back_byte_for_byte(text, newline):
    old = text.replace("\n", newline).encode()
    new, blanks = CLAUDE.installed(old)
    data = JsonText(new.decode()).data
    assert data["permissions"]["deny"][-len(DENY) :] == DENY
    assert data["hooks"]["Stop"][-1:] == CLAUDE.ours["hooks"]["Stop"]
    assert CLAUDE.installed(new)[0] == new
    assert CLAUDE.removed(new, blanks) == old
