"""Reading other tools' files as records that may become facts."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.errors import Invalid, NotFound, Problem
from knowledge_lake.store.layout import FILE_LIMIT, SETTINGS
from knowledge_lake.store.locate import follow
from knowledge_lake.text import decode
from knowledge_lake.transfer import data, notes, scopes, tables
from knowledge_lake.transfer.instructions import read_instructions
from knowledge_lake.transfer.records import Found, Passed, Record

SIZE_LIMIT = 256 << 20
RECORD_LIMIT = 200_000
_VALUE_LIMIT = 5_000_000


class _Format(NamedTuple):
    """What a parser needs depends on how many values there are, so each format is bounded before it is parsed."""

    read: Callable[[str, str], Iterator[Found]]
    most_bytes: int
    separators: str = ""


_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _Format(data.read_json, SIZE_LIMIT, ",[{\n")),
    **dict.fromkeys((".yaml", ".yml"), _Format(data.read_yaml, FILE_LIMIT)),
    **dict.fromkeys((".md", ".markdown"), _Format(notes.read_markdown, 1 << 20)),
    **dict.fromkeys((".csv", ".tsv"), _Format(tables.read_table, SIZE_LIMIT, f"{tables.SEPARATORS}\r\n")),
}


def read(source: Path) -> Iterator[Found]:
    """Each record, each thing passed over and each problem in a file or a folder. Raises Invalid past a limit."""
    records = size = 0
    for found in _read_all(source):
        if isinstance(found, Record):
            length = len(str(found.fields))
            records, size = records + 1, size + length
            if records > RECORD_LIMIT or size > SIZE_LIMIT:
                cause = f"the import has more than {RECORD_LIMIT:,} records, or more than {SIZE_LIMIT >> 20} MB of them"
                raise Invalid([Problem(found.path, found.line, cause, "Split it.")])
            if length > FILE_LIMIT:
                found = Problem(found.path, found.line, f"a record is larger than {FILE_LIMIT >> 20} MB", "Shorten it.")
        yield found


def _read_all(source: Path) -> Iterator[Found]:
    if not source.exists():
        raise NotFound(f"There is no file or folder {source}. Check the path.")
    if not source.is_dir():
        yield from _read_file(source)
        return
    # Of another store, only the facts.
    folder = follow(source) / "facts" if (source / SETTINGS).exists() else source
    for file in sorted(folder.rglob("*")):
        inside = file.relative_to(folder).parts
        if not file.is_file() or any(part.startswith(".") for part in inside):
            continue
        if file.suffix.lower() not in _FORMATS or file.stem == "README":
            yield Passed("not a kind of file that holds facts")
        else:
            yield from _read_file(file)


def _read_file(file: Path) -> Iterator[Found]:
    folder = Path(os.path.abspath(file)).parent  # A relative path may not say that the file is in a review queue.
    if folder.parts[-2:] == ("pending", "rejected"):
        yield Passed("rejected before")
        return
    try:
        for found in _parsed(file):
            yield found._replace(reviewed=False) if isinstance(found, Record) and folder.name == "pending" else found
    except Invalid as error:
        yield from error.problems


def _parsed(file: Path) -> Iterator[Found]:
    path, form = str(file), _FORMATS.get(file.suffix.lower())
    top = next((folder for folder in file.absolute().parents if (folder / ".git").exists()), file.absolute().parent)
    if scopes.is_instructions(source := file.absolute().relative_to(top).as_posix()):
        return read_instructions(source, decode(file.read_bytes(), path))
    if form is None:
        raise Invalid([Problem(path, 1, "its format is not known", f"End its name in one of {', '.join(_FORMATS)}.")])
    if file.stat().st_size > form.most_bytes:
        raise Invalid([Problem(path, 1, f"it is larger than {form.most_bytes >> 20} MB", "Split it.")])
    text = decode(file.read_bytes(), path)
    if sum(map(text.count, form.separators)) > _VALUE_LIMIT:
        raise Invalid([Problem(path, 1, f"it has more than {_VALUE_LIMIT:,} values", "Split it.")])
    return form.read(path, text)
