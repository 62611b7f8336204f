"""The facts that a text repeats, contradicts or resembles: the index shortlists, and rules judge."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from heapq import nlargest
from itertools import islice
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
    """Facts that the index does not have. There may be thousands, which takes too long pair by pair."""

    def __init__(self, facts: Sequence[Fact], vectors: dict[str, Any]) -> None:
        self._facts, self._vectors = facts, vectors
        self._read = [fact for fact in facts if fact.body in vectors]
        self._unread = [fact for fact in facts if fact.body not in vectors]
        if self._read:
            import numpy as np

            self._rows = np.array([vectors[fact.body] for fact in self._read])

    def near(self, text: str, place: Sequence[str], count: int) -> Iterable[Fact]:
        """The nearest by meaning that apply at `place`, and all that the model cannot compare with `text`."""
        if text not in self._vectors or not self._read:
            return _at(place, self._facts)
        order = (-(self._rows * self._vectors[text]).sum(axis=1)).argsort(kind="stable")
        return [*islice(_at(place, (self._read[at] for at in order)), count), *_at(place, self._unread)]


def _at(place: Sequence[str], facts: Iterable[Fact]) -> Iterable[Fact]:
    return (fact for fact in facts if overlap(place, fact.paths))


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
    places = paths or [()] * len(texts)
    vectors = (
        _kept_vectors(workspace, [*texts, *(fact.body for fact in others)]) if others else _vectors(workspace, texts)
    )
    # Twice as many where some may be of other places, which are left out below.
    served = workspace.read(lambda catalog: _served(catalog, texts, vectors, width * (2 if any(places) else 1)))
    vectors |= _vectors(workspace, [fact.body for facts in served for fact in facts if fact.body not in vectors])
    pool, shortlists = _Pool(others, vectors), []
    for text, place, facts in zip(texts, places, served, strict=True):
        found = (*_at(place, facts), *pool.near(text, place, 2 * width))
        pairs = (_pair(text, fact, vectors) for fact in found)
        shortlists.append(nlargest(2 * width, pairs, key=lambda pair: pair.score))
    judged = _judged(shortlists) if judge else {}
    return [_listed(shortlist, judged, limit) for shortlist in shortlists]


def _served(catalog: Catalog, texts: Sequence[str], vectors: dict[str, Any], limit: int) -> list[list[Fact]]:
    nearest = catalog.text.nearest(texts, limit=limit, allow=catalog.allow(), known=vectors)
    # The index knows nothing of a text without words, but its exact repeat is still a duplicate.
    repeats = ([fact.id for fact in catalog.repeats(text)] for text in texts)
    return [catalog.served([*exact, *(hit.id for hit in hits)]) for exact, hits in zip(repeats, nearest, strict=True)]


def _readable(texts: Iterable[str]) -> list[str]:
    """The texts that the model can read, if there is a model."""
    return list(filter(model.reads, dict.fromkeys(texts))) if model.installed() else []


def _vectors(workspace: OpenStore, texts: Sequence[str]) -> dict[str, Any]:
    readable = _readable(texts)
    return workspace.read(lambda catalog: catalog.text.vectors(readable)) if readable else {}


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
    pairs = [pair.texts for pair in nearest if pair.score >= relations.FAR]
    return dict(zip(pairs, infer(pairs), strict=True))


def _listed(shortlist: list[_Pair], judged: dict[tuple[str, str], relations.Judged], limit: int) -> list[Fact]:
    facts = [
        pair.fact._replace(score=pair.score, relation=relation)
        for pair in shortlist
        if (relation := relations.relate(*pair.texts, pair.cosine, judged.get(pair.texts)))
    ]
    kept = sorted(facts, key=lambda fact: fact.relation == "related")[:limit]
    return sorted(kept, key=lambda fact: -fact.score)
