"""How much an event's state and severity count, and how an answer is kept from repeating itself."""

from bisect import insort
from collections.abc import Hashable
from itertools import product

STANDINGS = list(product(("", "open", "resolved"), ("", "info", "warning", "error", "critical"), (0, 1)))
SEVERE = ("error", "critical")
OPEN_SECONDS = 7 * 86_400  # How long what is open and severe is kept ahead of newer events.

_SEVERITY = {"": 1, "info": 1, "warning": 2, "error": 4, "critical": 8}
_OPEN = {"": 1.5, "info": 1.2, "warning": 5, "error": 16, "critical": 256}
_SAME_SOURCE, _SAME_WORDS = 0.6, 0.3


def pressing(state: str, severity: str, superseded: int) -> float:
    """For a question about what needs attention."""
    if superseded:
        return 0.25
    return _OPEN[severity] if state == "open" else 1 if state == "resolved" else _SEVERITY[severity]


def notable(state: str, severity: str, superseded: int) -> float:
    """For a question about how one thing stands: that an outage is over is news too."""
    return _SEVERITY[severity] * (0.2 if superseded else 1.5 if state == "open" else 1)


def eventful(state: str, severity: str, superseded: int) -> float:
    """For a question about what happened in a period, whatever came of it."""
    return _SEVERITY[severity] * (0.75 if superseded else 1)


def incidental(state: str, severity: str, superseded: int) -> float:
    """For any other question, where the words decide."""
    return float(notable(state, severity, 0) ** 0.2) * (0.6 if superseded else 1)


def lead(state: str, severity: str) -> float:
    """By how many seconds an event that still stands counts as newer than it is, when room is made."""
    return 0 if severity not in SEVERE else OPEN_SECONDS if state == "open" else 86_400


def source_of(type: str) -> str:
    """`github.push` comes from `github`."""
    return type.partition(".")[0]


def shape_of(key: str, terms: str) -> int:
    """Equal for events that differ only in their numbers."""
    return hash((key, terms.encode().translate(None, b"0123456789")))


class Variety:
    """Takes events best first, and keeps the `limit` best once each is marked down for those like it before it."""

    def __init__(self, limit: int, *, broad: bool = True) -> None:
        # Whoever asks about one thing wants all of it, from whichever source.
        self._limit, self._same_source = limit, _SAME_SOURCE if broad else 1.0
        self.bar = 0.0  # An event needs a higher score than this to get in.
        self._kept: list[tuple[float, int, int]] = []
        self._sources: dict[Hashable, int] = {}
        self._shapes: dict[int, tuple[int, int]] = {}  # How many came, and the first one's place in its source.

    def offer(self, item: int, score: float, source: Hashable, shape: int) -> tuple[bool, bool]:
        """Returns whether no more of this shape could get in, and whether no more of this source."""
        alike, place = self._shapes.get(shape) or (0, self._sources.get(source, 0))
        if not alike:
            self._sources[source] = place + 1
        self._shapes[shape] = alike + 1, place
        # The last place goes to another source, if there is one.
        share = 1e-9 if place + alike >= self._limit - 1 > 1 else 1.0
        kept, limit = self._kept, self._limit
        insort(kept, (-score * share * self._same_source**place * _SAME_WORDS**alike, len(kept), item))
        if len(kept) >= limit:
            self.bar = -kept[limit - 1][0]
        return alike + 1 >= limit, place + 1 >= limit

    def chosen(self) -> list[int]:
        return [item for _, _, item in self._kept[: self._limit]]
