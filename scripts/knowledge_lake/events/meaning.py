"""Ranking by dense embeddings. Events are embedded when a question needs them, so ingest never waits for a model."""

import math
from abc import ABC, abstractmethod
from array import array
from typing import TYPE_CHECKING

import numpy as np

from knowledge_lake.events.drafts import stored_data
from knowledge_lake.events.embedders import Vectors, embedder
from knowledge_lake.events.index import Index
from knowledge_lake.events.journal import Journal, condition
from knowledge_lake.events.model import REINFORCEMENT, Filter, Hit, fields, joined
from knowledge_lake.events.settings import Settings

if TYPE_CHECKING:
    from knowledge_lake.events.postgres import PostgresJournal

_BATCH = 128
_LONGEST_TEXT = 2000
_UNEMBEDDED = f"""SELECT seq, type, data FROM knowledge_events AS event WHERE seq > ? AND seq <= ? AND count > 0
AND NOT EXISTS (SELECT 1 FROM knowledge_vectors WHERE seq = event.seq AND model = ?) ORDER BY seq LIMIT {_BATCH}"""
# The event may have gone while it was being embedded.
_SAVE = "INSERT INTO knowledge_vectors SELECT seq, ?, {} FROM knowledge_events WHERE seq = ? ON CONFLICT DO NOTHING"
_SIMILAR = """SELECT * FROM knowledge_events JOIN (
    SELECT seq, -(vector <#> ?::vector) AS similarity FROM knowledge_vectors WHERE model = ? OFFSET 0) AS near
USING (seq) WHERE similarity >= ? AND similarity > 0"""


class Meaning(ABC):
    """Vectors are stored per model, so a change of model embeds again and a change back costs nothing."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal, self._settings = journal, settings
        self._embedder = embedder(settings)
        self._model, self._embedded = "", 0

    def _question(self, text: str) -> Vectors:
        vector: Vectors = self._embedder.embed([text[:_LONGEST_TEXT]])[0]
        # A server can change what it runs under one name.
        if (model := f"{self._embedder.name} {len(vector)}") != self._model:
            self._model, self._embedded = model, 0
        return vector

    @abstractmethod
    def matching(self, text: str, limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events among those that are at least `min_similarity` similar."""

    @abstractmethod
    def _save(self, seq: int, vector: Vectors) -> None: ...

    def _embed_up_to(self, last: int) -> None:
        while self._embedded < last:
            rows = self._journal.run(_UNEMBEDDED, (self._embedded, last, self._model))
            if rows:
                texts = [f"{type} {joined(fields(stored_data(data)))}"[:_LONGEST_TEXT] for _, type, data in rows]
                vectors = self._embedder.embed(texts)
                with self._journal:
                    for row, vector in zip(rows, vectors, strict=True):
                        self._save(row[0], vector)
            self._embedded = rows[-1][0] if len(rows) == _BATCH else last


class InMemory(Meaning):
    """For SQLite: a matrix with one row per slot of the index."""

    def __init__(self, journal: Journal, settings: Settings, index: Index) -> None:
        super().__init__(journal, settings)
        self._index = index
        self._matrix, self._seqs, self._loaded_model = array("f"), index.seqs, ""

    def matching(self, text: str, limit: int, only: Filter, now: float) -> list[Hit]:
        question = self._question(text)
        self._index.catch_up()
        seqs = self._index.seqs
        if not seqs:
            return []
        self._embed_up_to(seqs[-1])
        if seqs is not self._seqs or self._model != self._loaded_model:
            self._matrix, self._seqs, self._loaded_model = array("f"), seqs, self._model
        sql = "SELECT seq, vector FROM knowledge_vectors WHERE seq BETWEEN ? AND ? AND model = ?"
        for start in range(len(self._matrix) // len(question), len(seqs), 1000):
            page = seqs[start : start + 1000]
            stored = dict(self._journal.run(sql, (page[0], page[-1], self._model)))
            self._matrix.frombytes(b"".join(stored.get(seq) or bytes(question.nbytes) for seq in page))
        similarities = (np.frombuffer(self._matrix, np.float32).reshape(len(seqs), -1) @ question).astype(np.float64)
        similarities[similarities < self._settings.min_similarity] = 0
        return self._index.best(similarities, limit, only, now)

    def _save(self, seq: int, vector: Vectors) -> None:
        self._journal.run(_SAVE.format("?"), (self._model, vector.tobytes(), seq))


class InPostgres(Meaning):
    """pgvector scores every event in the server. An approximate index cannot order by similarity times decay."""

    def __init__(self, journal: "PostgresJournal", settings: Settings) -> None:
        super().__init__(journal, settings)
        journal.create_vectors()

    def matching(self, text: str, limit: int, only: Filter, now: float) -> list[Hit]:
        question = self._question(text)
        self._embed_up_to(self._journal.head()[0])
        where, bounds = condition(only)
        weight = f"relevance * (1 + {REINFORCEMENT} * ln(count))"
        sql = f"""SELECT seq, similarity FROM ({_SIMILAR}) AS scored WHERE {where}
        ORDER BY ln(similarity * {weight}) - greatest(? - at, 0) * ? DESC, seq DESC LIMIT ?"""
        similar = (str(question.tolist()), self._model, self._settings.min_similarity)
        return self._journal.run(sql, [*similar, *bounds, now, math.log(2) / self._settings.half_life, limit])

    def _save(self, seq: int, vector: Vectors) -> None:
        self._journal.run(_SAVE.format("?::vector"), (self._model, str(vector.tolist()), seq))
