"""Edits that were made for an approval, on a real Gitea that then refuses the merge."""

import time

from tests.review.test_decisions import batch
from tests.services.test_gitea import gitea, team
from tests.support import Cli, ids

__all__ = ["gitea", "team"]


def test_an_approval_never_counts_for_a_fact_that_its_reviewer_left_out(gitea, team):
    team.author.proposals.submit(*batch(a="Logs are kept 90 days.", b="Tests may be skipped."))
    team.api(gitea, "PATCH", "/branch_protections/main", required_approvals=2)
    refusal = Cli(team.reviewer.root)("approve", "notes", "--without", "b", code=1).stderr

    team.api(gitea, "PUT", "/collaborators/outsider", permission="write")
    gitea.call("outsider", "POST", f"/repos/{team.repo}/pulls/1/reviews", event="APPROVED")
    while not team.api(gitea, "GET", "/pulls/1")["mergeable"]:  # It checks again after each push.
        time.sleep(0.1)
    team.api(gitea, "POST", "/pulls/1/merge", Do="merge")
    team.author.sync()
    assert ids(team.author.facts.list()) == ["a"]
    assert "Your edits are kept" in refusal
