"""The review page says what is so, and decides on nothing but what it showed."""

import signal

import pytest
from playwright.sync_api import expect

from tests.services.review_page import (
    at,
    browser,
    button,
    keys,
    opened,
    press,
    propose,
    reword,
    says,
    sent,
    served,
    shot,
)
from tests.support import git, ids

__all__ = ["browser"]

LOGS, FRIDAYS = "Logs are kept 90 days.", "Deploys are frozen on Fridays."
OWNS, OWNED = "The payments team owns the billing service.", "The billing service is owned by the payments team."


@pytest.fixture
def two(store, monkeypatch):
    propose(store, monkeypatch, ("logs", LOGS), ("deploys", FRIDAYS))
    return store


@pytest.mark.parametrize("how", ["two clicks", "two keys"])
def test_a_doubled_approval_leaves_the_next_card_alone(browser, two, how):
    with opened(browser, two) as page:
        at(page, LOGS)
        expect(button(page, "A")).to_be_enabled()
        if how == "two keys":
            page.evaluate("for (const key of 'aa') dispatchEvent(new KeyboardEvent('keydown', {key}))")
        else:  # However slowly the second click follows.
            button(page, "A").click()
            at(page, FRIDAYS)
            expect(button(page, "A")).to_be_enabled()
            page.mouse.down(click_count=2)
            page.mouse.up(click_count=2)
        at(page, FRIDAYS)
    assert served(two) == [LOGS]


def test_a_double_click_on_keep_the_edit_approves_nothing(browser, two):
    with opened(browser, two) as page:
        at(page, LOGS)
        expect(button(page, "A")).to_be_enabled()
        keys(page, "e")
        button(page, "Enter").dblclick()
        at(page, LOGS)
    assert served(two) == []


def test_a_wording_that_was_rejected_meanwhile_does_not_fail_the_approval(browser, store, monkeypatch):
    propose(store, monkeypatch, ("billing", OWNS), ("billing", OWNED))
    other = store.proposals.pending()[1]
    with opened(browser, store, undo=0) as page:
        at(page, OWNS)
        expect(page.locator(".wording")).to_have_count(2)
        held = []
        page.route("**/decisions", held.append)
        with page.expect_request("**/decisions"):
            press(page, "A")
        store.proposals.reject(other.id, reason="Twice.")
        page.wait_for_timeout(50)
        held[0].continue_()
        says(page, "is approved")
    assert served(store) == [OWNS]


def test_the_page_follows_what_is_done_from_the_shell(browser, store):
    old = store.facts.add("Logs are kept 30 days.", topic="logs")
    with opened(browser, store) as page:
        expect(page.get_by_text("Nothing awaits review")).to_be_visible()
        fridays = store.proposals.propose(FRIDAYS, topic="deploys")
        at(page, FRIDAYS)
        store.proposals.propose(LOGS, topic="logs")
        expect(page.locator("#count")).to_have_text("2 to decide")

        store.proposals.approve(fridays.id)
        expect(page.get_by_text(f"{fridays.id} was decided elsewhere")).to_be_visible()
        expect(page.locator("#count")).to_have_text("1 to decide")
        keys(page, "a", "j")
        expect(page.locator(".other.conflict")).to_contain_text(old.body)

        store.facts.add("Logs are kept 60 days.", topic="logs", supersedes=[old.id])
        expect(page.locator(".other.conflict")).to_contain_text("Logs are kept 60 days.")
        press(page, "S", "Enter")
    assert served(store) == [FRIDAYS, LOGS]


def test_a_proposal_that_changes_is_shown_anew(browser, two):
    with opened(browser, two) as page:
        at(page, LOGS)
        first = two.proposals.pending()[0]
        two.proposals.amend(first.id, {first.id: {"body": "Logs are kept 7 days."}})
        at(page, "Logs are kept 7 days.")
        says(page, "changed elsewhere")


def test_an_edit_is_compared_before_it_can_be_approved(browser, store):
    store.facts.add("Logs are kept 30 days.", topic="logs")
    store.proposals.propose(FRIDAYS, topic="deploys")
    with opened(browser, store) as page:
        at(page, FRIDAYS)
        expect(page.locator(".other")).to_have_count(0)
        reword(page, LOGS)
        expect(button(page, "A")).to_be_enabled()
        assert "Logs are kept 30 days." in page.locator(".other.conflict").inner_text()


