"""Templates in which every value stays text.

A generated page is one block of raw HTML, which Markdown leaves alone. A value could only get out of it by a tag, or
by a line of its own for a preprocessor (fences, snippets) to find, so values hold neither tags nor line breaks.
"""

import re
from datetime import date
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from knowledge_lake.site.topic_pages import anchor
from knowledge_lake.text import counted, one_line

_ACTIVE = re.compile(r"[\n`\[\]{}\\]")
_LINK = re.compile(r"https?://[^\s<>\"]+")


def inert(value: object) -> str:
    """Markup, or plain text that needs no more than Jinja's own escaping."""
    if isinstance(value, Markup):
        return value
    text = str(value)
    if not text.isprintable():
        text = "\n".join(map(_printable, text.splitlines()))
    if not _ACTIVE.search(text):
        return text
    return Markup(_ACTIVE.sub(lambda sign: f"&#{ord(sign[0])};", escape(text)))


def _printable(line: str) -> str:
    return line if line.isprintable() else line[: len(line) - len(line.lstrip(" \t"))] + one_line(line)


def linked(text: str) -> str:
    """A value that is one web address and nothing else becomes a link to it."""
    safe = inert(text)
    return Markup('<a href="{0}" rel="noreferrer nofollow">{0}</a>').format(safe) if _LINK.fullmatch(text) else safe


def without(subject: str, fact_id: str) -> str:
    """A commit's subject, where the fact that it names is already shown."""
    return " ".join(word for word in subject.split() if word.strip(":,.") != fact_id).rstrip(":") or "Change"


@cache
def day(when: date) -> str:
    return f"{when.day} {when:%b} {when.year}"


def span(days: int) -> str:
    """'3 days', '5 months', '2 years'."""
    if days < 100:
        return counted(days, "day")
    return counted(round(days / 30.4), "month") if days < 730 else counted(round(days / 365), "year")


@cache
def relative(when: date, today: date) -> str:
    days = (when - today).days
    named = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return named.get(days) or (f"in {span(days)}" if days > 0 else f"{span(-days)} ago")


@cache
def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=inert,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {each.__name__: each for each in (anchor, counted, day, linked, one_line, relative, without)}
    templates.filters["number"] = "{:,}".format
    return templates
