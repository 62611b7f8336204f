"""What does not depend on the kind of journal."""
# ruff: noqa: E501

import json
import sqlite3
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from knowledge_lake import Events, KnowledgeError
from knowledge_lake.events import BadEvent
from knowledge_lake.events.model import SUMMARY_LIMIT
from knowledge_lake.events.periods import moment, period_in
from knowledge_lake.events.repeats import COMPARED, Repeats, similarity
from tests.events import workload
from tests.events.support import START
from tests.support import TOKEN

LONG = " ".join(workload.WORDS[100:200])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3 failed", "4 failed"),
        ("three retries", "four retries"),
        ("-5 degrees", "5 degrees"),
        ("host web-a", "host web-b"),
        ("in auth.ts", "in user.ts"),
        ("calls getUser", "calls getTeam"),
        ("is ready", "is not ready"),
        ("can connect", "can’t connect"),
        ("is up", "is down"),
        ("is healthy", "is unhealthy"),
        ("build passed", "build failed"),
        ("сервер отвечает", "сервер не отвечает"),
        ("服务器可用", "服务器不可用"),
        ("👍", "👎"),
        ("from primary to replica", "from replica to primary"),
    ],
)
def test_a_telling_difference_prevents_a_merge(one, other):
    events = Events()
    assert [events.ingest("note", f"{LONG} {end}").count for end in (one, other, one)] == [1, 1, 2]


@pytest.mark.parametrize(
    ("one", "other"),
    [({"passed": 3, "failed": 0}, {"passed": 0, "failed": 3}), ({"team": "billing"}, {"team": "search"})],
)
def test_a_differing_field_prevents_a_merge(one, other):
    events = Events()
    assert [events.ingest("note", {"log": LONG, **data}).count for data in (one, other)] == [1, 1]


@settings(max_examples=300)
@given(
    st.integers(1, 150), st.lists(st.sets(st.integers(0, 170), max_size=14), min_size=3, max_size=7), st.floats(0.5, 1)
)
def test_every_similar_event_is_found_once(size, changes, threshold):
    *earlier, new = [[str(n) for n in sorted(set(range(size)) ^ change)] for change in changes]
    earlier = [list(words) for words in dict.fromkeys(map(tuple, earlier))]
    repeats = Repeats(threshold, 60)
    for seq, words in enumerate(earlier):
        repeats.add(seq, seq, 0, 7, " ".join(words))
    repeats.discard(gone := size % len(earlier))
    found = repeats.of(0, 7, " ".join(new))
    assert set(found) == {seq for seq, words in enumerate(earlier) if similarity(new, words) >= threshold - 1e-9} - {
        gone
    }


def test_in_a_flood_an_exact_repeat_always_merges_and_a_reworded_one_if_it_is_among_the_latest():
    events = Events()
    for text in (f"{LONG} today", "the disk is full"):
        events.ingest("log", text)
    events.ingest_many({"type": "log", "data": f"the {word}"} for word in workload.WORDS[300 : 298 + COMPARED])
    assert events.ingest("log", f"{LONG} tonight").count == 2
    events.ingest_many({"type": "log", "data": f"the {word}"} for word in workload.WORDS[600 : 600 + 2 * COMPARED])
    assert events.ingest("log", "The disk is full!").count == 2


@given(st.dictionaries(st.text(), values, max_size=4), st.text())
def test_any_data_is_kept_merges_with_itself_and_stays_on_one_quoted_line(data, question):
    assume(not period_in(question, START))  # Asked about yesterday, it rightly leaves today's event out.
    events = Events(clock=lambda: START)
    events.ingest("any", data)
    event = events.ingest("any", data)
    assert (event.data, event.count) == (data, 2)
    (line,) = event.line(START).splitlines()
    assert len(json.loads(line.removeprefix('[just now] "any" (2 times): '))) <= 240
    assert events.query(question).events[0].id == event.id


def test_the_summary_is_bounded_and_gives_ages():
    events = Events(clock=lambda: START)
    for n in range(60):
        events.ingest("log", {"output": f"{LONG}\n# Heading", "exit": n}, at=timedelta(minutes=n * 5))
    summary = events.query("", 60).summary
    _, first, second, *_, last = lines = summary.splitlines()
    assert len(summary) <= SUMMARY_LIMIT
    assert first.startswith('- [just now] "log": "output: ')
    assert second.startswith("- [5 min ago]")
    assert second.endswith('…; exit: 1"')
    assert last == f"({60 - len(lines) + 2} more left out)"


