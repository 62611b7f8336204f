"""A batch on the review page, and the facts that need upkeep."""

from playwright.sync_api import expect

from tests.services.review_page import (
    at,
    browser,
    button,
    commit_stale,
    keys,
    opened,
    press,
    reword,
    says,
    served,
    shot,
)
from tests.support import Cli, commit, fact_file, git, ids

__all__ = ["browser"]

RULES = """# Shop

## Testing

- Zebra tests must run before every release.
- Mock the payment gateway in unit tests.
- Fixtures are rebuilt by the seed script.

## Logging

- Logs are kept 90 days.
- Audit records go to the cold bucket.

## Archive

- Logs are kept 7 days.
"""
TEXTS = [line[2:] for line in RULES.splitlines() if line.startswith("- ")]


def imported(store):
    commit(store.root, {"AGENTS.md": RULES})
    Cli(store.root)("import", store.root / "AGENTS.md")


def numbered(store, count):
    files = {}
    for number in range(count):
        files |= fact_file(f"f{number:03}", f"Jobs are retried {number} times.", f"paths: [d{number}/**]\n")
    store.proposals.submit("Notes", {path: text.encode() for path, text in files.items()}, "notes")


def loaded(page, count):
    expect(page.locator(".line")).to_have_count(count)
    expect(page.locator("#card")).to_have_attribute("aria-busy", "false")


def counts(page, *texts):
    for text in texts:
        expect(page.locator("#tally").get_by_text(text, exact=True)).to_be_visible()


def fact_with(store, words):
    return next(fact for fact in store.facts.list() if words in fact.body)


def test_a_batch_is_worked_through_with_keys(browser, store):
    imported(store)
    with opened(browser, store) as page:
        loaded(page, 6)
        expect(page.locator(".line .claim")).to_contain_text(TEXTS)
        expect(page.locator(".file h2")).to_have_text("AGENTS.md")
        expect(page.locator(".heading h3")).to_contain_text(["Testing", "Logging", "Archive"])
        expect(page.locator(".other.unsure")).to_contain_text([TEXTS[5], TEXTS[3]])
        expect(page.locator("#card")).not_to_contain_text("Extra")
        shot(page, "batch")
        keys(page, "g", "f", "Control+a")
        page.keyboard.type("tests/**, *.{a,b}")
        keys(page, "Enter", "y", "d")
        reword(page, "Fixtures come from `make seed`.")
        counts(page, "2 kept", "1 dropped", "3 to go")
        keys(page, "n", "n", "d")
        expect(page.locator(".other")).to_have_count(0)
        page.reload()
        counts(page, "2 kept", "2 dropped", "2 to go")
        expect(button(page, "A")).to_contain_text("Approve 4")
        press(page, "A")
    assert len(served(store)) == 4
    assert not {TEXTS[1], TEXTS[5]} & {text for text in TEXTS for body in served(store) if text in body}
    assert fact_with(store, "make seed").paths == fact_with(store, "Zebra").paths
    assert fact_with(store, "Zebra").paths[0] == "tests/**"
    assert not fact_with(store, "Audit").paths


def test_a_batch_is_worked_through_with_the_mouse(browser, store):
    imported(store)
    with opened(browser, store) as page:
        loaded(page, 6)
        headings, lines = page.locator(".heading"), page.locator(".line")
        headings.nth(0).get_by_text("Drop").click()
        lines.nth(0).get_by_label("Keep").click()
        lines.nth(5).get_by_label("Drop").click()
        page.locator(".file").get_by_text("Keep").click()
        counts(page, "3 kept", "3 dropped", "0 to go")
        headings.nth(1).get_by_text("Pin").click()
        lines.nth(4).get_by_text("Paths").click()
        page.locator("#field").fill("audit/**")
        button(page, "Enter").click()
        button(page, "A").click()
    assert len(served(store)) == 3
    assert (fact_with(store, "Audit").pinned, [*fact_with(store, "Audit").paths]) == (True, ["audit/**"])
    assert fact_with(store, "90 days").pinned


def test_every_row_has_been_on_the_screen_and_can_supersede(browser, store):
    old = store.facts.add("Jobs are retried 3 times.", topic="ops", id="old", paths=["d229/**"])
    numbered(store, 230)
    with opened(browser, store, undo=0) as page:
        loaded(page, 230)
        press(page, "A")
        says(page, "did not come on the screen")
        keys(page, "n", "s", "Enter")
        expect(page.locator(".other.picked")).to_contain_text(old.id)
        press(page, "A")
        says(page, "did not come on the screen")
        assert ids(store.facts.list()) == ["old"]
        for _ in range(25):
            keys(page, " ")
        press(page, "A")
        says(page, "notes is approved")
    assert len(store.facts.list()) == 230
    assert store.facts.get("old").status == "superseded"


def test_a_row_that_is_taller_than_the_screen_is_paged_through(browser, store):
    steps = "|\n" + "".join(f"  Step {number}.\n" for number in range(90))
    files = fact_file("a", "Start here.") | fact_file("b", steps) | fact_file("c", "End here.")
    store.proposals.submit("Notes", {path: text.encode() for path, text in files.items()}, "notes")
    with opened(browser, store) as page:
        loaded(page, 3)
        keys(page, *" " * 7)
        counts(page, "3 kept")


def test_a_drifted_fact_is_listed_with_the_reason(browser, store):
    commit(store.root, {"tools/seed_db.py": "print()\n"})
    store.facts.add("`tools/seed_db.py` fills the database.", topic="ops")
    git(store.root, "rm", "--quiet", "tools/seed_db.py")
    git(store.root, "commit", "--quiet", "-m", "Remove the script")
    with opened(browser, store, undo=0) as page:
        expect(page.locator(".line .about")).to_contain_text("drifted")
        press(page, "D", "Enter", "A")
        says(page, "is saved")
    assert served(store) == []


def test_markup_in_a_batch_stays_text(browser, store):
    markup = "<img src=x onerror=alert(1)>"
    more = f'source: "{markup}"\nextra: {{heading: "{markup}", passage: a, line: x}}\n'
    files = fact_file("constructor", f'"{markup} one"', more) | fact_file("b", f'"{markup} two"', more)
    store.proposals.submit(markup, {path: text.encode() for path, text in files.items()}, "notes")
    with opened(browser, store, viewport={"width": 320, "height": 640}) as page:
        loaded(page, 2)
        expect(page.locator(".heading h3")).to_have_text(markup.replace(" > ", " › "))
        expect(page.locator("img")).to_have_count(0)
        assert page.evaluate("document.querySelector('main').scrollWidth") == 320


def test_stale_facts_are_verified_edited_and_invalidated(browser, store):
    texts = {"a": "Alerts go to the pager.", "b": "Builds use make.", "c": "Caches last a day.", "d": "Docs are built."}
    commit_stale(store, texts)
    with opened(browser, store, undo=0) as page:
        at(page, texts["a"])
        keys(page, "y")
        reword(page, "Builds use just.")
        keys(page, "ArrowDown", "d")
        page.keyboard.type("The cache is gone.")
        keys(page, "Enter")
        counts(page, "2 to verify", "1 to invalidate", "1 to go")
        shot(page, "upkeep")
        press(page, "A")
        says(page, "is saved")
        loaded(page, 1)
    assert ids(store.facts.stale()) == ["d"]
    assert store.facts.get("b").body == "Builds use just."
    assert store.facts.get("c").invalidation_reason == "The cache is gone."
