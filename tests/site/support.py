"""Reading a built site."""

import gzip
from html.parser import HTMLParser
from urllib.parse import unquote, urljoin, urlsplit

from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.model import Fact, path_of

HOSTILE = [
    '<script>alert(1)</script><img src="https://outside.example/x.png" onerror=alert(2)>',
    "</p></article></div>\n\n# A heading\n\n![x](https://outside.example/y.png) [link](javascript:alert(3))",
    '{{ config }} {% raw %} {: onclick="alert(4)" } **bold** `code` &amp; @team ::error',
    'before\n\n--8<-- "/etc/hostname"\n\n```mermaid\ngraph TD\n```\n\n!!! note\n    after <!--later:0-->',
    "[missing](missing.md) [ref]: https://outside.example\n---\ntitle: x\n---\n<!-- \\ $x$",
]


def fact(name, body, topic="ops", **fields):
    """A fact's file, ready for `commit`, whatever its text."""
    made = Fact.of({"id": name, "topic": topic, "learned_at": "2026-06-01", "body": body, **fields})
    return {path_of(topic, name): file_of(made)}


class Page(HTMLParser):
    """`text` is that of the page's own content, with single spaces."""

    def __init__(self, file):
        super().__init__()
        self.tags, self.ids, self.links, self.loads, self._words, self._inside = [], set(), [], [], [], False
        self.feed(file.read_text())
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._inside |= "md-content__inner" in attrs.get("class", "")
        self.tags += [tag] * self._inside
        self._words += [" "] * (tag not in ("a", "code"))
        self.ids.add(attrs.get("id"))
        for name in attrs.keys() & {"href", "src"}:
            (self.links if tag == "a" else self.loads).append(attrs[name])

    def handle_endtag(self, tag):
        self._inside &= tag != "main"
        self._words += [" "] * (tag not in ("a", "code"))

    def handle_data(self, data):
        self._words += [data] * (self._inside and self.lasttag != "script")


def everything(folder):
    """The name and content of every file, as one text."""
    paths = sorted(folder.rglob("*"))
    names = [str(path.relative_to(folder)) for path in paths]
    return "\n".join([*names, *(_text(path) for path in paths if path.is_file())])


def _text(file):
    data = file.read_bytes()
    return unquote(gzip.decompress(data)) if file.suffix.startswith(".pf_") else data.decode(errors="replace")


def broken_links(folder):
    pages = {str(file.relative_to(folder)): Page(file) for file in folder.rglob("*.html") if file.name != "404.html"}
    broken = []
    for name, page in pages.items():
        for link in (link for link in page.links + page.loads if not urlsplit(link).scheme):
            url = urlsplit(urljoin(f"http://site/{name}", link))
            path = unquote(url.path)[1:] + "index.html" * url.path.endswith("/")
            anchored = url.fragment and path in pages and path != "fact.html"
            if not (folder / path).is_file() or (anchored and unquote(url.fragment) not in pages[path].ids):
                broken.append((name, link))
    return broken
