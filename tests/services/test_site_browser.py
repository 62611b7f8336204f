"""The site in Chromium."""

import pytest
from playwright.sync_api import expect

from knowledge_lake.site.building import site
from tests.site.browsing import chromium, search, served, visiting
from tests.site.sample import sample
from tests.site.support import HOSTILE, fact
from tests.support import commit

WORDS = {
    "idempotency retry": "retries-reuse-key",
    "数据库": "chinese",
    "резервные": "russian",
    "cafe": "french",
    "café": "french",
    "auth.ts": "code",
    "c++": "code",
    "alert": "hostile-0",
    "git push --force": "push",
    "--force": "push",
    "charged 31 customers": "retries-reuse-key",
    "who owns billing": "billing-owner",
    "how long do we keep the refund window open?": "refund-window",
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def out(tmp_path):
    knowledge = sample(tmp_path / "team")
    files = fact("chinese", "生产环境的数据库每天凌晨备份。") | fact("russian", "Резервные копии хранятся месяц.")
    files |= fact("french", "The café closes at six.") | fact(
        "code", "Tokens are read in src/auth.ts, not the C++ part."
    )
    files |= fact("_wide", "w" * 500, "t" * 80) | fact("日志", "Logs.", "运维")
    files |= fact("push", "Never run git push --force.") | fact("a", "Ana reviews Bo.") | fact("b", "Bo reviews Ana.")
    files["site/options.md"] = (
        "# Options\n\n## Sharing\n\n| Option | Meaning |\n|---|---|\n"
        "| `--public [everything / nothing / something]` | Build only what the settings list as open to all. |\n"
    )
    for number, text in enumerate(HOSTILE):
        files |= fact(f"hostile-{number}", text, evidence=[text])
    for number in range(200):
        files |= fact(f"f{number:03}", f"Claim {number}.", "long")
    commit(knowledge.root, files)
    return site(knowledge.workspace).out


def test_a_teammate_navigates_searches_and_follows_a_deep_link(browser, out):
    with served(out) as url, visiting(browser, url) as (page, faults):
        page.goto("")
        page.locator(".md-tabs").get_by_role("link", name="Facts").click()
        page.locator(".card", has_text="billing").click()
        card = page.locator(".fact", has_text="idempotency")
        card.locator("summary").click()
        expect(card.get_by_text("charged 31 customers twice")).to_be_visible()

        for link, text in (
            ("f190", "Claim 190."),
            ("invoices-monthly", "Invalidated"),
            ("_wide", "www"),
            ("日志", "Logs"),
        ):
            page.goto(f"fact.html#{link}")
            expect(page.locator(".fact:has(:target)")).to_contain_text(text)
            expect(page.locator(".fact:has(:target)")).to_be_in_viewport()
        page.goto("fact.html#no-such-fact")
        expect(page.get_by_text("no fact with that id")).to_be_visible()

        for words, fact_id in WORDS.items():
            page.goto("index.html")
            search(page, words).locator(f'a[href$="#{fact_id}"]').click()
            expect(page.locator(".fact:has(:target) h3")).to_have_text(fact_id)
        assert faults == []


def test_results_are_in_order_and_stay_text(browser, out):
    with served(out) as url, visiting(browser, url) as (page, faults):
        page.goto("topics/ops/index.html")
        for text in ("Ana reviews Bo.", "Bo reviews Ana.", "Claim 19.", HOSTILE[0]):
            expect(search(page, text).locator("a span").first).to_have_text(text)
        canaries = search(page, "canary").locator("a")
        expect(canaries).to_contain_text(["10%", "superseded, not served"])
        expect(search(page, "topics")).not_to_contain_text("Claim")
        expect(search(page, "qqqq")).to_have_text("Nothing matches.")
        search(page, "claim").get_by_role("button", name="More results").click()
        expect(page.locator(".kl-results a")).to_have_count(40)
        page.keyboard.press("Escape")
        page.keyboard.press("/")
        page.keyboard.type("--public")
        page.keyboard.press("Enter")
        expect(page).to_have_url(f"{url}guide/options.html#sharing")
        assert faults == []


def test_links_to_a_fact_last(browser, out):
    permissions = ["clipboard-read", "clipboard-write"]
    with served(out) as url, visiting(browser, url, permissions=permissions) as (page, faults):
        page.goto("topics/deploys/index.html#canary-five")
        card = page.locator(".fact:has(:target)")
        expect(card).to_contain_text("Superseded by A canary takes 10%")
        card.get_by_role("button", name="Copy link").click()
        expect(card.get_by_role("button")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == f"{url}fact.html#canary-five"
        page.goto("404.html#billing-owner")
        expect(card).to_contain_text("owns billing")
        page.goto("fact.html#100%")
        expect(page.get_by_text("no fact with that id")).to_be_visible()
        assert faults == []


def test_every_page_fits_a_phone_in_the_dark_with_no_error_or_outside_request(browser, out):
    phone = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
    with served(out) as url, visiting(browser, url, **phone) as (page, faults):
        for file in sorted(out.rglob("*.html")):
            page.goto(str(file.relative_to(out)))
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, file
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
        page.goto("guide/options.html")
        meaning = page.get_by_text("Build only what")
        expect(meaning).to_be_in_viewport(ratio=1)
        assert meaning.bounding_box()["width"] > 300
        page.goto("")
        page.locator(".md-header label[for=__drawer]").click()
        page.locator(".md-nav--primary label", has_text="Lake").first.click()
        page.get_by_role("link", name="Momentum").click()
        expect(page.get_by_role("img", name="Momentum over time")).to_be_visible()
        assert faults == []


def test_a_downloaded_copy_can_be_read_from_the_disk(browser, out):
    with visiting(browser, f"{out.as_uri()}/") as (page, _):
        page.goto("fact.html#billing-owner")
        expect(page.locator(".fact:has(:target)")).to_have_css("outline-style", "solid")


def test_a_stores_own_page_cannot_load_from_another_host(browser, store):
    commit(store.root, {"site/index.md": "# Guide\n\n![A picture](https://outside.example/x.png)"})
    with served(site(store.workspace).out) as url, visiting(browser, url) as (page, faults):
        page.goto("guide/index.html")
        assert faults
        assert all("Content Security Policy" in fault for fault in faults)
