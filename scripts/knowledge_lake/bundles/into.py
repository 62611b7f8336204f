"""A marked block that we keep up to date inside someone else's file."""

import json
import re
from pathlib import Path

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.files import write_atomically
from knowledge_lake.text import decode


def markers(name: str) -> tuple[str, str]:
    return f"<!-- knowledge:{name} start -->", f"<!-- knowledge:{name} end -->"


def keep_block(file: Path, name: str, text: str) -> None:
    """Replace or append the block, leaving the rest of the file, its line ends and its encoding as they are."""
    data = file.read_bytes() if file.exists() else b""
    old = decode(data, str(file))
    new = with_block(old, *markers(name), text, str(file))
    if new != old:
        write_atomically(file, new.encode(json.detect_encoding(data)))


def with_block(document: str, start: str, end: str, text: str, path: str) -> str:
    """`document` with `text`, which ends in a newline, between two marker lines."""
    newline = "\r\n" if "\r\n" in document else "\n"
    block = f"{start}\n{text}{end}".replace("\n", newline)
    if span := _span(document, start, end, path):
        return document[: span[0]] + block + document[span[1] :]
    gap = "" if not document else newline if document.endswith("\n") else newline * 2
    return document + gap + block + newline


def without_block(document: str, start: str, end: str, path: str) -> str:
    """`document` as it was before a block was added to it."""
    if not (span := _span(document, start, end, path)):
        return document
    before, after = document[: span[0]], document[span[1] :]
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + re.sub(r"\A\r?\n", "", after)


def _span(document: str, start: str, end: str, path: str) -> tuple[int, int] | None:
    found = list(re.finditer(rf"^[ \t]*({re.escape(start)}|{re.escape(end)})(?=\s*$)", document, re.MULTILINE))
    if found and [marker[1] for marker in found] != [start, end]:
        line = document.count("\n", 0, found[-1].start()) + 1
        mend = f"Leave one `{start}`, then one `{end}`."
        raise Invalid([Problem(path, line, "the block's markers do not pair up", mend)])
    return (found[0].start(), found[1].end()) if found else None
