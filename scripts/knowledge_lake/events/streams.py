"""Reading events from a pipe or a file: JSON Lines as they arrive, or one JSON document."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from itertools import chain
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.events.engine import Events
from knowledge_lake.events.model import BadEvent, parse

MAX_CHARACTERS = 32 << 20

_UNDECODED = re.compile("[\udc80-\udcff]")
_NEXT = re.compile(r"\S")

Line = tuple[int, str]


class Record(NamedTuple):
    line: int
    value: Any
    item: int = 0  # Its place in a list of several.


def ingest_stream(events: Events, stream: BufferedIOBase, name: str, **shared: Any) -> Iterator[int | Problem]:
    """Store what arrives, yielding how many were stored or what is wrong with a line. A bad line stops no other.

    `shared` fields apply to every event. If they include `type`, each line is an event's data: an object or any text.
    """
    batches = _lines(stream, name)
    for batch in map(_as_data, batches) if "type" in shared else _records(batches, name):
        if isinstance(batch, Problem):
            yield batch
            continue
        whole = [shared | record.value if isinstance(record.value, dict) else record.value for record in batch]
        try:
            yield len(events.ingest_many(whole))
        except BadEvent:
            for (line, _, item), event in zip(batch, whole, strict=True):
                try:
                    yield len(events.ingest_many([event]))
                except BadEvent as error:
                    yield Problem(name, line, f"item {item} is not stored" if item else "not stored", str(error))


def _records(batches: Iterator[list[Line]], name: str) -> Iterator[list[Record] | Problem]:
    first = True
    for lines in batches:
        records: list[Record] = []
        for position, (number, line) in enumerate(lines):
            if not line.strip():
                continue
            if first and line.strip() in ("{", "[", "[{"):
                yield _document(chain(lines[position:], chain.from_iterable(batches)), name)
                return
            first = False
            if _UNDECODED.search(line):
                yield _not_text(name, number)
                continue
            try:
                records += _on_line(number, json.loads(line))
            except (ValueError, RecursionError) as error:
                yield _not_json(name, number, error)
        yield records


def _as_data(lines: list[Line]) -> list[Record]:
    return [Record(number, {"data": _object_or_text(line)}) for number, line in lines if line.strip()]


def _object_or_text(line: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(line), dict):
            return value
    return line.strip()


def _document(lines: Iterator[Line], name: str) -> list[Record]:
    """Indented JSON, as `--json` and jq print it: one list, or objects one after another."""
    parts, size = [], 0
    for number, part in lines:
        if _UNDECODED.search(part):
            raise Invalid([_not_text(name, number)])
        parts.append(part)
        _check_size(size := size + len(part) + 1, name, number)
    line = first = number - len(parts) + 1
    text, start = "\n".join(parts).strip(), 0
    records: list[Record] = []
    while start < len(text):
        try:
            value, end = parse(text, start)
        except (ValueError, RecursionError) as error:
            raise Invalid([_not_json(name, first + getattr(error, "lineno", 1) - 1, error)]) from None
        records += _on_line(line, value)
        end = following.start() if (following := _NEXT.search(text, end)) else len(text)
        line, start = line + text.count("\n", start, end), end
    return records


def _on_line(line: int, value: Any) -> list[Record]:
    """A list is several records."""
    values = value if isinstance(value, list) else [value]
    return [Record(line, each, item if len(values) > 1 else 0) for item, each in enumerate(values, 1)]


def _lines(stream: BufferedIOBase, name: str) -> Iterator[list[Line]]:
    """The lines that have arrived whole, without waiting for more."""
    data = stream.read(4)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(data))("surrogateescape")
    rest, number = "", 1
    while True:
        try:
            *lines, rest = (rest + decoder.decode(data, final=not data)).split("\n")
        except UnicodeError:
            raise Invalid([_not_text(name, number)]) from None
        yield list(enumerate(lines if data else [*lines, rest], number))
        if not data:
            return
        number += len(lines)
        _check_size(len(rest), name, number)
        data = stream.read1(1 << 18)


def _check_size(size: int, name: str, line: int) -> None:
    if size > MAX_CHARACTERS:
        raise Invalid([Problem(name, line, "a JSON value is over 32 MB", "Send JSON Lines: one event a line.")])


def _not_text(name: str, line: int) -> Problem:
    return Problem(name, line, "this is not UTF-8 text", "Send it as UTF-8.")


def _not_json(name: str, line: int, error: Exception) -> Problem:
    cause = f"not JSON ({getattr(error, 'msg', 'too deep or too long')})"
    return Problem(name, line, cause, 'Write one event a line, like {"type": "ci", "data": {"failed": 3}}.')
