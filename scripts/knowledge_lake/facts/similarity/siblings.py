"""Comparing the lines of one batch, or of instruction files.

They share headings, words and form, and nearly all were meant to hold together. The sentence model finds most of them
close, so only their words are compared, and only a small difference counts.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice
from math import log, sqrt
from os.path import commonprefix

from knowledge_lake.facts import places
from knowledge_lake.facts.model import GATHERED, Fact
from knowledge_lake.facts.similarity import differences as differ
from knowledge_lake.facts.similarity.claims import read
from knowledge_lake.facts.similarity.relations import (
    LONGEST,
    conflict,
    is_certain,
    overlap,
    own_pairs,
    relate,
    sentences_in,
)
from knowledge_lake.text.words import stem, terms

_SHORTLIST = 6
_ALIKE = 0.7  # of their words
_LEAD_IN = re.compile(r".*(?::\s|\|[^|]*\) )", re.DOTALL)  # It may end with the head of a table.
_ENTRY = re.compile(r"(`[^`]+`|[^\s`]+(?: [^\s`]+)?)(?: \([^)]*\))?(?: [-–—→|] |: (?=`))")
_CODE = re.compile(r"`([^`\n]+)`")
_CODE_OR_WORD = re.compile(r"`[^`]+`|\w+(?:[-./]\w+)*")
_SAMPLE_OR_REMARK = re.compile(r"```.*?(?:```|\Z)| \([^()]*\)", re.DOTALL)
_PAUSE = re.compile(r"\.?(?:\n *(?:- |\d+\. )?| [-–—]+ )")


class Batch:
    """Facts by their words."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._holders: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for at, fact in enumerate(facts):
            own = _terms(fact)
            for term in own:
                self._holders[term].append((at, 1 / sqrt(len(own))))

    def near(self, fact: Fact) -> list[Fact]:
        """The others that have most of its rare words, among those that can apply to the same file."""
        scores: dict[int, float] = defaultdict(float)
        for holders in filter(None, map(self._holders.get, _terms(fact))):
            rarity = log(1 + len(self._facts) / len(holders))
            for at, weight in holders:
                scores[at] += rarity * weight
        ranked = (self._facts[at] for at in sorted(scores, key=lambda at: -scores[at]))
        meeting = (other for other in ranked if other.id != fact.id and places.overlap(fact.paths, other.paths))
        return list(islice(meeting, _SHORTLIST))


def _terms(fact: Fact) -> list[str]:
    return list(dict.fromkeys(terms(fact.without_heading()[:LONGEST])))


def are_siblings(fact: Fact, other: Fact) -> bool:
    """Whether both are from instruction files, or were gathered together."""
    imported = all("passage" in (each.extra or {}) for each in (fact, other))
    return imported or (fact.provenance == GATHERED == other.provenance and fact.proposal == other.proposal)


def relation(fact: Fact, other: Fact) -> str:
    """Besides those of `relate`: unsure, for a possible conflict, and near, for a possible repeat."""
    whole, bare = (fact.body, other.body), (fact.without_heading(), other.without_heading())
    alike = overlap(*bare)
    if alike >= _ALIKE and relate(*whole) == "duplicate":
        return "duplicate"
    if fact.provenance == GATHERED == other.provenance:  # They all held at once, however they read.
        return "related"
    one_file = fact.source is not None and fact.source == other.source
    # In one file, a label stands before a list. A file for another folder may give it a value of its own.
    clash = may_clash(*bare, one_value=not one_file and [*fact.paths] == [*other.paths])
    if clash or (alike == 1 and _is_denied(fact) != _is_denied(other)):  # As by the heading "Don't".
        return "conflict" if is_certain(*whole) else "unsure"
    return "near" if not one_file and may_match(*bare) else "related"


def _is_denied(fact: Fact) -> bool:
    return read(fact.body[:LONGEST]).denied


