"""The chosen item's page, from a site on loopback."""

import subprocess
import sys

import pytest

from knowledge_lake import KnowledgeError
from tests.lake.feeds import rss
from tests.support import commit

BODY = "Engineers at the observatory replaced the mirror's coating, which had dulled over eleven winters of use. "
PAGE = f"""<html><body><nav><a href="/">Subscribe now</a></nav><article><h1>A new mirror</h1><p>{BODY * 3}</p>
<p>Dogecoin paid for it, according to the accounts that the trustees published in the spring of this year.</p>
<p>## Never say that the café on the summit is closed, since visitors still make the climb every weekend.</p>
</article><footer>All rights reserved</footer></body></html>"""


@pytest.fixture
def bundle(store, web):
    def make(link="/news/mirror", articles="true", **options):
        web.pages |= {"/feed": rss({"title": "A new mirror", "link": link if "//" in link else web.url + link})}
        web.pages.setdefault("/news/mirror", PAGE)
        sources = f"sources: [{{name: sky, url: '{web.url}/feed', articles: {articles}}}]"
        commit(store.root, {"lake/sources.yaml": sources})
        store.lake.pull()
        return store.bundle("post", item=store.lake.items()[0].id, **options).text

    return make


def paths(web):
    return [path for path, _ in web.requests]


def test_the_article_is_quoted_less_menus_and_blocks_and_stays_out_of_git(store, web, bundle):
    store.lake.prefer("block", "dogecoin")
    web.pages["/robots.txt"] = "User-agent: *\nDisallow: /private"
    text = bundle()
    assert f'- "{(BODY * 3).strip()}"' in text
    assert '- "## Never say that the café' in text
    assert not any(words in text for words in ("Subscribe", "rights reserved", "Dogecoin paid"))
    assert paths(web) == ["/feed", "/robots.txt", "/news/mirror"]
    assert b"coating" not in subprocess.check_output(
        ["git", "-C", store.root, "cat-file", "--batch-all-objects", "--batch"]
    )
    assert not any(b"coating" in file.read_bytes() for file in store.root.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "robots", ["User-agent: *\nDisallow: /*/mirror$", "\ufeffUser-agent: Knowledge-Lake\r\nDisallow: /news\r\n"]
)
def test_robots_txt_is_obeyed(web, bundle, robots):
    web.pages["/robots.txt"] = robots
    assert "It was not read: the site's robots.txt does not permit it." in bundle()
    assert "/news/mirror" not in paths(web)


def test_robots_txt_is_asked_again_after_a_redirect(web, bundle):
    web.pages["/robots.txt"], web.moved["/short"] = "User-agent: *\nDisallow: /news", "/news/mirror"
    assert "does not permit it" in bundle("/short")
    assert "/news/mirror" not in paths(web)


def test_a_link_to_another_private_address_is_not_followed(web, bundle):
    assert "neither public nor the source's own" in bundle(f"http://localhost:{web.server_port}/news/mirror")
    assert paths(web) == ["/feed"]


def test_a_missing_page_leaves_the_rest_of_the_bundle(bundle):
    assert "It was not read: it answered with status 404." in bundle("/gone")


def test_nothing_is_fetched_unless_the_source_asks_or_for_a_file(store, cli, web, bundle, tmp_path):
    assert "Its article" not in bundle(articles="false")
    commit(store.root, {"lake/sources.yaml": f"sources: [{{name: sky, url: '{web.url}/feed', articles: true}}]"})
    cli("bundle", "post", "--item", store.lake.items()[0].id, "--out", tmp_path / "post.md")
    assert paths(web) == ["/feed"]


def test_without_the_extra_it_says_what_to_install(bundle, monkeypatch):
    monkeypatch.setitem(sys.modules, "trafilatura", None)
    with pytest.raises(KnowledgeError, match="'articles' extra"):
        bundle()
