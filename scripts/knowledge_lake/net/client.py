"""The HTTP client: every answer is bounded in time and size."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2
from httpx2 import Response

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.text import one_line

LONGEST_WAIT = 60  # Seconds, for a rate limit to lift. A longer one is left to a later run.
_REDIRECT_LIMIT = 10
_UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol, httpx2.InvalidURL, UnicodeError)


class NoAnswer(KnowledgeError):
    """No whole answer came. The message is a clause that gives the cause, and leaves out the address."""


class Unreachable(NoAnswer):
    """The request was never sent."""


class Client:
    """Returns answers of any status, read whole. `limit` counts unpacked bytes."""

    def __init__(
        self,
        headers: Mapping[str, str] | None = None,
        *,
        seconds: float = 30,
        connect: float = 0,
        limit: int = 16 << 20,
    ) -> None:
        self._seconds, self._limit = seconds, limit
        timeout = httpx2.Timeout(seconds, connect=connect or seconds)
        headers = {"User-Agent": "knowledge-lake", **(headers or {})}
        self._http = httpx2.Client(headers=headers, timeout=timeout, verify=_trust())

    def call(self, method: str, url: str, **options: Any) -> Response:
        """Ask an API, with httpx's options. It waits out a short rate limit twice, and follows no redirect."""
        for retries in (2, 1, 0):
            answer = self._send(method, url, time.monotonic() + self._seconds, options)
            if (wait := rate_limit(answer)) is None or wait > LONGEST_WAIT or not retries:
                break
            time.sleep(wait)
        return answer

    def fetch(self, url: str, allow: Callable[[httpx2.URL], bool] = lambda _: True) -> Response:
        """Get a page, and close the client. `allow` is asked before every request, those of redirects included."""

        def check(request: httpx2.Request) -> None:
            if not allow(request.url):
                raise Unreachable(f"{request.url.netloc.decode()} is not a listed host")

        self._http.event_hooks = {"request": [check]}
        deadline = time.monotonic() + self._seconds
        with closing(self._http):
            return self._send("GET", url, deadline, {}, _REDIRECT_LIMIT)

    def _send(self, method: str, url: str, deadline: float, options: dict[str, Any], redirects: int = 0) -> Response:
        try:
            with self._http.stream(method, url, **options) as first:
                answer = first
                for _ in range(redirects):  # httpx would read each redirect's body, however large.
                    if not answer.next_request:
                        break
                    answer.close()
                    _check_time(deadline)
                    answer = self._http.send(answer.next_request, stream=True)
                with closing(answer):
                    if redirects and answer.next_request:
                        raise NoAnswer(f"it redirects more than {redirects} times")
                    return self._read(answer, deadline)
        except httpx2.LocalProtocolError:  # Its message would quote the header, which may be a token.
            raise Unreachable("a header holds a character that cannot be sent") from None
        except (httpx2.HTTPError, *_UNSENT) as error:
            kind = Unreachable if isinstance(error, _UNSENT) else NoAnswer
            raise kind(one_line(str(error), 200).rstrip(".") or type(error).__name__) from None

    def _read(self, answer: Response, deadline: float) -> Response:
        body = bytearray()
        for chunk in answer.iter_bytes():
            body += chunk
            if len(body) > self._limit:
                raise NoAnswer(f"the answer is larger than {self._limit / (1 << 20):g} MB")
            _check_time(deadline)
        answer.headers.pop("content-encoding", None)
        return Response(answer.status_code, headers=answer.headers, content=bytes(body), request=answer.request)


def rate_limit(answer: Response) -> float | None:
    """Seconds to wait, if this answer is a rate limit. GitHub's may be a 403."""
    headers = answer.headers
    spent = headers.get("x-ratelimit-remaining") == "0"
    if answer.status_code != 429 and not (answer.status_code == 403 and (spent or "retry-after" in headers)):
        return None
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    for name in ("x-rate-limit-reset", "ratelimit-reset", "x-ratelimit-reset"):  # X, Bluesky, GitHub.
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) - time.time())
    with suppress(KeyError, ValueError, TypeError, OverflowError, RecursionError):
        return max(0, float(answer.json()["retry_after"]))  # Discord.
    return 5


def _check_time(deadline: float) -> None:
    if time.monotonic() > deadline:  # httpx's own timeout starts again with every byte.
        raise NoAnswer("the answer came too slowly")


@cache
def _trust() -> SSLContext:
    return httpx2.create_ssl_context()  # Loading the certificates takes longer than most requests.
