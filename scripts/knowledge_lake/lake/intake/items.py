"""A feed's items, whatever its format: what each is known by, and which cannot be used."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from urllib.parse import parse_qsl, urljoin, urlsplit

from knowledge_lake.lake.intake.markup import prose
from knowledge_lake.lake.intake.times import published_at
from knowledge_lake.lake.model import digest
from knowledge_lake.text import canonical, counted, one_line, secrets

ENTRY_LIMIT = 1000
_TRACKING = re.compile(r"utm_.*|mc_[ce]id|fbclid|gclid|at_(medium|campaign)|ref_src")


class FeedItem(NamedTuple):
    """An item as its source gave it, in plain text."""

    id: str
    kind: str
    title: str
    body: str = ""
    url: str | None = None
    when: str = ""  # Its time as written.
    published: datetime | None = None
    source: str | None = None


class Feed(NamedTuple):
    title: str
    entries: list[FeedItem]
    left_out: int = 0  # Entries past ENTRY_LIMIT.
    notes: Sequence[str] = ()  # What else of it was not read.


def feed_of(title: str, home: str, entries: list[FeedItem], count: int) -> Feed:
    entries = [entry._replace(published=published_at(entry.when)) for entry in entries]
    # A link names an item only if nothing else in the feed has it too.
    stories = {(_address(entry.url), entry.title) for entry in entries}
    site = _address(web_link(home, ""))
    links = Counter([site, *(link for link, _ in stories)])
    finished, empty = [], []
    for number, (entry, own) in enumerate(zip(entries, prose([entry.body for entry in entries]), strict=True), 1):
        heading, body = one_line(entry.title), entry.body if entry.kind == "trend" else own
        if heading or body:
            link = _address(entry.url)
            key = _key(entry, link if links[link] == 1 else "", site or title)
            finished.append(entry._replace(id=digest(*key), title=heading or body, body=body if heading else ""))
        else:
            empty.append(f"item {number}")
    for field in ("title", "published", "body"):
        finished = _told_apart(finished, field)
    times = Counter(entry.id for entry in finished)
    repeated = {each.id: each.title for each in finished if times[each.id] > 1}
    undated = [each.when for each in finished if each.when.strip() and not each.published]
    notes = [
        *_named("left out for having no title or text", empty),
        *_named("listed twice, and counted once", [*repeated.values()]),
        *_named("logged without a time, since it is unclear", undated),
    ]
    return Feed(one_line(title), finished, max(count - ENTRY_LIMIT, 0), notes)


def _told_apart(entries: list[FeedItem], field: str) -> list[FeedItem]:
    """Some feeds give every item one link and one guid. Those that differ in `field` are still different items."""
    distinct = {(entry.id, getattr(entry, field)) for entry in entries if entry.kind == "feed"}
    versions = Counter(key for key, _ in distinct)
    return [it._replace(id=digest(it.id, getattr(it, field))) if versions[it.id] > 1 else it for it in entries]


def _named(what: str, names: Sequence[str]) -> list[str]:
    shown = "; ".join(one_line(secrets.mask(name), 60) for name in names[:3]) + ("; …" if names[3:] else "")
    return [f"{counted(len(names), 'item')} {what} ({shown})"] if names else []


def _key(entry: FeedItem, link: str, site: str) -> tuple[object, ...]:
    """What an item is known by, wherever it is pulled from."""
    if entry.kind == "trend":
        return "trend", canonical(entry.title), entry.published and entry.published.date()
    if link:
        return "link", link
    if entry.id:
        return "id", entry.id, "" if ":" in entry.id else site  # Only a URI is unique beyond its feed.
    return "text", canonical(entry.title or entry.body), entry.published


def web_link(link: str | None, base: str) -> str | None:
    with suppress(ValueError):
        url = urljoin(base, link.strip()) if link else ""
        if urlsplit(url).scheme in ("http", "https") and len(url) <= 2000 and url.isprintable():
            return url
    return None


def _address(url: str | None) -> str:
    """A link less what varies between copies of it."""
    if not url:
        return ""
    parts = urlsplit(url)
    query = sorted(pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not _TRACKING.fullmatch(pair[0]))
    fragment = "" if "=" in parts.fragment else parts.fragment
    return f"{parts.netloc.lower().removeprefix('www.')}{parts.path.rstrip('/')} {query} {fragment}"
