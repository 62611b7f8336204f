"""Which passages are standing rules. A pin costs tokens in every conversation, whatever that is about."""

import re

from knowledge_lake.text.names import names
from knowledge_lake.transfer.passages import Passage
from knowledge_lake.transfer.wording import subject_words

ASKED_FOR = 99  # The rank of what is no rule, but stands in a short file that its author marked as always on.
_LONGEST, _LONGEST_CHECKLIST = 240, 320
_BEFORE_HANDING_IN = re.compile(r"(?i)\bbefore (\w+ ){0,2}(commit|push|submit|PRs?\b|pull request)")
_FIRM = r"\W*(?:never|always|do not|don.t|avoid|no(?![\w-]))\b"
_FIRM_START = re.compile(rf"(?i)(?:[\w ]{{1,25}}: )?{_FIRM}")
_LIST_OF_RULES = re.compile(rf"(?i){_FIRM}( \w+){{0,2}}\W*")  # Such as "Never do these".
_SHOUTED = re.compile(r"\W*(NEVER|ALWAYS|(DO|Do) NOT|DON.T|CRITICAL|IMPORTANT)\b")
_FIRM_LATER = re.compile(rf"(?i)[.;—] {_FIRM}|\bmust\b")
_ORDER = re.compile(r"(?i)\W*(use|prefer|keep|write|follow)\b(?![^.]*:)")
_CONDITION = re.compile(r"(?i)\W*(when|if|for|while|in|adding|creating|modifying|.*[ -]specific)\b")
# Read without what stands around it, the rule is about nothing.
_POINTS_AWAY = re.compile(r"(?i)\b(above|below|this (file|section)|here)\b")


def rank(passage: Passage, body: str, above: list[str]) -> int | None:
    """Lower ranks are pinned first. `above` are the headings, lead-ins and names that may tell its subject.

    The narrower its subject, the firmer a rule must be. One that names a file arrives when the agent opens that.
    """
    if len(body) > _LONGEST_CHECKLIST or _POINTS_AWAY.search(passage.text):
        return None
    nearest = ("", *passage.headings, *passage.leads)[-1]
    if "`" in body and _BEFORE_HANDING_IN.search(f"{nearest} {passage.text}"):
        return 0  # Every task ends with these commands, and at `git commit` it is too late to be told.
    if len(body) > _LONGEST or "```" in body:
        return None
    if any(map(_CONDITION.match, (*above, passage.text))):
        return None
    subjects = len(subject_words(" ".join(above))) + 2 * sum(kind == "path" for kind, _ in names(passage.text))
    if _SHOUTED.match(passage.text):
        return min(subjects, 2) if subjects <= 4 else None
    if _FIRM_START.match(passage.text) or _LIST_OF_RULES.fullmatch(nearest):
        return subjects if subjects <= 2 else None
    if (subjects <= 1 and _FIRM_LATER.search(passage.text)) or (subjects == 0 and _ORDER.match(passage.text)):
        return 3
    return None
