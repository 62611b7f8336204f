"""The operations that only read the lake."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import TypeVar

from knowledge_lake.errors import NotFound, Problem
from knowledge_lake.lake import lists, log, personas, tables
from knowledge_lake.lake.intake.sources import Source
from knowledge_lake.lake.model import Current, Item, Moves, Outcome, Subject
from knowledge_lake.lake.performance import Performance
from knowledge_lake.lake.preferences import Preference, preferences
from knowledge_lake.lake.view import View
from knowledge_lake.store.lake_identity import Identity, as_of
from knowledge_lake.text.typed import as_name
from knowledge_lake.workspace.workspace import Workspace

T = TypeVar("T")


class Listings:
    _workspace: Workspace

    def entities(self, *, every: bool = False) -> list[Subject]:
        """By relevance, before any boost or block; with `every`, archived ones too."""
        return self._read(lambda view: view.scores("entities").at(view.now, every=every))

    def topics(self, *, every: bool = False) -> list[Subject]:
        """By momentum, before any boost or block; with `every`, archived ones too."""
        return self._read(lambda view: view.scores("topics").at(view.now, every=every))

    def moves(self, current: Current, *, days: float = 7) -> Moves:
        """What rose, fell and was archived in the last `days`."""
        return self._read(lambda view: view.scores(current).moves(view.now - timedelta(days), view.now))

    def history(self, current: Current, name: str, *, days: int = 30) -> list[tuple[datetime, float]]:
        """One name's score at this time of each of the last `days`, and now."""

        def series(view: View) -> list[tuple[datetime, float]]:
            logged = (current == "topics" and view.topic_id(name)) or name
            moments = [view.now - timedelta(back) for back in range(days, -1, -1)]
            return list(zip(moments, view.scores(current).history(logged, moments), strict=True))

        return self._read(series)

    def items(self, *, days: float | None = None, limit: int | None = 100) -> list[Item]:
        """What flowed in, the latest first."""
        return self._read(lambda view: view.items(days, limit))

    def fresh(self, *, persona: str | None = None, channel: str | None = None) -> list[Item]:
        """Items to write about, in the `post` bundle's order: new, with momentum, not blocked, and not yet drafted."""
        from knowledge_lake.lake.audience import Audience

        return self._read(lambda _: Audience(self._workspace, *self._audience(persona, channel)).fresh())

    def drafts(self, *, persona: str | None = None, channel: str | None = None) -> list[Outcome]:
        """Each draft with its latest status, the latest first."""
        return self._read(lambda view: view.drafts(*_names(persona, channel)))

    def posts(self, *, persona: str | None = None, channel: str | None = None) -> list[Outcome]:
        """What was recently published, or approved to be, the latest first."""
        return self._read(lambda view: view.posts(view.drafts(*_names(persona, channel))))

    def performance(self, *, persona: str | None = None, channel: str | None = None) -> list[Performance]:
        """Each template that has a draft, the best approval rate first."""
        return self._read(lambda view: view.performance(view.drafts(*_names(persona, channel))))

    def preferences(self, *, every: bool = False) -> list[Preference]:
        """The preferences in force; with `every`, expired ones too."""
        return preferences(self._workspace, every=every)

    def personas(self, *, on: date | str | None = None, every: bool = False) -> list[Identity]:
        """Each persona as it is, or was `on` a day; with `every`, all their snapshots, the earliest first."""
        snapshots = personas.snapshots(self._workspace)
        return snapshots if every else [*as_of(snapshots, personas.day_of(on, self._workspace)).values()]

    def identity(self, persona: str | None = None, *, on: date | str | None = None) -> Identity:
        """A persona, or the only one, as it is or was `on` a day. Raises NotFound."""
        name, day = personas.choose_persona(self._workspace, persona), personas.day_of(on, self._workspace)
        known = as_of(personas.snapshots(self._workspace), day)
        if name and name in known:
            return known[name]
        if known and not name:
            raise NotFound(f"Name a persona: {', '.join(known)}.")
        raise NotFound(
            f"There is no snapshot of {name or 'any persona'} as of {day}. "
            "Make one with `knowledge lake identity PERSONA --voice TEXT`."
        )

    def sources(self) -> list[Source]:
        return [Source(**entry) for entry in self._workspace.read(lambda catalog: lists.entries(catalog, "sources"))]

    def problems(self) -> list[Problem]:
        """Why files of the log, on the main branch or on the lake branch, were left out."""
        return self._read(lambda view: tables.problems(view.index.db))

    def _read(self, work: Callable[[View], T]) -> T:
        return log.read(self._workspace, work)

    def _audience(self, persona: str | None, channel: str | None) -> tuple[str | None, str | None]:
        return _names(personas.choose_persona(self._workspace, persona), channel)


def _names(persona: str | None, channel: str | None) -> tuple[str | None, str | None]:
    return as_name(persona or "") or None, as_name(channel or "") or None
