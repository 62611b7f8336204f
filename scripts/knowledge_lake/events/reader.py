"""Answering a question: by meaning if a model is set, else by words, else with the freshest events."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

from knowledge_lake.events.index import Index
from knowledge_lake.events.journal import Journal
from knowledge_lake.events.model import Filter, Hit
from knowledge_lake.events.settings import Settings
from knowledge_lake.events.sqlite import SqliteJournal
from knowledge_lake.events.wording import asked_terms
from knowledge_lake.text.secrets import mask

if TYPE_CHECKING:
    from knowledge_lake.events.meaning import Meaning

# Most processes ask once, so a first question of up to so many terms loads only the events that hold one.
PARTIAL, _FEW_TERMS = 1, 20
_ATTEMPTS = 3


class Reader:
    """Has a lock of its own, so that loading the index or waiting for a model never holds up a write."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal, self._settings = journal, settings
        self._index, self._partial_left = Index(journal, settings.half_life), PARTIAL
        self._lock = threading.Lock()

    def answer(self, question: str, limit: int, only: Filter, now: float) -> tuple[list[tuple[Any, float]], bool]:
        """SHOWN rows with their similarities, best first, and whether they match the question."""
        terms = asked_terms(question)
        with self._lock:
            for _ in range(_ATTEMPTS):
                hits, matched = self._hits(question, terms, limit, only, now)
                rows = {row[0]: row for row in self._journal.fetch([seq for seq, _ in hits])}
                # A row is missing if it was merged or pruned just now.
                if len(rows) == len(hits):
                    break
        return [(rows[seq], similarity) for seq, similarity in hits if seq in rows], matched

    def _hits(self, question: str, terms: list[str], limit: int, only: Filter, now: float) -> tuple[list[Hit], bool]:
        by_meaning = terms and self._settings.embedding != "tfidf"
        if by_meaning and (hits := self._meaning.matching(mask(question), limit, only, now)):
            return hits, True
        if self._partial_left and 0 < len(terms) <= _FEW_TERMS:
            self._partial_left -= 1
            partial = Index(self._journal, self._settings.half_life, holding=terms)
            partial.catch_up()
            if hits := partial.matching(terms, limit, only, now):
                return hits, True
        else:
            self._partial_left = 0
        self._index.catch_up()
        hits = self._index.matching(terms, limit, only, now)
        return hits or self._index.freshest(limit, only, now), bool(hits)

    @cached_property
    def _meaning(self) -> "Meaning":
        from knowledge_lake.events.meaning import InMemory, InPostgres

        if isinstance(self._journal, SqliteJournal):
            return InMemory(self._journal, self._settings, self._index)
        return InPostgres(self._journal, self._settings)  # type: ignore[arg-type]
