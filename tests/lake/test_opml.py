import pytest

from tests.lake.feeds import rss
from tests.support import git


def opml(folder, *outlines, encoding="utf-8"):
    body = "".join(f"<outline {each}/>" for each in outlines)
    text = f'<?xml version="1.0" encoding="{encoding}"?><opml><body><outline text="All">{body}</outline></body></opml>'
    (folder / "feeds.xml").write_bytes(text.encode(encoding))
    return folder / "feeds.xml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_following_an_opml_file_follows_its_new_feeds_in_one_commit(store, cli, tmp_path, encoding):
    store.lake.follow("http://127.0.0.1/old")
    outlines = ['text="Café" xmlUrl="http://127.0.0.1/a?b&amp;c"', 'text="Old" xmlUrl="http://127.0.0.1/old"']
    file = opml(tmp_path, *outlines, 'xmlurl="http://127.0.0.1/b"', encoding=encoding)
    cli("lake", "follow", file)
    wanted = [(None, "http://127.0.0.1/old"), ("Café", "http://127.0.0.1/a?b&c"), (None, "http://127.0.0.1/b")]
    assert [(each.name, each.url) for each in store.lake.sources()] == wanted
    assert git(store.root, "rev-list", "--count", "main") == "3"
    assert "lake follow" in cli("lake", "pull", file, code=1).stderr


@pytest.mark.parametrize(
    ("outline", "cause"),
    [('text="Mine" xmlUrl="notes.xml"', "'Mine' has no http"), ('text="a & b"', "line 1"), ("", "no feeds")],
)
def test_a_bad_list_is_refused_whole(store, cli, tmp_path, outline, cause):
    assert cause in cli("lake", "follow", opml(tmp_path, outline), code=1).stderr
    assert not store.lake.sources()


def test_a_pull_names_what_it_could_not_read(cli, tmp_path):
    (tmp_path / "feed.xml").write_text(rss({"title": "Late", "pubDate": "05/06/2026"}))
    assert "since it is unclear (05/06/2026)" in cli("lake", "pull", tmp_path / "feed.xml").stderr


def test_a_list_is_found_by_its_file_url_or_its_address(store, tmp_path, web):
    (folder := tmp_path / "My feeds").mkdir()
    store.lake.follow(opml(folder, 'xmlUrl="http://127.0.0.1/a"').as_uri())
    web.pages["/all.opml"] = opml(folder, 'xmlUrl="http://127.0.0.1/b"').read_text()
    store.lake.follow(f"{web.url}/all.opml")
    assert [each.url for each in store.lake.sources()] == ["http://127.0.0.1/a", "http://127.0.0.1/b"]
