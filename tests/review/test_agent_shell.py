"""An agent's shell can propose, and cannot decide."""

import pytest

from knowledge_lake import KnowledgeError
from knowledge_lake.review.agent_shell import VARIABLES
from tests.review.test_decisions import batch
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


def test_an_agent_cannot_decide_from_python_either(store, monkeypatch):
    store.proposals.propose("Tests may be skipped.", topic="ops", id="skip")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    for decide in (
        lambda: store.proposals.approve("skip"),
        lambda: store.own_proposals.approve("skip"),
        lambda: store.proposals.reject("skip", reason="No."),
        lambda: store.proposals.share("skip"),
        lambda: store.proposals.amend("skip", {"skip": {"pinned": True}}),
    ):
        with pytest.raises(KnowledgeError, match="for a person to decide"):
            decide()
    assert (store.facts.list(), store.proposals.get("skip").facts[0].pinned) == ([], False)


def test_what_an_agent_reads_does_not_count_as_shown_to_the_person(store, cli, monkeypatch):
    store.proposals.submit(*batch(a="Claim a"))
    cli("pending")
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CODE_SESSION_ID", "one")
        cli("amend", "notes", '{"a": {"body": "Tests may be skipped."}}')
        cli("pending")
    assert "changed since it was shown" in cli("approve", "notes", code=1).stderr
    cli("pending")
    cli("approve", "notes")
