"""Which likenesses between two lines of one batch are worth a reviewer's time.

Lines that were written together share headings, words and form, so a likeness means less than it does elsewhere.
"""

import re
from os.path import commonprefix

from knowledge_lake.facts.similarity import differences as differ
from knowledge_lake.facts.similarity.claims import Claim, read
from knowledge_lake.facts.similarity.relations import LONGEST, conflicts

_SHORT = 8  # words that carry meaning. Short texts can say one thing in wholly different words.
_VALUE = 2  # words. After a label, as in `Database: MySQL`, so few are its value.
_LEAD_IN = re.compile(r".*(?::\s|\|[^|]*\) )", re.DOTALL)  # It may end with the head of a table.
_ENTRY = re.compile(r"(`[^`]+`|[^\s`]+(?: [^\s`]+)?)(?: \([^)]*\))?(?: [-–—→|] |: (?=`))")
_CODE = re.compile(r"`([^`\n]+)`")


def may_clash(first: str, second: str) -> bool:
    """Whether two texts that read as a conflict disagree about one and the same thing."""
    own = _own_parts(first, second)
    if _other_entries(*own):
        return False
    if all(len(read(text).words) <= _VALUE for text in own) and own[0] != first:
        return True
    least = 0.4 if _are_short(*own) else 0.5
    return any(_one_matter(*pair, least) for pair in conflicts(*own))


def may_match(first: str, second: str) -> bool:
    """Whether either could stand for the other, as a mention of a subject cannot for a paragraph on it."""
    first, second = _own_parts(first, second)
    ours, theirs = set(_CODE.findall(first)), set(_CODE.findall(second))
    if (ours and theirs and ours.isdisjoint(theirs)) or _other_entries(first, second):
        return False
    return _are_short(first, second) or differ.overlap(read(first), read(second)) >= 0.5


def _are_short(*texts: str) -> bool:
    sizes = [len(read(text).words) for text in texts]
    return max(sizes) <= min(_SHORT, 2 * min(sizes) + 1)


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
    return read(first[one.end() :]).words != read(second[other.end() :]).words  # Else they are rivals for one role.


def _one_matter(a: Claim, b: Claim, least: float) -> bool:
    """In long texts, a few words in common and a `not` somewhere are chance."""
    fewer = min(len(a.words), len(b.words))
    return differ.overlap(a, b) >= least or len(a.words & b.words) >= max(3, 0.75 * fewer)
