"""Preferences applied to a list: blocks keep items out, boosts raise their rank."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from knowledge_lake.lake.preferences import Preference

T = TypeVar("T")


class Weighed(NamedTuple, Generic[T]):
    item: T
    score: float
    blocks: Sequence[Preference]
    boosts: Sequence[Preference]


class BoostsAndBlocks:
    """The blocks and boosts among some preferences."""

    def __init__(self, preferences: Iterable[Preference]) -> None:
        self._terms = None
        if terms := [(each.text, each) for each in preferences if each.kind != "style"]:
            from knowledge_lake.lake.terms import Terms

            self._terms = Terms(terms)

    def __bool__(self) -> bool:
        return self._terms is not None

    def weigh(self, item: T, score: float, text: str) -> Weighed[T]:
        matched = [match.owner for match in self._terms.find(text)] if self._terms else []
        boosts = [each for each in matched if each.kind == "boost"]
        for boost in boosts:
            score *= boost.weight
        return Weighed(item, score, [each for each in matched if each.kind == "block"], boosts)

    def allows(self, text: str) -> bool:
        return not self.weigh(None, 0, text).blocks

    def rank(self, items: Iterable[T], text: Callable[[T], str], score: Callable[[T], float]) -> list[Weighed[T]]:
        """The highest boosted score first; ties keep their order. Blocked items are marked, not removed."""
        weighed = (self.weigh(item, score(item), text(item) if self else "") for item in items)
        return sorted(weighed, key=lambda each: -each.score)