def test_secrets_never_reach_the_disk(tmp_path):
    events = Events(tmp_path / "events.db")
    data = {"log": [f"pushed with {TOKEN} just now"], "db": {"password": "correct horse"}, TOKEN: 1, "tokens": 812}
    assert events.ingest("tool", data).data == {
        "log": ["pushed with [secret] just now"],
        "db": {"password": "[secret]"},
        "[secret]": 1,
        "tokens": 812,
    }
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("events.db*")).lower()
    assert (b"pushed with" in stored, TOKEN[4:12].lower().encode() in stored, b"horse" in stored) == (
        True,
        False,
        False,
    )
    assert (tmp_path / "events.db").stat().st_mode & 0o077 == 0


def test_keys_that_look_like_secrets_are_masked_and_stay_apart():
    keys = {Events().ingest("job", key=token).key for token in (TOKEN, TOKEN[:-2] + "Zq")}
    assert [key.split()[0] for key in keys] == ["[secret]"] * 2


def test_clearing_leaves_no_trace_in_the_files(tmp_path):
    events = Events(tmp_path / "events.db")
    events.ingest("note", "embarrassing")
    events.clear()
    assert not any(b"embarrass" in path.read_bytes() for path in tmp_path.glob("events.db*"))


def test_common_python_values_become_text():
    data = {"at": START, "file": Path("a/b.py"), "pair": (1, 2), 404: "half \ud83d"}
    assert Events().ingest("edit", data).data == {
        "at": START.isoformat(),
        "file": "a/b.py",
        "pair": [1, 2],
        "404": "half ?",
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"type": "two\nlines"}, "type is a name"),
        ({"type": ""}, "type is a name"),
        ({"data": [1]}, "not list"),
        ({"data": {"x": float("nan")}}, "not JSON"),
        ({"data": {"x": b"bytes"}}, "holds a bytes"),
        ({"data": "x" * 300_000}, "the limit is 262,144"),
        ({"data": json.loads('{"a":' * 40 + "1" + "}" * 40)}, "nested more than 32"),
        ({"relevance": 0}, "relevance is a number"),
        ({"state": "sideways"}, "state is open or resolved"),
        ({"severity": 11}, "severity is info"),
        ({"key": "two\nlines"}, "key is one line"),
        ({"at": "06/10/2026"}, "is not a time"),
        ({"at": 1781092800000}, "is not a time"),
    ],
)
def test_a_bad_event_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(BadEvent, match=cause):
        Events().ingest(**{"type": "note", **arguments})