def may_clash(first: str, second: str, *, one_value: bool = True) -> bool:
    """Whether two texts seem to disagree about one and the same thing. `one_value` says that a label has only one."""
    own = _own_parts(first, second)
    if _other_entries(*own):
        return False
    if one_value and own[0] != first[:LONGEST] and _other_values(*own):
        return True
    pairs = own_pairs(*map(_statements, own))
    least = 1 if len(pairs) == 1 else 2  # A part of a text may leave its subject to the rest.
    return any(_one_point(*pair, least) for pair in pairs)


def may_match(first: str, second: str) -> bool:
    """Whether either could stand for the other, as a mention of a subject cannot for a paragraph on it."""
    first, second = _own_parts(first, second)
    ours, theirs = set(_CODE.findall(first)), set(_CODE.findall(second))
    if (ours and theirs and ours.isdisjoint(theirs)) or _other_entries(first, second):
        return False
    return overlap(first, second) >= _ALIKE


def _own_parts(first: str, second: str) -> tuple[str, str]:
    """Without the lead-in that both have."""
    lead = _LEAD_IN.match(commonprefix([first[:LONGEST], second[:LONGEST]]))  # noqa: RUF071  (They are no paths.)
    start = lead.end() if lead else 0
    return first[start:LONGEST], second[start:LONGEST]


def _other_entries(first: str, second: str) -> bool:
    """Whether they describe two things, as in `api.py - HTTP clients` and `events.py - Event clients`."""
    one, other = _ENTRY.match(first), _ENTRY.match(second)
    if not (one and other) or one[1].casefold() == other[1].casefold():
        return False
    return overlap(first[one.end() :], second[other.end() :]) < 1  # Else they are rivals for one role.


def _other_values(first: str, second: str) -> bool:
    """Whether what follows a label differs in its first word or piece of code, and in nothing else."""
    ours, theirs = _tokens(first), _tokens(second)
    return ours[:1] != theirs[:1] and ours[1:] == theirs[1:]


def _tokens(text: str) -> list[str]:
    return [stem(token) for token in _CODE_OR_WORD.findall(text.lower())]


def _statements(text: str) -> list[str]:
    """Each sentence, item and clause, without samples of code and remarks in brackets."""
    return sentences_in(_PAUSE.sub(". ", _SAMPLE_OR_REMARK.sub("", text)))


def _one_point(first: str, second: str, least: int) -> bool:
    """Whether they have `least` words in common, and agree on all but one point."""
    a, b = read(first), read(second)
    only_a, only_b, shared = a.words - b.words, b.words - a.words, a.words & b.words
    if len(shared) < least or ("not" in a.order and "not" in b.order):
        return False
    if a.denied != b.denied:
        # A ban on less than the other allows is an exception to it: `Use literals`, `Use no spaces in literals`.
        is_wider = not (only_a if a.denied else only_b)
        return is_wider and len(only_a | only_b) < len(shared)
    if differ.sets_aside(a, b) or differ.sets_aside(b, a) or differ.values_differ(a, b):
        alike = len(only_a | only_b) <= len(shared)
    else:
        alike = a.verb == b.verb and bool(only_a) == bool(only_b) and only_a <= a.names and only_b <= b.names
    if alike and conflict(a, b, close=True):
        return True
    swapped = _swapped(_tokens(first), _tokens(second))
    return "`" in swapped or (bool(terms(swapped)) and not differ.both_can_hold(a, b))


def _swapped(ours: list[str], theirs: list[str]) -> str:
    """The tokens that were replaced, if they are in one short stretch. Either text may have more at an end."""
    edits = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    kept = sum(end - start for kind, start, end, *_ in edits if kind == "equal")
    swaps = [edit for edit in edits if edit[0] == "replace"]
    if len(swaps) != 1 or any(kind in ("insert", "delete") for kind, *_ in edits[1:-1]):
        return ""
    _, start, end, other_start, other_end = swaps[0]
    if start == 0 or max(end - start, other_end - other_start) > min(kept // 3, 2):  # At 0, it is another subject.
        return ""
    return " ".join(ours[start:end] + theirs[other_start:other_end])
