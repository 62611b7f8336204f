"""Choosing the items of one of a bundle's lists, and saying why."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from knowledge_lake.bundles.model import Ranked, Reason
from knowledge_lake.lake.preferences import Weighed
from knowledge_lake.text import one_line

T = TypeVar("T")
Why = tuple[str, str]  # What an item is called, and what speaks for it.


def choose(
    ranked: Iterable[Weighed[T]],
    why: Callable[[T], Why],
    *,
    explain: bool,
    limit: int | None = None,
    weight: float = 1,
    unfit: Callable[[T], str | None] = lambda _: None,
) -> Ranked:
    """The first `limit` that are neither blocked nor `unfit`. With `explain`, each item gets a reason, theirs first."""
    chosen: list[T] = []
    reasons = []
    for each in ranked:
        full = limit is not None and len(chosen) >= limit
        if full and not explain:
            break
        against = f"blocked by {each.blocks[0].id}" if each.blocks else unfit(each.item)
        if full and not against:
            against = f"not among the first {limit}"
        if not against:
            chosen.append(each.item)
        if explain:
            reasons.append(_reason(each, *why(each.item), against))
    return Ranked(chosen, weight, sorted(reasons, key=lambda reason: not reason.included))


def _reason(weighed: Weighed[T], name: str, merit: str, against: str | None) -> Reason:
    boosts = [f"boosted × {boost.weight:g} by {boost.id}" for boost in weighed.boosts]
    return Reason("", one_line(name, 80), not against, "; ".join(filter(None, [against, merit, *boosts])))
