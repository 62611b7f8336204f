"""Markdown: facts with frontmatter, basic-memory's notes, Claude's memories, and bullet lists."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from textwrap import dedent
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.store.yaml_reader import parse
from knowledge_lake.transfer.records import Found, Passed, Record, about, related, topic_from
from knowledge_lake.typed import as_field

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_OUR_BLOCK = re.compile(r"(?s)<!-- knowledge:\S+ start -->(?:(?!<!-- knowledge:).)*+<!-- knowledge:\S+ end -->")
_OBSERVATION = re.compile(r"\[([^\[\]]+)\] +(.+)", re.DOTALL)
_RELATION = re.compile(r'(\w+|"[^"]+") \[\[([^\]]+)\]\]')
_NOT_A_CLAIM = re.compile(r"\[[ xX-]\] |\[[^\]]*\]\([^)]*\)\s*($|[-—–:])|@\S+$")  # A task, an index entry, an include.


class _Bullet(NamedTuple):
    line: int
    heading: str
    text: str


def read_markdown(path: str, text: str) -> Iterator[Found]:
    fields, body, offset = _split(path, re.sub("\r\n?", "\n", text).replace("\xa0", " "))
    if fields.keys() & {"id", "topic", "learned_at"} and "permalink" not in fields:
        if "body" in fields and body.strip():
            raise Invalid([Problem(path, 1, "there is a body in the frontmatter and one below it", "Keep one.")])
        yield Record(path, 1, {"id": PurePath(path).stem, "body": body, **fields}, reviewed=True)
    elif fields.keys() & {"name", "description"} and "permalink" not in fields:
        nested = fields.pop("metadata") if isinstance(fields.get("metadata"), dict) else {}
        memory = {**nested, **fields, "body": body.strip() or fields.get("description")}
        yield Record(path, 1, memory, False, topic_from(memory.get("type", "")))
    else:
        yield from _from_bullets(path, fields, body, offset)


def _split(path: str, text: str) -> tuple[dict[str, Any], str, int]:
    """The frontmatter's fields, the text below it, and how many lines come before that text."""
    found = _FRONTMATTER.match(text)
    if not found:
        if re.match(r"\s*---[ \t]*\n\w+:", text):
            raise Invalid([Problem(path, 1, "the frontmatter is never closed", "End it with a line of ---.")])
        return {}, text, 0
    fields = parse(("\n" * text.count("\n", 0, found.start(1)) + found[1]).encode(), path).data or {}
    if not isinstance(fields, dict):
        raise Invalid([Problem(path, 2, "the frontmatter is not a set of fields", "Write each as `name: value`.")])
    return {as_field(key): value for key, value in fields.items()}, text[found.end() :], found[0].count("\n")


def _from_bullets(path: str, note: dict[str, Any], body: str, offset: int) -> Iterator[Found]:
    bullets, prose = _bullets(_OUR_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), body))
    title = str(note.get("title", ""))
    if title and not bullets and prose:
        yield Record(path, offset + 1, {**note, "body": body}, False, topic_from(title))
        return
    for line, heading, text in bullets:
        fields = {"source": f"{PurePath(path).name}:{offset + line}", **note, "body": text}
        if _NOT_A_CLAIM.match(text):
            yield Passed("a task or a link, not a claim")
            continue
        if title and (relation := _RELATION.fullmatch(text)):
            fields["body"] = related(title, relation[1].strip('"'), relation[2])
        elif title and (observation := _OBSERVATION.fullmatch(text)):
            fields |= {"kind": observation[1], "body": about(title, observation[2])}
        yield Record(path, offset + line, fields, False, topic_from(title or heading))
    yield from [Passed("a paragraph outside any list")] * prose


def _bullets(text: str) -> tuple[list[_Bullet], int]:
    """Each top-level list item, with whatever is nested in it, and the number of paragraphs outside lists."""
    from markdown_it import MarkdownIt

    lines, tokens = text.split("\n"), MarkdownIt().disable("inline").parse(text)
    bullets, heading, prose = [], "", 0
    for place, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0:
            heading = tokens[place + 1].content
        elif token.type == "list_item_open" and token.level == 1 and token.map:
            first, *rest = lines[slice(*token.map)]
            item = "\n".join([first.partition(token.markup)[2].strip(), dedent("\n".join(rest))]).strip()
            if item:
                bullets.append(_Bullet(token.map[0] + 1, heading, item))
        elif token.type == "paragraph_open" and token.level == 0:
            prose += 1
    return bullets, prose
