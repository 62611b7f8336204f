"""OPML, the list of feeds that a feed reader exports."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.text import one_line

_LIMIT = 5 << 20


def is_opml(data: bytes) -> bool:
    first = re.search(r"<(\w+)", data[:2000].decode(json.detect_encoding(data), "ignore"))
    return bool(first and first[1] == "opml")


def listed_in(source: str, root: Path) -> dict[str, str | None] | None:
    """Each feed's URL with its name, or None if `source` is no OPML. A URL is fetched only if it ends in .opml."""
    if not is_opml(data := _start_of(source, root)) and not _is_named_so(source):
        return None
    if len(data) > _LIMIT:
        raise KnowledgeError(f"{source} is larger than {_LIMIT >> 20} MB. Split it.")
    try:
        outlines = [*ElementTree.fromstring(data.lstrip()).iterfind(".//{*}outline")]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise KnowledgeError(f"{source} is not well-formed XML ({error}). Mend it, or export it again.") from None
    feeds: dict[str, str | None] = {}
    for outline in outlines:
        said = {name.lower(): value.strip() for name, value in outline.items()}
        url, name = said.get("xmlurl", ""), one_line(said.get("title") or said.get("text", ""), 100)
        if url.lower().startswith(("http://", "https://")):
            feeds.setdefault(url, name or None)
        elif url or said.get("type"):  # Someone else's list must not name files of this machine.
            raise KnowledgeError(f"In {source}, {name or url!r} has no http or https xmlUrl. Mend or remove it.")
    if not feeds:
        raise KnowledgeError(f"{source} lists no feeds. Each needs an outline with an xmlUrl.")
    return feeds


def _is_named_so(source: str) -> bool:
    return source.lower().partition("?")[0].endswith(".opml")


def _start_of(source: str, root: Path) -> bytes:
    if source.lower().startswith(("http://", "https://")):
        return _download(source) if _is_named_so(source) else b""
    path = Path(os.path.expanduser(source.removeprefix("file://")))
    if file := next(filter(Path.is_file, (path, root / path)), None):
        with file.open("rb") as opened:
            return opened.read(_LIMIT + 1)
    if _is_named_so(source):
        raise KnowledgeError(f"There is no file {source}.")
    return b""


def _download(url: str) -> bytes:
    from knowledge_lake.net.client import Client

    answer = Client(limit=_LIMIT).fetch(url)
    if answer.status_code != 200:
        raise KnowledgeError(f"The list of feeds answered with status {answer.status_code}. Check its URL.")
    return answer.content
