"""An approval that fails takes back the edits that were made for it."""

import pytest

from knowledge_lake import KnowledgeError
from tests.support import fact_file, git, ids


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
