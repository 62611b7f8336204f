"""Reading a file or a folder as records that may become facts."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.errors import Invalid, NotFound, Problem
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.store.layout import FILE_LIMIT, SETTINGS
from knowledge_lake.store.locate import follow
from knowledge_lake.transfer import data, finding, notes, scopes, tables
from knowledge_lake.transfer.instructions import read_instructions
from knowledge_lake.transfer.records import Found, Passed, Record

SIZE_LIMIT = 256 << 20
RECORD_LIMIT = 200_000
PROBLEM_LIMIT = 100
_VALUE_LIMIT = 5_000_000


class _Format(NamedTuple):
    """What a parser needs depends on how many values there are, so each format is bounded before it is parsed."""

    read: Callable[[str, str], Iterator[Found]]
    most_bytes: int
    separators: str = ""


_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _Format(data.read_json, SIZE_LIMIT, ",[{\n")),
    **dict.fromkeys((".yaml", ".yml"), _Format(data.read_yaml, FILE_LIMIT)),
    **dict.fromkeys((".md", ".markdown", ".mdc"), _Format(notes.read_markdown, finding.MARKDOWN_LIMIT)),
    **dict.fromkeys((".csv", ".tsv"), _Format(tables.read_table, SIZE_LIMIT, f"{tables.SEPARATORS}\r\n")),
}


def read(source: Path, store: Path) -> tuple[list[Record], list[Passed], list[Problem]]:
    """The records, what was passed over, and the problems, for the store at `store`. Raises Invalid past a limit."""
    records, passed, problems, size = [], [], [], 0
    for found in _read_all(source, store):
        if isinstance(found, Passed):
            passed.append(found)
        elif isinstance(found, Problem):
            problems.append(found)
        elif (length := len(str(found.fields))) > FILE_LIMIT:
            cause = f"a record is larger than {FILE_LIMIT >> 20} MB"
            problems.append(Problem(found.path, found.line, cause, "Shorten it."))
        else:
            records.append(found)
            size += length
        if len(records) > RECORD_LIMIT or size > SIZE_LIMIT:
            cause = f"the import has more than {RECORD_LIMIT:,} records, or more than {SIZE_LIMIT >> 20} MB of them"
            raise Invalid([Problem(found.path, found.line, cause, "Split it.")])
        if len(problems) > PROBLEM_LIMIT:
            raise refusal(problems)
    return records, passed, problems


def refusal(problems: list[Problem]) -> Invalid:
    more = Problem("", 1, f"there are more than these {PROBLEM_LIMIT} problems", "Mend these, then import again.")
    return Invalid(sorted(problems[:PROBLEM_LIMIT]) + ([more] if problems[PROBLEM_LIMIT:] else []))


def _read_all(source: Path, store: Path) -> Iterator[Found]:
    if not source.exists():
        raise NotFound(f"There is no file or folder {source}. Check the path.")
    top = finding.top_for(source)
    if not source.is_dir():
        return _read_file(source, top)
    if (source / SETTINGS).exists() and follow(source) != store:
        return _read_folder(follow(source) / "facts", top)
    found = list(finding.find(source, top))
    if any(isinstance(each, finding.InstructionFile) for each in found):
        return _read_sources(found)
    # A repository's JSON and YAML are its code, unless it holds nothing but notes.
    is_top = source.resolve() == top_of(top)
    if is_top and not all(path.startswith(".") or path.endswith(".md") for path in finding.files_in(top, top)):
        return iter([*_read_sources(found), Passed("no instruction files; name a file or a folder of notes", ".")])
    return _read_folder(source, top)


def _read_sources(found: Iterable[finding.InstructionFile | Passed]) -> Iterator[Found]:
    for each in found:
        yield from [each] if isinstance(each, Passed) else read_instructions(*each)


def _read_folder(folder: Path, top: Path) -> Iterator[Found]:
    for file in sorted(folder.rglob("*")):
        inside = file.relative_to(folder).parts
        if not file.is_file() or any(part.startswith(".") for part in inside):
            continue
        if file.suffix.lower() not in _FORMATS or file.stem == "README":
            yield Passed("not a kind of file that holds facts", str(file))
        else:
            yield from _read_file(file, top)


def _read_file(file: Path, top: Path) -> Iterator[Found]:
    folder = Path(os.path.abspath(file)).parent  # A relative path may not say that the file is in a review queue.
    if folder.parts[-2:] == ("pending", "rejected"):
        yield Passed("rejected before", str(file))
        return
    try:
        for found in _parsed(file, top):
            yield found._replace(reviewed=False) if isinstance(found, Record) and folder.name == "pending" else found
    except Invalid as error:
        yield from error.problems


def _parsed(file: Path, top: Path) -> Iterator[Found]:
    path, form = str(file), _FORMATS.get(file.suffix.lower())
    from_top = os.path.relpath(file.parent.resolve() / file.name, top)
    if scopes.is_instructions(from_top) or scopes.is_rule(from_top):
        text = finding.read_text(file, path, finding.MARKDOWN_LIMIT)
        leaves = not file.resolve().is_relative_to(top)  # A link that the user names is followed anywhere.
        return _read_sources(
            [finding.InstructionFile(from_top, text, from_top)] if leaves else finding.sources([from_top], top)
        )
    if form is None:
        raise Invalid([Problem(path, 1, "its format is not known", f"End its name in one of {', '.join(_FORMATS)}.")])
    text = finding.read_text(file, path, form.most_bytes)
    if sum(map(text.count, form.separators)) > _VALUE_LIMIT:
        raise Invalid([Problem(path, 1, f"it has more than {_VALUE_LIMIT:,} values", "Split it.")])
    if form.read is notes.read_markdown and notes.is_plain(text):
        return read_instructions(from_top, text)
    return form.read(path, text)
