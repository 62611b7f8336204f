"""Queries. tests/services/test_postgres.py runs these again on PostgreSQL."""

import math
import random
from datetime import timedelta

import pytest

from knowledge_lake.events import importance, questions
from knowledge_lake.events.model import fields
from knowledge_lake.events.wording import analysed
from tests.events import workload


def texts(context):
    return [event.data["text"] for event in context.events]


def test_a_score_halves_every_half_life(opened, clock):
    events = opened()
    events.ingest("note", "staging restarted")
    fresh = events.query("staging").events[0].score
    clock.advance(hours=24)
    assert events.query("staging").events[0].score == pytest.approx(fresh / 2)
    assert opened(half_life_hours=12).query("staging").events[0].score == pytest.approx(fresh / 4)


def test_an_exact_match_among_a_thousand_beats_a_newer_unrelated_event(opened, clock):
    events = opened(max_events=2000)
    events.ingest("alert", "certificate for the payments proxy expires on Friday")
    clock.advance(hours=30)
    events.ingest_many(workload.records(1000))
    events.ingest("slack", "lunch is here")
    assert texts(events.query("when does the certificate expire?"))[0].startswith("certificate")


def test_a_match_is_found_after_its_score_has_decayed_to_nothing(opened, clock):
    events = opened(half_life_hours=0.01)
    events.ingest("note", "old kettle")
    events.query("kettle")
    clock.advance(days=400)
    events.ingest("note", "new toaster")
    assert texts(events.query("kettle")) == ["old kettle"]
    assert texts(events.query("")) == ["new toaster", "old kettle"]


@pytest.mark.parametrize("gap", [0, 0.5])
def test_the_later_of_two_states_ranks_first(opened, clock, gap):
    events = opened()
    events.ingest_many({"type": "queue", "data": {"depth": 3, "shard": shard + 10}} for shard in range(20))
    events.ingest("tests", {"failed": 3})
    clock.advance(seconds=gap)
    events.ingest("tests", {"failed": 0})
    assert [event.data for event in events.query("failed tests").events] == [{"failed": 0}, {"failed": 3}]


def test_events_in_other_scripts_stay_apart_and_are_found(opened):
    events = opened()
    sent = ["数据库连接失败", "部署已经完成", "Сервер не отвечает"]
    for text in sent:
        events.ingest("chat", text)
    assert events.count() == 3
    assert [texts(events.query(question))[0] for question in ("数据库", "部署", "что с сервером?")] == sent


def test_nested_data_is_searchable_and_readable(opened):
    events = opened()
    events.ingest("deploy", {"target": {"region": "frankfurt", "hosts": [{"name": "web-7"}]}, "tags": ["a", "b"]})
    events.ingest("note", "something else")
    assert events.query("frankfurt").summary.splitlines()[1:] == [
        '- [just now] "deploy": "target.region: frankfurt; target.hosts.name: web-7; tags: a, b"'
    ]


def test_a_question_without_a_shared_word_gets_the_freshest_and_most_reinforced(opened, clock):
    events = opened()
    events.ingest("note", "yesterday's standup")
    clock.advance(days=1)
    for _ in range(5):
        events.ingest("alert", "disk is full")
    clock.advance(minutes=5)
    events.ingest("note", "opened a file")
    context = events.query("what needs attention?")
    assert (context.matched, texts(context)) == (False, ["disk is full", "opened a file", "yesterday's standup"])


def test_down_is_a_word_worth_asking_about(opened):
    events = opened()
    events.ingest_many({"type": "slack", "data": text} for text in ("staging is down", "it happened again"))
    assert texts(events.query("what happened, is anything down?")) == ["staging is down"]


def test_time_phrases_and_filters_narrow_the_result(opened):
    events = opened()
    events.ingest("github.push", "deploy one", at="3h")
    events.ingest("github.issues", "deploy two", at=timedelta(minutes=20))
    events.ingest("githubby", "deploy three")
    assert texts(events.query("deploys in the last hour")) == ["deploy three", "deploy two"]
    assert texts(events.query("what happened in the past 5 minutes?")) == ["deploy three"]
    assert texts(events.query("deploy", types="github")) == ["deploy two", "deploy one"]
    assert texts(events.query("deploy", since="4h", until="1h")) == ["deploy one"]
    assert events.query("deploy", types=["slack"]).summary == "No events."
    assert [event.type for event in events.recent(types=["github"], since="1h")] == ["github.issues"]
    assert (events.count(types="github"), events.count(until="1h"), events.count(types="git%")) == (2, 1, 0)


