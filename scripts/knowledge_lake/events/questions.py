"""Reading a question: what it is about, and whether it asks what is wrong, how something stands, or what came last."""

import re
from collections.abc import Callable
from typing import NamedTuple

from knowledge_lake.events import importance
from knowledge_lake.events.wording import terms_of
from knowledge_lake.text.words import terms

# They ask for events in general; an event that happens to hold one is no better an answer.
_GENERAL = frozenset(
    terms("""happen going recent recently latest last newest lately currently current right event need attention focus
    look know tell show give catch miss summary summarize summarise overview important urgent matter worry first thing
    everything""")
)
# They ask how things stand, which an event's state tells better than its words do.
_STANDING = frozenset(
    terms_of("""still status state open unresolved outstanding ongoing active fire broken wrong problem trouble fail
    failure down red green ok okay fine healthy pass fixed resolved recovered""")
)
# People and tools have different words for one kind of event. The words on the left also find those on the right.
_KINDS = {
    "test spec": "ci suite test job",
    "build ci pipeline": "ci build workflow job pipeline",
    "deploy deployment release ship rollout": "deploy deployment release rollout",
    "version": "deploy deployment release revision tag",
    "rollback revert roll": "rollback revert roll",
    "incident alert page alarm": "incident alert alarm",
    "error exception crash": "error exception crash panic",
    "pr mr": "pull merge",
    "security vulnerability cve": "security vulnerability cve advisory",
    "cert certificate tls ssl": "cert certificate tls ssl",
    "db database": "db database",
    "prod production": "prod production",
    "meeting calendar": "meeting calendar",
    "edit": "editor ide file",
}
_KINDRED = {term: terms(others) for asked, others in _KINDS.items() for term in terms(asked)}
_KINDRED_SHARE = 0.3
_LATEST = re.compile(r"\b(?:last|latest|newest|most recent(?:ly)?)\b")
_ABOUT_ONE = re.compile(r"\W*(?:is|are|was|were|has|have|did|does|do|how|why)\b(?! (?:there|any))")


class Question(NamedTuple):
    """`subject` and `standing` give each term's share. Those of `standing` count only beside one of the subject."""

    subject: dict[str, float]
    standing: dict[str, float]
    weigh: Callable[[str, str, int], float]
    latest: bool = False


def read(text: str) -> Question:
    lower = text.lower()
    if "work" in lower:
        text = re.sub(r"(?i)\bwork(?:ing|ed)? on\b", "editing", text)
    subject: dict[str, float] = {}
    standing: dict[str, float] = {}
    for term in terms_of(text):
        if term not in _GENERAL:
            (standing if term in _STANDING else subject)[term] = 1.0
            for other in _KINDRED.get(term, ()):
                subject.setdefault(other, _KINDRED_SHARE)
    if not standing:
        weigh = importance.incidental
    else:
        weigh = importance.notable if _ABOUT_ONE.match(lower) else importance.pressing
    return Question(subject, standing, weigh, ("st" in lower) and bool(_LATEST.search(lower)))
