"""The text of the page that an item links to, where its site's robots.txt permits. It is never stored."""

import socket
import warnings
from ipaddress import ip_address

from httpx2 import URL

from knowledge_lake.errors import needs_extra
from knowledge_lake.net.client import Client, NoAnswer
from knowledge_lake.text import one_line, secrets

_AGENT = "knowledge-lake"
_PAGE_LIMIT = 5 << 20
_TEXT_LIMIT = 6000


def read_article(link: str, feed: str, seconds: float) -> list[str]:
    """Its first paragraphs. `feed` is the address of the source that gave `link`. Raises NoAnswer with the cause."""
    with needs_extra("articles"), warnings.catch_warnings(action="ignore"):  # Of a downloader that we do not use.
        from protego import Protego
        from trafilatura import extract

    def reachable(url: URL) -> bool:
        """A feed's author must not be able to point us at a private network."""
        own = "://" in feed and (url.scheme, url.netloc) == (URL(feed).scheme, URL(feed).netloc)
        if not own and not _is_public(url.host):
            raise NoAnswer("its address is neither public nor the source's own")
        return True

    def permitted(url: URL) -> bool:
        robots = Client(seconds=seconds, limit=_PAGE_LIMIT).fetch(str(url.join("/robots.txt")), reachable)
        if robots.status_code not in (200, 404, 410):
            raise NoAnswer(f"the site's robots.txt answered with status {robots.status_code}")
        rules = robots.text.removeprefix("\ufeff") if robots.status_code == 200 else ""
        if not Protego.parse(rules).can_fetch(str(url), _AGENT):
            raise NoAnswer("the site's robots.txt does not permit it")
        return True

    page = Client(seconds=seconds, limit=_PAGE_LIMIT).fetch(link, permitted)
    if page.status_code != 200:
        raise NoAnswer(f"it answered with status {page.status_code}")
    text = extract(page.text if page.charset_encoding else page.content, include_comments=False, include_tables=False)
    if not text:
        raise NoAnswer("the page has no article")
    lines = secrets.mask(text[: 2 * _TEXT_LIMIT])[:_TEXT_LIMIT].splitlines()
    return [*filter(None, map(one_line, lines))]


def _is_public(host: str) -> bool:
    try:
        return all(ip_address(found[4][0]).is_global for found in socket.getaddrinfo(host, None))
    except OSError:
        raise NoAnswer("its host is unknown") from None
