"""Ranking inside the database, which reads every event for each question and keeps nothing in memory."""

import math
from collections.abc import Sequence

from knowledge_lake.events.journal import Journal, Values, condition
from knowledge_lake.events.model import REINFORCEMENT, Filter, Hit, idf


class Scan:
    """Gives the answers that `Index` does."""

    def __init__(self, journal: Journal, half_life: float) -> None:
        self._journal, self._half_life = journal, half_life

    def matching(self, terms: Sequence[str], limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events that share a term with the question, by the cosine of tf-idf vectors."""
        if not terms:
            return []
        find = self._journal.find
        # The first test only spares most rows the second, which copies their terms.
        holds = f"CASE WHEN {find}(terms, ?) > 0 AND {find}(' ' || terms || ' ', ?) > 0 THEN ? ELSE 0 END"
        sums = ", ".join([f"sum({holds})"] * len(terms))
        values: list[object] = [value for term in terms for value in (term, f" {term} ", 1)]
        total, *holders = self._journal.run(f"SELECT count(*), {sums} FROM knowledge_events WHERE count > 0", values)[0]
        asked = {term: idf(total, count) for term, count in zip(terms, holders, strict=True) if count}
        if not asked:
            return []
        length = math.hypot(*asked.values())
        values = [value for term, weight in asked.items() for value in (term, f" {term} ", weight / length)]
        shared, size = " + ".join([holds] * len(asked)), "length(terms) - length(replace(terms, ' ', '')) + 1"
        scored = f"SELECT *, ({shared}) / sqrt({size}) AS similarity FROM knowledge_events WHERE {shared} > 0"
        return self.best(scored, values * 2, limit, only, now)

    def freshest(self, limit: int, only: Filter, now: float) -> list[Hit]:
        """The best events when all are equally similar."""
        return self.best("SELECT *, 1 AS similarity FROM knowledge_events", [], limit, only, now)

    def best(self, scored: str, values: Values, limit: int, only: Filter, now: float) -> list[Hit]:
        """The highest products of similarity, relevance and decay. `scored` selects events with a `similarity`."""
        where, bounds = condition(only)
        weight = f"relevance * (1 + {REINFORCEMENT} * ln(count))"
        sql = f"""SELECT seq, similarity FROM ({scored}) AS scored WHERE {where}
        ORDER BY ln(similarity * {weight}) - CASE WHEN at < ? THEN (? - at) * ? ELSE 0 END DESC, seq DESC LIMIT ?"""
        return self._journal.run(sql, [*values, *bounds, now, now, math.log(2) / self._half_life, limit])
