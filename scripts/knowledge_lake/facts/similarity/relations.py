"""Whether one text repeats, contradicts or only resembles another.

A duplicate must be shown to say the same, and a conflict must be about the same thing. What is in doubt is `related`.
"""

import re
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from knowledge_lake.facts.similarity import differences as differ
from knowledge_lake.facts.similarity.claims import Claim, read
from knowledge_lake.facts.similarity.quantities import kind
from knowledge_lake.facts.similarity.vocabulary import MANY_OBJECTS, NEEDS, VAGUE
from knowledge_lake.text import canonical, one_line
from knowledge_lake.text.words import sentences

Relation = Literal["duplicate", "conflict", "related"]

LONGEST = 2000  # characters that are read of a text
_MOST_SENTENCES = 8
FAR, _NEAR, _CLOSE = 0.3, 0.45, 0.7  # cosines
_NEAR_IN_WORDS, _CLOSE_IN_WORDS = 0.3, 0.75
# The number of an item or a heading is no figure: `2. Deploy`, `Releases > Step 2: Deploy`.
_NUMBERING = re.compile(r"^ *\d+[.)] |(?<=[>:] )\d+[.)] (?=[^.\n]*[>:])|(?:^|(?<=[>:] ))Step \d+[.:] ", re.MULTILINE)
_SIGNS_OF_CORRECTION = (
    differ.values_differ,
    differ.names_differ,
    differ.negation_differs,
    differ.roles_swapped,
    differ.opposed,
    differ.rivals,
    differ.one_edit,
)


class Inference(NamedTuple):
    """How likely an inference model finds it that one text contradicts another, and that it follows from it."""

    contradiction: float
    entailment: float


Judged = tuple[Inference, Inference]  # From the first text to the second, and back.


def overlap(first: str, second: str) -> float:
    """The share of their words and quantities that two texts have in common, from 0 to 1."""
    return differ.shared(_terms(first), _terms(second))


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    claim = read(text[:LONGEST])
    terms = claim.words.union(claim.quantities)
    return terms | {"not"} if claim.denied else terms


def relate(first: str, second: str, cosine: float | None = None, judged: Judged | None = None) -> Relation | None:
    """How two texts stand to each other, or None if they are unrelated. `cosine` is the sentence model's."""
    if canonical(first) == canonical(second):
        return "duplicate"
    if cosine is not None and cosine < FAR:
        return None
    a, b = read(first[:LONGEST]), read(second[:LONGEST])
    if max(len(first), len(second)) <= LONGEST and (_same(a, b) or (judged and _judged_same(a, b, judged))):
        return "duplicate"
    close = cosine is not None and cosine >= _CLOSE
    if judged and _judged_conflict(a, b, judged, close):
        return "conflict"
    pairs = _claim_pairs(first, second)
    # The model can clear two single sentences, but overlooks one contradiction among many agreements.
    cleared = judged and pairs == [(a, b)] and _judged_harmless(a, b, judged)
    if not cleared and any(conflict(*pair, close) for pair in pairs):
        return "conflict"
    near = differ.overlap(a, b) >= _NEAR_IN_WORDS if cosine is None else cosine >= _NEAR
    return "related" if near else None


def is_certain(first: str, second: str) -> bool:
    """Whether a conflict is beyond doubt: the same words, but for a figure, a denial or an opposite.

    Rules cannot tell whether two names exclude each other, nor a contradiction from a paraphrase.
    """
    return any(_contradicts(*pair) for pair in _claim_pairs(first, second))


def may_repeat(first: str, second: str, score: float) -> bool:
    """Whether two texts are near enough for a person to ask if they say the same. `score` is that of `similar`."""
    if score < _CLOSE and overlap(first, second) < _CLOSE_IN_WORDS:
        return False
    return not (differ.values_differ(read(first[:LONGEST]), read(second[:LONGEST])) or is_certain(first, second))


def _contradicts(a: Claim, b: Claim) -> bool:
    if not a.words or (a.words, a.set_aside) != (b.words, b.set_aside) or not conflict(a, b, close=True):
        return False
    if differ.values_differ(a, b):
        many = a.active and a.verb in MANY_OBJECTS - NEEDS  # It supports 3.11, and it supports 3.12.
        return not (many or a.denied or b.denied)
    # Words that are moved about may turn a denial around: `A fails without B`, `A needs B`.
    in_order = [word for word in a.order if word != "not"] == [word for word in b.order if word != "not"]
    return in_order and (differ.opposed(a, b) or (a.denied != b.denied and "only" not in a.markers ^ b.markers))


