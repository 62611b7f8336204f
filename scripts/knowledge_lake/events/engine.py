"""`Events`, the public face of a journal."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from knowledge_lake import config
from knowledge_lake.decay import faded
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events.importance import OPEN_SECONDS, Variety, pressing, shape_of, source_of
from knowledge_lake.events.journal import Journal, StoredEvent
from knowledge_lake.events.model import BadEvent, Context, Data, Event, Filter, stored_data, weight
from knowledge_lake.events.periods import When, moment, period_in
from knowledge_lake.events.settings import with_defaults
from knowledge_lake.events.sqlite import SqliteJournal

# What only writing or only asking needs is imported on use. An agent's start does neither, and waits for each import.
if TYPE_CHECKING:
    from knowledge_lake.events.reader import Reader
    from knowledge_lake.events.writer import Writer

MAX_LIMIT = 1000
MAX_QUESTION = 100_000

Types = str | Iterable[str] | None


class Events:
    """Recent events, in a SQLite file, in PostgreSQL (a `postgresql://` URL), or in memory (no `journal`).

    Safe to share between threads; any number of processes may open one journal. `settings` are those of the `events`
    section of knowledge.yaml. `since` and `until` take a datetime, a timedelta back from now, or text such as `15m`.
    The type `github` in `types` also selects `github.push`; an empty list selects nothing.
    Failures are raised as KnowledgeError.
    """

    def __init__(
        self,
        journal: str | os.PathLike[str] | None = None,
        *,
        clock: Callable[[], datetime] = config.now,
        **settings: Any,
    ) -> None:
        self.settings = with_defaults(settings)
        self.clock = clock
        self._journal = _open(None if journal is None else os.fspath(journal))

    def ingest(
        self,
        type: str,
        data: Data = None,
        *,
        relevance: float = 1.0,
        at: When | None = None,
        key: str | None = None,
        state: str | None = None,
        severity: str | None = None,
    ) -> Event:
        """Store an event, or merge it into one that it repeats. Once this returns, the event outlives the process.

        Events with one `key` form a thread, whose latest `state` (open or resolved) stands. `severity` is info,
        warning, error or critical. Whichever of the three is not given is read from the data's fields.
        """
        return _event(self._writer.one(type, data, relevance, at, (key, state, severity), self.clock()))

    def ingest_once(self, delivery: str, type: str, data: Data = None, **options: Any) -> Event | None:
        """As `ingest`, but do nothing and return None if this `delivery` id came in the last seven days."""
        row = self._writer.once(delivery, {"type": type, "data": data, **options}, self.clock())
        return _event(row) if row else None

    def ingest_many(self, records: Iterable[Mapping[str, Any]]) -> list[Event]:
        """Store records that hold the arguments of `ingest`, in order of time. If one is bad, none is stored."""
        return [_event(row) for row in self._writer.many(records, self.clock())]

    def query(
        self,
        text: str = "",
        limit: int = 5,
        *,
        types: Types = None,
        since: When | None = None,
        until: When | None = None,
    ) -> Context:
        """The best events by similarity, importance, relevance and decay. A time phrase in `text` narrows them."""
        now = self.clock()
        if not (isinstance(text, str) and len(text) <= MAX_QUESTION):
            raise BadEvent(f"A question is a text of at most {MAX_QUESTION:,} characters.")
        _check_limit(limit, MAX_LIMIT)
        only = _filter(now, types, since, until)
        if period := period_in(text, now):
            text, start, end = period
            only = Filter(only.types, max(only.since, start), min(only.until, end))
        clock = now.timestamp()
        found, matched = self._reader.answer(text, limit, only, clock) if limit else ([], False)
        return Context([_event(row, factor * self._weight(row, clock)) for row, factor in found], matched, now)

    def overview(self, limit: int = 10, *, since: When = "1h") -> list[Event]:
        """What has been open and severe for up to a week, then the foremost events `since`. It loads no index."""
        _check_limit(limit, MAX_LIMIT)
        now, variety = self.clock(), Variety(limit)
        clock = now.timestamp()
        rows = self._journal.foremost(5 * limit, moment(since, now), clock - OPEN_SECONDS)
        scored = [(pressing(row.state, row.severity, row.superseded) * self._weight(row, clock), row) for row in rows]
        scored.sort(reverse=True)
        for place, (score, row) in enumerate(scored):
            variety.offer(place, score, source_of(row.type), shape_of(row.key, row.terms))
        return [_event(scored[place][1], scored[place][0]) for place in variety.chosen()]

    def _weight(self, row: StoredEvent, now: float) -> float:
        half_life = self.settings["half_life_hours"] * 3600
        return faded(weight(row.relevance, row.count), now - row.at, factor=0.5, period=half_life)

    def recent(
        self, limit: int | None = 20, *, types: Types = None, since: When | None = None, until: When | None = None
    ) -> list[Event]:
        """The latest events, latest first; all of them if `limit` is None."""
        if limit is not None:
            _check_limit(limit, 10**9)
        return [_event(row) for row in self._journal.recent(limit, _filter(self.clock(), types, since, until))]

    def count(self, *, types: Types = None, since: When | None = None, until: When | None = None) -> int:
        """How many events are stored. A merged one counts once."""
        return self._journal.count(_filter(self.clock(), types, since, until))

    def clear(self, *, types: Types = None, since: When | None = None, until: When | None = None) -> int:
        """Delete events, all of them by default, and return how many."""
        return self._journal.clear(_filter(self.clock(), types, since, until))

    def close(self) -> None:
        """Close the journal's connection. Any later call opens it again."""
        self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _writer(self) -> "Writer":
        from knowledge_lake.events.writer import Writer

        return Writer(self._journal, self.settings)

    @cached_property
    def _reader(self) -> "Reader":
        from knowledge_lake.events.reader import Reader

        return Reader(self._journal, self.settings)


def _open(target: str | None) -> Journal:
    if target is None or target == ":memory:":
        return SqliteJournal(None)
    if target.startswith(("postgresql://", "postgres://")):
        from knowledge_lake.events.postgres import PostgresJournal

        return PostgresJournal(target)
    if "://" in target or not target:
        raise KnowledgeError("A journal is a file's path, or a URL that starts with postgresql://.")
    return SqliteJournal(Path(os.path.expanduser(target)).absolute())


def _filter(now: datetime, types: Types, since: When | None, until: When | None) -> Filter:
    names = None if types is None else (types,) if isinstance(types, str) else tuple(types)
    if names and (len(names) > 200 or not all(isinstance(name, str) and name.isprintable() for name in names)):
        raise BadEvent("`types` is a list of at most 200 event types.")
    return Filter(
        names, 0.0 if since is None else moment(since, now), math.inf if until is None else moment(until, now)
    )


def _check_limit(limit: int, most: int) -> None:
    if not (isinstance(limit, int) and 0 <= limit <= most):
        raise BadEvent(f"The limit is a whole number from 0 to {most:,}.")


def _event(row: StoredEvent, score: float | None = None) -> Event:
    at = datetime.fromtimestamp(row.at, UTC)
    first_at = at if row.count == 1 else datetime.fromtimestamp(row.first_at, UTC)
    thread = row.key or None, row.state or None, row.severity or None, bool(row.superseded)
    return Event(row.id, row.type, stored_data(row.data), at, first_at, row.count, row.relevance, score, *thread)
