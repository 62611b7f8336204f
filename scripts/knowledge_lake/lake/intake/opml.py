"""OPML, the list of feeds that a feed reader exports."""

import re
from xml.etree import ElementTree

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.text import one_line


def is_opml(start: str) -> bool:
    first = re.search(r"<(\w+)", start)
    return bool(first and first[1] == "opml")


def feeds_in(data: bytes) -> dict[str, str | None]:
    """Each feed's URL with its name. Raises KnowledgeError, worded as a cause."""
    try:
        outlines = [*ElementTree.fromstring(data.lstrip()).iterfind(".//{*}outline")]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise KnowledgeError(f"it is not well-formed XML ({error}); mend it, or export it again") from None
    feeds: dict[str, str | None] = {}
    for outline in outlines:
        said = {name.lower(): value.strip() for name, value in outline.items()}
        url, name = said.get("xmlurl", ""), one_line(said.get("title") or said.get("text", ""), 100)
        if url.lower().startswith(("http://", "https://")):
            feeds.setdefault(url, name or None)
        elif url or said.get("type"):  # Someone else's list must not name files of this machine.
            raise KnowledgeError(f"{name or url!r} has no http or https xmlUrl; mend or remove it")
    if not feeds:
        raise KnowledgeError("it lists no feeds; each needs an outline with an xmlUrl")
    return feeds
