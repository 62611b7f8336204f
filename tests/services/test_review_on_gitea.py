"""The review page against a real Gitea with a protected trunk, also when that is slow or fails."""

from playwright.sync_api import expect

from tests.services.review_page import at, browser, opened, press, reword, says, served
from tests.services.test_gitea import gitea, team

__all__ = ["browser", "gitea", "team"]

OLD, LOGS, EDITED = (f"Logs are kept {days} days." for days in (30, 90, 60))


def test_facts_are_approved_edited_and_superseded(browser, gitea, team):
    team.author.proposals.propose(OLD, topic="logs")
    team.author.proposals.propose(LOGS, topic="logs")
    with opened(browser, team.reviewer, undo=0) as page:
        at(page, OLD)
        press(page, "A")
        at(page, LOGS)
        reword(page, EDITED)
        expect(page.locator(".other.conflict")).to_contain_text(OLD)
        press(page, "S", "Enter")
        expect(page.get_by_text("2 approved, 0 rejected.")).to_be_visible(timeout=90_000)
    assert [team.api(gitea, "GET", f"/pulls/{number}")["merged"] for number in (1, 2)] == [True, True]
    team.author.sync()
    assert served(team.author) == served(team.reviewer) == [EDITED]


def test_a_merge_that_the_forge_refuses_leaves_the_pull_request_as_it_was_approved(browser, gitea, team):
    proposal = team.author.proposals.propose(LOGS, topic="logs")
    team.api(gitea, "PATCH", "/branch_protections/main", required_approvals=2)
    with opened(browser, team.reviewer, undo=0) as page:
        at(page, LOGS)
        reword(page, EDITED)
        press(page, "A")
        expect(page.get_by_role("alert")).to_contain_text("approvals", timeout=90_000)
        at(page, EDITED)
        expect(page.get_by_role("alert")).to_contain_text("Your edits are kept")
        edited = team.reviewer.proposals.get(proposal.id)
        assert [fact.body for fact in edited.facts] == [EDITED]
        assert team.api(gitea, "GET", f"/branches/{proposal.branch}")["commit"]["id"] == edited.commit

        team.api(gitea, "PATCH", "/branch_protections/main", required_approvals=1)
        press(page, "A")
        says(page, "is approved")
    assert served(team.reviewer) == [EDITED]


def test_a_forge_that_is_slow_or_down_is_never_taken_for_an_approval(browser, gitea, team):
    proposal = team.author.proposals.propose(LOGS, topic="logs")
    with opened(browser, team.reviewer, undo=2) as page:
        at(page, LOGS)
        reword(page, EDITED)
        gitea.stop()
        try:
            press(page, "A")
            says(page, "was not carried out")
        finally:
            gitea.start()
        at(page, EDITED)
        assert team.reviewer.proposals.get(proposal.id).commit == proposal.commit

        with gitea.paused():
            press(page, "A")
            says(page, f"Approving {proposal.id}…")
            page.reload()
            expect(page.locator("nav .decided .chip")).to_have_text("Approving…")
        says(page, "is approved")
    assert served(team.reviewer) == [EDITED]
