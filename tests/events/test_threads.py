"""Threads, severity and noise. tests/services/test_postgres.py runs these again on PostgreSQL."""

import random
from datetime import timedelta

import pytest

from knowledge_lake import Events
from knowledge_lake.text import plain
from tests.events import workload
from tests.events.support import START

P1 = {"title": "Payouts are stuck", "number": 7, "priority": "P1"}


def standing(events):
    return [(event.state, event.severity, event.superseded) for event in events.recent(None)]


def warnings(count, type="log"):
    return ({"type": type, "data": {"level": "warn", "line": f"slow query took {n} ms"}} for n in range(count))


def test_the_latest_event_of_a_thread_stands_whichever_process_sent_it_and_when(opened):
    asking = opened()
    opened().ingest("pager", "payouts stuck", key="inc-7", state="firing", severity="P1", at="9m")
    assert "[9 min ago, open, critical]" in asking.query("payouts").summary
    opened().ingest("chat", "looking at payouts", key="inc-7", at="6m")
    assert standing(asking)[0] == ("open", "critical", False)
    opened().ingest("chat", "payouts flow again", key="inc-7", state="resolved")
    opened().ingest("pager", "payouts escalated", key="inc-7", state="open", at="3m")
    assert [(state, superseded) for state, _, superseded in standing(asking)] == [
        ("resolved", False),
        *[("open", True)] * 3,
    ]
    for events in (asking, opened()):
        first, *others = events.query("is inc-7 still open?").events
        assert (first.text, first.severity) == ("text: payouts flow again", "critical")
        assert all(other.score < first.score / 2 for other in others)


def test_a_thread_that_flaps_within_the_merge_window_ends_as_it_last_was(opened, clock):
    events = opened()
    for state in ("open", "resolved", "open"):
        clock.advance(seconds=1)
        events.ingest("probe", "checked", key="api", state=state)
    assert standing(events) == [("open", None, False), ("resolved", None, True)]


def test_open_and_severe_comes_first_for_a_broad_question_and_in_the_overview(opened, clock):
    events = opened()
    events.ingest("pager.triggered", P1)
    clock.advance(days=2)
    events.ingest("pager.triggered", {**P1, "number": 8, "title": "Search is slow"})
    events.ingest("pager.resolved", {**P1, "number": 8, "title": "Search is slow"})
    events.ingest_many({"type": "chat", "data": text} for text in ("we need to talk", "who broke the kettle"))
    for question in ("what needs attention?", "anything broken?", ""):
        assert events.query(question).events[0].data == P1
    overview = events.overview()
    assert (overview[0].data, len(overview)) == (P1, 4)
    events.ingest("pager.resolved", P1)
    assert "open" not in {event.state for event in events.overview()}


def test_a_flood_prunes_neither_what_is_open_nor_a_quiet_source(opened, clock):
    events = opened(max_events=100)
    events.ingest("log.triggered", P1)
    events.ingest("chat", "the freeze starts at five")
    clock.advance(days=3)
    events.ingest_many(warnings(150))
    for record in warnings(150, "log.slow"):
        events.ingest(**record)
    assert (events.count(), events.count(types="log.triggered"), events.count(types="chat")) == (100, 1, 1)
    for shown in (events.query("").events, events.query("slow freeze payouts").events):
        assert {"chat", "log.triggered"} <= {event.type for event in shown}


def test_one_source_does_not_fill_the_answer(opened):
    events = opened()
    events.ingest("chat", "release notes are ready")
    events.ingest_many({"type": "pager.triggered", "data": {**P1, "number": n}} for n in range(50))
    for shown in (events.query("").events, events.overview(5)):
        assert [event.type for event in shown] == ["pager.triggered"] * 4 + ["chat"]


def test_hours_of_pings_do_not_outrank_an_outage(opened):
    events = opened()
    events.ingest("chat", "staging is down", at="5h")
    events.ingest_many({"type": "editor", "data": {"file": "a.py"}, "at": f"{n * 10}s"} for n in range(1800))
    assert [(event.type, event.count) for event in events.query("").events] == [("chat", 1), ("editor", 1800)]


def test_the_last_is_the_latest_that_matches(opened):
    events = opened()
    events.ingest("deploy", "billing", at="20m", relevance=5)
    events.ingest("deploy", {"app": "search", "by": "ana", "note": "after a long review of the index"}, at="10m")
    events.ingest("chat", "lunch")
    assert events.query("what was the last deploy?").events[0].data["app"] == "search"
    assert events.query("the latest billing deploy").events[0].text == "text: billing"


@pytest.mark.parametrize("way", ["at once", "shuffled", "one by one", "by two processes"])
def test_replaying_dated_events_gives_what_living_through_them_gives(opened, clock, way):
    rng, lived, records = random.Random(4), Events(clock=clock), []
    kinds = [workload.event(rng) for _ in range(4)] + [("ci", {"suite": "api", "failed": n}) for n in (0, 2)]
    for _ in range(150):
        clock.advance(seconds=rng.choice([1, 5, 20, 70]))
        type, data = rng.choice(kinds)
        lived.ingest(type, data)
        records.append({"type": type, "data": data, "at": clock.now})
    clock.advance(seconds=30)
    events, other = opened(), opened()
    if way in ("at once", "shuffled"):
        events.ingest_many(records if way == "at once" else rng.sample(records, len(records)))
    else:
        for record in records:
            rng.choice([events, other if way == "by two processes" else events]).ingest(**record)
    assert [event[1:] for event in events.recent(None)] == [event[1:] for event in lived.recent(None)]
    assert events.count() < 120


def test_listed_events_keep_their_threads_in_another_journal(opened):
    first = Events(clock=lambda: START)
    first.ingest("pager", "stuck", key="inc-7", state="open", severity="critical", at=timedelta(minutes=5))
    first.ingest("pager", "flowing", key="inc-7", state="resolved")
    opened().ingest_many(plain(first.recent()))
    assert opened().recent() == first.recent()
