"""Markdown whose frontmatter says what it is: a fact, one of Claude's memories, or a basic-memory note."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.store.yaml_reader import parse
from knowledge_lake.text.typed import as_field
from knowledge_lake.transfer import blocks
from knowledge_lake.transfer.instructions import TASK_OR_LINK
from knowledge_lake.transfer.passages import passages
from knowledge_lake.transfer.records import Found, Passed, Record, about, related, topic_from
from knowledge_lake.transfer.wording import body_of, is_english

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_OPENED = re.compile(r"\s*---[ \t]*\n\W*\w.*:")
_RULE = re.compile(r"(?m)^(globs|alwaysApply|applyTo|paths):")
_FACT = re.compile(r"(?im)^\W*(id|topic|learned.at)\W*:")
_OBSERVATION = re.compile(r"\[([^\[\]]{2,})\] +(.+)", re.DOTALL)
_RELATION = re.compile(r'(\w+|"[^"]+") \[\[([^\]]+)\]\]')


def is_plain(text: str) -> bool:
    """Whether it is read as an instruction file is: it has no frontmatter, or a rule's."""
    text = blocks.tidy(text)
    if found := _FRONTMATTER.match(text):
        return ":" not in found[1] or bool(_RULE.search(found[1]) and not _FACT.search(found[1]))
    return not _OPENED.match(text)


def read_markdown(path: str, text: str) -> Iterator[Found]:
    fields, body = _split(path, blocks.tidy(text))
    if fields.keys() & {"id", "topic", "learned_at"} and "permalink" not in fields:
        if "body" in fields and body.strip():
            raise Invalid([Problem(path, 1, "there is a body in the frontmatter and one below it", "Keep one.")])
        yield Record(path, 1, {"id": PurePath(path).stem, "body": body.lstrip("\n"), **fields}, reviewed=True)
        return
    # The tools that write these do not quote a text such as `Tracking PR #12`.
    for name in fields.keys() & {"name", "title", "description"}:
        if comment := getattr(fields[name], "comment", ""):
            fields[name] = f"{fields[name]} {comment.strip()}".strip()
    if fields.keys() & {"name", "description"} and "permalink" not in fields:
        nested = fields.pop("metadata") if isinstance(fields.get("metadata"), dict) else {}
        memory = {**nested, **fields, "body": body.strip() or fields.get("description")}
        yield Record(path, 1, memory, False, topic_from(memory.get("type", "")))
    else:
        yield from _from_note(path, fields, body)


def _split(path: str, text: str) -> tuple[dict[str, Any], str]:
    """The frontmatter's fields, and the text with blank lines in its place."""
    found = _FRONTMATTER.match(text)
    if not found:
        raise Invalid([Problem(path, 1, "the frontmatter is never closed", "End it with a line of ---.")])
    fields = parse(("\n" * text.count("\n", 0, found.start(1)) + found[1]).encode(), path).data or {}
    if not isinstance(fields, dict):
        raise Invalid([Problem(path, 2, "the frontmatter is not a set of fields", "Write each as `name: value`.")])
    return {as_field(key): value for key, value in fields.items()}, "\n" * found[0].count("\n") + text[found.end() :]


def _from_note(path: str, note: dict[str, Any], body: str) -> Iterator[Found]:
    title, english = str(note.get("title", "")), is_english(body)
    tree, unread = blocks.parse(body, path)
    yield from unread
    for passage in passages(tree):
        fields = {"source": f"{PurePath(path).name}:{passage.line}", **note}
        if TASK_OR_LINK.match(passage.text):
            yield Passed("a task or a link, not a claim", path, passage.line)
            continue
        if relation := _RELATION.fullmatch(passage.text):
            fields["body"] = related(title, relation[1].strip('"'), relation[2])
        elif observation := _OBSERVATION.fullmatch(passage.text):
            fields |= {"kind": observation[1], "body": about(title, observation[2])}
        else:
            fields["body"] = about(title, body_of(passage, title, english=english))
        yield Record(path, passage.line, fields, False, topic_from(title or "".join(passage.headings[-1:])))
