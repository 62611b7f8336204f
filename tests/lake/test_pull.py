import json
import os
import subprocess
import threading

import pytest

from knowledge_lake.errors import Invalid
from tests.lake.feeds import counts, pull, rss
from tests.lake.test_feeds import TREND, TRENDS, WEATHER
from tests.support import KNOWLEDGE, TOKEN, commit, configure, git


def test_an_item_counts_once_however_often_and_wherever_it_is_pulled(store, web):
    web.pages = {"/a": rss("Tuning PostgreSQL"), "/b": rss("Tuning PostgreSQL", "Leaving PostgreSQL", title="Other")}
    assert store.lake.pull(f"{web.url}/a", f"{web.url}/b").new == 2
    again = pull(store, "Leaving PostgreSQL")
    assert (again.new, again.commit) == (0, None)
    assert counts(store.lake.entities()) == {"PostgreSQL": 2}
    assert git(store.root, "log", "-1", "--format=%s") == "Pull 2 items from 2 sources [skip ci]"
    assert store.validate() == []


def test_a_second_pull_is_conditional_until_history_is_rewritten(store, web):
    web.pages["/feed"] = rss("Tuning PostgreSQL")
    store.lake.follow(f"{web.url}/feed", name="ops")
    store.lake.pull()
    assert [report.status for report in store.lake.pull("ops").sources] == ["unchanged"]
    git(store.root, "reset", "--hard", "HEAD~")
    assert store.lake.pull().new == 1


def test_sources_are_read_at_the_same_time(store, web):
    both = threading.Barrier(2, timeout=10)
    web.pages = {f"/{n}": lambda n=n: both.wait() * "" + rss(f"Story {n}") for n in "ab"}
    assert store.lake.pull(f"{web.url}/a", f"{web.url}/b").new == 2


def test_a_failing_source_is_reported_and_stops_no_other(store, cli, web):
    configure(store.root, "lake: {timeout_seconds: 1, source_megabytes: 1}")
    never = threading.Event()
    web.pages = {
        "/good": rss("Fine"),
        "/page": "<html/>",
        "/huge": "x" * (2 << 20),
        "/slow": lambda: never.wait(9) and "",
    }
    urls = [f"{web.url}/{name}" for name in ("gone?key=hidden", "page", "huge", "slow", "good")]
    result = cli("lake", "pull", *urls, "missing.xml")
    never.set()
    for cause in ("status 404", "not RSS", "larger than 1 MB", "timed out", "no such file"):
        assert cause in result.stderr
    assert "hidden" not in result.output
    assert [item.text for item in store.lake.items()] == ["Fine"]
    cli("lake", "pull", urls[0], code=1)


def test_listed_files_are_found_from_the_store_and_disabled_ones_are_skipped(store):
    listed = "sources:\n  # Ours\n  - url: feeds/a.xml\n  - {url: feeds/b.xml, enabled: no}\n"
    commit(store.root, {"lake/sources.yaml": listed, "feeds/a.xml": rss("One"), "feeds/b.xml": rss("Two")})
    assert store.lake.pull().new == 1
    store.lake.follow("feeds/c.xml")
    assert store.lake.follow("feeds/c.xml").commit is None
    assert (store.root / "lake/sources.yaml").read_text() == listed + "  - url: feeds/c.xml\n"


def test_a_source_that_could_never_be_read_is_not_followed(cli):
    assert "http, https and files" in cli("lake", "follow", "ftp://example.com/feed", code=1).stderr
    assert "https://" in cli("lake", "follow", "blog.example.com/feed", code=1).stderr


def test_several_sources_are_followed_in_one_commit(store, cli):
    store.lake.follow("a.xml")
    cli("lake", "follow", "a.xml", "b.xml", "c.xml", "b.xml")
    assert [source.url for source in store.lake.sources()] == ["a.xml", "b.xml", "c.xml"]
    assert "one source with its name" in cli("lake", "follow", "d.xml", "e.xml", "--name", "x", code=1).stderr


def test_nothing_is_logged_while_curated_names_cannot_be_read(store):
    commit(store.root, {"lake/entities.yaml": "entities:\n- nmae: Grafana\n"})
    with pytest.raises(Invalid, match=r"entities\.yaml:2"):
        pull(store, "Grafana dashboards")


def test_secrets_in_items_are_masked_and_stop_nothing(store):
    leak = {"title": f"Found {TOKEN} in logs", "description": f"Use {TOKEN}", "link": f"https://example.com/?t={TOKEN}"}
    assert pull(store, leak, "Other news").new == 2
    assert "Found [secret] in logs" in [item.text for item in store.lake.items()]
    assert TOKEN[4:].lower() not in git(store.root, "log", "-p").lower()


