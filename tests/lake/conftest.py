import threading
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import NOW


@pytest.fixture
def travel(monkeypatch):
    """Sets the clock to so many days after the start."""
    start = datetime.fromisoformat(NOW)
    return lambda days: monkeypatch.setenv("KNOWLEDGE_NOW", (start + timedelta(days)).isoformat())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        page = self.server.pages.get(self.path)
        page = page() if callable(page) else page
        etag = f'"{hash(page)}"'
        status = 404 if page is None else 304 if self.headers["If-None-Match"] == etag else 200
        if moved := self.server.moved.get(self.path):
            status = 302
        self.send_response(status)
        self.send_header("Location", moved or "")
        self.send_header("ETag", etag)
        self.end_headers()
        if status == 200:
            self.wfile.write(page.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def web():
    """A server on loopback. Its `pages` map a path to text, or to a function that gives text."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.pages, server.requests, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
    server.moved = {}  # From a path to where it redirects.
    server.handle_error = lambda *_: None  # Clients that give up are part of the tests.
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
