"""The lake's files: what their schemas cannot say of them, and adding to one that is a list."""

import json
import re
from datetime import datetime
from itertools import takewhile
from typing import Any

from knowledge_lake.errors import Invalid
from knowledge_lake.store import documents


def read_log(path: str, data: bytes) -> list[dict[str, Any]]:
    """Raises Invalid."""
    document = documents.read("log", path, data)
    records: list[dict[str, Any]] = document.data["records"]
    for at, record in enumerate(records):
        for field in record.keys() & {"at", "published"}:
            try:
                datetime.fromisoformat(record[field])
            except ValueError:
                cause = f"{record[field]} is not a time in the calendar"
                raise Invalid([document.problem(("records", at, field), cause, "Correct it.")]) from None
    return records


def appended(data: bytes, kind: str, listed: list[dict[str, Any]], new: list[dict[str, Any]]) -> bytes:
    """A file that holds `listed`, with `new` entries after them, in its own indentation, line ends and encoding."""
    from knowledge_lake.store.yaml_writer import dump

    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    newline = "\r\n" if "\r\n" in text else "\n"
    if first := re.search(r"^( *)- ", text, re.MULTILINE):
        lines = [text.rstrip(), *(first[1] + line for line in dump(new).decode().splitlines())]
    else:  # The list is empty or in brackets, so only the comments above it can stay.
        comments = takewhile(lambda line: line.startswith("#"), text.splitlines())
        lines = [*comments, *dump({kind: [*listed, *new]}).decode().splitlines()]
    return (newline.join(lines) + newline).encode(encoding)
