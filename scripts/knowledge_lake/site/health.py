"""Which facts need a person's attention."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from knowledge_lake.facts.model import Fact

SOON_DAYS = 30


class Health(NamedTuple):
    """Each list has the most urgent first."""

    served: Sequence[Fact]
    stale: Sequence[Fact]
    disputes: Sequence[tuple[Fact, Fact]]
    expiring: Sequence[Fact]

    @property
    def disputed(self) -> int:
        return sum(bool(fact.rivals) for fact in self.served)


def health(facts: Sequence[Fact], today: date) -> Health:
    served = {fact.id: fact for fact in facts if fact.status == "active"}
    stale = sorted((fact for fact in served.values() if fact.stale), key=lambda fact: fact.last_verified_at)
    pairs = [(fact, served[id_]) for fact in served.values() for id_ in fact.rivals if id_ in served and id_ > fact.id]
    expiring = sorted(
        (fact for fact in served.values() if expires_soon(fact, today)), key=lambda it: str(it.valid_until)
    )
    return Health([*served.values()], stale, pairs, expiring)


def expires_soon(fact: Fact, today: date) -> bool:
    return fact.status == "active" and fact.valid_until is not None and (fact.valid_until - today).days <= SOON_DAYS