def test_an_empty_list_of_types_selects_nothing(opened):
    events = opened()
    events.ingest("note", "private")
    assert (events.recent(types=[]), events.query("private", types=[]).events, events.clear(types=[])) == ([], [], 0)


def test_events_from_a_clock_that_runs_ahead_gain_nothing(opened, clock):
    events = opened()
    clock.advance(days=3)
    events.ingest("note", "from the future")
    clock.advance(days=-3)
    events.ingest("note", "matters more", relevance=1.1)
    assert [event.score for event in events.query("").events] == pytest.approx([1.1, 1])
    assert events.ingest("note", "postdated", at="2030-01-01T00:00:00Z").at == clock.now


def expected_scores(stored, question, now):
    """The ranking as the manual defines it, computed from nothing but the listed events."""
    terms = {event.id: set(analysed(event.type, fields(event.data))[1].split()) for event in stored}
    shares = questions.read(question).subject
    holders = {term: sum(term in own for own in terms.values()) for term in shares}
    asked = {term: shares[term] * math.log(1 + len(stored) / count) ** 2 for term, count in holders.items() if count}
    weigh, scores = importance.incidental if asked else importance.pressing, {}
    for event in stored:
        shared = sum(value for term, value in asked.items() if term in terms[event.id])
        similarity = shared / math.hypot(*asked.values()) / math.sqrt(len(terms[event.id])) if asked else 1
        decay = 0.5 ** ((now - event.at) / timedelta(hours=24))
        weight = event.relevance * (1 + 0.1 * math.log(event.count))
        scores[event.id] = (
            similarity * weigh(event.state or "", event.severity or "", event.superseded) * weight * decay
        )
    return {id: score for id, score in scores.items() if score}


def test_ranking_stays_exact_while_others_merge_prune_and_clear(opened, clock):
    rng, sent = random.Random(6), []
    processes = [opened(max_events=60) for _ in range(3)]
    for _ in range(500):
        events, action = rng.choice(processes), rng.random()
        clock.advance(seconds=rng.choice([0, 1, 5, 5, 20, 4000]))
        if action < 0.65:
            sent.append(rng.choice(sent[-4:]) if sent and action < 0.25 else workload.event(rng))
            events.ingest(*sent[-1], relevance=rng.choice([0.2, 1, 1, 3]))
        elif action < 0.72:
            events.ingest_many([*workload.records(rng.randrange(90), rng.random())] * 2)
        elif action < 0.73:
            events.clear(types=rng.choice([None, "ci"]))
        else:
            question, limit, stored = workload.question(rng), rng.choice([5, 40]), events.recent(None)
            assert events.count() == len(stored) <= 60
            scores = {event.id: event.score for event in events.query(question, limit).events}
            expected = expected_scores(stored, question, clock.now)
            assert scores == pytest.approx({id: expected[id] for id in scores})
            assert len(scores) == min(limit, len(expected))
            assert list(scores.values())[:1] == pytest.approx(sorted(expected.values())[-1:])
            # Variety may pass over an event, but only for a reason: a better one of its source is shown.
            types = {event.id: event.type for event in stored}
            for id in expected.keys() - scores.keys():
                rivals = [score for shown, score in scores.items() if types[shown] == types[id]] or scores.values()
                assert expected[id] <= (max if types[id] in map(types.get, scores) else min)(rivals) * (1 + 1e-9)


def test_a_term_is_matched_whole_and_as_it_is_written(opened):
    events = opened()
    events.ingest_many({"type": "log", "data": text} for text in ("port 8080", "port 80", "support", "a_b", "axb"))
    assert [texts(events.query(question)) for question in ("80", "port", "a_b")] == [
        ["port 80"],
        ["port 80", "port 8080"],
        ["a_b"],
    ]


def test_a_long_question_is_answered(opened):
    opened().ingest_many(workload.records(300))
    context = opened().query(" ".join(workload.WORDS[:3000]))
    assert (context.matched, len(context.events)) == (True, 5)
