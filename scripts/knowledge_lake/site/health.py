"""Which facts need a person's attention, and what replaces each."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from knowledge_lake.facts.model import Fact

SOON_DAYS = 30


class Health(NamedTuple):
    """Each list has the most urgent first."""

    served: Sequence[Fact]
    drifted: Sequence[Fact]
    stale: Sequence[Fact]
    disputes: Sequence[tuple[Fact, Fact]]
    expiring: Sequence[Fact]

    @property
    def disputed(self) -> int:
        return sum(bool(fact.rivals) for fact in self.served)

    @property
    def doubtful(self) -> int:
        return sum(bool(fact.drift or fact.stale) for fact in self.served)


class Outlook:
    """`facts` are all of a store's, since a successor may be in any topic."""

    def __init__(self, facts: Sequence[Fact], today: date) -> None:
        self._today = today
        self._successors: dict[str, list[Fact]] = defaultdict(list)
        for fact in facts:
            for old in () if fact.cancelled else fact.supersedes:
                self._successors[old].append(fact)

    def health(self, facts: Sequence[Fact]) -> Health:
        served = {fact.id: fact for fact in facts if fact.status == "active"}
        oldest = sorted(served.values(), key=lambda fact: fact.last_verified_at)
        pairs = [(it, served[id_]) for it in served.values() for id_ in it.rivals if id_ in served and id_ > it.id]
        expiring = sorted(filter(self.ends_soon, served.values()), key=lambda fact: str(self.ends_soon(fact)))
        drifted, stale = [fact for fact in oldest if fact.drift], [fact for fact in oldest if fact.stale]
        return Health([*served.values()], drifted, stale, pairs, expiring)

    def ends_soon(self, fact: Fact) -> date | None:
        """The last day on which it is served, if that is near."""
        days = [(new.valid_from or new.learned_at) - timedelta(1) for new in self.coming(fact)]
        last = min(filter(None, [fact.valid_until, *days]), default=None)
        return last if fact.status == "active" and last and (last - self._today).days <= SOON_DAYS else None

    def coming(self, fact: Fact) -> list[Fact]:
        return [new for new in self._successors.get(fact.id, ()) if new.status == "upcoming"]

    def replacements(self, fact: Fact) -> list[Fact]:
        """The last in each line of its successors that have started."""
        found, seen, todo = [], {fact.id}, [fact]
        while todo:
            old = todo.pop()
            started = [new for new in self._successors.get(old.id, ()) if new.status != "upcoming"]
            if not started and old is not fact:
                found.append(old)
            todo += [new for new in started if new.id not in seen]
            seen.update(new.id for new in started)
        return found