def test_any_characters_in_an_item_are_logged_validly(store, tmp_path):
    titles = [
        "null",
        "NO",
        "a: b # c",
        "half \ud83d pair",
        "nul \x00 bell \x07",
        "\u2028",
        "*x",
        "<<<<<<< a",
        "x" * 9000,
    ]
    (tmp_path / "odd.json").write_text(json.dumps({"items": [{"id": n, "title": it} for n, it in enumerate(titles)]}))
    assert store.lake.pull("odd.json").new == len(titles) - 1
    assert {"null", "NO", "a: b # c"} < {item.text for item in store.lake.items()}
    assert store.validate() == []


def test_trends_become_entities_and_weather_reaches_the_bundle(store, web):
    web.pages = {"/trends": TRENDS.format(TREND.format("solar eclipse", 10)), "/weather": json.dumps(WEATHER)}
    store.lake.follow(f"{web.url}/trends")
    store.lake.follow(f"{web.url}/weather", name="Berlin")
    store.lake.pull()
    assert counts(store.lake.entities()) == {"solar eclipse": 1}
    assert counts(store.lake.topics()) == {"Solar eclipse": 1}
    assert '- "Berlin": "rain, 18.5 °C, wind 12 km/h"' in store.bundle("post").text


def test_only_the_named_types_of_event_are_distilled_and_each_once(store):
    configure(store.root, "events: {distil: [deploy]}")
    store.events.ingest("deploy.done", {"text": "shipped the new PostgreSQL"})
    store.events.ingest("chat", {"text": "private word on MongoDB"})
    assert [store.lake.pull().new for _ in range(2)] == [1, 0]
    assert counts(store.lake.entities()) == {"PostgreSQL": 1}
    assert "private" not in git(store.root, "log", "-p", "--", "lake")


def test_observe_takes_any_text_and_named_entities(store, cli):
    cli("lake", "observe", "-", "--entity", "passkeys", input="word " * 400 + "and then we met Debian.")
    cli("lake", "observe", "More about passkeys", "--topic", "Sign-in")
    assert counts(store.lake.entities()) == {"passkeys": 2, "Debian": 1}
    assert "Sign-in" in counts(store.lake.topics())


@pytest.mark.parametrize(
    "words",
    [[f"{'word ' * 200}{TOKEN}"], ["Fine", "--entity", TOKEN], ["Fine", "--topic", TOKEN], [" "], ["x" * 100_001]],
)
def test_observe_refuses_secrets_and_unusable_text_before_writing(store, cli, words):
    objects = git(store.root, "count-objects")
    assert TOKEN not in cli("lake", "observe", *words, code=1).output
    assert git(store.root, "count-objects") == objects


def test_a_source_is_followed_once_unless_it_is_disabled(store, cli):
    commit(store.root, {"lake/sources.yaml": "sources:\n- {name: news, url: a.xml}\n- {url: b.xml, enabled: false}\n"})
    assert "followed already" in cli("lake", "follow", "a.xml").stdout
    cli("lake", "follow", "a.xml", "b.xml")
    assert [source.url for source in store.lake.sources() if source.enabled] == ["a.xml", "b.xml"]


def test_a_path_in_the_home_of_nobody_is_a_missing_file(store, cli):
    store.lake.follow("~no-such-user/feed.xml")
    for words in ([], ["~no-such-user/other.xml"]):
        assert "no such file" in cli("lake", "pull", *words, code=1).stderr


def test_a_limit_may_be_above_the_usual_number_of_items(store, cli):
    pull(store, *(f"Part {number}" for number in range(120)))
    options = [[], ["--limit", "110"], ["--all"], ["--all", "--limit", "3"]]
    assert [len(cli.json("lake", "show", "items", *each)) for each in options] == [100, 110, 120, 3]


def test_certificates_that_cannot_be_loaded_stop_no_source_that_is_a_file(store, web):
    (store.root / "feed.xml").write_text(rss("Fine"))
    command = [KNOWLEDGE, "lake", "pull", f"{web.url}/feed", "feed.xml"]
    without = os.environ | {"SSL_CERT_FILE": str(store.root / "missing.pem")}
    done = subprocess.run(command, cwd=store.root, env=without, capture_output=True, text=True)
    assert f"Could not read {web.url}/feed" in done.stderr
    assert [item.text for item in store.lake.items()] == ["Fine"]
