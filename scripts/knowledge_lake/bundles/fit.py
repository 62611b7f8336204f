"""Fitting a bundle to its budget by dropping whole items, lowest ranked first."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from typing import Any

from knowledge_lake.bundles.model import BadOption, Ranked, Reason, tokens
from knowledge_lake.facts.model import Fact
from knowledge_lake.templates.sandbox import Deadline
from knowledge_lake.text import counted, one_line

# A template's variables. Each is worked out once, if the template uses it; a function's results are fitted too.
Sources = Mapping[str, Callable[[], object]]
Item = tuple[str, int]
_OVERSIZED_LIMIT = 20


class _Shown:
    """What a template sees: the sources' values made inert, less the `dropped` items."""

    def __init__(self, sources: Sources) -> None:
        self.dropped: Collection[Item] = ()
        self._deadline = Deadline()
        self._sources = sources
        self._lists: dict[str, Ranked] = {}
        self._others: dict[str, Any] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._sources

    def __getitem__(self, name: str) -> object:
        value = self._value(name, self._sources[name])
        if not callable(value):
            return value
        return lambda *args, **named: self._value(f"{name}{args}{named}", lambda: value(*args, **named))

    def _value(self, key: str, source: Callable[[], object]) -> Any:
        if key not in self._lists and key not in self._others:
            with self._deadline.reading():
                if isinstance(value := source(), Ranked):
                    self._lists[key] = value._replace(items=inert(value.items))
                else:
                    self._others[key] = inert(value)
        if key in self._others:
            return self._others[key]
        return [item for rank, item in enumerate(self._lists[key].items) if (key, rank) not in self.dropped]

    def drop(self, items: Collection[Item]) -> None:
        """One side of a dispute is never shown without the other."""
        self.dropped = dropped = set(items)
        for key, ranked in self._lists.items():
            disputed = [(rank, item) for rank, item in enumerate(ranked.items) if getattr(item, "rivals", ())]
            gone = {fact.id for rank, fact in disputed if (key, rank) in dropped}
            dropped |= {(key, rank) for rank, fact in disputed if gone.intersection(fact.rivals)}

    def reasons(self) -> list[Reason]:
        """For the lists that the template used."""
        found = []
        for key, ranked in self._lists.items():
            for rank, reason in enumerate(ranked.reasons):
                if (key, rank) in self.dropped:
                    reason = reason._replace(included=False, why=f"dropped to fit the budget; {reason.why}")
                found.append(reason._replace(variable=key.partition("(")[0]))
        return found

    def order(self) -> list[Item]:
        """Every item that may be dropped, the most wanted first."""
        lists = {key: ranked for key, ranked in self._lists.items() if not ranked.fixed}
        items = [(key, rank) for key, ranked in lists.items() for rank in range(len(ranked.items))]
        return sorted(items, key=lambda item: ((item[1] + 1) / lists[item[0]].weight, item))


def fit(render: Callable[[_Shown], str], sources: Sources, budget: int) -> tuple[str, int, list[Reason]]:
    """The longest rendering within `budget` tokens, how many items it left out, and the reasons that it was given."""
    variables = _Shown(sources)

    def without(dropped: Collection[Item]) -> str:
        variables.drop(dropped)
        note = f"\n({counted(len(variables.dropped), 'item')} left out to fit the budget.)\n" if dropped else ""
        return re.sub(r"\n{3,}", "\n\n", render(variables).strip()) + "\n" + note

    if tokens(whole := without(())) <= budget:
        return whole, 0, variables.reasons()
    order = variables.order()
    if (least := tokens(without(order))) > budget:
        cause = f"This bundle needs {least} tokens for what it may never drop."
        raise BadOption(f"{cause} Raise the budget of {budget}.")
    text = without(_to_drop(order, lambda dropped: tokens(without(dropped)), budget))
    return text, len(variables.dropped), variables.reasons()


def _to_drop(order: list[Item], size_without: Callable[[list[Item]], int], budget: int) -> list[Item]:
    """The shortest tail of `order` that must go, and any item before it that would not fit even alone."""
    oversized: list[Item] = []
    while True:
        # No item takes less than a byte, which bounds the search however long the lists are.
        counts = range(1, min(len(order), budget * 4) + 1)
        kept = bisect_right(counts, budget, key=lambda count: size_without([*oversized, *order[count:]]))
        others = [*oversized, *order[:kept], *order[kept + 1 :]]
        if kept == len(order) or len(oversized) == _OVERSIZED_LIMIT or size_without(others) <= budget:
            return [*oversized, *order[kept:]]
        oversized.append(order.pop(kept))


class _LongFact(Fact):
    """Its body is on one line like every text, and only `entry` gives the lines, which cannot leave their item."""

    lines: str

    def entry(self) -> str:
        return self.lines


def inert(value: Any) -> Any:
    """A value whose every text is one line that cannot start a heading, a code fence or a comment."""
    if isinstance(value, str):
        line = one_line(value).replace("<!--", "<\\!--")
        return f"\\{line}" if line.startswith(("# ", "##", "```", "~~~")) else line
    if isinstance(value, dict):
        return {inert(key): inert(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [item and inert(item) for item in value]
        if isinstance(value, Fact) and "\n" in value.body:
            fact = _LongFact(*items)
            fact.lines = value.entry().replace("<!--", "<\\!--")
            return fact
        return type(value)(*items) if hasattr(value, "_fields") else items
    return value
