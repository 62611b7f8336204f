"""Proposals through a plain git remote."""

import sys

import pytest

from knowledge_lake import KnowledgeError
from tests.support import TOKEN, Cli, commit, configure, fact_file, git, ids

LOGS = "Logs are kept 90 days."


@pytest.fixture
def remote(tmp_path):
    return tmp_path / "remote.git"


def offline(clone, work):
    url = git(clone.root, "remote", "get-url", "origin")
    git(clone.root, "remote", "set-url", "origin", f"{url}-gone")
    try:
        return work()
    finally:
        git(clone.root, "remote", "set-url", "origin", url)


def branches(remote):
    return git(remote, "branch", "--format=%(refname:short)").split()


def test_a_pushed_branch_is_approved_in_another_clone(clones, remote):
    one, two = clones(2)
    proposal = one.proposals.propose(LOGS, topic="logs")
    assert "no pull request" in proposal.note
    assert ids(Cli(two.root).json("pending")) == [proposal.id]
    two.proposals.approve(proposal.id)
    two.sync()
    one.sync()
    assert (ids(one.facts.list()), one.proposals.pending(), branches(remote)) == ([proposal.id], [], ["main"])
    assert one.proposals.verdict(proposal.id).status == "approved"


def test_a_rejection_reaches_other_clones_without_its_words(clones, remote):
    one, two, late = clones(3)
    queued = offline(late, lambda: late.proposals.propose(LOGS, topic="logs", source="late"))
    two.proposals.reject(one.proposals.propose(LOGS, topic="logs").id, reason="Only in staging.")
    with pytest.raises(KnowledgeError, match="Only in staging"):
        one.proposals.propose(LOGS, topic="logs")
    assert late.sync().notes == (f"{queued.id}: Not sent, as the same was rejected meanwhile: Only in staging.",)
    assert branches(remote) == ["main"]
    assert LOGS not in git(remote, "log", "--all", "--patch")


def test_one_id_proposed_offline_in_two_clones_loses_neither_claim(clones, remote):
    one, two, three = clones(3)
    for clone, text in ((one, LOGS), (two, "Logs go to S3."), (three, LOGS)):
        proposal = offline(
            clone, lambda c=clone, t=text: c.proposals.propose(t, topic="logs", id="logs", source=c.root.name)
        )
        assert "Queued" in proposal.note
    for clone in (one, two, three, one):
        clone.sync()
    assert sorted(each.facts[0].body for each in one.proposals.pending()) == [LOGS, "Logs go to S3."]


def test_a_proposal_carries_no_unpushed_commit(clones, remote):
    (one,) = clones(1)
    commit(one.root, {"app.py": "private = True\n"})
    one.facts.add("An unpushed fact.", topic="ops")
    proposal = one.proposals.propose(LOGS, topic="logs")
    assert git(remote, "diff", "--name-only", "main", proposal.branch) == proposal.facts[0].path


def test_a_proposal_that_builds_on_an_unpushed_fact_waits_for_it(clones, remote):
    (one,) = clones(1)
    old = one.facts.add("Logs are kept 30 days.", topic="logs")
    proposal = one.proposals.propose(LOGS, topic="logs", supersedes=old.id)
    assert (branches(remote), "Queued" in proposal.note) == (["main"], True)
    one.sync()
    assert branches(remote) == ["main", proposal.branch]


def test_after_a_purge_nothing_brings_the_leak_back(clones, remote):
    one, two = clones(2)
    clean = git(one.root, "rev-parse", "main")
    commit(one.root, fact_file("leak", "The leaked words"))
    one.sync()
    two.sync()
    pushed = two.proposals.propose(LOGS, topic="logs")
    two.proposals.reject(two.proposals.propose("Junk", topic="ops").id, reason="Junk.")
    git(remote, "branch", "-f", "main", clean)
    held = two.proposals.propose("Deploys are frozen.", topic="ops")
    assert "rewritten" in held.note
    two.sync(accept_rewrite=True)
    assert "leaked" not in git(remote, "log", "--all", "--patch")
    for proposal in (pushed, held):
        two.proposals.approve(proposal.id)
    assert "leaked" not in git(two.root, "log", "main", "--patch")
    assert len(two.facts.list()) == 2


def test_a_proposal_squashed_elsewhere_stops_being_pending(clones, remote):
    one, two = clones(2)
    proposal = one.proposals.propose(LOGS, topic="logs")
    git(two.root, "pull", "--quiet", "--squash", "origin", proposal.branch)
    git(two.root, "commit", "--quiet", "-m", "Squashed")
    git(two.root, "push", "--quiet")
    one.sync()
    assert (one.proposals.pending(), branches(remote)) == ([], ["main"])
    assert one.proposals.verdict(proposal.id).status == "approved"


