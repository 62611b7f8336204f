"""Fixtures that the SQLite and PostgreSQL runs of the suite share."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from knowledge_lake import Events

START = datetime(2026, 6, 10, 12, tzinfo=UTC)
SENSES = [{"outage", "down", "broken"}, {"lunch", "pizza", "food"}, {"release", "shipped", "launch"}]


class Clock:
    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def journal(tmp_path):
    return str(tmp_path / "events.db")


@pytest.fixture
def opened(journal, clock):
    """Opens the test's journal. Two of these share nothing but it, as two processes would."""
    all_open = []

    def open_events(**settings):
        all_open.append(Events(journal, clock=clock, **settings))
        return all_open[-1]

    yield open_events
    for events in all_open:
        events.close()


class _Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append({**request, "path": self.path, "key": self.headers["authorization"]})
        rows = [{"index": index, "embedding": self.server.embed(text)} for index, text in enumerate(request["input"])]
        body = self.server.body or json.dumps({"data": rows[::-1]}).encode()
        self.send_response(self.server.status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def embeddings_server(embed):
    """An OpenAI-compatible API on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Embeddings) as server:
        server.embed, server.requests, server.status, server.body = embed, [], 200, None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint():
    """It knows three groups of synonyms."""
    with embeddings_server(lambda text: [3.0 * bool(sense & set(text.split())) for sense in SENSES] + [0.0]) as server:
        yield server
