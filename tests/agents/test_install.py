import json
import re
import subprocess

import pytest

from knowledge_lake import Knowledge, config
from knowledge_lake.agents.install.agents import DENIED
from knowledge_lake.agents.usage import usage
from knowledge_lake.cli import SECTIONS
from tests.agents.support import ASK, RETRIES, fill, over_stdio
from tests.support import Cli, git, write

CODING = ["claude", "codex", "copilot", "cursor", "gemini"]
THEIR_HOOK = {"type": "command", "command": "make lint"}
THEIRS = {
    ".claude/settings.json": {"permissions": {"allow": ["Bash(ls)"]}, "hooks": {"Stop": [{"hooks": [THEIR_HOOK]}]}},
    ".mcp.json": {"mcpServers": {"other": {"command": "other", "env": {"KEY": "private"}}}},
    ".cursor/hooks.json": {"version": 1, "hooks": {"stop": [{"command": "make lint"}]}},
    ".cursor/cli.json": {"permissions": {"allow": ["Shell(ls)"], "deny": []}},
    ".gemini/settings.json": {"ui": {"theme": "Café"}},
}
THEIR_TOML = (
    '# Ours.\nmodel = "small"  # Cheap.\n\n[mcp_servers.other]\ncommand = "other"\n\n[tui]\nanimations = false\n'
)


@pytest.fixture
def project(store, tmp_path, monkeypatch):
    git(tmp_path, "init", "--quiet", "app")
    (tmp_path / "app/src").mkdir()
    monkeypatch.chdir(tmp_path / "app/src")
    return tmp_path / "app"


def contents(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("agent", CODING)
@pytest.mark.parametrize("existing", [False, True])
def test_install_can_be_previewed_repeated_and_removed(cli, project, home, tmp_path, agent, existing):
    if existing:
        write(project, {path: json.dumps(data, indent=4, ensure_ascii=False) + "\n" for path, data in THEIRS.items()})
        write(project, {".codex/config.toml": THEIR_TOML})
    before, at_home = contents(project), contents(home)
    preview = cli("install", agent, "--dry-run").stdout
    assert "knowledge-hook" in preview
    assert "private" not in preview
    assert (contents(project), contents(home)) == (before, at_home)

    cli("install", agent)
    assert not [path for path, data in contents(project).items() if data and str(tmp_path.parent).encode() in data]
    assert cli.json("install", agent)["changes"] == []
    assert f"{agent} in {project}" in cli("status").stdout

    cli("install", agent, "--events")
    cli("install", agent, "--remove")
    assert contents(project) == before
    assert "none set up" in cli("status").stdout


@pytest.mark.anyio
@pytest.mark.parametrize("user", [False, True])
async def test_what_is_written_for_claude_code_runs_with_nothing_on_path(cli, store, project, home, user, monkeypatch):
    fill(store)
    store.lake.follow("http://127.0.0.1/feed.xml")  # So that the posting tools are listed.
    cli("install", "claude", *["--user"] * user)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    settings = json.loads(((home if user else project) / ".claude/settings.json").read_text())
    command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = json.dumps(
        {"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": ASK, "cwd": str(project / "src")}
    )
    assert RETRIES in subprocess.check_output(command, shell=True, input=event, text=True)
    server = json.loads((home / ".claude.json" if user else project / ".mcp.json").read_text())["mcpServers"][
        "knowledge"
    ]
    async with over_stdio(*server["args"], command=server["command"], cwd=project) as call:
        assert RETRIES in await call("get_fact", id="retries")
        assert usage(store.workspace)[:2] == (1, (1, 1, 1)), "the server's read joins the hook's conversation"
        names = {tool.name for tool in (await call.client.list_tools()).tools}
    assert {rule.removeprefix("mcp__knowledge__") for rule in settings["permissions"]["allow"] if "mcp" in rule} < names
    assert {"Bash(knowledge approve *)", "Bash(knowledge --* add *)"} < {*settings["permissions"]["deny"]}

    monkeypatch.setenv("HOME", str(project / "src"))  # A teammate who has not installed it.
    assert subprocess.check_output(command, shell=True, input=event, text=True) == ""


def test_every_denied_command_exists():
    assert {*DENIED} < {name for section in SECTIONS.values() for name in section}


@pytest.mark.parametrize(
    ("agent", "path", "text", "said"),
    [
        ("claude", ".mcp.json", "{\n// note\n]", ".mcp.json:3: this is not JSON"),
        ("claude", ".mcp.json", "[]", "the file is not a table"),
        ("claude", ".mcp.json", '{"mcpServers": {"knowledge": {"url": "x"}}}', "another server named knowledge"),
        ("claude", ".claude/settings.json", '{"permissions": {"deny": "all"}}', "permissions.deny is not a list"),
        ("codex", ".codex/config.toml", "a = 1\nb = = 2\n", "config.toml:2: this is not TOML"),
    ],
)
def test_a_file_that_cannot_be_merged_stops_everything(cli, project, agent, path, text, said):
    write(project, {path: text})
    before = contents(project)
    assert said in cli("install", agent, code=1).stderr
    assert contents(project) == before


def test_a_pointer_leads_to_the_store_while_any_agent_needs_it(cli, store, project):
    cli("install", "claude")
    Cli()("install", "codex")
    cli("install", "claude", "--remove")
    assert Knowledge.open().root == store.root
    store.root.rename(store.root.with_name("gone"))
    Cli()("install", "codex", "--remove")
    assert contents(project) == {"src": False}


def test_no_project_points_to_a_personal_store(store, project):
    config.register(store.root, personal=True)
    Cli()("install", "claude")
    assert not (project / "knowledge.yaml").exists()


def test_a_project_that_is_a_store_keeps_its_settings(store, project):
    own = Knowledge.init(project)
    assert "leads to another store" in Cli(store.root)("install", "claude", code=1).stderr
    Cli()("install", "claude")
    assert config.registry().trusted == [str(own.root)]
    Cli()("install", "claude", "--remove")
    assert git(project, "status", "--short") == ""


def test_a_skill_that_its_user_took_over_is_left_alone(cli, project):
    write(project, {".claude/skills/knowledge-lake/SKILL.md": "Mine."})
    cli("install", "claude")
    cli("install", "claude", "--remove")
    assert (project / ".claude/skills/knowledge-lake/SKILL.md").read_text() == "Mine."


def test_claude_desktop_and_other_clients_get_a_command_that_names_the_store(cli, store, project, home):
    printed = json.loads(cli("install", "some-editor").stdout)
    assert printed["mcpServers"]["knowledge"]["args"] == ["mcp", "--store", str(store.root)]
    assert contents(project) == {"src": False}
    cli("install", "claude-desktop")
    (file,) = home.rglob("claude_desktop_config.json")
    assert json.loads(file.read_text()) == printed


def test_codex_is_told_the_names_of_forge_tokens_also_in_an_older_install(cli, project, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "token-of-the-tests")
    cli("install", "codex")
    file = project / ".codex/config.toml"
    fresh = file.read_text()
    assert ('"GITHUB_TOKEN"' in fresh, "token-of-the-tests" in fresh) == (True, False)
    file.write_text(re.sub(r', "KNOWLEDGE_PROPOSE_TOKEN"[^]]*', "", fresh))
    assert "GITHUB_TOKEN" not in file.read_text()
    cli("install", "codex")
    assert file.read_text() == fresh
