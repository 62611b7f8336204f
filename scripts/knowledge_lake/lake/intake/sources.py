"""Loading one source, from a URL or a file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from knowledge_lake.errors import KnowledgeError

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Source(NamedTuple):
    url: str
    name: str | None = None
    enabled: bool = True
    articles: bool = False


class Loaded(NamedTuple):
    data: bytes
    charset: str | None = None
    conditions: Mapping[str, str] | None = None  # Headers that make the next request conditional.


def file_of(url: str, folder: Path) -> Path | None:
    """None for a web address. A path starts from `folder`."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        return folder / os.path.expanduser(url)
    if scheme.lower() not in ("http", "https", "file"):
        raise KnowledgeError("only http, https and files can be read; give such a URL, or a path")
    return folder / unquote(rest) if scheme.lower() == "file" else None


def load(url: str, folder: Path, conditions: Mapping[str, str], *, limit: int, seconds: float = 30) -> Loaded | None:
    """None if it has not changed. `limit` is in bytes. Raises KnowledgeError, worded as a cause."""
    try:
        if (file := file_of(url, folder)) is None:
            return _download(url, conditions, limit, seconds)
        if not file.is_file():
            raise KnowledgeError("there is no such file; a URL starts with https://")
        if file.stat().st_size > limit:
            raise KnowledgeError(f"the file is larger than {limit / (1 << 20):g} MB")
        return Loaded(file.read_bytes())
    except OSError as error:
        raise KnowledgeError(error.strerror or str(error)) from None


def shown(url: str) -> str:
    """An address less its password and query, which may hold a key."""
    scheme, separator, rest = url.partition("?")[0].rpartition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}" if separator else Path(url).name


def _download(url: str, conditions: Mapping[str, str], limit: int, seconds: float) -> Loaded | None:
    from knowledge_lake.net.client import Client

    answer = Client(conditions, seconds=seconds, limit=limit).fetch(url)
    if answer.status_code == 304:
        return None
    if answer.status_code != 200:
        raise KnowledgeError(f"it answered with status {answer.status_code}")
    given = {asked: answer.headers.get(told, "") for told, asked in _CONDITIONS.items()}
    usable = {header: value for header, value in given.items() if value and value.isascii()}
    return Loaded(answer.content, answer.charset_encoding, usable)
