"""Which page each fact is on."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge_lake.facts.model import Fact

PAGE_FACTS = 150
_PAGE_CHARACTERS = 150_000


class Sheet(NamedTuple):
    """One page of a topic; `path` has no ending."""

    path: str
    number: int
    facts: Sequence[Fact]


class TopicPages(NamedTuple):
    """`served` has at least one sheet. The facts that agents do not get are kept `apart`."""

    name: str
    served: Sequence[Sheet]
    apart: Sequence[Sheet]

    @property
    def facts(self) -> list[Fact]:
        return [fact for sheet in self.served for fact in sheet.facts]

    @property
    def unserved(self) -> int:
        return sum(len(sheet.facts) for sheet in self.apart)


def topics(facts: Sequence[Fact]) -> list[TopicPages]:
    """`facts` are in the order of their topics."""
    found = []
    for name, group in groupby(facts, lambda fact: fact.topic):
        members = list(group)
        served = [*_sheets(f"topics/{name}/index", [fact for fact in members if fact.status == "active"])]
        apart = _sheets(f"topics/{name}/not-served", [fact for fact in members if fact.status != "active"])
        found.append(TopicPages(name, served, [sheet for sheet in apart if sheet.facts]))
    return found


def anchor(fact_id: str) -> str:
    # The theme's own ids start with underscores, and no fact's starts with a hyphen.
    return f"-{fact_id}" if fact_id.startswith("_") else fact_id


def _sheets(first: str, facts: Sequence[Fact]) -> Iterator[Sheet]:
    runs: list[list[Fact]] = [[]]
    size = 0
    for fact in facts:
        if len(runs[-1]) == PAGE_FACTS or size > _PAGE_CHARACTERS:
            runs.append([])
            size = 0
        runs[-1].append(fact)
        size += len(fact.body) + sum(map(len, fact.evidence))
    for number, run in enumerate(runs, 1):
        yield Sheet(first if number == 1 else f"{first}-{number}", number, run)
