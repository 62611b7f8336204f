"""Answering a question: by meaning if a model is set, else by words, else with the freshest events."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

from knowledge_lake.events.journal import Journal
from knowledge_lake.events.model import Filter, Hit
from knowledge_lake.events.scan import Scan
from knowledge_lake.events.settings import Settings
from knowledge_lake.events.sqlite import SqliteJournal
from knowledge_lake.events.wording import asked_terms
from knowledge_lake.secrets import mask

if TYPE_CHECKING:
    from knowledge_lake.events.index import Index
    from knowledge_lake.events.meaning import Meaning

# Most processes ask once. Up to so many terms, a scan costs them less than loading the index and numpy would.
SCANS, _SCANNED_TERMS = 1, 20
_ATTEMPTS = 3


class Reader:
    """Has a lock of its own, so that loading the index or waiting for a model never holds up a write."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal, self._settings = journal, settings
        self._scan, self._scans_left = Scan(journal, settings.half_life), SCANS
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
        ranking = self._by_words(terms)
        hits = ranking.matching(terms, limit, only, now)
        return hits or ranking.freshest(limit, only, now), bool(hits)

    def _by_words(self, terms: list[str]) -> "Scan | Index":
        if self._scans_left and len(terms) <= _SCANNED_TERMS:
            self._scans_left -= 1
            return self._scan
        self._scans_left = 0
        self._index.catch_up()
        return self._index

    @cached_property
    def _index(self) -> "Index":
        from knowledge_lake.events.index import Index

        return Index(self._journal, self._settings.half_life)

    @cached_property
    def _meaning(self) -> "Meaning":
        from knowledge_lake.events.meaning import InMemory, InPostgres

        if isinstance(self._journal, SqliteJournal):
            return InMemory(self._journal, self._settings, self._index)
        return InPostgres(self._journal, self._settings, self._scan)  # type: ignore[arg-type]
