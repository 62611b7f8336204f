"""A fact's file, read and written."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.model import Fact, path_of
from knowledge_lake.facts.rules import check_fact
from knowledge_lake.store import documents
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.store.yaml_writer import dump


@lru_cache(12_000)  # A write checks each file, then indexes or summarises it. Each entry takes about 4 kB.
def read_fact(path: str, data: bytes) -> Document:
    """Raises Invalid with every problem in the file. The result is shared, so do not change it."""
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


def _tidy_paths(fact: Document) -> Iterator[Problem]:
    if fact.data.get("paths"):
        from knowledge_lake.facts.patterns import BadPattern, tidy

        try:
            fact.data["paths"] = tidy(fact.data["paths"])
        except BadPattern as error:
            yield fact.problem(("paths",), error.problems[0].cause, error.problems[0].mend)
