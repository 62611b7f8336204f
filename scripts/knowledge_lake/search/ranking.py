"""Search: entries ranked by their words and, where the model can be used, by their meaning."""

import math
from typing import TYPE_CHECKING

from knowledge_lake.search import Allow, Hit, Row, allowed, best, model
from knowledge_lake.search.matching import Matcher
from knowledge_lake.search.meaning import Meaning
from knowledge_lake.search.postings import Postings
from knowledge_lake.search.scoring import MODEL, WORD_VECTORS, Question
from knowledge_lake.text.words import terms

if TYPE_CHECKING:
    from knowledge_lake.search.encoder import Vectors

_LONGEST_TEXT = 16_000  # characters
_SHORTLIST = 20
_SAME_CONTEXT = 0.06
_LEAST_COSINE = 0.2  # for an entry that shares no word with the text


def by_words(postings: Postings, meaning: Meaning, text: str, *, limit: int, allow: Allow, exact: bool) -> list[Hit]:
    """Ranked without running the model. `exact` makes ties reproducible."""
    question, rows = _shortlist(postings, meaning, text, limit, allow, exact=exact)
    vectors = meaning.vectors([row.key for row in rows])
    scores = {
        match.row: match.score(question.likeness(match, vectors.get(match.row.key)), WORD_VECTORS)
        for match in map(question.match, rows)
    }
    return best(_with_context(scores), limit)


def by_meaning(postings: Postings, meaning: Meaning, text: str, *, limit: int, allow: Allow) -> list[Hit]:
    """Ranked by words and the model together."""
    from knowledge_lake.search.vectors import Space

    space = Space(postings, meaning)
    question, rows = _shortlist(postings, meaning, text, limit, allow)
    (vector,) = model.embed([text])
    # What all of a store's texts have in common tells nothing about which one is meant.
    aim = vector - space.centre()
    rows = list({*rows, *space.closest(aim, max(_SHORTLIST, limit), allow)})
    vectors = space.vectors([row.key for row in rows])
    scored = zip(map(question.match, rows), (vectors @ aim).tolist(), (vectors @ vector).tolist(), strict=True)
    scores = {
        match.row: match.score(likeness, MODEL)
        for match, likeness, cosine in scored
        if match.coverage or cosine >= _LEAST_COSINE
    }
    return best(_with_context(scores), limit)


def by_cosine(
    postings: Postings, meaning: Meaning, text: str, vector: "Vectors", *, limit: int, allow: Allow
) -> list[Hit]:
    """Scored by the model's cosine alone."""
    from knowledge_lake.search.vectors import Space

    space = Space(postings, meaning)
    rows = space.closest(vector, max(limit, 1), allow)
    if not meaning.covered([postings.totals().digest]):  # An entry added a moment ago is the likeliest duplicate.
        rows += _shortlist(postings, meaning, text, limit, allow)[1]
    cosines = (space.vectors([row.key for row in rows]) @ vector).tolist()
    return best((Hit(row.id, round(cosine, 6)) for row, cosine in zip(rows, cosines, strict=True)), limit)


def by_overlap(postings: Postings, text: str, *, limit: int, allow: Allow) -> list[Hit]:
    """Scored by the cosine of the two sets of terms, so a long entry that merely contains the text is not its twin."""
    rows = _shortlist(postings, Meaning(), text, limit, allow)[1]
    texts, asked = postings.texts([row.key for row in rows]), set(terms(text))
    held = ((row.id, set(terms(texts.get(row.key, "")))) for row in rows)
    hits = (Hit(id_, round(len(asked & own) / math.sqrt(len(asked) * len(own)), 6)) for id_, own in held if asked & own)
    return best(hits, limit)


def _with_context(scores: dict[Row, float]) -> list[Hit]:
    """Entries from the same topic and day as the best one tend to be about the same thing."""
    if not scores:
        return []
    top = max(scores, key=lambda row: (scores[row], row.context))
    return [
        Hit(row.id, round(score + _SAME_CONTEXT * (row.context == top.context), 6)) for row, score in scores.items()
    ]


def _shortlist(
    postings: Postings, meaning: Meaning, text: str, limit: int, allow: Allow, *, exact: bool = False
) -> tuple[Question, list[Row]]:
    found = terms(text[:_LONGEST_TEXT])
    matcher = Matcher(postings, meaning, found)
    question, size = matcher.question(found), max(_SHORTLIST, limit)
    return question, allowed(matcher.candidates(question, size, math.inf, whole_ties=exact), allow, size)
