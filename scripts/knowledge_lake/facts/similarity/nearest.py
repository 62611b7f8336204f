"""The facts that a text repeats, contradicts or resembles: the index shortlists, and rules judge."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from heapq import nlargest
from typing import Any, NamedTuple

from knowledge_lake.facts import meaning
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.places import overlap
from knowledge_lake.facts.similarity import relations
from knowledge_lake.facts.stores import OpenStore
from knowledge_lake.search import model
from knowledge_lake.store.index import Index

_SHORTLIST = 10  # or the limit, if that is more
_JUDGED = 5  # The inference model reads only each text's nearest facts.


class _Pair(NamedTuple):
    text: str
    fact: Fact
    score: float
    cosine: float | None

    @property
    def texts(self) -> tuple[str, str]:
        return self.text, self.fact.body


class _Pool:
    """The facts that apply at one place. A batch compares each with each, which takes too long pair by pair."""

    def __init__(self, facts: Sequence[Fact], place: Sequence[str], vectors: dict[str, Any]) -> None:
        meeting = {paths for paths in {tuple(fact.paths) for fact in facts} if overlap(place, paths)}
        self._facts, self._vectors = [fact for fact in facts if tuple(fact.paths) in meeting], vectors
        self._read = [fact for fact in self._facts if fact.body in vectors]
        self._unread = [fact for fact in self._facts if fact.body not in vectors]
        if self._read:
            import numpy as np

            self._rows = np.array([vectors[fact.body] for fact in self._read])

    def near(self, text: str, count: int) -> list[Fact]:
        """The nearest by meaning, and all that the model cannot compare with `text`."""
        if text not in self._vectors or len(self._read) <= count:
            return self._facts
        nearest = (-(self._rows * self._vectors[text]).sum(axis=1)).argsort(kind="stable")[:count]
        return [*(self._read[at] for at in nearest), *self._unread]


def similar(
    workspace: OpenStore,
    texts: Sequence[str],
    *,
    limit: int = 5,
    judge: bool = False,
    others: Sequence[Fact] = (),
    paths: Sequence[Sequence[str]] = (),
) -> list[list[Fact]]:
    """For each text, the nearest served facts of this store and of `others`, with their `score` and `relation`.

    They come nearest first. Unrelated facts are left out, and `limit` drops related ones before duplicates and
    conflicts. With `judge`, raises KnowledgeError unless that extra and its model can be had. `paths` has each
    text's own; a fact that applies only elsewhere is left out.
    """
    meaning.learn(workspace)
    width = max(limit, _SHORTLIST)
    places = [tuple(each) for each in paths] or [()] * len(texts)
    served = workspace.read(lambda catalog: _served(catalog, texts, places, width))
    vectors = _kept_vectors(workspace, [fact.body for fact in others])
    wanted = [*texts, *(fact.body for facts in served for fact in facts)]
    readable = _readable(text for text in wanted if text not in vectors)
    vectors |= workspace.read(lambda catalog: catalog.text.vectors(readable)) if readable else {}
    others_at = {place: _Pool(others, place, vectors) for place in set(places)}
    shortlists = []
    for text, place, facts in zip(texts, places, served, strict=True):
        found = (*(each for each in facts if overlap(place, each.paths)), *others_at[place].near(text, 2 * width))
        pairs = (_pair(text, fact, vectors) for fact in found)
        shortlists.append(nlargest(2 * width, pairs, key=lambda pair: pair.score))
    judged = _judged(shortlists) if judge else {}
    return [_listed(shortlist, judged, limit) for shortlist in shortlists]


def _served(catalog: Catalog, texts: Sequence[str], places: Sequence[Sequence[str]], limit: int) -> list[list[Fact]]:
    # Twice as many where some may be of other places, which are left out later.
    nearest = catalog.text.nearest(texts, limit=limit * (2 if any(places) else 1), allow=catalog.allow())
    # The index knows nothing of a text without words, but its exact repeat is still a duplicate.
    repeats = ([fact.id for fact in catalog.repeats(text)] for text in texts)
    return [catalog.served([*exact, *(hit.id for hit in hits)]) for exact, hits in zip(repeats, nearest, strict=True)]


def _readable(texts: Iterable[str]) -> list[str]:
    """The texts that the model can read, if there is a model."""
    return list(filter(model.reads, dict.fromkeys(texts))) if model.installed() else []


def _kept_vectors(workspace: OpenStore, texts: Sequence[str]) -> dict[str, Any]:
    """Vectors that are kept until the next call. Each report compares with all pending claims, and few are new."""
    if not (texts := _readable(texts)):
        return {}
    from knowledge_lake.search.vectors import remembered

    with closing(Index(workspace.index_dir / "pending-1.db", lambda db: None)) as index:
        return index.run(lambda: remembered(index.db, {text: text for text in texts}))


def _pair(text: str, fact: Fact, vectors: dict[str, Any]) -> _Pair:
    if text in vectors and fact.body in vectors:
        cosine = min(float(vectors[text] @ vectors[fact.body]), 1.0)
        return _Pair(text, fact, cosine, cosine)
    return _Pair(text, fact, relations.overlap(text, fact.body), None)


def _judged(shortlists: list[list[_Pair]]) -> dict[tuple[str, str], relations.Judged]:
    from knowledge_lake.facts.similarity.judge import infer

    nearest = (pair for shortlist in shortlists for pair in shortlist[:_JUDGED])
    pairs = [pair.texts for pair in nearest if relations.worth_judging(*pair.texts, pair.cosine)]
    return dict(zip(pairs, infer(pairs), strict=True))


def _listed(shortlist: list[_Pair], judged: dict[tuple[str, str], relations.Judged], limit: int) -> list[Fact]:
    facts = [
        pair.fact._replace(score=pair.score, relation=relation)
        for pair in shortlist
        if (relation := relations.relate(*pair.texts, pair.cosine, judged.get(pair.texts)))
    ]
    kept = sorted(facts, key=lambda fact: fact.relation == "related")[:limit]
    return sorted(kept, key=lambda fact: -fact.score)
