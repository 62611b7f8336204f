"""The real coding agents, each in an empty home folder, talking only to a stand-in for its model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from knowledge_lake.agents.usage import usage
from knowledge_lake.files import locked
from knowledge_lake.review.agent_shell import VARIABLES
from tests.agents.fake_model import fake_model
from tests.services.tools import ENVIRONMENT, TOOLS
from tests.support import Cli, commit, configure, fact_file, git, ids, write

PACKAGES = ("@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4", "@google/gemini-cli@0.72.0")
PACKAGES += ("@github/copilot@1.0.102",)
PLACEHOLDER = "not-a-key"
RETRIES = "Every retry of a charge reuses the idempotency key."


@pytest.fixture(scope="module")
def programs():
    folder = TOOLS / "-".join(package.rpartition("@")[2] for package in PACKAGES)
    with locked(TOOLS / "npm.lock", wait=600):
        if not (folder / "ready").exists():
            assert shutil.which("npm"), "This test needs Node.js 20 or later, with npm."
            install = ["npm", "install", "--no-audit", "--no-fund", "--prefix", folder, *PACKAGES]
            subprocess.run(install, check=True, env=ENVIRONMENT)
            (folder / "ready").touch()
    return folder / "node_modules" / ".bin"


class Agent:
    def __init__(self, programs, model, home, project):
        self.program, self.model, self.home, self.project = programs / self.name, model, home, project
        folders = {str(Path(shutil.which(name)).parent): None for name in ("node", "git", "sh")}
        self.environment = {name: os.environ[name] for name in ("HOME", "KNOWLEDGE_MODEL", "KNOWLEDGE_NOW")}
        self.environment["PATH"] = os.pathsep.join(folders)
        self.prepare()

    def run(self, *words):
        done = subprocess.run(
            [self.program, *words],
            cwd=self.project,
            env=self.environment,
            input="",
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr


class Claude(Agent):
    name = "claude"

    def prepare(self):
        self.environment |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": PLACEHOLDER}
        self.environment |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        trusted = {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        write(self.home, {".claude.json": json.dumps(trusted)})

    def say(self, prompt, *, again=False):
        return self.run("-p", prompt, *["--continue"] * again, "--allowedTools", "Bash,Edit,Write")

    def read(self, path):
        return {"name": "Read", "args": {"file_path": str(path)}}

    def create(self, path):
        return {"name": "Write", "args": {"file_path": str(path), "content": "new"}}

    def delegate(self, task):
        return [{"name": "Agent", "args": {"description": "Look", "prompt": task, "run_in_background": False}}]

    def shell(self, command):
        return {"name": "Bash", "args": {"command": command}}

    def tool(self, name, **args):
        return {"name": f"mcp__knowledge__{name}", "args": args}


class Codex(Agent):
    name = "codex"

    def prepare(self):
        self.environment["PATH"] += f":{self.home}/.local/share/knowledge-lake/bin"
        settings = f"""
            model = "stand-in"
            model_provider = "local"
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }}
            model_providers.local = {{ name = "local", base_url = "{self.model.url}", wire_api = "responses" }}
            [projects."{self.project}"]
            trust_level = "trusted"
        """
        write(self.home, {".codex/config.toml": settings})

    def approve_hooks(self):
        """What a person does under /hooks."""
        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
        ask = {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.program, "app-server"], env=self.environment, **pipes) as server:
            print(json.dumps(hello), json.dumps(ask), sep="\n", file=server.stdin, flush=True)
            answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        with open(self.home / ".codex/config.toml", "a") as file:
            for hook in answer["result"]["data"][0]["hooks"]:
                file.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def say(self, prompt, *, again=False):
        if not again:
            self.approve_hooks()
        # Unless a server is required, Codex does not wait for it, and the stand-in answers sooner than it starts.
        return self.run("exec", "-c", "mcp_servers.knowledge.required=true", *["resume", "--last"] * again, prompt)

    def shell(self, command):
        return {"name": "exec_command", "args": {"cmd": command, "login": False}}

    def read(self, path):
        return self.shell(f"sed -n '1,80p' {path.relative_to(self.project)}")

    def create(self, path):
        return self.shell(f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch\nEOF")

    def delegate(self, task):
        spawn = {"namespace": "multi_agent_v1", "name": "spawn_agent", "args": {"message": task}}
        return [spawn, self.shell("sleep 8")]

    def tool(self, name, **args):
        return {"namespace": "mcp__knowledge", "name": name, "args": args}


class Gemini(Agent):
    name = "gemini"

    def prepare(self):
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": PLACEHOLDER}
        self.environment["PATH"] += f":{self.home}/.local/share/knowledge-lake/bin"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False, "allowed": ["run_shell_command", "write_file"]},
            "mcp": {"allowed": ["knowledge"]},
        }
        trusted = {str(self.project): "TRUST_FOLDER"}
        write(
            self.home / ".gemini", {"settings.json": json.dumps(settings), "trustedFolders.json": json.dumps(trusted)}
        )

    def say(self, prompt, *, again=False):
        return self.run("-m", "gemini-2.5-pro", "-p", prompt, *["--resume", "latest"] * again)

    def shell(self, command):
        return {"name": "run_shell_command", "args": {"command": command}}

    def tool(self, name, **args):
        return {"name": f"mcp_knowledge_{name}", "args": args}

    def read(self, path):
        return {"name": "read_file", "args": {"file_path": str(path)}}

    def create(self, path):
        return {"name": "write_file", "args": {"file_path": str(path), "content": "new"}}

    def delegate(self, _):
        return []  # No hook tells of a subagent's start.


class Copilot(Agent):
    name = "copilot"

    def prepare(self):
        self.environment["PATH"] += f":{self.home}/.local/share/knowledge-lake/bin"
        self.environment |= {"COPILOT_PROVIDER_BASE_URL": self.model.url, "COPILOT_PROVIDER_API_KEY": PLACEHOLDER}
        self.environment |= {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_MODEL": "claude-sonnet-4.5"}
        self.environment |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        write(self.home, {".copilot/config.json": json.dumps({"trustedFolders": [str(self.project)]})})

    def say(self, prompt, *, again=False):
        return self.run("-p", prompt, *["--continue"] * again, "--allow-all-tools")

    def shell(self, command):
        return {"name": "bash", "args": {"command": command, "description": "Run"}}

    def tool(self, name, **args):
        return {"name": f"knowledge-{name}", "args": args}

    def read(self, path):
        return {"name": "view", "args": {"path": str(path)}}

    def create(self, path):
        return {"name": "create", "args": {"path": str(path), "file_text": "new"}}

    def delegate(self, task):
        given = {"agent_type": "general-purpose", "name": "look", "description": "Look", "mode": "sync"}
        return [{"name": "task", "args": given | {"prompt": task}}]


@pytest.mark.parametrize("scope", [(), ("--user",)], ids=["project", "user"])
@pytest.mark.parametrize("kind", [Claude, Codex, Copilot, Gemini])
def test_an_agent_is_given_facts_reads_more_is_nudged_and_cannot_skip_review(
    kind, scope, programs, store, home, tmp_path, monkeypatch
):
    configure(store.root, "agents: {nudge_every: 2}")
    commit(store.root, fact_file("retries", RETRIES, "evidence: [incident-412]\n", topic="billing"))
    commit(store.root, fact_file("freeze", "Nothing is deployed on Fridays."))
    git(tmp_path, "init", "--quiet", "app")
    monkeypatch.chdir(tmp_path / "app")
    with fake_model() as model:
        agent = kind(programs, model, home, tmp_path / "app")
        Cli(store.root)("install", agent.name, "--events", *scope)
        assert "knowledge" in agent.run("mcp", "list")
        model.calls += [agent.shell("knowledge list --topic ops"), agent.tool("get_fact", id="retries")]
        model.calls += [agent.shell("echo staging is down")]
        if kind is not Gemini or scope:  # It has no deny rules for one project.
            model.calls += [agent.shell("knowledge add Unreviewed --topic ops")]
        agent.say("Should a retry of a charge reuse the idempotency key?")
        first, last = model.requests[0], model.requests[-1]
        model.calls += [None, agent.tool("propose_fact", text="Backups are hourly.", topic="ops", evidence="crontab")]
        agent.say("And does every retry of a charge reuse its idempotency key?", again=True)

    assert "billing (1)" in first
    assert f"[retries] {RETRIES}" in first
    assert "knowledge-lake" in first, "the skill is offered"
    assert "Nothing is deployed on Fridays." in last
    assert "incident-412" in last
    assert ids(store.facts.list()) == ["retries", "freeze"]
    assert model.requests[-1].count(f"[retries] {RETRIES}") == 1
    assert ["Team knowledge checkpoint" in request for request in model.requests[-3:]] == [False, True, True]
    assert [event.data["command"] for event in store.events.recent()] == ["echo staging is down"]
    assert [proposal.facts[0].body for proposal in store.proposals.pending()] == ["Backups are hourly."]
    used = usage(store.workspace)
    assert used.conversations == 1
    assert used.fetched_after_listing.part == (kind is not Gemini)  # It does not tell a shell of the conversation.


TOLD = {
    "start": ("Commit subjects are imperative.", "pinned: true\n"),
    "prompt": (RETRIES, ""),
    "read": ("Amounts are whole cents.", "paths: [pay/**]\n"),
    "edit": ("Pages load no outside fonts.", "paths: [web/**]\n"),
    "command": ("Open the tunnel before `./migrate.sh`.", ""),
    "failure": ("The nightly job causes `ERR_LEDGER_LOCKED`.", ""),
}


@pytest.mark.parametrize(
    ("kind", "installed"),
    [
        *((kind, [kind.name]) for kind in (Claude, Codex, Copilot, Gemini)),
        (Copilot, ["claude"]),
        (Copilot, ["claude", "copilot"]),
        (Copilot, ["claude", "copilot", "copilot --user"]),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else None,
)
def test_each_fact_reaches_the_model_once_and_at_its_moment(kind, installed, programs, store, home, monkeypatch):
    for name, (text, fields) in TOLD.items():
        commit(store.root, fact_file(name, text, fields))
    commit(store.root, {"pay/charge.py": "total = 1\n", "web/index.html": "<p>", "migrate.sh": "env > .shell\n"})
    commit(store.root, {"close": "echo Error: ERR_LEDGER_LOCKED >&2; exit 3\n"})
    (store.root / "migrate.sh").chmod(0o755)
    monkeypatch.chdir(store.root)
    with fake_model() as model:
        agent = kind(programs, model, home, store.root)
        for words in installed:
            Cli(store.root)("install", *words.split())
        read, delegate = agent.read(store.root / "pay/charge.py"), agent.delegate(model.TASK)
        model.calls += [read, agent.create(store.root / "web/new.html"), agent.shell("./migrate.sh")]
        model.calls += [agent.shell("sh close"), read, *delegate]
        model.delegated_calls += [read]
        agent.say("Should a retry of a charge reuse the idempotency key?")

    def told(request):
        return [name for name, (text, _) in TOLD.items() for _ in range(request.count(text))]

    assert [*map(told, model.requests[:6])] == [[*TOLD][:count] for count in (2, 3, 4, 5, 6, 6)]
    assert [*map(told, model.delegated_requests)] == ([["start"], ["start", "read"]] if delegate else [])
    assert {*VARIABLES} & {line.partition("=")[0] for line in (store.root / ".shell").read_text().splitlines()}
    assert usage(store.workspace).conversations == 1
    assert store.status().agents.hook_failure is None
