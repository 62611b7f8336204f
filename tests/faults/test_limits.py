"""Each stated limit takes what is at it, and refuses by name what is past it, with memory and time capped."""

import re

import pytest

from knowledge_lake import Knowledge
from tests.faults import child
from tests.faults.limits import LIMITS, tried
from tests.support import write


def test_what_is_at_a_limit_is_taken_and_one_more_is_refused(store):
    for name, limit in LIMITS.items():
        at, past = (tried(store.root, limit, size) for size in (limit.most, limit.most + 1))
        assert at.status == 0, f"{name}: {at.said}"
        assert past.status in (1, 2), f"{name}: {past.said}"
        assert re.search(limit.named, past.said), f"{name}: {past.said}"


@pytest.mark.parametrize("name", ["file depth", "event depth", "results"])
def test_far_past_a_limit_is_refused_alike(store, name):
    limit = LIMITS[name]
    ended = tried(store.root, limit, limit.most * limit.far)
    assert ended.status in (1, 2)
    assert re.search(limit.named, ended.said)


def test_an_oversized_import_is_refused_unread(store, tmp_path):
    with open("huge.jsonl", "wb") as file:
        file.truncate(3 << 30)  # A hole, which takes no room.
    ended = child.run(["import", tmp_path / "huge.jsonl", "--store", store.root], hardship=child.cap_memory_and_time)
    assert "larger than 256 MB" in ended.said
    assert Knowledge.open(store.root).facts.list() == []


@pytest.mark.parametrize(
    ("name", "start", "piece", "times", "end", "named"),
    [
        ("in.json", "[", "{},", 30 << 20, "{}]", "5,000,000 values"),
        ("in.json", "[", "{},", 200_000, "{}]", "200,000 records"),
        ("in.json", "[", "{},", 199_999, "{}]", "100 problems"),
        ("in.json", '{"body": "', "x", 8 << 20, '"}', "larger than 8 MB"),
        ("in.csv", "body\n", "x\n", 4_000_000, "", "200,000 records"),
    ],
)
def test_an_import_of_too_much_is_refused_within_the_cap(store, tmp_path, name, start, piece, times, end, named):
    write(tmp_path, {name: start + piece * times + end})
    ended = child.run(["import", tmp_path / name, "--store", store.root], hardship=child.cap_memory_and_time)
    assert (ended.status, named in ended.said) == (1, True), ended.said[-300:]


def test_every_problem_of_a_long_file_is_located_within_the_cap(store):
    write(store.root, {"lake/entities.yaml": "entities:\n" + "- {name: Zed, kind: editor}\n" * 15_000})
    ended = child.run(["validate", "--store", store.root], hardship=child.cap_memory_and_time)
    assert "lake/entities.yaml:15001: entities[15000].kind" in ended.said


def test_a_feed_of_tags_that_never_close_is_read_within_the_cap(store, tmp_path):
    item = "<item><title>Item {}</title><description><![CDATA[" + "<a " * 16_000 + "]]></description></item>"
    write(tmp_path, {"feed.xml": f'<rss version="2.0"><channel>{"".join(map(item.format, range(20)))}</channel></rss>'})
    child.run(["lake", "pull", tmp_path / "feed.xml", "--store", store.root], hardship=child.cap_memory_and_time)
    assert len(store.lake.items()) == 20