@pytest.mark.parametrize(
    "bad", [{"max_events": 0}, {"half_life_hours": 0}, {"embedding": "bert"}, {"max_events": 1.5}, {"half_life": 1}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(KnowledgeError, match=next(iter(bad))):
        Events(**bad)


def test_a_file_that_is_not_a_journal_is_left_untouched(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 50)
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE theirs (x)").connection.close()
    for path in (tmp_path / "notes.txt", tmp_path / "other.db"):
        before = path.read_bytes()
        with pytest.raises(KnowledgeError, match="Name another file"):
            Events(path).ingest("note", "hello")
        assert path.read_bytes() == before


def test_sending_an_event_imports_nothing_heavy():
    code = "import sys, knowledge_lake as k; e = k.Events(); e.ingest('a', 'b'); e.recent(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "git", "yaml", "click", "jsonschema"} & set(loaded)


@pytest.fixture
def _two_hours_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EET-2")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("_two_hours_east")
@pytest.mark.parametrize(
    ("phrase", "minutes_back"),
    [
        ("in the last hour", 60),
        ("Past 15 Minutes", 15),
        ("last 2h", 120),
        ("over the last two days", 2880),
        ("in the last half hour", 30),
        ("in the last couple of hours", 120),
        ("within an hour", 60),
        ("the last few minutes", 5),
        ("since 10 minutes ago", 10),
        ("an hour ago", 120),
        ("today", 14 * 60),
        ("since yesterday", 38 * 60),
        ("this week", 62 * 60),
    ],
)
def test_time_phrases(phrase, minutes_back):
    rest, since, _ = period_in(f"errors {phrase}?", START)
    assert (rest.split()[0], START.timestamp() - since) == ("errors", minutes_back * 60)


@pytest.mark.usefixtures("_two_hours_east")
@pytest.mark.parametrize(
    ("phrase", "minutes_back"),
    [
        ("between 13:15 and 13:25", (45, 34)),
        ("from 11:15 to 11:25 UTC", (45, 34)),
        ("between 11 and 1pm", (180, 59)),
        ("from 23:50-00:10", (850, 829)),
        ("between 15:00 and 15:30", (1380, 1349)),
        ("yesterday between 13:00 and 13:09", (1500, 1490)),
        ("around 1:30 PM", (35, 25)),
    ],
)
def test_times_by_the_clock(phrase, minutes_back):
    rest, *period = period_in(f"errors {phrase}", START)
    assert (rest.split(), tuple(round((START.timestamp() - end) / 60) for end in period)) == (["errors"], minutes_back)


@pytest.mark.parametrize(
    ("type", "opening", "closing", "another", "severity"),
    [
        ("ci", {"suite": "api", "failed": 3}, {"failed": 0}, {"suite": "web"}, "error"),
        ("jenkins", {"job": "a", "number": 1, "result": "FAILURE"}, {"number": 2, "result": "SUCCESS"}, {"job": "b"}, "error"),
        ("prom", {"status": "firing", "labels": {"alertname": "Lag", "severity": "warning"}}, {"status": "resolved"}, {"labels": {"alertname": "Disk"}}, "warning"),
        ("ticket", {"id": 4, "title": "Slow", "state": "open", "priority": "SEV-1"}, {"title": "Was slow", "state": "closed"}, {"id": 5}, "critical"),
        ("backup", {"env": "prod", "volume": "10.0.0.1", "outcome": "failed", "took": "4s"}, {"outcome": "ok", "took": "9s"}, {"volume": "10.0.0.2"}, "error"),
    ],
)  # fmt: skip
def test_common_fields_make_a_thread(type, opening, closing, another, severity):
    events = Events()
    first = events.ingest(type, opening)
    assert (first.state, first.severity) == ("open", severity)
    assert events.ingest(type, opening | closing | another).key != first.key
    last = events.ingest(type, opening | closing)
    assert (last.key, last.state) == (first.key, "resolved")


@given(st.dictionaries(st.sampled_from(["job", "id", "title", "key", "host", "level", "other"]), values, max_size=4))
def test_any_data_with_a_state_makes_a_thread_whose_key_can_be_sent_again(data):
    events = Events()
    key = events.ingest("any", {**data, "status": "firing"}).key
    events.ingest("reply", key=key, state="resolved")
    assert [event.superseded for event in events.recent()] == [False, True]


def test_a_job_that_passes_closes_its_failure_and_a_test_closes_only_its_own():
    events = Events()
    events.ingest("ci", {"job": "unit", "result": "failed", "test": "a"})
    events.ingest("ci", {"job": "unit", "result": "passed"})
    events.ingest("ci", {"suite": "api", "result": "failed", "test": "a"})
    events.ingest("ci", {"suite": "api", "result": "passed", "test": "b"})
    assert [event.superseded for event in events.recent()] == [False, False, False, True]


@pytest.mark.parametrize("data", ["calm down", "no outage today", {"status": 200}, {"action": "completed"}])
def test_other_events_have_no_thread(data):
    assert Events().ingest("note", data)[-4:] == (None, None, None, False)


@pytest.mark.parametrize(
    "question",
    [
        "at 99:00",
        "between 3 and 5 retries",
        "the last deploy",
        "last 5 messages",
        "this month_end job",
        "paste seconds",
    ],
)
def test_other_uses_of_those_words_narrow_nothing(question):
    assert period_in(question, START) is None


@pytest.mark.parametrize("when", ["90m", "1.5 hours ago", "2026-06-10T12:30:00+02:00", "1781087400", 1781087400])
def test_a_time_can_be_given_in_several_ways(when):
    assert moment(when, START) == START.timestamp() - 5400


def test_a_link_is_shown_whole_or_not_at_all():
    events, link = Events(), "https://forge.example/acme/billing/pull/7"
    assert link in events.ingest("pull", {"title": "Short", "url": link}).line(START)
    assert "https" not in events.ingest("pull", {"title": LONG, "url": link}).line(START)
