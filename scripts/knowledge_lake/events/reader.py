"""Answering a question: by meaning if a model is set, else by words, else with the foremost events."""

import math
import threading
from functools import cached_property
from typing import TYPE_CHECKING

from knowledge_lake.events import importance, questions
from knowledge_lake.events.journal import Journal, StoredEvent
from knowledge_lake.events.model import Filter, Hit
from knowledge_lake.events.ranking import Ranking
from knowledge_lake.events.settings import Settings
from knowledge_lake.text.secrets import mask

if TYPE_CHECKING:
    from knowledge_lake.events.embeddings import Embeddings

_ATTEMPTS = 3


class Reader:
    """Has a lock of its own, so that loading events or waiting for a model never holds up a write."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal, self._settings = journal, settings
        self._ranking = Ranking(journal, settings["half_life_hours"] * 3600)
        self._lock = threading.Lock()

    def answer(self, text: str, limit: int, only: Filter, now: float) -> tuple[list[tuple[StoredEvent, float]], bool]:
        """Events with their similarities, best first, and whether they match the question."""
        asked = questions.read(text)
        with self._lock:
            for _ in range(_ATTEMPTS):
                matching = self._matching(text, asked, limit, only, now)
                hits = matching or self._ranking.foremost(_broadened(asked, only), limit, only, now)
                rows = self._journal.fetch([seq for seq, _ in hits])
                # A row is missing if it was merged or pruned just now.
                if len(rows) == len(hits):
                    break
        return [(rows[seq], similarity) for seq, similarity in hits if seq in rows], bool(matching)

    def _matching(self, text: str, asked: questions.Question, limit: int, only: Filter, now: float) -> list[Hit]:
        by_meaning = asked.subject and self._settings["embedding"] != "tfidf"
        if by_meaning and (hits := self._embeddings.matching(mask(text), asked, limit, only, now)):
            return hits
        self._ranking.catch_up()
        return self._ranking.matching(asked, limit, only, now)

    @cached_property
    def _embeddings(self) -> "Embeddings":
        from knowledge_lake.events.embeddings import Embeddings

        return Embeddings(self._journal, self._settings, self._ranking)


def _broadened(asked: questions.Question, only: Filter) -> questions.Question:
    """A question that matches nothing asks what needs attention or, given a period, what happened in it."""
    weigh = importance.eventful if (only.since or only.until < math.inf) and not asked.standing else importance.pressing
    return asked._replace(weigh=weigh, latest=False)
