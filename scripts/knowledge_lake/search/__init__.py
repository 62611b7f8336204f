"""Ranking texts by their words and meaning. Here are the results, and the caller's say in what may be among them."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

# Given a batch of candidate ids, those that may be served.
Allow = Callable[[Sequence[str]], Container[str]]


class Hit(NamedTuple):
    id: str
    score: float


class Row(NamedTuple):
    """An entry as it is ranked. `key` names its text in the meaning file."""

    number: int
    id: str
    key: int
    terms: str
    context: str


def allowed(batches: Iterable[list[Row]], allow: Allow, enough: int) -> list[Row]:
    """The rows that may be served, from as many batches as it takes to have enough."""
    kept: list[Row] = []
    for batch in filter(None, batches):
        served = allow([row.id for row in batch])
        kept += [row for row in batch if row.id in served]
        if len(kept) >= enough:
            break
    return kept


def best(hits: Iterable[Hit], limit: int) -> list[Hit]:
    """Each id once with its highest score: best first, ties by id."""
    first: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.id)):
        first.setdefault(hit.id, hit)
    return list(first.values())[: max(limit, 0)]
