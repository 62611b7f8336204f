"""YAML written for review: a stable order, and edits that touch only their own lines."""

import json
import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import yaml

from knowledge_lake.store.yaml_reader import LINE
from knowledge_lake.text.typed import as_field

_WIDE = 1 << 30


def _text(dumper: yaml.representer.BaseRepresenter, text: str) -> yaml.Node:
    # Only an escape keeps these three from being read back as line ends.
    style = '"' if any(char in text for char in "\x85\u2028\u2029") else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


class _Style(yaml.representer.SafeRepresenter):
    yaml_representers = {**yaml.SafeDumper.yaml_representers, str: _text}  # noqa: RUF012

    def ignore_aliases(self, data: object) -> bool:
        return True


class _Fast(_Style, yaml.CSafeDumper):
    pass


class _Emoji(_Style, yaml.SafeDumper):
    """libyaml escapes all beyond the basic plane, which nobody could review."""


def dump(data: object) -> bytes:
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": _WIDE}
    text = yaml.dump(data, Dumper=_Fast, **options)
    return str(yaml.dump(data, Dumper=_Emoji, **options) if "\\U0" in text else text).encode()


class _Field(NamedTuple):
    start: int
    end: int
    column: int


def edit(data: bytes, fields: Mapping[str, object]) -> bytes:
    """Set top-level fields of a valid document, keeping its comments, other fields, line ends and encoding."""
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    for name, value in fields.items():
        text = _set(text, name, value)
    return text.encode(encoding)


def _set(text: str, name: str, value: object) -> str:
    spans, flow = _spans(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    last = list(spans.values())[-1]
    start, end, column = spans.get(name, last)
    rest = LINE.match(text, end)
    trailing = rest[0].rstrip("\r\n") if rest else ""
    new = dump({name: value}).decode().removesuffix("\n...\n").rstrip("\n")
    if flow or ("\n" in new and trailing):
        new = f'"{name}": {json.dumps(value, ensure_ascii=False)}'
    new = new.replace("\n", newline + " " * column)
    if name in spans:
        kept = "".join(comment + newline + " " * column for comment in _comments(text, start, end))
        return text[:start] + kept + new + text[end:]
    end += 0 if flow else len(trailing)
    return text[:end] + ("," if flow else "") + newline + " " * column + new + text[end:]


def _comments(text: str, start: int, end: int) -> list[str]:
    """Those between two places. They go above a field whose value is replaced."""
    if "#" not in text[start:end]:
        return []
    offsets, bare = [0, *accumulate(map(len, LINE.findall(text)))], text
    tokens: Any = yaml.scan(text, yaml.CBaseLoader)
    for token in tokens:
        if token.id == "<scalar>":
            first, last = (offsets[mark.line] + mark.column for mark in (token.start_mark, token.end_mark))
            if token.style in ("|", ">"):  # Its first line may hold one.
                first = offsets[token.start_mark.line + 1]
            bare = bare[:first] + bare[first:last].replace("#", "-") + bare[last:]
    return [text[each.start() : each.end()] for each in re.compile(r"#[^\r\n]*").finditer(bare, start, end)]


def _spans(text: str) -> tuple[dict[str, _Field], bool]:
    """Where each top-level field runs, from its name to the end of its value, and whether they are in braces."""
    offsets = [0, *accumulate(map(len, LINE.findall(text)))]
    root: Any = next(yaml.compose_all(text, yaml.CBaseLoader))
    spans = {}
    for key, value in root.value:
        # A block collection ends where the next field starts, which would swallow the comments between them.
        while not isinstance(value, yaml.ScalarNode) and not value.flow_style:
            value = value.value[-1] if isinstance(value, yaml.SequenceNode) else value.value[-1][1]
        start, end = (offsets[mark.line] + mark.column for mark in (key.start_mark, value.end_mark))
        spans[as_field(key.value)] = _Field(start, len(text[:end].rstrip()), key.start_mark.column)
    return spans, bool(root.flow_style)
