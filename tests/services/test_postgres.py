"""The events suite again, on a real PostgreSQL with pgvector, and what only a server can do."""

import uuid

import psycopg
import pytest

from knowledge_lake import Events, KnowledgeError
from tests.events.postgres import postgres_server
from tests.events.support import clock, endpoint, opened  # noqa: F401
from tests.events.test_meaning import *  # noqa: F403
from tests.events.test_ranking import *  # noqa: F403
from tests.events.test_storing import *  # noqa: F403
from tests.events.test_threads import *  # noqa: F403
from tests.services.tools import free_port
from tests.support import PROJECT


@pytest.fixture(scope="module")
def server():
    with postgres_server() as url:
        yield url


@pytest.fixture
def journal(server):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


def test_a_connection_that_the_server_ended_is_opened_again(journal):
    with Events(journal) as events, psycopg.connect(journal, autocommit=True) as admin:
        events.ingest("note", "before")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
        assert events.ingest("note", "before").count == 2


def test_two_schemas_hold_two_journals(journal):
    with psycopg.connect(journal, autocommit=True) as admin:
        admin.execute("CREATE SCHEMA billing")
    with Events(journal) as public, Events(f"{journal}?options=-csearch_path%3Dbilling") as billing:
        billing.ingest("note", "ours")
        assert (public.count(), billing.count()) == (0, 1)


@pytest.mark.parametrize("schemas", [("public", "billing"), ("billing", "public")])
def test_each_schemas_journal_ranks_by_meaning_wherever_pgvector_is(journal, endpoint, schemas):  # noqa: F811
    with psycopg.connect(journal, autocommit=True) as admin:
        admin.execute("CREATE SCHEMA billing")
    for schema in schemas:
        with Events(f"{journal}?options=-csearch_path%3D{schema}", embedding=endpoint.url) as events:
            events.ingest_many({"type": "chat", "data": text} for text in (f"{schema} is broken", "pizza"))
            assert [event.text for event in events.query("outage").events] == [f"text: {schema} is broken"]


def test_what_only_an_administrator_can_do_is_asked_for(journal, endpoint):  # noqa: F811
    with pytest.raises(KnowledgeError, match="Create the schema"):
        Events(f"{journal}?options=-csearch_path%3Dmissing").count()
    with psycopg.connect(journal, autocommit=True) as admin:
        admin.execute("CREATE ROLE agents LOGIN; GRANT ALL ON SCHEMA public TO agents")
        with Events(journal.replace("ops@", "agents@"), embedding=endpoint.url) as events:
            events.ingest("chat", "api broken")
            with pytest.raises(KnowledgeError, match="run CREATE EXTENSION vector"):
                events.query("outage")
            admin.execute("CREATE EXTENSION vector")
            assert events.query("outage").matched


def test_a_journal_from_before_the_format_mark_is_whole_and_takes_more(journal, opened):  # noqa: F811
    with psycopg.connect(journal, autocommit=True) as admin:
        admin.execute((PROJECT / "tests/fixtures/format-1/journal.postgres.sql").read_bytes())
    events = opened()
    assert [(event.id, event.type, event.data, event.count, event.relevance) for event in events.recent()] == [
        (6, "github.push", {"repo": {"name": "шлюз"}}, 1, 1),
        (4, "slack", {"text": "staging is down"}, 2, 2),
        (3, "ci", {"suite": "billing", "failed": 3}, 1, 1),
    ]
    assert [event.id for event in events.query("failing billing suites").events] == [3]
    assert [event.severity for event in opened().recent()] == [None, "error", "error"]
    assert events.ingest_once("delivery-1", "github.push", "delivered again") is None
    assert (events.ingest("slack", {"text": "staging is down"}).count, events.count()) == (3, 3)
    events.ingest("ci", {"suite": "billing", "failed": 0})
    assert [event.superseded for event in events.recent(types="ci")] == [False, True]


def test_a_newer_journal_is_refused_every_time_and_left_as_it_is(journal):
    with Events(journal) as events, psycopg.connect(journal, autocommit=True) as admin:
        events.ingest("note", "kept")
        events.close()
        mark = admin.execute("SELECT obj_description('knowledge_events'::regclass, 'pg_class')").fetchone()
        assert mark == ("Knowledge Lake journal, format 2",)
        admin.execute("COMMENT ON TABLE knowledge_events IS 'Knowledge Lake journal, format 3'")
        for use in (events.count, events.count, events.clear, lambda: events.ingest("note", "more")):
            with pytest.raises(KnowledgeError, match=r"format 3.*Upgrade Knowledge Lake"):
                use()
        assert admin.execute("SELECT data FROM knowledge_events").fetchall() == [('{"text":"kept"}',)]


@pytest.mark.parametrize("place", ["127.0.0.1:{port}/db", "[127.0.0.1/db"])
def test_a_failure_does_not_repeat_the_password(place):
    with pytest.raises(KnowledgeError, match="URL") as failure:
        Events(f"postgresql://ops:sesame@{place.format(port=free_port())}").count()
    assert "sesame" not in str(failure.value)


@pytest.mark.parametrize("in_postgres", [False, True])
def test_minilm_finds_an_event_that_shares_no_word(journal, in_postgres, with_model):
    with Events(journal if in_postgres else None, embedding="minilm") as events:
        for text in ("the postgres server ran out of disk space", "pizza arrives at noon", "new logo approved"):
            events.ingest("chat", text)
        assert "postgres" in events.query("database storage problems").events[0].text
        assert "pizza" in events.query("when is lunch?").events[0].text
