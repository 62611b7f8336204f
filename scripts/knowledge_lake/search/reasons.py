"""What recall made of each entry, in plain words."""

from knowledge_lake.search.recall import Considered
from knowledge_lake.text.words import stem, words

_MOST_WORDS = 6
_TELLING = 0.6  # the evidence of a word that is rare, both in the store and in programming


def reasons(near: list[Considered], prompt: str) -> dict[str, str]:
    """By id, nearest first. An entry is told of by the sentence that it answers best."""
    spelled = {stem(word): word for word in reversed(words(prompt[:8000]) + words(prompt[-8000:]))}
    found: dict[str, str] = {}
    for each in sorted(near, key=lambda each: (not each.given, -each.relevance, each.id)):
        found.setdefault(each.id, f"{_shared(each, spelled)}: {_verdict(each)}")
    return found


def _shared(entry: Considered, spelled: dict[str, str]) -> str:
    evidence = entry.match.evidence
    same = sorted(evidence.keys() & spelled, key=lambda term: (-evidence[term], term))[:_MOST_WORDS]
    if not same:
        return "has only words that are like the prompt's"
    common = "" if evidence[same[0]] >= _TELLING else " (common here or in any project)"
    return f"shares {', '.join(f'“{spelled[term]}”' for term in same)}{common} with the prompt"


def _verdict(entry: Considered) -> str:
    if entry.relevance < 1:
        return f"{max(int(entry.relevance * 100), 0)}% of the evidence needed"
    enough = f"{entry.relevance:.1f} times the evidence needed"
    return enough if entry.given else f"{enough}, but {entry.best} answers the same sentence better"
