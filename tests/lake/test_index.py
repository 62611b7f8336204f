"""The lake's index takes seconds to build, so it starts afresh only to forget what was purged."""

from knowledge_lake.lake import tables
from tests.support import git


def test_a_revert_is_followed_in_place_and_a_later_purge_leaves_no_trace(store, monkeypatch):
    store.lake.observe("Disks are cheap", topic="Storage")
    store.lake.observe("The zebrafish merger is off", topic="Deals")
    read, parsed = [], tables._parsed
    monkeypatch.setattr(tables, "_parsed", lambda *given: read.append(given) or parsed(*given))

    git(store.root, "revert", "--no-edit", "HEAD")
    assert [topic.name for topic in store.lake.topics()] == ["Storage"]
    assert not read

    git(store.root, "reset", "--hard", "HEAD~2")
    assert [item.text for item in store.lake.items()] == ["Disks are cheap"]
    assert read
    assert not any(b"zebrafish" in file.read_bytes() for file in store.workspace.index_dir.glob("lake-*"))
