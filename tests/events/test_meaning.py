"""Dense embeddings. tests/services/test_postgres.py runs these again on PostgreSQL."""

import pytest

from knowledge_lake import KnowledgeError
from tests.events import workload


def found(events, question, **filters):
    return [event.data["text"] for event in events.query(question, **filters).events]


def embedded(endpoint):
    return [text for request in endpoint.requests for text in request["input"]]


def test_switching_embeds_what_is_stored_and_loses_nothing(opened, endpoint, monkeypatch):
    monkeypatch.setenv("KNOWLEDGE_EMBEDDING_KEY", "for-tests")
    words = opened()
    words.ingest_many([{"type": "chat", "data": "staging is down"}, *workload.records(300)])
    before = words.recent(None)
    assert not words.query("any outage there").matched
    assert "staging is down" in found(opened(embedding=endpoint.url), "any outage there", types="chat")
    assert len(embedded(endpoint)) == len(before) + 1
    assert {(request["path"], request["key"], request["model"]) for request in endpoint.requests} == {
        ("/v1/embeddings", "Bearer for-tests", "text-embedding-3-small")
    }
    assert words.recent(None) == before


def test_each_event_is_embedded_once_per_model(opened, endpoint):
    opened().ingest("chat", "pizza is here")
    for model in ("one", "one", "two", "one"):
        assert found(opened(embedding=endpoint.url, embedding_model=model), "food") == ["pizza is here"]
    assert embedded(endpoint).count("chat text: pizza is here") == 2


def test_meaning_is_weighed_by_relevance_repeats_and_age(opened, endpoint, clock):
    events = opened(embedding=endpoint.url, max_events=4)
    events.ingest("chat", "first api broken")
    assert found(events, "outage") == ["first api broken"]
    events.ingest("chat", "db broken", relevance=3)
    clock.advance(hours=24)
    for text in ("cache down", "cache down", "queue down", "pizza"):
        events.ingest("chat", text)
    assert found(events, "outage") == ["db broken", "cache down", "queue down"]
    assert [event.score for event in events.query("outage").events] == pytest.approx([1.5, 1.0693, 1], abs=1e-3)
    assert found(events, "outage in the last hour") == ["cache down", "queue down"]
    events.clear()
    assert found(events, "outage") == []


def test_words_answer_when_nothing_is_close_in_meaning(opened, endpoint):
    events = opened(embedding=endpoint.url)
    events.ingest_many({"type": "chat", "data": text} for text in ("see INC-4412", "pizza"))
    assert found(events, "INC-4412") == ["see INC-4412"]
    assert found(events, "what needs attention?") == ["pizza", "see INC-4412"]


@pytest.mark.parametrize(("status", "body"), [(401, None), (200, b"<html>"), (200, b'{"data": []}')])
def test_a_failing_endpoint_is_named_and_stops_no_ingest(opened, endpoint, status, body):
    events = opened(embedding=endpoint.url)
    endpoint.status, endpoint.body = status, body
    events.ingest("chat", "api broken")
    with pytest.raises(KnowledgeError, match=r"Cannot embed with 127\.0\.0\.1"):
        events.query("outage")
    endpoint.status, endpoint.body = 200, None
    assert found(events, "outage") == ["api broken"]


def test_a_reply_without_indexes_is_read_in_order(opened, endpoint):
    events = opened(embedding=endpoint.url)
    events.ingest("chat", "pizza")
    endpoint.body = b'{"data": [{"embedding": [1, 0]}]}'
    assert events.query("food").matched
