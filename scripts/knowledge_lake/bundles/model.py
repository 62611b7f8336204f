"""A bundle, and the lists that give way when it is too long."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError


class BadOption(KnowledgeError):
    """A bundle cannot be made as it was asked for, though the store is sound."""


class Request(NamedTuple):
    name: str
    query: str | None = None
    budget: int | None = None
    persona: str | None = None
    channel: str | None = None
    scope: str | None = None
    repo: str | None = None
    path: str | None = None  # A file or folder that the task is about.
    template: str | None = None  # The kind of post, as outcomes name it.
    item: str | None = None  # The id of the lake's item to write about.
    explain: bool = False
    live: bool = True  # Otherwise it has no events, and may be cached.
    portable: bool = False  # Bound for a file, a site or a forge: this store alone, ranked alike on every machine.


class Reason(NamedTuple):
    """Why an item of one of a template's variables is in a bundle, or is not."""

    variable: str
    item: str
    included: bool
    why: str


class Bundle(NamedTuple):
    name: str
    text: str
    tokens: int
    left_out: int  # Items dropped to fit the budget.
    commit: str
    explanation: Sequence[Reason] = ()  # Only if it was asked for.


class Ranked(NamedTuple):
    """Items, best first, whose tail may be dropped. A list with twice the `weight` keeps twice as many."""

    items: Sequence[Any]
    weight: float = 1
    reasons: Sequence[Reason] = ()  # One for each item, then those of the items that were passed over.
    fixed: bool = False  # None of it may be dropped.


def tokens(text: str) -> int:
    """An estimate that needs no tokenizer and is the same for every model: four bytes each."""
    return -(-len(text.encode()) // 4)
