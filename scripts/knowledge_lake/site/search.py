"""The site's search index, by Pagefind. Each fact, and each section of another page, is a result of its own."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.site.topic_pages import FactPage, anchor
from knowledge_lake.text import one_line

# Words end at punctuation, and each Chinese or Japanese character is one. search.js splits a query alike.
_BETWEEN_WORDS = re.compile(r"[\s!\"$-*,-/:-@\[-`{-~\u2010-\u2027\u3000-\u303f\uff01-\uff0f]+|(?<!\w|\+)[+#]+")
_CHARACTER_WORD = re.compile(r"[\u3040-\u9fff]")
_CONTENT = re.compile(r"<article class=\"md-content__inner.*</article>", re.DOTALL)
_HEADING = re.compile(r"<h[1-3](?: id=\"([^\"]*)\")?[^>]*>(.*?)</h[1-3]>", re.DOTALL)
_UNREAD = re.compile(r"<a class=\"headerlink\".*?</a>|<(script|svg)\b.*?</\1>|</d[td]>|</?small>", re.DOTALL)


class Result(NamedTuple):
    url: str
    text: str
    where: str  # Shown below the text.
    also: str = ""  # Searched, but counts for less.
    weight: float = 1


def facts(pages: Sequence[FactPage]) -> Iterator[Result]:
    for page in pages:
        for fact in page.facts:
            served = fact.status == "active"
            also = [*fact.evidence, *fact.paths, fact.source, fact.invalidation_reason, fact.topic, fact.id]
            yield Result(
                f"{quote(page.path)}.html#{quote(anchor(fact.id))}",
                one_line(fact.body),
                fact.topic if served else f"{fact.topic} · {fact.status}, not served",
                one_line(" · ".join(filter(None, also))),
                1 if served else 0.3,
            )


def sections(site: Path, pages: Iterable[str]) -> Iterator[Result]:
    """`pages` are paths in the built `site`."""
    for page in pages:
        content = "".join(_CONTENT.findall((site / page).read_bytes().decode()))
        lead, *parts = _HEADING.split(_UNREAD.sub(" ", content))
        title = Markup(parts[1]).striptags() if parts else page
        for name, heading, html in [(None, "", lead), *zip(parts[::3], parts[1::3], parts[2::3], strict=True)]:
            where = " › ".join(dict.fromkeys(filter(None, [title, Markup(heading).striptags()])))
            if text := Markup(html).striptags():
                yield Result(quote(page) + (f"#{name}" if name else ""), text, where, where)


def add(results: Iterable[Result], scratch: Path, kind: str) -> None:
    """Pagefind reads HTML, so each result becomes a file in the folder `scratch`."""
    scratch.mkdir(exist_ok=True)
    for number, result in enumerate(results):
        # What is shown travels as an id, which Pagefind only hands back. Metadata is indexed, in twice the memory.
        shown = quote(json.dumps(result, ensure_ascii=False))
        text = f'<p id="{shown}" data-pagefind-weight="{result.weight}">{_words(result.text)}</p>'
        also = f'<p data-pagefind-weight="{result.weight / 2}">{_words(result.also)}</p>'
        (scratch / f"{kind}-{number}.html").write_bytes(f"<html><body>{text} {also}</body></html>".encode())


def index(scratch: Path, out: Path) -> None:
    """Index what was added to `scratch`."""
    if not any(scratch.iterdir()):  # Pagefind refuses an empty site.
        add([Result("index.html", "Overview", "")], scratch, "page")
    options = ["--site", ".", "--output-path", str(out), "--force-language", "en", "--include-characters", "+#"]
    command = [sys.executable, "-P", "-m", "pagefind", *options, "--max-fragments", "1000"]  # Or a file for each.
    done = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise KnowledgeError(f"The site was not built, because Pagefind failed: {one_line(done.stderr, 500)}")
    for unused in [*out.glob("*-ui.*"), *out.glob("*-highlight.js")]:
        unused.unlink()


def _words(text: str) -> str:
    return _CHARACTER_WORD.sub(r" \g<0> ", _BETWEEN_WORDS.sub(" ", text.lower()))
