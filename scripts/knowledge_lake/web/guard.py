"""What stands between a local server and everyone else: other sites in a browser, other machines, large bodies."""

import asyncio
import hmac
import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from knowledge_lake.net.peers import is_another_user

MAX_BODY = 1 << 20
# A webhook's body is held before its signature can be checked, so anyone can send a large one.
LARGE_BODIES, LARGE_BODY_SECONDS = 8, 60

_ANSWER_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
_PROXIED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str) -> bool:
    """Whether a host name or address can only mean this machine."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class _Body:
    """A request's body as it arrives. Past MAX_BODY it needs one of the few places in `large`, and has a deadline."""

    def __init__(self, receive: Receive, limit: int, large: set["_Body"]) -> None:
        self._receive, self._limit, self._large = receive, limit, large
        self._size = 0
        self._deadline: float | None = None

    async def receive(self) -> Message:
        try:
            async with asyncio.timeout_at(self._deadline):
                message = await self._receive()
        except TimeoutError:
            raise HTTPException(408, f"The body took over {LARGE_BODY_SECONDS} seconds. Send it again.") from None
        self._size += len(message.get("body", b""))
        if self._size > self._limit:
            raise _too_large(self._limit)
        if self._size > MAX_BODY and self not in self._large:
            if len(self._large) >= LARGE_BODIES:
                raise HTTPException(503, f"{LARGE_BODIES} other large bodies are arriving. Send it again.")
            self._large.add(self)
            self._deadline = asyncio.get_running_loop().time() + LARGE_BODY_SECONDS
        return message


class Guard:
    """ASGI middleware: `app.add_middleware(Guard, token=..., public=...)`.

    It refuses whatever a page of another origin makes a browser send. With a `token`, requests must bear it. Without
    one they must name a loopback host, which defeats DNS rebinding, and must come straight from a program of this user.
    `public` maps the paths that need neither, because they check signatures or tell nothing, to their body limits.
    """

    def __init__(self, app: ASGIApp, token: str | None, public: Mapping[str, int]) -> None:
        self._app, self._public = app, public
        self._large: set[_Body] = set()
        self._own_clients: dict[int, object] = {}
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._answer(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        limit = self._public.get(scope["path"], MAX_BODY)

        async def labelled(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_ANSWER_HEADERS]
            await send(message)

        if refusal := self._refusal(headers, scope, limit):
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await response(scope, receive, labelled)
        else:
            body = _Body(receive, limit, self._large)
            try:
                await self._app(scope, body.receive, labelled)
            finally:
                self._large.discard(body)

    def _refusal(self, headers: Headers, scope: Scope, limit: int) -> HTTPException | None:
        if _from_another_site(headers):
            return HTTPException(403, "Pages of other sites may not use this server.")
        if int(headers.get("content-length", 0)) > limit:
            return _too_large(limit)
        if scope["path"] in self._public:
            return None
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), self._token):
                return None
            challenge = {"WWW-Authenticate": "Bearer"}
            return HTTPException(401, "Send the token as `Authorization: Bearer TOKEN`.", challenge)
        if not _names_loopback(headers.get("host", "")) or any(name in headers for name in _PROXIED):
            return HTTPException(403, "Without a token, this server answers only direct requests to localhost.")
        if not self._is_own(scope["client"], scope["server"]):
            return HTTPException(403, "Without a token, this server answers only the user who started it.")
        return None

    def _is_own(self, client: tuple[str, int], server: tuple[str, int]) -> bool:
        # Asking takes milliseconds, so it is done once for a connection, whose requests share one `client` object.
        if self._own_clients.get(client[1]) is not client:
            if is_another_user(client[1], server[1]):
                return False
            self._own_clients[client[1]] = client
        return True


def _from_another_site(headers: Headers) -> bool:
    # Another port of localhost counts as "same-site", and is someone else's program.
    if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return True
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over {limit:,} bytes. Send less at a time.")
