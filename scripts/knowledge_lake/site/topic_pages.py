"""Which page each fact is on."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge_lake.facts.model import Fact

PAGE_FACTS = 150
_PAGE_CHARACTERS = 150_000


class FactPage(NamedTuple):
    """One page of a topic; `path` has no ending."""

    path: str
    number: int
    facts: Sequence[Fact]


class TopicPages(NamedTuple):
    """`served` has at least one page. `not_served` has the facts that agents do not get."""

    name: str
    served: Sequence[FactPage]
    not_served: Sequence[FactPage]

    @property
    def facts(self) -> list[Fact]:
        return [fact for page in self.served for fact in page.facts]

    @property
    def unserved(self) -> int:
        return sum(len(page.facts) for page in self.not_served)


def topics(facts: Sequence[Fact]) -> list[TopicPages]:
    """`facts` are in the order of their topics."""
    found = []
    for name, group in groupby(facts, lambda fact: fact.topic):
        members = list(group)
        served = [*_pages(f"topics/{name}/index", [fact for fact in members if fact.status == "active"])]
        not_served = _pages(f"topics/{name}/not-served", [fact for fact in members if fact.status != "active"])
        found.append(TopicPages(name, served, [page for page in not_served if page.facts]))
    return found


def anchor(fact_id: str) -> str:
    # The theme's own ids start with underscores, and no fact's starts with a hyphen.
    return f"-{fact_id}" if fact_id.startswith("_") else fact_id


def _pages(first: str, facts: Sequence[Fact]) -> Iterator[FactPage]:
    runs: list[list[Fact]] = [[]]
    size = 0
    for fact in facts:
        if len(runs[-1]) == PAGE_FACTS or size > _PAGE_CHARACTERS:
            runs.append([])
            size = 0
        runs[-1].append(fact)
        size += len(fact.body) + sum(map(len, fact.evidence))
    for number, run in enumerate(runs, 1):
        yield FactPage(first if number == 1 else f"{first}-{number}", number, run)
