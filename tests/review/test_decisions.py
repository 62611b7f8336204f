"""A decision stays made, whatever git does to the trunk, and one that went both ways stops `sync`."""

import pytest

from knowledge_lake import KnowledgeError
from knowledge_lake.store.changes import Change
from tests.review.test_remote import LOGS, branches, offline
from tests.support import Cli, commit, configure, fact_file, git, ids


def batch(**bodies):
    files = {path: text.encode() for name, body in bodies.items() for path, text in fact_file(name, body).items()}
    return Change("Import some", files, "notes")


def squash(clone):
    git(clone.root, "reset", "--quiet", "--soft", "origin/main")
    git(clone.root, "commit", "--quiet", "-m", "One commit")


def rebase(clone):
    git(clone.root, "rebase", "--quiet", "--force-rebase", "origin/main")


@pytest.mark.parametrize("rewrite", [squash, rebase])
@pytest.mark.parametrize("later", ["invalidated", "reworded"])
def test_an_approved_proposal_is_never_pending_again(clones, tmp_path, rewrite, later):
    one, two = clones(2)
    one.proposals.submit(*batch(a="Claim a", b="Claim b"))
    one.proposals.approve("notes", without=["b"] if later == "reworded" else [])
    if later == "invalidated":
        one.facts.invalidate("a", reason="Wrong")
    else:
        commit(one.root, fact_file("a", "Other words"))
    rewrite(one)
    assert one.proposals.pending() == []
    git(one.root, "push", "--quiet")
    if (rewrite, later) == (squash, "reworded"):
        one.sync()  # Nothing of the proposal is in the trunk's history, so only this clone can tell.
    assert Cli(two.root).json("pending") == []
    two.sync()
    assert branches(tmp_path / "remote.git") == ["main"]


def test_a_change_that_was_once_made_and_undone_can_be_proposed(store):
    store.proposals.propose(LOGS, topic="logs")
    before = configure(store.root, "protected: false")
    wanted = (store.root / "knowledge.yaml").read_bytes()
    configure(store.root, "layers: []")
    again = store.proposals.submit("Once more", {"knowledge.yaml": wanted})
    commit(store.root, fact_file("later", "Later"))
    assert again.base != before
    assert again.id in ids(store.proposals.pending())


@pytest.mark.parametrize("edited", [False, True])
def test_approve_knows_of_a_teammates_rejection(clones, edited):
    one, two = clones(2)
    one.proposals.propose(LOGS, topic="logs", id="logs")
    two.proposals.reject("logs", reason="Only in staging.")
    if edited:
        one.proposals.amend("logs", {"logs": {"body": "Logs are kept 60 days."}})
    with pytest.raises(KnowledgeError, match="logs was rejected: Only in staging"):
        one.proposals.approve("logs")
    assert one.facts.list() == []


def test_reject_knows_of_a_teammates_approval(clones):
    one, two = clones(2)
    one.proposals.propose(LOGS, topic="logs", id="logs")
    two.proposals.approve("logs")
    two.sync()
    with pytest.raises(KnowledgeError, match="logs is approved"):
        one.proposals.reject("logs", reason="Only in staging.")


@pytest.mark.parametrize("rewrite", [None, squash, rebase])
@pytest.mark.parametrize(("settle", "served"), [(["approve"], ["logs"]), (["reject", "--reason", "Agreed."], [])])
def test_sync_pushes_no_approval_that_was_rejected_meanwhile(clones, tmp_path, rewrite, settle, served):
    one, two = clones(2)
    one.proposals.propose(LOGS, topic="logs", id="logs")
    one.proposals.approve("logs")
    if rewrite:
        rewrite(one)
    two.proposals.reject("logs", reason="Only in staging.")
    for _ in range(2):
        said = Cli(one.root)("sync", code=1).stderr
        assert ("Only in staging." in said, "knowledge approve logs" in said) == (True, True)
    assert "logs.yaml" not in git(tmp_path / "remote.git", "ls-tree", "-r", "main")
    Cli(one.root)(*settle, "logs")
    one.sync()
    two.sync()
    assert ids(two.facts.list()) == served


def test_a_rejection_that_comes_after_the_push_stops_every_sync_until_it_is_settled(clones):
    one, two = clones(2)
    path = "lake/drafts/hello.yaml"
    one.proposals.submit("Post", {path: b"channel: blog\ntext: Hello\n"}, "hello")
    two.proposals.refresh()
    offline(two, lambda: two.proposals.reject("hello", reason="Too soon."))
    one.proposals.approve("hello")
    one.sync()
    for clone in (two, one):
        assert "Too soon." in Cli(clone.root)("sync", code=1).stderr
    two.proposals.reject("hello", reason="Too soon.")
    two.sync()
    one.sync()
    assert not (one.root / path).exists()


def test_a_rejected_fact_can_still_be_added(clones):
    (one,) = clones(1)
    proposal = one.proposals.propose(LOGS, topic="logs")
    one.proposals.reject(proposal.id, reason="A mistake.")
    one.facts.add(LOGS, topic="logs")
    assert one.sync().pushed == 1


def test_several_are_decided_at_once_and_one_refusal_stops_no_other(store, cli):
    for name in "abcd":
        store.proposals.propose(f"Claim {name}", topic="ops", id=name)
    assert "nothing" in cli("approve", "a", "nothing", "b", code=1).stderr
    assert ids(cli.json("reject", "c", "d", "--reason", "No.")) == ["c", "d"]
    assert (ids(store.facts.list()), store.proposals.pending()) == (["a", "b"], [])


def test_an_owned_fact_is_not_superseded_from_a_topic_that_others_own(store):
    configure(store.root, "owners: {billing: '@payments', invoices: ['@payments'], '*': '@leads'}")
    store.facts.add("Invoices go out monthly.", topic="billing", id="old")
    around = store.proposals.propose("Invoices go out weekly.", topic="ops", supersedes="old")
    with pytest.raises(KnowledgeError, match="the owners of billing would not be asked"):
        store.proposals.approve(around.id)
    store.proposals.approve(store.proposals.propose("Invoices go out daily.", topic="invoices", supersedes="old").id)
