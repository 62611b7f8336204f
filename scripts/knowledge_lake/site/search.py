"""Adding the facts to the search index, which the builder made without seeing them."""

import json
import re
import unicodedata
from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote, unquote

from knowledge_lake.facts.model import Fact
from knowledge_lake.site.topic_pages import FactPage, anchor
from knowledge_lake.text import one_line

# Each builder's file, the list in it, and what tells a section of a page from the page.
_INDEXES = {"mkdocs": ("search/search_index.json", "docs", {}), "zensical": ("search.json", "items", {"level": 3})}


def add_facts(site: Path, builder: str, pages: Sequence[FactPage]) -> None:
    """A fact's entry follows its page's and is a copy of it, so it has the fields that the builder's theme expects."""
    path, key, section = _INDEXES[builder]
    index = json.loads((site / path).read_bytes())
    facts = {f"{page.path}.html": page.facts for page in pages}
    entries = []
    for entry in index[key]:
        entries.append(entry)
        for fact in facts.get(unquote(entry["location"]), ()):
            location = f"{entry['location']}#{quote(anchor(fact.id))}"
            entries.append(entry | section | {"location": location, "title": fact.id, "text": _text(fact)})
    (site / path).write_text(json.dumps(index | {key: entries}, separators=(",", ":")))


def _text(fact: Fact) -> str:
    words = " ".join([fact.body, _unaccented(fact.body), fact.invalidation_reason or "", *fact.paths])
    return f"<p>{escape(one_line(words), quote=False)}</p>"


def _unaccented(text: str) -> str:
    """The accented Latin words of `text` as people type them into a search box."""
    words = [] if text.isascii() else [word for word in re.findall(r"\w+", text) if not word.isascii()]
    bare = (re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word)) for word in words)
    return " ".join(word for word in bare if word.isascii())
