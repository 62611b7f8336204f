"""The review page's cards, driven by keys in Chromium."""

import httpx2
from playwright.sync_api import expect

from tests.services.review_page import at, browser, keys, opened, press, propose, review, shot
from tests.support import TOKEN, ids

__all__ = ["browser"]


def test_a_whole_queue_is_decided_with_keys(browser, store, monkeypatch, with_model):
    store.facts.add("Logs are kept 30 days.", topic="logs")
    store.facts.add("Audit logs go to the cold storage bucket every night.", topic="logs")
    propose(
        store,
        monkeypatch,
        ("logs", "Logs are kept 90 days.", "infra/logs.tf sets retention_in_days = 90"),
        ("billing", "The payments team owns the billing service.", "CODEOWNERS, line 14"),
        ("billing", "The billing service is owned by the payments team."),
        ("deploys", "Deploys are frozen on Thursdays."),
        ("misc", "The build was slow this morning."),
    )
    with opened(browser, store) as page:
        at(page, "Logs are kept 90 days.")
        expect(page.locator("#count")).to_have_text("4 to decide")
        expect(page.locator(".other.conflict mark")).to_have_text("30")
        shot(page, "conflict")
        keys(page, "s")
        shot(page, "supersede")
        press(page, "Enter")

        at(page, "The payments team owns the billing service.")
        keys(page, "2")
        at(page, "The billing service is owned by the payments team.")
        shot(page, "duplicates")
        press(page, "A")

        at(page, "Deploys are frozen on Thursdays.")
        keys(page, "e", "Control+a")
        page.keyboard.type("Deploys are frozen on Fridays.")
        shot(page, "edit")
        press(page, "Enter", "A")

        at(page, "The build was slow this morning.")
        press(page, "A")
        expect(page.get_by_text("Nothing awaits review")).to_be_visible()
        keys(page, "u")
        at(page, "The build was slow this morning.")
        keys(page, "r")
        page.keyboard.type("A passing state.")
        shot(page, "reject")
        keys(page, "Enter")
        expect(page.get_by_text("0 approved, 0 rejected, 4 under way.")).to_be_visible()
        shot(page, "done")
        assert len(store.proposals.pending()) == 5
    assert store.proposals.pending() == []
    assert ids(store.facts.list("deploys")) == ["deploys-are-frozen-on-fridays"]
    assert store.facts.get("logs-are-kept-90-days").status == "active"
    assert store.facts.list("misc") == []
    assert [fact.body for fact in store.facts.list("billing")] == ["The billing service is owned by the payments team."]
    assert store.facts.get("logs-are-kept-30-days").status == "superseded"
    trivial, twin = "The build was slow this morning.", "The payments team owns the billing service."
    known = store.proposals.known_among([trivial, twin])
    assert known[trivial].reason == "A passing state."
    assert known[twin].reason.startswith("Duplicate of")


def test_grouped_wordings_can_be_told_apart(browser, store, monkeypatch, with_model):
    texts = ("The payments team owns the billing service.", "The billing service is owned by the payments team.")
    propose(store, monkeypatch, *(("billing", text) for text in texts))
    with opened(browser, store, undo=0) as page:
        at(page, texts[0])
        press(page, "X", "A")
        expect(page.locator("#status")).to_contain_text("is approved")
        assert [fact.body for fact in store.facts.list()] == [texts[0]]
    assert [proposal.facts[0].body for proposal in store.proposals.pending()] == [texts[1]]


def test_a_decision_that_fails_comes_back_with_the_cause(browser, store):
    store.proposals.propose("The deploy key is in the vault.", topic="ops")
    with opened(browser, store, undo=0) as page:
        at(page, "The deploy key is in the vault.")
        keys(page, "e")
        page.keyboard.insert_text(f" It is {TOKEN}")
        press(page, "Enter", "A")
        expect(page.get_by_role("alert")).to_contain_text("holds a secret")
        expect(page.locator("#count")).to_have_text("1 to decide")
    assert store.facts.list() == []


def test_markup_stays_text(browser, store):
    text = "# <script>document.title='x'</script> <img src=x onerror=alert(1)> {{ 7*7 }} @team ::error " + "long" * 40
    store.proposals.propose(text, topic="ops", id="markup", evidence=["<b>bold</b>"])
    with opened(browser, store, viewport={"width": 420, "height": 800}, color_scheme="dark") as page:
        at(page, text)
        expect(page.locator("main script, main img, main b")).to_have_count(0)
        assert page.evaluate("document.querySelector('main').scrollWidth <= innerWidth")
        shot(page, "narrow")


def test_only_the_page_itself_can_decide(store):
    proposal = store.proposals.propose("Logs are kept 90 days.", topic="logs")
    steps = [{"id": proposal.id, "commit": proposal.commit}]
    with review(store, 0) as (address, _), httpx2.Client(trust_env=False) as client:
        url, token = address.split("#")
        assert url.startswith("http://127.0.0.1:")
        assert client.get(f"{url}cards").status_code == 401
        assert client.post(f"{url}decisions", json=steps).status_code == 401
        foreign = {"Authorization": f"Bearer {token}", "Origin": "https://example.com"}
        assert client.post(f"{url}decisions", json=steps, headers=foreign).status_code == 403
        assert client.get(url).headers["x-frame-options"] == "DENY"
    assert ids(store.proposals.pending()) == [proposal.id]


def test_a_long_queue_can_be_decided_to_its_end(browser, store):
    names = [f"f{number:02}" for number in range(52)]
    for name in names:
        store.proposals.propose(f"Claim {name}", topic="ops", id=name, scope=name)
    with opened(browser, store) as page:
        for number, name in enumerate(names):
            at(page, f"Claim {name}")
            expect(page.locator("#count")).to_have_text(f"{52 - number} to decide")
            keys(page, "r", "Enter")
        expect(page.get_by_text("52 under way.")).to_be_visible()
    assert store.proposals.pending() == []
