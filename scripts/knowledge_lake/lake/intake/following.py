"""What `lake follow` adds to sources.yaml."""

import os
import re
from collections.abc import Container, Sequence
from pathlib import Path

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake.intake.opml import feeds_in, is_opml
from knowledge_lake.lake.intake.sources import file_of, load, shown
from knowledge_lake.text import start_of

_OPML_LIMIT = 5 << 20


def to_follow(urls: Sequence[str], name: str | None, root: Path, known: Container[str]) -> dict[str, str | None]:
    """Each source's URL with its name. An OPML file stands for those of its feeds that are not `known`."""
    if not urls or (name and len(urls) > 1):
        raise KnowledgeError("Give one source with its name, or any number of them without.")
    names: dict[str, str | None] = {}
    for url in urls:
        try:
            names |= _feeds(url, name, root, known)
        except KnowledgeError as error:
            raise KnowledgeError(f"Cannot follow {shown(url)}: {error}.") from None
    return names


def _feeds(url: str, name: str | None, root: Path, known: Container[str]) -> dict[str, str | None]:
    """A list of feeds is read now, so it may be in the current folder. A URL is fetched only if it ends in .opml."""
    folder = Path() if os.path.isfile(url) else root
    file = file_of(url, folder)
    if url.lower().partition("?")[0].endswith(".opml") or (file and is_opml(start_of(file))):
        if name:
            raise KnowledgeError("it is a list of feeds, which have their own names; leave out the name")
        loaded = load(url, folder, {}, limit=_OPML_LIMIT)
        return {feed: title for feed, title in feeds_in(loaded.data if loaded else b"").items() if feed not in known}
    if re.match(r"[\w-]+(\.[\w-]+)+/", url) and not (root / url).exists():
        raise KnowledgeError("the store has no such file; a URL starts with https://")
    return {url: name}
