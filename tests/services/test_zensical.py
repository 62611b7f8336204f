"""Material's successor builds the same site."""

from playwright.sync_api import expect

from tests.site.browsing import chromium, search, served, visiting
from tests.site.sample import sample
from tests.site.support import HOSTILE, Page, broken_links, fact
from tests.support import Cli, commit, configure


def test_zensical_builds_the_same_pages_and_exports(tmp_path):
    root = sample(tmp_path / "team").root
    for number, text in enumerate(HOSTILE):
        commit(root, fact(f"hostile-{number}", text, evidence=[text]))
    old, new = tmp_path / "mkdocs", tmp_path / "zensical"
    for out in (old, new):
        Cli(root)("site", "--builder", out.name, "--out", out)
    for file in old.rglob("*.html"):
        if file.name != "404.html":
            assert Page(new / file.relative_to(old)).text == Page(file).text
    for path in ("llms.txt", "facts.json", "bundles/session.md"):
        assert (new / path).read_bytes() == (old / path).read_bytes()
    assert broken_links(new) == []

    with chromium() as browser, served(new) as url, visiting(browser, url) as (page, faults):
        page.goto("fact.html#hostile-0")
        expect(page.locator(".fact:has(:target)")).to_contain_text("<script>")
        search(page, "idempotency").locator('a[href*="#retries-reuse-key"]').click()
        expect(page.locator(".fact:has(:target)")).to_contain_text("Every retry")
        assert faults == []


def test_a_private_site_does_not_replace_a_public_one_that_zensical_built(store, cli, tmp_path):
    configure(store.root, "site: {public_scopes: public}")
    cli("site", "--public", "--builder", "zensical", "--out", tmp_path / "www")
    assert "holds a public site" in cli("site", "--out", tmp_path / "www", code=1).stderr


def test_a_page_can_link_to_a_fact_and_a_broken_link_is_named_without_a_traceback(store, cli):
    commit(store.root, fact("one", "A claim.") | {"site/how.md": "[A fact](../fact.md#one)"})
    cli("site", "--builder", "zensical")
    assert "../fact.html#one" in Page(store.root / "build/site/guide/how.html").links
    commit(store.root, {"site/how.md": "[Gone](gone.md)"})
    said = cli("site", "--builder", "zensical", code=1).stderr
    assert ("site/how.md:1" in said, "Traceback" in said, ".py" in said) == (True, False, False)
