"""What is wrong with a repository's instruction files, and what they cost. It needs no store and writes nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.bundles.model import tokens
from knowledge_lake.errors import NotFound
from knowledge_lake.facts.places import overlap
from knowledge_lake.facts.similarity.claims import read
from knowledge_lake.facts.similarity.relations import LONGEST, is_certain
from knowledge_lake.store.git import Git
from knowledge_lake.text import one_line
from knowledge_lake.text.words import sentences
from knowledge_lake.transfer import blocks, finding, scopes
from knowledge_lake.transfer.finding import InstructionFile
from knowledge_lake.transfer.instructions import read_instructions
from knowledge_lake.transfer.outdated import Gone, gone, history
from knowledge_lake.transfer.records import Passed, Record

_MOST_ALIKE = 20  # Sentences with the same words that one is compared with.


class Cost(NamedTuple):
    file: str
    tokens: int
    always: bool  # Agents that read this file load it in every conversation.


class Said(NamedTuple):
    file: str
    line: int
    text: str


class _Sentence(NamedTuple):
    said: Said
    headings: str  # Those that it needs to be understood.
    paths: Sequence[str]


class Audit(NamedTuple):
    files: list[Cost]  # The largest first.
    gone: list[Gone]
    contradictions: list[tuple[Said, Said]]
    passed: list[Passed]  # Files that were not read.
    notes: list[str]


def audit(folder: str | Path = ".") -> Audit:
    """Read the instruction files in and below `folder`, and compare them with the code as it is committed."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise NotFound(f"{folder} is not a folder. Give the folder of a repository.")
    top = finding.top_for(folder)
    found = list(finding.find(folder, top))
    files = [each for each in found if isinstance(each, InstructionFile)]
    records = [each for file in files for each in read_instructions(*file) if isinstance(each, Record)]
    git = Git(top)
    readable, notes = history(git)
    costs = [Cost(file.path, tokens(file.text), _scope(file).standing) for file in files]
    return Audit(
        sorted(costs, key=lambda cost: -cost.tokens),
        gone(git, [record.fields for record in records]) if readable and files else [],
        list(_contradictions(records)),
        [each for each in found if isinstance(each, Passed)],
        notes if files else [],
    )


def _scope(file: InstructionFile) -> scopes.Scope:
    return scopes.scope_of(file.place, scopes.split_header(blocks.tidy(file.text))[0])


def _contradictions(records: Sequence[Record]) -> Iterator[tuple[Said, Said]]:
    """Sentences that have the same words, but for a figure, a denial or an opposite."""
    alike: dict[frozenset[str], list[_Sentence]] = defaultdict(list)
    for one in (sentence for record in records for sentence in _sentences(record)):
        if words := read(one.said.text).words:
            for other in alike[words][-_MOST_ALIKE:]:
                if _comparable(one, other) and is_certain(other.said.text, one.said.text):
                    yield other.said, one.said
            alike[words].append(one)


def _comparable(one: _Sentence, other: _Sentence) -> bool:
    if one.said[:2] == other.said[:2] or not overlap(one.paths, other.paths):
        return False
    if read(one.headings).denied != read(other.headings).denied:  # Such as "Don't", above what not to do.
        return False
    if one.said.file != other.said.file or read(one.said.text).quantities == read(other.said.text).quantities:
        return True
    # In one file, figures differ by heading, and among the items of a list that one lead-in introduces.
    lead, colon, _ = one.said.text.partition(": ")
    return one.headings == other.headings and not (colon and other.said.text.startswith(lead + colon))


def _sentences(record: Record) -> Iterator[_Sentence]:
    """Those of a passage, less its samples of code."""
    body: str = record.fields["body"]
    headings = "|".join(re.escape(each.rstrip(":")) for each in record.fields["extra"].get("heading", "").split(" > "))
    above = re.match(rf"(?:(?:{headings})(?: > |:\s))*", body)
    start = above.end() if above else 0
    for text in sentences(one_line(re.sub(r"(?s)```.*?```", " ", body[start:]), LONGEST)):
        if any(map(str.isalpha, text)):
            yield _Sentence(Said(record.path, record.line, text), body[:start], record.fields["paths"])