@pytest.mark.parametrize("undo", [0, 600])
def test_a_reworded_fact_can_be_superseded_from_the_next_card(browser, store, monkeypatch, undo):
    propose(store, monkeypatch, ("logs", "Logs are kept 30 days."), ("logs", LOGS))
    with opened(browser, store, undo) as page:
        at(page, "Logs are kept 30 days.")
        reword(page, "Logs are kept 60 days.")
        press(page, "A")
        at(page, LOGS)
        expect(page.locator(".other.conflict")).to_contain_text("Logs are kept 60 days.")
        press(page, "S", "Enter")
    assert served(store) == [LOGS]
    assert store.facts.get("logs-are-kept-60-days").status == "superseded"


def test_closing_the_terminal_carries_out_what_was_decided(browser, two):
    with opened(browser, two) as page:
        at(page, LOGS)
        press(page, "A")
        says(page, "Undo within")
        page.process.send_signal(signal.SIGHUP)
        page.process.wait()
        says(page, "The review has stopped")
    assert served(two) == [LOGS]


def test_undo_outlasts_a_reload_and_waits_for_no_remote(browser, two, tmp_path):
    remote, gate = tmp_path / "remote.git", tmp_path / "gate"
    git(tmp_path, "clone", "--quiet", "--bare", "--single-branch", two.root, remote)
    git(two.root, "remote", "add", "origin", remote)
    git(two.root, "config", "remote.origin.uploadpack", f"until test -e {gate}; do sleep 0.1; done; git upload-pack")
    try:
        with opened(browser, two) as page:
            at(page, LOGS)
            says(page, "Asking the remote")
            press(page, "A")
            sent(page)
            page.reload()
            at(page, FRIDAYS)
            press(page, "U")
            at(page, LOGS)
            says(page, "Undone")
    finally:
        gate.touch()
    assert served(two) == []


def test_near_wordings_stand_side_by_side_and_can_be_joined(browser, store, monkeypatch, with_model):
    first, near = "Run `make lint` before committing.", "Before you commit, run `make lint`."
    texts = (first, "Logs are kept 30 days.", near, "Logs are kept for 30 days.")
    propose(store, monkeypatch, *(("ops", text) for text in texts))
    with opened(browser, store) as page:
        at(page, first)
        expect(page.locator("#count")).to_have_text("3 to decide")
        expect(page.locator(".other.near")).to_contain_text(near)
        shot(page, "near")
        press(page, "M")
        expect(page.locator("#count")).to_have_text("2 to decide")
        keys(page, "2")
        at(page, near)
        press(page, "A")
    assert served(store) == [near]
    assert store.proposals.known_among([first])[first].reason.startswith("Duplicate of")


def test_rules_that_cannot_be_sure_say_so(browser, store):
    store.facts.add("The frontend uses React.", topic="web")
    store.proposals.propose("The frontend uses TypeScript.", topic="web")
    with opened(browser, store) as page:
        expect(page.locator(".other .chip")).to_have_text("May conflict")


def test_edits_outlast_keys_clicks_a_reload_and_the_review_itself(browser, store, monkeypatch):
    propose(store, monkeypatch, ("billing", OWNS), ("billing", OWNED), ("logs", LOGS))
    edited = f"{OWNS} Ask them first."
    with opened(browser, store) as page:
        at(page, OWNS)
        keys(page, "e")
        page.keyboard.type(" Ask")
        keys(page, "Escape", "1", "2", "1", "e")
        page.keyboard.type(" them")
        page.locator("nav button").nth(1).click()
        at(page, LOGS)
        keys(page, "k")
        at(page, f"{OWNS} Ask them")
        keys(page, "e")
        page.keyboard.type(" first.")
        page.reload()
        at(page, edited)
        with page.expect_response(lambda answer: answer.request.method == "PUT"):
            keys(page, "p")
    with opened(browser, store) as page:
        at(page, edited)
        press(page, "A")
    assert [(fact.body, fact.pinned) for fact in store.facts.list()] == [(edited, True)]
    assert b"Ask them" not in (store.workspace.local_dir / "review-unfinished.json").read_bytes()


def test_an_undecided_card_hides_none_of_a_long_queue(browser, store):
    for number in range(55):
        store.proposals.propose(f"Claim f{number:02}", topic="ops", id=f"f{number:02}", scope=f"f{number}")
    with opened(browser, store) as page:
        at(page, "Claim f00")
        page.locator("nav button").nth(54).click()
        at(page, "Claim f54")
        press(page, "A")
    assert ids(store.facts.list()) == ["f54"]


def test_the_page_fits_320_pixels(browser, two):
    with opened(browser, two, viewport={"width": 320, "height": 640}) as page:
        at(page, LOGS)
        assert page.locator("h1").bounding_box()["height"] < 30
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        shot(page, "320")
