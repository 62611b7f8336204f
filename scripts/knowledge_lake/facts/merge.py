"""Two people's changes to one record, combined field by field."""

from collections.abc import Callable, Mapping
from typing import Any

from knowledge_lake.facts.model import Fact

Fields = Mapping[str, Any]
Rules = Mapping[str, Callable[[Any, Any], Any]]  # By field, what our value and theirs make if both are new.

FACT_RULES: Rules = {
    "learned_at": min,
    "last_verified_at": max,
    "invalidated_at": lambda ours, theirs: min(filter(None, (ours, theirs))),
    "invalidation_reason": lambda ours, theirs: "; ".join(filter(None, (theirs, ours))),
    "supersedes": lambda ours, theirs: list(dict.fromkeys([*(theirs or ()), *(ours or ())])),
}


def merge_fields(base: Fields, ours: Fields, theirs: Fields, rules: Rules) -> tuple[dict[str, Any], set[str]]:
    """The fields to set in `theirs` so that it has our changes too, and those on which a person must choose."""
    changes, clashes = {}, set()
    for name in {**theirs, **ours}:
        old, mine, yours = base.get(name), ours.get(name), theirs.get(name)
        if mine in (old, yours):
            continue
        if yours == old:
            changes[name] = mine
        elif name in rules:
            changes[name] = rules[name](mine, yours)
        else:
            clashes.add(name)
    return changes, clashes


def verifies_other_words(base: Fact, one: Fact, other: Fact) -> bool:
    """Whether one side confirmed a claim that the other rewrote, so that a merge would vouch for unseen words."""
    return any(
        verifier.last_verified_at > max(base.last_verified_at, writer.last_verified_at)
        and verifier.body == base.body != writer.body
        for verifier, writer in ((one, other), (other, one))
    )


def retirements(fact: Fact | None, other: Fact) -> dict[str, Any]:
    """The fields to set in `fact` so that it retires all that `other` does."""
    fields: dict[str, Any] = {}
    if other.invalidated_at and not (fact and fact.invalidated_at):
        fields = {"invalidated_at": other.invalidated_at.isoformat(), "invalidation_reason": other.invalidation_reason}
    named = list(fact.supersedes if fact else ())
    if missing := [old for old in other.supersedes if old not in named]:
        fields["supersedes"] = named + missing
    return fields
