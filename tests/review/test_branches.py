"""We push, move and delete only branches that we made, and none of the user's remote-tracking refs."""

import pytest

from tests.review.test_decisions import batch
from tests.review.test_queue import on_branch
from tests.review.test_remote import LOGS, branches, offline
from tests.support import Cli, fact_file, git, ids


@pytest.fixture
def remote(tmp_path):
    return tmp_path / "remote.git"


@pytest.mark.parametrize("how", ["made", "added to", "amended", "checked out"])
@pytest.mark.parametrize("decision", [["approve"], ["reject", "--reason", "No."]])
def test_a_branch_of_the_users_is_neither_pushed_nor_deleted(clones, remote, how, decision):
    (one,) = clones(1)
    if how != "made":
        offline(one, lambda: one.proposals.propose(LOGS, topic="logs", id="mine"))
    if how in ("made", "added to"):
        on_branch(one, "proposal/mine", fact_file("private", "Work in progress"))
    else:
        git(one.root, "switch", "--quiet", "proposal/mine")
    if how == "amended":
        git(one.root, "commit", "--quiet", "--amend", "--no-edit")
        git(one.root, "switch", "--quiet", "main")
    tip = git(one.root, "rev-parse", "proposal/mine")
    assert "git push origin proposal/mine" in " ".join(one.sync().notes)
    assert branches(remote) == ["main"]
    Cli(one.root)(*decision, "mine")
    one.sync()
    assert (git(one.root, "rev-parse", "proposal/mine"), one.proposals.pending()) == (tip, [])


@pytest.mark.parametrize("decision", [["approve"], ["reject", "--reason", "No."]])
def test_a_branch_that_the_user_pushed_stays_on_the_remote(clones, remote, decision):
    one, two = clones(2)
    on_branch(one, "proposal/mine", fact_file("typed", "Typed by hand"))
    git(one.root, "push", "--quiet", "origin", "proposal/mine")
    Cli(two.root)(*decision, "mine")
    two.sync()
    git(two.root, "push", "--quiet", "origin", "main:refs/heads/proposal/next")
    two.sync()
    assert (branches(remote), two.proposals.pending()) == (["main", "proposal/mine", "proposal/next"], [])


def test_the_users_fetch_informs_us_and_ours_moves_nothing_of_theirs(clones, remote):
    one, two = clones(2)
    proposal = one.proposals.propose(LOGS, topic="logs")
    assert git(one.root, "for-each-ref", "refs/remotes/origin/proposal") == ""
    git(two.root, "fetch", "--quiet")
    assert ids(two.proposals.pending()) == [proposal.id]
    theirs = git(two.root, "for-each-ref", "refs/remotes")
    git(remote, "branch", "-D", proposal.branch)
    other = one.proposals.propose("Builds run on arm64.", topic="ci")
    assert ids(Cli(two.root).json("pending")) == [other.id]
    assert git(two.root, "for-each-ref", "refs/remotes") == theirs


@pytest.mark.parametrize("release", ["share", "approve"])
def test_what_is_held_leaves_only_when_its_owner_says_and_without_what_they_took_out(clones, remote, release):
    one, two = clones(2)
    proposal = one.proposals.submit(*batch(a="Claim a", b="A private matter"), held=True)
    assert "knowledge share notes" in proposal.note
    Cli(one.root)("report", "notes")
    one.proposals.amend("notes", {"b": None})
    one.sync()
    git(one.root, "push", "--quiet", "--all")
    assert (branches(remote), "Claim" in git(remote, "log", "--all", "--patch")) == (["main"], False)
    Cli(one.root)(release, "notes")
    one.sync()
    everything = git(remote, "log", "--all", "--patch")
    assert ("Claim a" in everything, "private matter" in everything) == (True, False)
    assert ids(Cli(two.root).json("pending")) == (["notes"] if release == "share" else [])


@pytest.mark.parametrize("how", ["in review", "with git"])
def test_every_clone_learns_what_a_reviewer_left_out(clones, how):
    one, two, three = clones(3)
    facts = one.proposals.submit(*batch(a="Claim a", b="Claim b", c="Claim c")).facts
    if how == "in review":
        two.proposals.amend("notes", {"b": None, "c": {"body": "Better words"}, "a": {"confidence": "high"}})
        two.sync()
    else:
        git(two.root, "fetch", "--quiet")
        git(two.root, "branch", "proposal/notes", "origin/proposal/notes")
        on_branch(two, "proposal/notes", {"facts/ops/b.yaml": None} | fact_file("c", "Better words"))
        git(two.root, "push", "--quiet", "origin", "proposal/notes")
        one.sync()
    three.proposals.refresh()
    known = three.proposals.known_facts(facts, left_out=True)
    assert {name: each.status for name, each in known.items()} == {"a": "pending", "b": "left out", "c": "left out"}
    assert three.proposals.propose("Claim b", topic="ops").id == "claim-b"


def test_a_branch_that_is_being_rebased_is_not_deleted(store):
    proposal = store.proposals.propose(LOGS, topic="logs")
    git(store.root, "-c", "sequence.editor=echo break >", "rebase", "--quiet", "-i", "main", proposal.branch)
    assert "was not deleted" in store.proposals.reject(proposal.id, reason="No.").note
    assert git(store.root, "rev-parse", proposal.branch) == proposal.commit
