"""What becomes of the edits that were made for an approval which then fails."""

import pytest

from knowledge_lake import KnowledgeError
from tests.review.test_github import hub
from tests.support import Cli, fact_file, git, ids

__all__ = ["hub"]


def batch(store, held):
    files = fact_file("a", "Logs are kept 90 days.") | fact_file("b", "Traces are sampled.")
    return store.proposals.submit("Notes", {path: text.encode() for path, text in files.items()}, "notes", held=held)


@pytest.mark.parametrize("held", [False, True])
def test_a_failed_approval_leaves_the_proposal_as_it_was(store, held):
    proposal = batch(store, held)
    refs = git(store.root, "for-each-ref")
    with pytest.raises(KnowledgeError, match="no such fact"):
        store.proposals.approve("notes", edits={"a": {"supersedes": ["gone"]}}, without=["b"])
    assert git(store.root, "for-each-ref") == refs
    assert store.proposals.get("notes").commit == proposal.commit
    store.proposals.approve("notes")
    assert ids(store.facts.list()) == ["a", "b"]


def test_edits_are_approved_with_the_proposal(store):
    batch(store, held=False)
    store.proposals.approve("notes", edits={"a": {"pinned": True}, "b": None})
    assert [(fact.id, fact.pinned) for fact in store.facts.list()] == [("a", True)]


@pytest.mark.parametrize("held", [False, True])
def test_edits_stay_when_the_forge_refuses_and_the_reviewer_is_told(hub, clone, held):
    one, two = clone("one"), clone("two")
    batch(one, held)
    hub.faults["PUT /pulls/1/merge"] = [(405, {})]
    assert "Your edits are kept" in Cli(one.root)("approve", "notes", "--without", "b", code=1).stderr
    assert [ids(each["facts"]) for each in Cli(two.root).json("pending")] == [["a"]]
    assert ("Traces" in git(hub.bare, "log", "--all", "--patch")) != held
    one.proposals.approve("notes")
    assert ids(one.facts.list()) == ["a"]


def test_an_approval_that_waits_for_checks_is_merged_by_an_agents_sync(hub, clone, monkeypatch):
    hub.checks, one = "running", clone("one")
    batch(one, held=False)
    assert one.proposals.approve("notes", without=["b"]).status == "queued"
    hub.checks = "passed"
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    one.sync()
    assert ids(one.facts.list()) == ["a"]
