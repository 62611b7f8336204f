"""Serving a built site to this user alone."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.net.peers import is_another_user
from knowledge_lake.site.building import Site
from knowledge_lake.workspace.workspace import Workspace

_TEXT = "text/plain; charset=utf-8"
_FAILED = '<p class="kl-failed" role="alert">This page is out of date, because the site could not be rebuilt. {}</p>'


def server(folder: Path, port: int, refresh: Callable[[], str] = str) -> ThreadingHTTPServer:
    """A server that already takes connections. Before each page it calls `refresh`, and shows the error it gives."""

    class Handler(SimpleHTTPRequestHandler):
        extensions_map = {".md": _TEXT, ".txt": _TEXT}  # noqa: RUF012

        def __init__(self, *args: Any) -> None:
            super().__init__(*args, directory=folder)

        def send_head(self) -> Any:
            # Another site can point its own name at this machine, and would then be allowed to read the answer.
            if self.headers.get("Host", "").partition(":")[0].lower() not in ("localhost", "127.0.0.1"):
                return self.send_error(HTTPStatus.FORBIDDEN, "Use localhost or 127.0.0.1")
            if is_another_user(self.client_address[1], self.connection.getsockname()[1]):
                return self.send_error(HTTPStatus.FORBIDDEN, "This preview is another user's")
            if urlsplit(self.path).path.endswith(("/", ".html")) and (error := refresh()):
                file = Path(self.translate_path(self.path))
                if (file := file / "index.html" if file.is_dir() else file).is_file():
                    return self._send_with(file.read_bytes(), _FAILED.format(escape(error)).encode(errors="replace"))
            del self.headers["If-Modified-Since"]  # It counts whole seconds, and a build may take less.
            return super().send_head()

        def _send_with(self, page: bytes, notice: bytes) -> BytesIO:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            return BytesIO(re.sub(rb"<body[^>]*>", lambda tag: tag[0] + notice, page, count=1))

        def end_headers(self) -> None:
            self.send_header("Cache-Control", "no-cache")
            super().end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            """No access log."""

    try:
        return ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise KnowledgeError(f"Cannot listen on 127.0.0.1:{port}: {error.strerror}. Choose another --port.") from None


@contextmanager
def previewing(
    workspace: Workspace, build: Callable[[], Site], port: int, failed: Callable[[str], object]
) -> Iterator[tuple[Site, ThreadingHTTPServer]]:
    """A built site and a server for it, which builds it again for the first page after the store has changed."""
    turn, seen, problem = threading.Lock(), _state(workspace), ""

    def refresh() -> str:
        nonlocal seen, problem
        with turn:
            try:
                state = _state(workspace)
                if state != seen:
                    seen = state
                    build()
                    problem = ""
            except (KnowledgeError, OSError) as error:
                failed(problem := str(error))  # The last good site stays up.
            return problem

    built = build()
    with server(built.out, port, refresh) as serving:
        yield built, serving


def _state(workspace: Workspace) -> object:
    """Every branch counts, since the review queue and the lake have their own."""
    return workspace.today(), workspace.store.git.refs("refs/heads", "refs/remotes", "refs/knowledge")
