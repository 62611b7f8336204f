"""A fact's file, read and written."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.model import Fact, path_of
from knowledge_lake.facts.rules import check_fact
from knowledge_lake.store import documents
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.store.yaml_writer import dump, edit

_VERIFIED = re.compile(rb"(?m)^last_verified_at: '?(\d{4}-\d\d-\d\d)")
_REDATED: dict[tuple[str, bytes], Document] = {}  # Reading a sweep's thousands of files again was half of its time.


def read_fact(path: str, data: bytes) -> Document:
    """Raises Invalid with every problem in the file. The result is shared, so do not change it."""
    return _REDATED.get((path, data)) or _read(path, data)


@lru_cache(12_000)  # A write checks each file, then indexes or summarises it. Each entry takes about 4 kB.
def _read(path: str, data: bytes) -> Document:
    fact = documents.read("fact", path, data)
    if problems := [*check_fact(fact), *_tidy_paths(fact)]:
        raise Invalid(problems)
    return fact


def draft(fields: Mapping[str, Any]) -> Fact:
    """A fact from fields that a caller or an import gave. Raises Invalid, with problems that have no path."""
    typed = documents.drafted("fact", fields)
    path = path_of(typed["topic"], typed["id"])
    fact = Document(path, typed, {})
    if problems := [*check_fact(fact), *_tidy_paths(fact)]:
        raise Invalid(problem._replace(path="") for problem in problems)
    return Fact.of(typed, path=path)


def file_of(fact: Fact) -> bytes:
    return dump(fact.fields() | {"body": f"{fact.body}\n"})


def redated(path: str, data: bytes, fields: dict[str, Any], day: str) -> bytes:
    """A valid file, whose `fields` are known, as verified on `day`. Follow it with `forget_redated`."""
    found = _VERIFIED.search(data)
    if found and found[1].decode() == fields.get("last_verified_at") and data.lower().count(b"verified") == 1:
        new = data[: found.start(1)] + day.encode() + data[found.end(1) :]
    else:
        new = edit(data, {"last_verified_at": day})
    _REDATED[path, data] = Document(path, fields, {})
    _REDATED[path, new] = Document(path, fields | {"last_verified_at": day}, {})
    return new


def forget_redated() -> None:
    """What was remembered has no line numbers, which `validate` needs."""
    _REDATED.clear()


def _tidy_paths(fact: Document) -> Iterator[Problem]:
    if fact.data.get("paths"):
        from knowledge_lake.facts.patterns import tidy

        try:
            fact.data["paths"] = tidy(fact.data["paths"])
        except Invalid as error:
            yield fact.problem(("paths",), error.problems[0].cause, error.problems[0].mend)
