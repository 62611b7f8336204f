"""The server at each limit that its manual states, just past it and far past it."""

import json
import socket
from contextlib import ExitStack, contextmanager

import httpx2
import pytest

from knowledge_lake import Events, KnowledgeError
from knowledge_lake.web import guard
from knowledge_lake.web.app import create_app
from knowledge_lake.web.server import token_for
from tests.faults.child import cap_memory_and_time
from tests.web.support import serve_command, served
from tests.web.test_webhooks import INCIDENT, MESSAGE, PULL, SECRET, github, pagerduty, slack

MB = 1 << 20
SECRETS = dict.fromkeys(("github", "slack", "pagerduty"), SECRET)
BODIES = [
    ("/ingest", {"type": "ci"}, lambda _: {}, MB),
    ("/webhooks/slack", MESSAGE, slack, MB),
    ("/webhooks/pagerduty", INCIDENT, pagerduty, MB),
    ("/webhooks/github", PULL, github, 25 * MB),
]


@pytest.fixture
def capped(store):
    """A client of a server with 2 GB of memory and a minute of processor time, which must be well at the end."""
    secrets = {f"KNOWLEDGE_{name.upper()}_SECRET": secret for name, secret in SECRETS.items()}
    with (
        serve_command("--store", store.root, hardship=cap_memory_and_time, **secrets) as url,
        httpx2.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client
        assert client.get("/health").status_code == 200


@contextmanager
def sent(client, head, body=b""):
    """A request that the client library would not make."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as connection:
        connection.sendall(f"{head}\r\n\r\n".replace("\r\n", " HTTP/1.1\r\nHost: localhost\r\n", 1).encode() + body)
        yield connection


def status(connection):
    return int(connection.recv(12).split()[1])


def test_each_size_is_taken_at_its_limit_and_refused_past_it(capped):
    for path, payload, signed, most in BODIES:
        for size, expected in ((most, 200), (most + 1, 413)):
            body = json.dumps(payload).encode().ljust(size)
            for content in (body, iter([body])):  # With a declared length, and without.
                assert capped.post(path, content=content, headers=signed(body)).status_code == expected, path
        with sent(capped, f"POST {path}\r\nContent-Length: {10**15}") as connection:
            assert status(connection) == 413
    for path in ("/recent?", "/context?q=a&", "/search?q=a&", "/recall?q=a&"):
        assert [capped.get(f"{path}limit={limit}").status_code for limit in (1000, 1001, 10**30)] == [200, 400, 400]
        with sent(capped, f"GET {path}{'&' * 65_400}") as connection:
            assert status(connection) == 200
    with pytest.raises(ConnectionError), sent(capped, f"GET /context?q={'a' * 50 * MB}"):
        pass


def test_the_costliest_bodies_are_read_within_the_cap(capped):
    assert capped.post("/ingest", content=f"[{','.join(['{}'] * (MB // 3 - 1))}]").status_code == 400
    for body in (b'{"a": [' + b"{}," * (8 * MB) + b"{}]}", b'payload={"a":"' + b"%41" * (8 * MB) + b'"}'):
        assert capped.post("/webhooks/github", content=body, headers=github(body)).status_code == 200


def test_a_crowd_of_large_unsigned_bodies_is_turned_away_within_the_cap(capped):
    head, most_of_it = f"POST /webhooks/github\r\nContent-Length: {25 * MB}", b" " * (25 * MB - 1)
    with ExitStack() as stack:
        crowd = [stack.enter_context(sent(capped, head, most_of_it)) for _ in range(100)]
        assert {status(connection) for connection in crowd[8:]} == {503}
        assert capped.post("/ingest", json={"type": "ci"}).status_code == 200
        for connection in crowd[:8]:
            connection.sendall(b" ")
            assert status(connection) == 401
    body = json.dumps(PULL).encode().ljust(2 * MB)
    assert capped.post("/webhooks/github", content=body, headers=github(body)).status_code == 200


def test_a_large_body_that_stalls_gives_up_its_place(monkeypatch):
    monkeypatch.setattr(guard, "LARGE_BODY_SECONDS", 0.1)
    head = f"POST /webhooks/github\r\nContent-Length: {3 * MB}"
    with served(create_app(Events(), secrets=SECRETS)) as client, sent(client, head, b" " * 2 * MB) as connection:
        assert status(connection) == 408


def test_a_slack_request_may_be_five_minutes_old_and_a_field_keeps_500_characters():
    with served(create_app(events := Events(), secrets=SECRETS)) as client:
        body = json.dumps(MESSAGE).encode()
        for age, expected in ((300, 200), (301, 401), (-301, 401), (10**9, 401)):
            assert client.post("/webhooks/slack", content=body, headers=slack(body, age)).status_code == expected
        for size, end in ((500, "x"), (501, "…"), (20 * MB, "…")):
            body = json.dumps({"issue": {"title": "x" * size}}).encode()
            client.post("/webhooks/github", content=body, headers=github(body, str(size), "issues"))
            assert events.recent(1)[0].data["title"] == "x" * 499 + end


@pytest.mark.parametrize(("when", "expected"), [("06-17T11:59:59", "duplicate"), ("06-17T12:00:01", "stored")])
def test_a_delivery_is_remembered_for_seven_days(monkeypatch, when, expected):
    body = json.dumps(PULL).encode()
    with served(create_app(Events(), secrets=SECRETS)) as client:
        client.post("/webhooks/github", content=body, headers=github(body))
        monkeypatch.setenv("KNOWLEDGE_NOW", f"2026-{when}+00:00")
        assert client.post("/webhooks/github", content=body, headers=github(body)).json()["status"] == expected


def test_a_token_has_at_least_16_characters(monkeypatch):
    monkeypatch.setenv("KNOWLEDGE_SERVE_TOKEN", "t" * 16)
    assert token_for("127.0.0.1") == "t" * 16
    monkeypatch.setenv("KNOWLEDGE_SERVE_TOKEN", "t" * 15)
    with pytest.raises(KnowledgeError, match="shorter than 16"):
        token_for("127.0.0.1")
