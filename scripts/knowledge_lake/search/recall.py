"""Recall: the few entries that bear on a prompt, or none. Needs no model."""

import math
from itertools import chain
from typing import NamedTuple

from knowledge_lake.search import Allow, Row, allowed
from knowledge_lake.search.languages import without_grammar
from knowledge_lake.search.matching import Matcher
from knowledge_lake.search.meaning import Meaning
from knowledge_lake.search.postings import Postings
from knowledge_lake.search.scoring import WORD_VECTORS, Match, Question
from knowledge_lake.text.words import sentences, terms

_LONGEST_PROMPT = 16_000  # characters
_LONGEST_QUESTION = 32  # terms
_MOST_QUESTIONS = 6
_SHORTLIST = 20
_POSTINGS = 16_000  # read per prompt, or a third of the store's size if that is more
# Once the best entry bears on a question, the others that are given with it are nearly as good.
_MARGIN = 0.16


class Considered(NamedTuple):
    """An entry beside one sentence of a prompt. `best` is the id of the entry that ranks first for that sentence."""

    score: float
    relevance: float
    id: str
    match: Match
    best: str = ""
    given: bool = False


def weigh(
    postings: Postings, meaning: Meaning, text: str, *, limit: int, allow: Allow, exact: bool
) -> list[Considered]:
    """Each sentence is asked alone, since the rest of a prompt would drown it. `exact` makes ties reproducible."""
    parts = _parts(text)
    matcher = Matcher(postings, meaning, chain.from_iterable(parts))
    questions = [matcher.question(part) for part in parts]
    if not questions or not matcher.size:
        return []
    budget = max(_POSTINGS, matcher.size // 3)
    if len(questions) > _MOST_QUESTIONS:
        share = 4 * budget / len(questions)
        questions = sorted(questions, key=lambda question: -_promise(matcher, question, share, exact))[:_MOST_QUESTIONS]
    near, size = [], max(_SHORTLIST, limit)
    for question in questions:
        batches = matcher.candidates(question, size, budget / math.sqrt(len(questions)), whole_ties=exact)
        rows = allowed(batches, allow, max(size // 2, limit))
        vectors = meaning.vectors([row.key for row in rows])
        near += _answers([_weighed(question, row, vectors.get(row.key), len(parts)) for row in rows])
    return near


def _weighed(question: Question, row: Row, vector: bytes | None, questions: int) -> Considered:
    match = question.match(row)
    score = match.score(question.likeness(match, vector), WORD_VECTORS)
    return Considered(score, question.relevance(match, score, questions), row.id, match)


def _answers(near: list[Considered]) -> list[Considered]:
    if not near:
        return []
    top = max(near)
    least = top.score - _MARGIN if top.relevance >= 1 else math.inf
    return [each._replace(best=top.id, given=each.score >= least and each.relevance >= 1) for each in near]


def _parts(text: str) -> list[tuple[str, ...]]:
    """The terms of each sentence, and of the whole if it is short. A long prompt gives its start and its end."""
    if len(text) > _LONGEST_PROMPT:
        text = f"{text[: _LONGEST_PROMPT // 2]}\n{text[-_LONGEST_PROMPT // 2 :]}"
    split = [tuple(terms(without_grammar(sentence))) for sentence in sentences(text)]
    parts = [found[at : at + _LONGEST_QUESTION] for found in split for at in range(0, len(found), _LONGEST_QUESTION)]
    whole = tuple(chain.from_iterable(parts))
    return list(dict.fromkeys([*parts, whole] if 0 < len(whole) <= _LONGEST_QUESTION else parts))


def _promise(matcher: Matcher, question: Question, budget: float, exact: bool) -> float:
    """A quick guess at the relevance of the question's best entry."""
    rows = next(matcher.candidates(question, 3, budget, whole_ties=exact), [])
    return max((_weighed(question, row, None, 1).relevance for row in rows), default=0)
