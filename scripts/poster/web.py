"""Calls to services, whose failures say whether anything can have happened."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2

from knowledge_lake import KnowledgeError
from poster.credentials import hidden

LONGEST_WAIT = 60  # Seconds. A longer rate limit is left to a later run.
LARGEST_ANSWER = 4 << 20
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Refused(KnowledgeError):
    """The request certainly had no effect."""


class Unsure(KnowledgeError):
    """The request may have had its effect."""


class Service:
    def __init__(self, name: str, url: str, seconds: float) -> None:
        self.name, self._url, self._seconds = name, url.rstrip("/"), seconds
        self._client = httpx2.Client(timeout=seconds, verify=_trust())

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The answer's JSON. Only a 429 is tried again, since it alone says that this is safe and may help."""
        for retries in reversed(range(3)):
            response, body = self._send(method, path, options)
            if response.status_code != 429 or not retries or (wait := _wait(response.headers, body)) > LONGEST_WAIT:
                break
            time.sleep(wait)
        if not response.is_success:
            token = response.request.headers.get("Authorization", "").rpartition(" ")[2]
            said = " ".join(hidden(body.decode(errors="replace"), token).split())[:300]
            raise (Unsure if response.is_server_error else Refused)(f"{self.name} said {response.status_code}: {said}")
        with self.reading():
            return json.loads(body)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that takes an answer apart."""
        try:
            yield
        except _UNREADABLE:
            raise Unsure(f"{self.name} gave an answer that cannot be read. Check its URL.") from None

    def _send(self, method: str, path: str, options: Mapping[str, Any]) -> tuple[httpx2.Response, bytes]:
        deadline = time.monotonic() + self._seconds  # The client's own timeout starts again with every byte.
        try:
            with self._client.stream(method, self._url + path, **options) as response:
                return response, self._body(response, deadline)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol, httpx2.InvalidURL) as error:
            raise Refused(f"{self.name} cannot be reached ({type(error).__name__}). Check its URL.") from None
        except httpx2.HTTPError as error:
            raise Unsure(f"{self.name} did not answer ({type(error).__name__}).") from None

    def _body(self, response: httpx2.Response, deadline: float) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > LARGEST_ANSWER:
                raise Unsure(f"{self.name} sent more than {LARGEST_ANSWER >> 20} MB. Check its URL.")
            if time.monotonic() > deadline:
                raise Unsure(f"{self.name} took over {self._seconds:g} seconds to answer.")
        return bytes(body)


@cache
def _trust() -> SSLContext:
    return httpx2.create_ssl_context()  # Loading the certificates takes longer than most requests.


def _wait(headers: httpx2.Headers, body: bytes) -> float:
    """Discord and model servers give seconds; X and Bluesky give the time of the reset."""
    with suppress(*_UNREADABLE):
        if reset := headers.get("x-rate-limit-reset") or headers.get("ratelimit-reset"):
            return max(0, float(reset) - time.time())
        return max(0, float(headers.get("retry-after") or json.loads(body)["retry_after"]))
    return 5
