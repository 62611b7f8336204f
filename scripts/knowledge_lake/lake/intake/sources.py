"""Reading one source, from a URL or a file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake.intake.feeds import read_feed
from knowledge_lake.lake.intake.items import Feed

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Source(NamedTuple):
    url: str
    name: str | None = None
    enabled: bool = True
    articles: bool = False


class Reading(NamedTuple):
    """A feed, an error, or neither if the source has not changed. `conditions` are headers for the next request."""

    feed: Feed | None = None
    error: str | None = None
    conditions: Mapping[str, str] | None = None


def read_source(url: str, folder: Path, conditions: Mapping[str, str], *, limit: int, seconds: float) -> Reading:
    """A path starts from `folder`. `limit` is in bytes."""
    try:
        if url.lower().startswith(("http://", "https://")):
            return _download(url, conditions, limit, seconds)
        if "://" in url and not url.startswith("file://"):
            return Reading(error="only http, https and files can be read")
        file = folder / (unquote(url.removeprefix("file://")) if "://" in url else os.path.expanduser(url))
        if not file.is_file():
            return Reading(error="there is no such file; a URL starts with https://")
        if file.stat().st_size > limit:
            return Reading(error=f"the file is larger than {limit / (1 << 20):g} MB")
        return Reading(read_feed(file.read_bytes()))
    except (KnowledgeError, OSError) as error:
        return Reading(error=getattr(error, "strerror", None) or str(error))


def _download(url: str, conditions: Mapping[str, str], limit: int, seconds: float) -> Reading:
    from knowledge_lake.net.client import Client

    answer = Client(conditions, seconds=seconds, limit=limit).fetch(url)
    if answer.status_code == 304:
        return Reading()
    if answer.status_code != 200:
        return Reading(error=f"it answered with status {answer.status_code}")
    given = {asked: answer.headers.get(told, "") for told, asked in _CONDITIONS.items()}
    usable = {header: value for header, value in given.items() if value and value.isascii()}
    return Reading(read_feed(answer.content, answer.charset_encoding, url), conditions=usable)
