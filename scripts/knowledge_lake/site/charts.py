"""The geometry of charts. Positions are percentages, so that a chart stretches while its labels keep their size."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple


class Tick(NamedTuple):
    at: float
    label: str


def ceiling(highest: float) -> float:
    """The smallest round number that is not below `highest`, and whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(highest)) if highest > 0 else 1
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= highest)


def line(scores: Sequence[float], top: float) -> str:
    """The points of a polyline in a box of 100 by 100."""
    step = 100 / max(len(scores) - 1, 1)
    return " ".join(f"{at * step:.1f},{100 - 100 * score / top:.1f}" for at, score in enumerate(scores))


def levels(top: float) -> list[Tick]:
    return [Tick(100 - 100 * share, f"{top * share:g}") for share in (0, 0.5, 1)]


def dates(today: date, days: int) -> list[Tick]:
    """At most six dates, which fit on a phone, for a chart of the last `days`."""
    every = [today - timedelta(back) for back in range(days, -1, -1)]
    if days > 100:
        marks = [(when, f"{when:%Y}" if when.month == 1 else f"{when:%b}") for when in every if when.day == 1]
    else:
        marks = [(when, f"{when.day} {when:%b}") for when in every if when.weekday() == 0]
    ticks = [Tick(round(100 * (when - every[0]).days / days, 1), label) for when, label in marks]
    inside = [tick for tick in ticks if 3 <= tick.at <= 96]
    return inside[:: math.ceil(len(inside) / 6) or 1]
