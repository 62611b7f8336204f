"""Ranking by dense embeddings. Events are embedded when a question needs them, so ingest never waits for a model."""

import math
from array import array

import numpy as np

from knowledge_lake.events.embedders import Vectors, embedder
from knowledge_lake.events.journal import Journal, condition
from knowledge_lake.events.model import REINFORCEMENT, Filter, Hit, fields, joined, stored_data
from knowledge_lake.events.questions import Question
from knowledge_lake.events.ranking import Ranking, Scores
from knowledge_lake.events.settings import Settings

_BATCH = 128
_CANDIDATES = 1000  # From the server, to be weighed by their state and severity.
_LONGEST_TEXT = 2000
_UNEMBEDDED = f"""SELECT seq, type, data FROM knowledge_events AS event WHERE seq > ? AND seq <= ? AND count > 0
AND NOT EXISTS (SELECT 1 FROM knowledge_vectors WHERE seq = event.seq AND model = ?) ORDER BY seq LIMIT {_BATCH}"""
# The event may have gone while it was being embedded.
_SAVE = "INSERT INTO knowledge_vectors SELECT seq, ?, ? FROM knowledge_events WHERE seq = ? ON CONFLICT DO NOTHING"
_SIMILAR = """SELECT * FROM knowledge_events JOIN (
    SELECT seq, {}.inner_product(vector, ?) AS similarity FROM knowledge_vectors WHERE model = ? OFFSET 0) AS near
USING (seq) WHERE similarity >= ? AND similarity > 0"""


class Embeddings:
    """Vectors are stored per model, so a change of model embeds again and a change back costs nothing."""

    def __init__(self, journal: Journal, settings: Settings, ranking: Ranking) -> None:
        self._journal, self._settings, self._ranking = journal, settings, ranking
        self._name, self._embed = embedder(settings)
        self._model, self._embedded = "", 0
        self._matrix, self._seqs = array("f"), ranking.seqs
        self._pgvector = journal.pgvector()

    def matching(self, text: str, asked: Question, limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events among those that are at least `min_similarity` similar."""
        question = self._embed([text[:_LONGEST_TEXT]])[0]
        # A server can change what it runs under one name.
        if (model := f"{self._name} {len(question)}") != self._model:
            self._model, self._embedded, self._matrix = model, 0, array("f")
        self._ranking.catch_up()
        if not (seqs := self._ranking.seqs):
            return []
        self._embed_up_to(seqs[-1])
        similarities = self._in_server(question, limit, only, now) if self._pgvector else self._in_memory(question)
        return self._ranking.best(similarities, asked, limit, only, now)

    def _in_memory(self, question: Vectors) -> Scores:
        """The matrix has one row per slot of the ranking."""
        seqs = self._ranking.seqs
        if seqs is not self._seqs:
            self._matrix, self._seqs = array("f"), seqs
        sql = "SELECT seq, vector FROM knowledge_vectors WHERE seq BETWEEN ? AND ? AND model = ?"
        for start in range(len(self._matrix) // len(question), len(seqs), 1000):
            page = seqs[start : start + 1000]
            stored = dict(self._journal.run(sql, (page[0], page[-1], self._model)))
            self._matrix.frombytes(b"".join(stored.get(seq) or bytes(question.nbytes) for seq in page))
        similarities = (np.frombuffer(self._matrix, np.float32).reshape(len(seqs), -1) @ question).astype(np.float64)
        similarities[similarities < self._settings["min_similarity"]] = 0
        return similarities

    def _in_server(self, question: Vectors, limit: int, only: Filter, now: float) -> Scores:
        """pgvector scores every event. An approximate index cannot order by similarity times decay."""
        where, bounds = condition(only)
        weight = f"relevance * (1 + {REINFORCEMENT} * ln(count))"
        sql = f"""SELECT seq, similarity FROM ({_SIMILAR.format(self._pgvector)}) AS scored WHERE {where}
        ORDER BY ln(similarity * {weight}) - greatest(? - at, 0) * ? DESC, seq DESC LIMIT ?"""
        similar = (str(question.tolist()), self._model, self._settings["min_similarity"])
        decay = math.log(2) / (self._settings["half_life_hours"] * 3600)
        found = dict(self._journal.run(sql, [*similar, *bounds, now, decay, limit + _CANDIDATES]))
        seqs = np.frombuffer(self._ranking.seqs, np.int64)
        similarities, slots = np.zeros(len(seqs)), np.flatnonzero(np.isin(seqs, list(found)))
        similarities[slots] = [found[seq] for seq in seqs[slots].tolist()]
        return similarities

    def _embed_up_to(self, last: int) -> None:
        while rows := self._journal.run(_UNEMBEDDED, (self._embedded, last, self._model)):
            vectors = self._embed(
                [f"{type} {joined(fields(stored_data(data)))}"[:_LONGEST_TEXT] for _, type, data in rows]
            )
            with self._journal.writing():
                for (seq, _, _), vector in zip(rows, vectors, strict=True):
                    stored = str(vector.tolist()) if self._pgvector else vector.tobytes()
                    self._journal.run(_SAVE, (self._model, stored, seq))
            self._embedded = rows[-1][0]
        self._embedded = last
