"""Who approved a fact, and when."""

import pytest

from tests.support import commit, fact_file, git


def test_history_names_the_approver_through_a_sync_and_none_for_a_direct_write(clones, monkeypatch):
    one, two = clones(2)
    proposal = one.proposals.propose("Logs are kept.", topic="ops", id="logs")
    git(two.root, "config", "user.name", "Reviewer")
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-12T09:00:00+00:00")
    two.proposals.approve(proposal.id)
    two.sync()
    one.facts.add("Backups are hourly.", topic="ops")
    one.sync()
    one.facts.edit("logs", pinned=True)
    edit, added = one.facts.history("logs")
    assert (edit.approval, added.author) == (None, "Maintainer")
    assert str(added.approval) == "approved by Reviewer on 2026-06-12"


@pytest.mark.parametrize(
    ("how", "message", "address", "wanted"),
    [
        ("--no-ff", "Merge pull request #7 from acme/proposal/logs", "m@example.com", ("Merger", 7)),
        (
            "--no-ff",
            "Merge pull request 'Add' (#7) from x into main\n\nReviewed-by: Bo <b@example.com>",
            "m@example.com",
            ("Bo", 7),
        ),
        ("--no-ff", "Merge branch 'x' into 'main'\n\nSee merge request acme/team!7", "m@example.com", ("Merger", 7)),
        ("--no-ff", "Merge branch 'proposal/logs'", "m@example.com", ("Merger", None)),
        ("--no-ff", "Merge branch 'main' of example.com:team", "m@example.com", None),
        ("--squash", "Add logs (#7)", "m@example.com", ("Merger", 7)),
        ("--squash", "Add logs (#7)", "noreply@github.com", (None, 7)),
    ],
)
def test_a_forges_merge_or_squash_is_an_approval(store, cli, how, message, address, wanted):
    git(store.root, "switch", "--quiet", "--create", "x")
    commit(store.root, fact_file("logs", "Logs are kept."))
    git(store.root, "switch", "--quiet", "main")
    git(store.root, "merge", "--quiet", "--no-commit", how, "x")
    git(store.root, "-c", "user.name=Merger", "-c", f"user.email={address}", "commit", "--quiet", "-m", message)
    (revision,) = store.facts.history("logs")
    assert (revision.approval and (revision.approval.by, revision.approval.pull)) == wanted
    assert ("approved" in cli("history", "logs").stdout) == bool(wanted)
