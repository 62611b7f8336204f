"""One HTTP GET, bounded in time, size and redirects."""

import time
from collections.abc import Callable, Mapping
from functools import cache
from ssl import SSLContext
from typing import NamedTuple

import httpx2

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.text import one_line

_REDIRECT_LIMIT = 10


class FetchError(KnowledgeError):
    """No whole answer came. The message is a clause that gives the cause, and leaves out the address."""


class Fetched(NamedTuple):
    """An answer of any status. `charset` is the one that its headers name."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    charset: str | None


def fetch(
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    allow: Callable[[httpx2.URL], bool] = lambda _: True,
    limit: int = 16 << 20,
    seconds: float = 30,
) -> Fetched:
    """`allow` is asked before every request, those of redirects included. `limit` counts unpacked bytes."""
    deadline = time.monotonic() + seconds
    try:
        with httpx2.Client(verify=_trust(), timeout=seconds, headers={"User-Agent": "knowledge-lake"}) as client:
            request = client.build_request("GET", url, headers=headers)
            for _ in range(_REDIRECT_LIMIT + 1):
                if not allow(request.url):
                    raise FetchError(f"{request.url.netloc.decode()} is not a listed host")
                response = client.send(request, stream=True)
                if response.next_request is None:
                    body = _body(response, limit, deadline)
                    return Fetched(response.status_code, response.headers, body, response.charset_encoding)
                response.close()
                if time.monotonic() > deadline:
                    raise FetchError("the answer came too slowly")
                request = response.next_request
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise FetchError(one_line(str(error), 200) or type(error).__name__) from None
    raise FetchError(f"it redirects more than {_REDIRECT_LIMIT} times")


def _body(response: httpx2.Response, limit: int, deadline: float) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            raise FetchError(f"the answer is larger than {limit / (1 << 20):g} MB")
        if time.monotonic() > deadline:
            raise FetchError("the answer came too slowly")
    return bytes(body)


@cache
def _trust() -> SSLContext:
    return httpx2.create_ssl_context()  # Loading the certificates takes longer than most requests.
