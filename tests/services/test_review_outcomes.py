"""Decisions on the review page that do not end in a plain merge."""

from playwright.sync_api import expect

from tests.review.github import SECRET, GitHub
from tests.services.review_page import at, browser, button, commit_stale, keys, opened, press, reword, says, served
from tests.support import configure, git

__all__ = ["browser"]

LOGS = "Logs are kept 90 days."


def test_what_the_forge_has_queued_is_not_shown_as_merged(browser, store, tmp_path, monkeypatch):
    configure(store.root, "protected: true\nforge: {kind: github}")
    git(tmp_path, "clone", "--quiet", "--bare", store.root, "hub.git")
    monkeypatch.setenv("GITHUB_TOKEN", SECRET)
    with GitHub(tmp_path / "hub.git") as hub:
        hub.demands.add("queue")
        git(tmp_path, "clone", "--quiet", hub.url, "one")
        one = store.open(tmp_path / "one")
        one.proposals.propose(LOGS, topic="logs")
        with opened(browser, one, undo=0) as page:
            at(page, LOGS)
            press(page, "A")
            says(page, "is queued, and not served yet")
            expect(page.locator("#queue .chip")).to_have_text(["queued"])
            assert (hub.queue, served(one)) == ([1], [])
            hub.squash(1)
            one.sync()
            says(page, "is approved")
            expect(page.locator("#queue .chip")).to_have_text(["approved"])
        hub.shutdown()
    assert served(one) == [LOGS]


def test_only_one_of_two_successors_is_served(browser, store, monkeypatch):
    old, rival = store.facts.add("Logs are kept 30 days.", topic="logs"), "Each team sets its own retention."
    for minute, text in enumerate((LOGS, rival)):
        monkeypatch.setenv("KNOWLEDGE_NOW", f"2026-06-10T12:0{minute}:00Z")
        store.proposals.propose(text, topic="logs", supersedes=[old.id])
    with opened(browser, store, undo=0) as page:
        at(page, LOGS)
        expect(page.locator(".other.conflict", has_text=rival)).to_be_visible()
        press(page, "A")
        at(page, rival)
        says(page, "is approved")
        expect(page.get_by_role("alert")).to_contain_text([old.id])
        expect(button(page, "A")).to_be_disabled()
    assert served(store) == [LOGS]


def test_work_on_stale_facts_is_proposed_to_a_protected_trunk(browser, store):
    texts = {"a": "Alerts go to the pager.", "b": "Builds use make.", "c": "Caches last a day."}
    commit_stale(store, texts)
    trunk = configure(store.root, "protected: true")
    with opened(browser, store, undo=0) as page:
        at(page, texts["a"])
        keys(page, "y")
        reword(page, "Builds use just.")
        keys(page, "ArrowDown", "d")
        page.keyboard.type("The cache is gone.")
        keys(page, "Enter")
        press(page, "A")
        says(page, "It awaits review")
        expect(page.locator("#count")).to_have_text("3 to decide")
        expect(page.locator("#queue button", has_text="Stale and drifted")).to_have_count(0)
    assert git(store.root, "rev-parse", "main") == trunk
    for proposal in store.proposals.pending():
        store.proposals.approve(proposal.id)
    assert (served(store), store.facts.stale()) == ([texts["a"], "Builds use just."], [])
