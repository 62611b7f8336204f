"""A feed's HTML as plain prose, less its links and boilerplate."""

import re
from collections import Counter
from collections.abc import Sequence
from html.parser import HTMLParser

from knowledge_lake.text import one_line

TEXT_LIMIT = 2000
_BLOCKS = re.compile(r"p|div|br|li|tr|td|th|h[1-6]|blockquote|section|article|dt|dd|hr|ul|ol|table")
_UNREAD = frozenset(["script", "style", "pre", "figure", "nav", "footer", "svg", "template"])
# Addresses, handles, and the labels that a feed hangs its links on.
_NOT_PROSE = re.compile(
    r"https?://\S+|\bwww\.\S+|(?<!\S)/?[ur]/[\w-]+|\[(?:link|comments?|more|…|\.\.\.)\]"
    r"|\bThe post .{1,300} (?:appeared first|first appeared) on .*|\b(?:Read more|Continue reading)\b.{0,100}$",
    re.MULTILINE,
)


class _Prose(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unread: str | None = None

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _UNREAD and not self._unread:
            self._unread = tag
        if _BLOCKS.fullmatch(tag):
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._unread:
            self._unread = None
        if _BLOCKS.fullmatch(tag):
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self.pieces.append(data.replace("\n", " "))


def text_of(html: str) -> str:
    """The words of `html`, with a line for each block."""
    parser = _Prose()
    parser.feed(html[: TEXT_LIMIT * 25].replace("<![", "&lt;!["))  # The parser raises on an unknown marked section.
    if parser.rawdata.count("<") < 100:  # It takes quadratic time to finish tags that never close.
        parser.close()
    return "".join(parser.pieces)


def prose(texts: Sequence[str]) -> list[str]:
    """The descriptions of one feed's items, less the lines and endings that most of them share."""
    cleaned = [[*filter(None, map(one_line, _NOT_PROSE.sub(" ", text).splitlines()))] for text in texts]
    most = max(3, len(texts) // 2 + 1)
    lines = Counter(line for text in cleaned for line in set(text))
    own = ["\n".join(line for line in text if lines[line] < most) for text in cleaned]
    endings = Counter(ending for text in own for ending in _endings(text))

    def trimmed(text: str) -> str:
        shared = next((ending for ending in _endings(text) if endings[ending] >= most), "")
        return text.removesuffix(shared).strip()[:TEXT_LIMIT]

    return [trimmed(text) for text in own]


def _endings(text: str) -> list[str]:
    """The last 40 words, the last 39, and so on down to three."""
    tail = text[-400:]
    return [tail[word.start() :] for word in re.finditer(r"\S+", tail)][-40:-2]
