"""Two people's changes to one fact, combined field by field."""

from typing import Any

from knowledge_lake.facts.model import Fact

_EARLIEST = ("learned_at", "invalidated_at")


def verifies_other_words(base: Fact, one: Fact, other: Fact) -> bool:
    """Whether one side confirmed a claim that the other rewrote, so that a merge would vouch for unseen words."""
    return any(
        verifier.last_verified_at > max(base.last_verified_at, writer.last_verified_at)
        and verifier.body == base.body != writer.body
        for verifier, writer in ((one, other), (other, one))
    )


def merge_fields(base: Fact | None, ours: Fact, theirs: Fact) -> tuple[dict[str, Any], set[str]]:
    """The fields to set in `theirs` so that it has our changes too, and those on which a person must choose."""
    before, mine, yours = base.fields() if base else {"confidence": "medium"}, ours.fields(), theirs.fields()
    changes: dict[str, Any] = {}
    clashes = set()
    for name in {**yours, **mine}:
        old, new, other = before.get(name), mine.get(name), yours.get(name)
        if new in (old, other):
            continue
        if other == old:
            changes[name] = new
        elif new and other and name in (*_EARLIEST, "last_verified_at"):
            changes[name] = (min if name in _EARLIEST else max)(new, other)
        elif name == "invalidated_at":
            changes[name] = new or other
        elif name == "invalidation_reason":
            changes[name] = "; ".join(filter(None, (other, new)))
        elif name == "supersedes":
            changes[name] = list(dict.fromkeys((*theirs.supersedes, *ours.supersedes)))
        else:
            clashes.add(name)
    return changes, clashes


def retirements(fact: Fact | None, other: Fact) -> dict[str, Any]:
    """The fields to set in `fact` so that it retires all that `other` does."""
    fields: dict[str, Any] = {}
    if other.invalidated_at and not (fact and fact.invalidated_at):
        fields = {"invalidated_at": other.invalidated_at.isoformat(), "invalidation_reason": other.invalidation_reason}
    named = list(fact.supersedes if fact else ())
    if missing := [old for old in other.supersedes if old not in named]:
        fields["supersedes"] = named + missing
    return fields
