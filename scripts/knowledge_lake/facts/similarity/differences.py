"""The ways in which two claims can differ."""

from difflib import SequenceMatcher
from itertools import pairwise

from knowledge_lake.facts.similarity import vocabulary as english
from knowledge_lake.facts.similarity.claims import Claim
from knowledge_lake.facts.similarity.quantities import kind


def shared(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """The share of their members that two sets have in common, from 0 to 1."""
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def overlap(a: Claim, b: Claim) -> float:
    return shared(a.words, b.words)


def values_differ(a: Claim, b: Claim) -> bool:
    """30 days, 90 days."""
    only_a, only_b = set(a.quantities) - set(b.quantities), set(b.quantities) - set(a.quantities)
    return not set(map(kind, only_a)).isdisjoint(map(kind, only_b))


def names_differ(a: Claim, b: Claim) -> bool:
    """MySQL, DynamoDB. But an abbreviation is not another name than the words that it stands for."""
    return _has_own_name(a, b) and _has_own_name(b, a)


def _has_own_name(claim: Claim, other: Claim) -> bool:
    initials = "".join(token[0] for token in other.sequence)
    return any(len(name) < 2 or name not in initials for name in claim.names - other.words)


def negation_differs(a: Claim, b: Claim) -> bool:
    """Much the same words, with another number of negations."""
    return a.denials != b.denials and (a.words <= b.words or b.words <= a.words) and not (a.set_aside or b.set_aside)


def opposed(a: Claim, b: Claim) -> bool:
    """Before, after; at least, at most. But `A before B` is `B after A`."""
    only_a, only_b = a.markers - b.markers, b.markers - a.markers
    aligned = not (a.subject and b.subject and a.subject.isdisjoint(b.subject))
    return aligned and a.denied == b.denied and any(pair & only_a and pair & only_b for pair in english.OPPOSED_MARKERS)


def denies(a: Claim, b: Claim) -> bool:
    """Logs are not kept, logs are kept. But `may not leave` does not deny `must stay`."""
    if not a.denied or b.denied:
        return False
    same_verb = a.verb not in a.words - b.words
    return same_verb or any(word == "not" and after in b.words for word, after in pairwise(a.order))


def sets_aside(a: Claim, b: Claim) -> bool:
    """Use pnpm instead of npm, use npm."""
    return not b.denied and bool((a.set_aside - a.words - b.set_aside) & (b.words | set(b.quantities)))


def roles_swapped(a: Claim, b: Claim) -> bool:
    """A calls B, B calls A."""
    if sorted(a.sequence) == sorted(b.sequence):
        moved = [place for place, token in enumerate(a.sequence) if token != b.sequence[place]]
        if len(moved) == 2:
            return a.sequence[moved[0] + 1 : moved[1]] not in [("and",), ("or",), (",",), ("is",), ()]
    roles_a, roles_b = ({y.slots[word] for word in x.subject - y.subject if word in y.slots} for x, y in _ways(a, b))
    return bool(roles_a & roles_b) and a.active and b.active and a.verb == b.verb


def one_edit(a: Claim, b: Claim) -> bool:
    """Whether one stretch, not the verb, was changed. People correct a text in that way, and seldom repeat one so."""
    ours, theirs = ([token for token in claim.sequence if token not in ("the", "our", ",")] for claim in (a, b))
    edits = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return a.verb == b.verb and sum(edit[0] != "equal" for edit in edits) == 1


def replaced(a: Claim, b: Claim, close: bool) -> bool:
    """Whether they fill the same place with different things: written in Go, written in Rust."""
    only_a, only_b = a.words - b.words - {a.verb}, b.words - a.words - {b.verb}
    if not 0 < min(len(only_a), len(only_b)) <= 2 + len(a.words & b.words) // 3:
        return False
    if a.changed != b.changed:
        return True
    if a.verb == b.verb:
        return close or names_differ(a, b) or set(map(a.slots.get, only_a)) == set(map(b.slots.get, only_b))
    return names_differ(a, b) and bool({a.verb, b.verb} & english.VAGUE) and len(only_a | only_b) <= 4


def apart(a: Claim, b: Claim) -> bool:
    """Whether they are about different things, or hold in different settings."""
    only_a, only_b, figures = a.words - b.words, b.words - a.words, values_differ(a, b)
    more_than_setting = figures or a.denied != b.denied or len(only_a | only_b) > 2
    if a.words.isdisjoint(b.words) or (only_a & english.SETTINGS and only_b & english.SETTINGS and more_than_setting):
        return True
    if figures and (opposed(a, b) or (a.verb == b.verb and only_a & a.measured and only_b & b.measured)):
        return True
    return all(x.subject - y.words - set(y.quantities) for x, y in _ways(a, b)) and not rivals(a, b)


def scattered(a: Claim, b: Claim) -> bool:
    """Whether both say so much of their own that no one difference stands out."""
    own = min(len(a.words - b.words), len(b.words - a.words))
    return own > max(3, len(a.words & b.words)) or (own > 1 and overlap(a, b) < 0.3)


def both_can_hold(a: Claim, b: Claim) -> bool:
    """Whether they give different objects to a verb that takes many: supports Linux, supports macOS."""
    slots_a, slots_b = _own_slots(a, b), _own_slots(b, a)
    if values_differ(a, b) or a.changed or b.changed or not (slots_a and slots_b):
        return False
    if (a.denied and b.denied) or (a.verb == b.verb == "use" and "for" in slots_a | slots_b):
        return True
    return _takes_many(a) and _takes_many(b) and all(slots & {"", "on"} for slots in (slots_a, slots_b))


def _own_slots(claim: Claim, other: Claim) -> set[str]:
    """The prepositions that lead to words which the other claim lacks."""
    return {slot for word, slot in claim.slots.items() if word not in other.words and word not in other.quantities}


def _takes_many(claim: Claim) -> bool:
    return claim.verb in english.NEEDS or (
        claim.active and (claim.verb in english.MANY_OBJECTS or "may" in claim.markers)
    )


def rivals(a: Claim, b: Claim) -> bool:
    """Whether two subjects claim a role that only one can have."""
    sole = (
        a.verb in english.SOLE_AGENT
        or "only" in a.markers | b.markers
        or ("is", "the") in pairwise(a.sequence + b.sequence)
        or ("by" in a.sequence and "by" in b.sequence)
    )
    named = a.subject - b.words and b.subject - a.words
    return bool(sole and named) and a.verb == b.verb and a.slots.keys() == b.slots.keys()


def _ways(a: Claim, b: Claim) -> list[tuple[Claim, Claim]]:
    return [(a, b), (b, a)]
