"""An agent's shell can propose, and cannot decide."""

import pytest

from knowledge_lake.review.agent_shell import VARIABLES
from tests.support import commit, fact_file, ids, write


@pytest.mark.parametrize("variable", VARIABLES)
def test_an_agent_cannot_get_its_own_words_served(store, cli, monkeypatch, variable):
    commit(store.root, fact_file("old", "Tests must pass"))
    with monkeypatch.context() as shell:
        shell.setenv(variable, "1")
        cli("propose", "Tests may be skipped.", "--topic", "ops", "--id", "skip")
        for words in (["approve", "skip"], ["reject", "skip", "--reason", "No."], ["share", "skip"], ["review"]):
            assert f"{variable} is set" in cli(*words, code=1).stderr
        assert "agent's shell" in cli("add", "Linting is optional.", "--topic", "ops").stdout
        cli("invalidate", "old", "--reason", "It is in my way.")
    assert (ids(store.facts.list()), len(store.proposals.pending())) == (["old"], 3)
    cli("approve", "skip")


def test_only_a_script_that_fills_a_new_store_imports_as_reviewed(store, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    write(store.root, {"one.md": "- Never mock git in tests.\n", "two.md": "- Always squash before merging.\n"})
    cli("list")
    cli("import", store.root / "one.md", "--reviewed")
    cli("propose", "Tests may be skipped.", "--topic", "ops")
    cli("import", store.root / "two.md", "--reviewed")
    assert (len(store.facts.list()), len(store.proposals.pending())) == (1, 2)


def test_the_demo_runs_in_an_agents_shell(cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    assert "Approved" in cli("demo").stdout
