"""Reading RSS, Atom, JSON Feed, Google Trends and Open-Meteo, told apart by their content."""

import io
import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urljoin, urlsplit
from xml.sax import SAXException

from knowledge_lake.config import in_utc
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake.intake.markup import prose, text_of
from knowledge_lake.lake.intake.weather import forecast
from knowledge_lake.lake.model import digest
from knowledge_lake.text import canonical, one_line

ENTRY_LIMIT = 1000
_TRACKING = re.compile(r"utm_.*|mc_[ce]id|fbclid|gclid|at_(medium|campaign)|ref_src")
_NOT_A_FEED = "it is not RSS, Atom, JSON Feed or Open-Meteo's current weather"


class FeedItem(NamedTuple):
    """An item as its source gave it, in plain text."""

    id: str
    kind: str
    title: str
    body: str = ""
    url: str | None = None
    published: datetime | None = None
    source: str | None = None


class Feed(NamedTuple):
    title: str
    entries: list[FeedItem]
    left_out: int = 0  # Entries past ENTRY_LIMIT.


def read_feed(data: bytes, charset: str | None = None, address: str = "") -> Feed:
    """Links may be relative to `address`. Raises KnowledgeError, worded as a cause."""
    if not data[:200].decode(json.detect_encoding(data), "ignore").lstrip().startswith("{"):
        return _xml(data, charset, address)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise KnowledgeError(f"it is not valid JSON ({one_line(str(error), 100)})") from None
    if isinstance(document.get("items"), list):
        return _json_feed(document)
    if isinstance(document.get("current"), dict):
        place, said, at = forecast(document)
        reading = FeedItem(digest("weather", place, at.date(), at.hour), "weather", said, published=at)
        return Feed(f"Weather at {place}", [reading])
    raise KnowledgeError(_NOT_A_FEED)


def _xml(data: bytes, charset: str | None, address: str) -> Feed:
    import feedparser

    headers = {"content-type": "application/xml" + (f"; charset={charset}" if charset else "")}
    try:
        # Given bytes rather than a stream, feedparser would open a file of that name.
        parsed = feedparser.parse(
            io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    except Exception as error:  # noqa: BLE001 - its lenient parser can raise anything.
        raise KnowledgeError(f"it is damaged ({one_line(str(error), 100)})") from None
    if not parsed.entries and (not parsed.get("version") or isinstance(parsed.get("bozo_exception"), SAXException)):
        raise KnowledgeError("it is cut short or is not well-formed XML" if parsed.get("version") else _NOT_A_FEED)
    entries = [_xml_entry(entry, address) for entry in parsed.entries[:ENTRY_LIMIT]]
    return _feed(_plain(parsed.feed.get("title_detail")), parsed.feed.get("link", ""), entries, len(parsed.entries))


def _xml_entry(entry: Any, address: str) -> FeedItem:
    title = _plain(entry.get("title_detail"))
    times = dict(entry)  # Asked for `updated`, feedparser's own mapping warns and gives `published`.
    published = None
    if parts := times.get("published_parsed") or times.get("updated_parsed"):
        with suppress(ValueError):
            year, month, day, hour, minute, second = parts[:6]
            published = datetime(year, month, day, hour, minute, min(second, 59), tzinfo=UTC)
    if traffic := entry.get("ht_approx_traffic"):
        news = text_of(entry.get("ht_news_item_title") or "")
        body = f"{traffic} searches. {news}"
        return FeedItem("", "trend", title, body, _link(entry.get("ht_news_item_url"), address), published)
    details = [entry.get("summary_detail"), *entry.get("content", ())]
    body = next(filter(str.strip, map(_plain, details)), "") or text_of(entry.get("summary") or "")
    link = entry.get("feedburner_origlink") or entry.get("link")
    # feedparser offers a guid as the link, whether or not it is an address.
    link = None if link == entry.get("id") and "://" not in (link or "") else link
    return FeedItem(entry.get("id") or "", "feed", title, body, _link(link, address), published)


def _plain(detail: Mapping[str, str] | None) -> str:
    if not detail or not detail.get("value"):
        return ""
    return text_of(detail["value"]) if "html" in detail["type"] else detail["value"]


def _json_feed(document: Mapping[str, Any]) -> Feed:
    entries = []
    for item in document["items"][:ENTRY_LIMIT]:
        if isinstance(item, dict):
            field = {name: str(value) for name, value in item.items() if isinstance(value, str | int)}.get
            published = None
            with suppress(ValueError, OverflowError):
                published = in_utc(datetime.fromisoformat(field("date_published") or field("date_modified", "")))
            body = field("summary") or field("content_text") or text_of(field("content_html", ""))
            link = _link(field("url") or field("external_url"), "")
            entries.append(FeedItem(field("id", ""), "feed", field("title", ""), body, link, published))
    title, home = (str(document.get(name) or "") for name in ("title", "home_page_url"))
    return _feed(title, home, entries, len(document["items"]))


def _feed(title: str, home: str, entries: list[FeedItem], count: int) -> Feed:
    # A link names an item only if nothing else in the feed has it too.
    stories = {(_address(entry.url), entry.title) for entry in entries}
    site = _address(_link(home, ""))
    links = Counter([site, *(link for link, _ in stories)])
    finished = []
    for entry, own in zip(entries, prose([entry.body for entry in entries]), strict=True):
        heading, body = one_line(entry.title), entry.body if entry.kind == "trend" else own
        if heading or body:
            link = _address(entry.url)
            key = _key(entry, link if links[link] == 1 else "", site or title)
            finished.append(entry._replace(id=digest(*key), title=heading or body, body=body if heading else ""))
    return Feed(one_line(title), finished, max(count - ENTRY_LIMIT, 0))


def _key(entry: FeedItem, link: str, site: str) -> tuple[object, ...]:
    """What an item is known by, wherever it is pulled from."""
    if entry.kind == "trend":
        return "trend", canonical(entry.title), entry.published and entry.published.date()
    if link:
        return "link", link
    if entry.id:
        return "id", entry.id, "" if ":" in entry.id else site  # Only a URI is unique beyond its feed.
    return "text", canonical(entry.title or entry.body), entry.published


def _link(link: str | None, base: str) -> str | None:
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
