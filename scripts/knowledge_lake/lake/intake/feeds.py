"""Reading RSS, Atom, JSON Feed, Google Trends and Open-Meteo, told apart by their content."""

import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from xml.sax import SAXException

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake.intake.items import ENTRY_LIMIT, Feed, FeedItem, feed_of, web_link
from knowledge_lake.lake.intake.markup import text_of
from knowledge_lake.lake.intake.opml import is_opml
from knowledge_lake.lake.intake.weather import forecast
from knowledge_lake.lake.model import digest
from knowledge_lake.text import decode_loosely, one_line

_DECLARED = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_ITEM, _END = re.compile(r"<(?:item|entry)[\s>]"), re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>")
_NOT_A_FEED = "it is not RSS, Atom, JSON Feed or Open-Meteo's current weather"


def read_feed(data: bytes, charset: str | None = None, address: str = "") -> Feed:
    """Links may be relative to `address`. Raises KnowledgeError, worded as a cause."""
    start = decode_loosely(data[:2000]).lstrip()
    if is_opml(start) and start.startswith("<"):
        raise KnowledgeError("it is a list of feeds; give it to `knowledge lake follow`")
    if not start.startswith("{"):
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

    encoding = _encoding(data, charset)
    headers = {"content-type": f"application/xml; charset={encoding}"}
    try:
        # Given bytes rather than a stream, feedparser would open a file of that name.
        parsed = feedparser.parse(
            io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    except Exception as error:  # noqa: BLE001 - its lenient parser can raise anything.
        raise KnowledgeError(f"it is damaged ({one_line(str(error), 100)})") from None
    damaged = isinstance(parsed.get("bozo_exception"), SAXException)
    if not parsed.entries and (not parsed.get("version") or damaged):
        raise KnowledgeError("it is cut short or is not well-formed XML" if parsed.get("version") else _NOT_A_FEED)
    if parsed.encoding not in (encoding, "gb18030"):  # It has guessed, and what is logged is never mended.
        raise KnowledgeError(f"its text is not {one_line(encoding, 40)}; its XML declaration must name its encoding")
    entries = [_xml_entry(entry, address) for entry in parsed.entries[:ENTRY_LIMIT]]
    feed = feed_of(_plain(parsed.feed.get("title_detail")), parsed.feed.get("link", ""), entries, len(parsed.entries))
    text = data.decode(parsed.encoding) if damaged else ""
    if damaged and (len(_ITEM.findall(text)) > len(parsed.entries) or not _END.search(text)):
        return feed._replace(notes=[*feed.notes, "it is cut short or is not well-formed XML, so items may be missing"])
    return feed


def _encoding(data: bytes, charset: str | None) -> str:
    """Servers and templates often claim Latin-1 for UTF-8, and other text is next to never valid UTF-8."""
    if (wide := json.detect_encoding(data)) not in ("utf-8", "utf-8-sig"):
        return {"utf-16": "utf-16be" if data[0] == 0xFE else "utf-16le"}.get(wide, wide)
    with suppress(UnicodeDecodeError):
        if not data.decode().isascii() or b"\x1b" not in data:  # ISO-2022 is ASCII with escapes.
            return "utf-8"
    declared = _DECLARED.search(data[:2000])
    names = (declared and declared[1].decode().lower(), charset and charset.lower())
    return next((name for name in names if name and not name.startswith("utf")), "utf-8")


def _xml_entry(entry: Any, address: str) -> FeedItem:
    times = dict(entry)  # Asked for `updated`, feedparser's own mapping warns and gives `published`.
    when = times.get("published") or times.get("updated") or ""
    title = _plain(entry.get("title_detail"))
    if traffic := entry.get("ht_approx_traffic"):
        body = f"{traffic} searches. {text_of(entry.get('ht_news_item_title') or '')}"
        return FeedItem("", "trend", title, body, web_link(entry.get("ht_news_item_url"), address), when)
    details = [entry.get("summary_detail"), *entry.get("content", ())]
    body = next(filter(str.strip, map(_plain, details)), "") or text_of(entry.get("summary") or "")
    link = entry.get("feedburner_origlink") or entry.get("link")
    # feedparser offers a guid as the link, whether or not it is an address.
    link = None if link == entry.get("id") and "://" not in (link or "") else link
    return FeedItem(entry.get("id") or "", "feed", title, body, web_link(link, address), when)


def _plain(detail: Mapping[str, str] | None) -> str:
    if not detail or not detail.get("value"):
        return ""
    return text_of(detail["value"]) if "html" in detail["type"] else detail["value"]


def _json_feed(document: Mapping[str, Any]) -> Feed:
    entries = []
    for item in document["items"][:ENTRY_LIMIT]:
        given = item.items() if isinstance(item, dict) else ()
        field = {name: str(value) for name, value in given if isinstance(value, str | int)}.get
        body = field("summary") or field("content_text") or text_of(field("content_html", ""))
        link = web_link(field("url") or field("external_url"), "")
        when = field("date_published") or field("date_modified", "")
        entries.append(FeedItem(field("id", ""), "feed", field("title", ""), body, link, when))
    title, home = (str(document.get(name) or "") for name in ("title", "home_page_url"))
    return feed_of(title, home, entries, len(document["items"]))
