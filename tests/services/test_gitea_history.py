"""Approvals and withdrawals on a real Gitea."""

import time

from tests.services.test_gitea import LOGS, gitea, team  # noqa: F401


def test_history_names_the_approver_however_the_forge_merged(gitea, team):  # noqa: F811
    for number, style in enumerate(("merge", "squash", "rebase"), 1):
        team.author.proposals.propose(f"Shard {number} is cold.", topic="ops", id=style)
        team.api(gitea, "POST", f"/pulls/{number}/reviews", event="APPROVED")
        while not team.api(gitea, "GET", f"/pulls/{number}")["mergeable"]:
            time.sleep(0.1)
        team.api(gitea, "POST", f"/pulls/{number}/merge", Do=style)
        team.author.sync()
    found = {style: team.author.facts.history(style)[0].approval for style in ("merge", "squash", "rebase")}
    assert {style: each and each.by for style, each in found.items()} == dict.fromkeys(found, "reviewer")


def test_a_correction_replaces_the_pull_request_and_a_withdrawal_rejects_nothing(gitea, team):  # noqa: F811
    first = team.author.proposals.propose("Logs are kpet 90 days.", topic="logs")
    team.reviewer.sync()
    second = team.author.own_proposals.correct(first.id, body=LOGS)
    assert [pull["number"] for pull in team.api(gitea, "GET", "/pulls?state=open")] == [second.number]
    team.author.own_proposals.withdraw(second.id)
    team.reviewer.sync()
    assert team.api(gitea, "GET", "/pulls?state=open") == team.reviewer.proposals.pending() == []
    assert team.reviewer.proposals.propose(LOGS, topic="logs").number == 3
