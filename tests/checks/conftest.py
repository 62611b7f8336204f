import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import commit, git


class Site(ThreadingHTTPServer):
    """A loopback server. `pages` maps a path to its text, or to its status, headers and bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.asked = {}, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, (404, {}, b""))
        status, headers, body = (200, {}, page.encode()) if isinstance(page, str) else page
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def sites():
    servers = Site(), Site()
    yield servers
    for server in servers:
        server.stop()


@pytest.fixture
def repo(tmp_path):
    """Makes a repository beside the store: `repo("api", {"a.txt": "text"})`."""

    def make(name, files):
        git(tmp_path, "init", "--quiet", "--initial-branch=main", name)
        commit(tmp_path / name, files)
        return tmp_path / name

    return make
