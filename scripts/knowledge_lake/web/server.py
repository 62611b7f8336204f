"""Listening on an address, and running an application there."""

import contextlib
import os
import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.web.guard import is_loopback

TOKEN_VARIABLE = "KNOWLEDGE_SERVE_TOKEN"
_SHORTEST_TOKEN = 16


def token_for(host: str) -> str | None:
    """The token that requests must bear. Raises KnowledgeError if it is weak, or missing beyond loopback."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    mend = f"Set one: export {TOKEN_VARIABLE}=$(openssl rand -hex 24)"
    if token and len(token) < _SHORTEST_TOKEN:
        raise KnowledgeError(f"The token is shorter than {_SHORTEST_TOKEN} characters. {mend}")
    if not token and not is_loopback(host):
        raise KnowledgeError(f"Other machines can reach {host or 'every address'}, so a token is required. {mend}")
    return token or None


def listen(host: str, port: int) -> socket.socket:
    """A socket that already takes connections, so a client may start as soon as it knows the address."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise KnowledgeError(f"Cannot listen on {host}:{port}: {cause}. Choose another --port or address.") from None
    # asyncio sets this only on sockets that it made. Without it every answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted."""
    # No access log: questions are in the URL.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, proxy_headers=False, ws="none", timeout_graceful_shutdown=5
    )
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        # Closing the terminal stops it in good order too.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