def _claim_pairs(first: str, second: str) -> list[tuple[Claim, Claim]]:
    return [(read(one), read(other)) for one, other in own_pairs(sentences_in(first), sentences_in(second))]


def own_pairs(ones: list[str], others: list[str]) -> list[tuple[str, str]]:
    """A sentence that both texts have is agreed, whatever else they say."""
    ours, theirs = [*map(read, ones)], [*map(read, others)]
    only_ones, only_others = [a for a in ones if read(a) not in theirs], [b for b in others if read(b) not in ours]
    return list(product(only_ones[:_MOST_SENTENCES], only_others[:_MOST_SENTENCES]))


@lru_cache(maxsize=4096)
def sentences_in(text: str) -> list[str]:
    return sentences(one_line(_NUMBERING.sub("", text[:LONGEST])).replace("; ", ". "))


def _same(a: Claim, b: Claim) -> bool:
    return (
        bool(a.words)
        and (a.words, a.markers, a.denials, a.set_aside) == (b.words, b.markers, b.denials, b.set_aside)
        and sorted(a.quantities, key=kind) == sorted(b.quantities, key=kind)
        and all(a.slots[word] == b.slots[word] for word in a.slots.keys() & b.slots.keys())
        # Where there are several parts, a word that moves may now belong to another part.
        and (a.order == b.order or {"and", "but", ",", ";", "."}.isdisjoint(a.sequence + b.sequence))
        and not differ.roles_swapped(a, b)
        and not differ.one_edit(a, b)
    )


def conflict(a: Claim, b: Claim, close: bool) -> bool:
    if differ.apart(a, b) or differ.scattered(a, b):
        return False
    if differ.sets_aside(a, b) or differ.sets_aside(b, a) or differ.roles_swapped(a, b):
        return True
    contained = a.words <= b.words or b.words <= a.words
    if differ.values_differ(a, b):
        return contained or close or differ.overlap(a, b) >= (0.5 if a.verb == b.verb else 0.6)
    if differ.both_can_hold(a, b):
        return False
    if differ.denies(a, b) or differ.denies(b, a) or differ.opposed(a, b):
        return contained or close
    return not (a.denied or b.denied) and differ.replaced(a, b, close)


def _judged_same(a: Claim, b: Claim, judged: Judged) -> bool:
    """The model's word counts only where nothing looks like a correction."""
    if any(sign(a, b) for sign in _SIGNS_OF_CORRECTION):
        return False
    forward, backward = judged
    if min(forward.entailment, backward.entailment) > 0.5:
        return True
    # One way is enough if the fuller text adds little, and no condition or figure.
    full, brief = (a, b) if forward.entailment > backward.entailment else (b, a)
    return (
        max(forward.entailment, backward.entailment) > 0.8
        and max(forward.contradiction, backward.contradiction) < 0.5
        and not differ.apart(a, b)
        and len(full.words) - len(brief.words) <= 2
        and set(full.quantities) <= set(brief.quantities)
        and not (full.markers ^ brief.markers) & {"if", "only", "some", "or"}
    )


def _judged_harmless(a: Claim, b: Claim, judged: Judged) -> bool:
    """The model misses some changed figures and small edits, so its word does not count there."""
    return max(way.contradiction for way in judged) < 0.1 and not (differ.values_differ(a, b) or differ.one_edit(a, b))


def _judged_conflict(a: Claim, b: Claim, judged: Judged, close: bool) -> bool:
    """The model often finds that claims about different things contradict, so the rules must agree on the thing."""
    contradiction = min(way.contradiction for way in judged)
    if contradiction < 0.5 or differ.apart(a, b) or differ.both_can_hold(a, b):
        return False
    comparable = a.verb == b.verb or {a.verb, b.verb} & VAGUE or a.changed or b.changed or differ.values_differ(a, b)
    return close or (bool(comparable or contradiction > 0.99) and not differ.scattered(a, b))