def test_on_a_protected_trunk_the_remote_has_the_last_word(store, clones, remote):
    one, two = clones(2)
    configure(one.root, "protected: true")
    git(one.root, "push", "--quiet")
    fact = one.facts.add(LOGS, topic="logs")
    two.sync()
    hook = remote / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(KnowledgeError, match="on the forge"):
        two.proposals.approve(fact.id)
    hook.unlink()
    two.proposals.approve(fact.id)
    assert ids(two.facts.list()) == [fact.id]


def test_the_hosts_own_branches_are_left_alone(clones, remote):
    (one,) = clones(1)
    git(one.root, "push", "--quiet", "origin", "main:refs/heads/proposal/new-api")
    git(one.root, "switch", "--quiet", "-c", "proposal/private")
    commit(one.root, {"app.py": "pass\n"})
    git(one.root, "switch", "--quiet", "main")
    one.sync()
    assert (branches(remote), one.proposals.pending()) == (["main", "proposal/new-api"], [])


def test_the_branch_of_an_edited_proposal_is_deleted_once_it_is_merged(clones, remote):
    one, two = clones(2)
    proposal = one.proposals.propose(LOGS, topic="logs", id="logs")
    one.proposals.amend(proposal.id, {"logs": {"body": "Logs are kept 60 days."}})
    one.sync()
    two.proposals.approve(proposal.id)
    two.sync()
    assert branches(remote) == ["main"]


def test_a_purge_leaves_no_id_among_what_was_shown(clones, remote):
    (one,) = clones(1)
    clean = git(one.root, "rev-parse", "main")
    proposal = Cli(one.root).json("propose", "The leaked words", "--topic", "ops")
    git(remote, "branch", "-f", "main", proposal["commit"])
    one.sync()
    git(remote, "branch", "-f", "main", clean)
    one.sync(accept_rewrite=True)
    assert not [file for file in one.workspace.local_dir.glob("*.json") if "leaked" in file.read_text()]


@pytest.mark.parametrize("work", ["sweep", "gather"])
def test_upkeep_does_not_hold_up_writers_while_it_pushes(clones, remote, monkeypatch, work):
    (one,) = clones(1)
    files = fact_file("gone", "There is a file.", "checks: [{path: gone.txt}]\n")
    commit(one.root, files | {"go.mod": "module example.com/bill\ngo 1.22\n"})
    git(one.root, "push", "--quiet")
    lock = one.workspace.store.git_dir / "knowledge" / "write.lock"
    hook = remote / "hooks" / "pre-receive"
    hook.write_text(f"#!{sys.executable}\nfrom fcntl import *\nflock(open({str(lock)!r}), LOCK_EX | LOCK_NB)\n")
    hook.chmod(0o755)
    monkeypatch.chdir(one.root)
    Cli(one.root)(work)
    assert [each.delivered for each in one.proposals.pending()] == [True]


def test_proposals_are_listed_where_nothing_can_be_written(clones):
    (one,) = clones(1)
    proposal = one.proposals.propose(LOGS, topic="logs")
    for name in ("remote.lock", "review.lock"):  # A folder cannot be opened for writing, even by root.
        (one.workspace.local_dir / name).unlink(missing_ok=True)
        (one.workspace.local_dir / name).mkdir()
    listed = Cli(one.root)("pending")
    assert (proposal.id in listed.stdout, "may be out of date" in listed.stderr) == (True, True)


def test_an_approved_proposal_does_not_come_back_when_later_commits_have_earlier_dates(clones, monkeypatch):
    (clone,) = clones(1)
    clone.proposals.approve(clone.proposals.propose("Logs are kept.", topic="ops").id)
    monkeypatch.setenv("KNOWLEDGE_NOW", "2020-01-01")
    for number in range(12):
        clone.facts.add(f"Service {number} is up.", topic="ops")
    assert clone.proposals.pending() == []


def test_a_secret_that_was_committed_to_a_queued_proposal_is_not_pushed(clones, remote):
    (clone,) = clones(1)
    proposal = offline(clone, lambda: clone.proposals.propose(LOGS, topic="logs"))
    git(clone.root, "switch", "--quiet", proposal.branch)
    commit(clone.root, fact_file("leak", f"Use {TOKEN}"))
    git(clone.root, "switch", "--quiet", "main")
    assert "facts/ops/leak.yaml:4: this holds a secret" in " ".join(clone.sync().notes)
    assert branches(remote) == ["main"]


@pytest.mark.parametrize("which", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_reviews_what_is_pending(clones, remote, tmp_path, which):
    (one,) = clones(1)
    proposal = one.proposals.propose(LOGS, topic="logs")
    one.facts.add("Builds run on arm64.", topic="ci")
    one.sync()
    git(tmp_path, "clone", "--quiet", "--depth=1", which, remote.as_uri(), "shallow")
    cli = Cli(tmp_path / "shallow")
    assert ids(cli.json("pending")) == [proposal.id]
    cli.json("approve", proposal.id)
    cli.json("sync")
    assert (len(cli.json("list")), branches(remote)) == (2, ["main"])
