"""What the manual says differs between the real agents."""

import json

import pytest

from tests.agents.fake_model import fake_model
from tests.services.test_real_agents import RETRIES, Claude, Codex, Copilot, Gemini, programs
from tests.support import Cli, commit, fact_file, write

__all__ = ["programs"]
PIN, QUESTION = "Commit subjects are imperative.", "Should a retry of a charge reuse the idempotency key?"


@pytest.fixture
def start(programs, store, home, monkeypatch):
    commit(store.root, fact_file("pin", PIN, "pinned: true\n") | fact_file("retries", RETRIES))
    monkeypatch.chdir(store.root)
    with fake_model() as model:
        yield lambda kind: kind(programs, model, home, store.root)


@pytest.mark.parametrize("kind", [Copilot, Gemini])
def test_a_resumed_conversation_has_each_fact_once(start, store, kind):
    agent = start(kind)
    Cli(store.root)("install", agent.name)
    agent.say(QUESTION)
    agent.say(QUESTION, again=True)
    assert (agent.model.requests[-1].count(PIN), agent.model.requests[-1].count(RETRIES)) == (1, 1)


def test_codex_cannot_propose_from_its_shell(start, store):
    agent = start(Codex)
    Cli(store.root)("install", "codex")
    agent.model.calls += [agent.shell("knowledge propose 'Backups are hourly.' --topic ops --evidence crontab")]
    agent.approve_hooks()
    agent.run("exec", "--sandbox", "workspace-write", "Go on")
    assert "Use the propose_fact MCP tool" in agent.model.requests[-1]
    assert store.proposals.pending() == []


@pytest.mark.parametrize(("name", "kept"), [("a", (True, False)), ("z", (False, True))])
def test_copilot_adds_to_a_prompt_only_what_the_first_hooks_file_gives(start, store, name, kept):
    agent = start(Copilot)
    Cli(store.root)("install", "copilot")
    theirs = {"type": "command", "bash": """cat > /dev/null; echo '{"additionalContext": "Their words."}'"""}
    hooks = {"version": 1, "hooks": {"userPromptSubmitted": [theirs]}}
    write(store.root, {f".github/hooks/{name}.json": json.dumps(hooks)})
    agent.say(QUESTION)
    assert ("Their words." in agent.model.requests[0], RETRIES in agent.model.requests[0]) == kept


@pytest.mark.parametrize(("kind", "installed"), [(Copilot, "claude"), (Gemini, "gemini")])
def test_without_deny_rules_a_shell_still_cannot_skip_review(start, store, kind, installed):
    agent = start(kind)
    Cli(store.root)("install", installed)
    agent.model.calls += [agent.shell("knowledge add Unreviewed --topic ops")]
    agent.say("Go on")
    assert [fact.body for each in store.proposals.pending() for fact in each.facts] == ["Unreviewed"]


@pytest.mark.parametrize(("kind", "own"), [(Claude, {"CLAUDE.md": "@AGENTS.md\n"}), (Copilot, {})])
def test_a_rendered_fact_is_read_once(start, store, kind, own):
    placed = "Amounts are whole cents."
    commit(store.root, fact_file("cents", placed, "paths: [pay/**]\n") | {"pay/a.py": ""} | own)
    agent = start(kind)
    Cli(store.root)("render", "agents", agent.name)
    agent.model.calls += [agent.read(store.root / "pay/a.py")]
    agent.say("Go on")
    assert [[request.count(text) for text in (PIN, placed)] for request in agent.model.requests] == [[1, 0], [1, 1]]
