"""The scores of entities or topics: a function of the log, the curated names and the time."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from knowledge_lake.decay import faded
from knowledge_lake.lake.curation import Curated, Curation, key_of
from knowledge_lake.lake.ledger import Ledger, Total
from knowledge_lake.lake.model import DAY, Current, Move, Moves, Subject

_DIGITS = 9


class Scores:
    """One current of the lake. `settings` is the store's `lake` section."""

    def __init__(self, ledger: Ledger, current: Current, curation: Curation, settings: Mapping[str, Any]) -> None:
        self._ledger, self._current, self.curation = ledger, current, curation
        self._mention, self._threshold = settings["mention"], settings["archive_below"]

    def at(self, now: datetime, *, every: bool = False) -> list[Subject]:
        """The highest score first. With `every`, also those that are archived, or curated and never mentioned."""
        moment, subjects = now.timestamp(), []
        for total, keys, curated in self._totals(0 if every else self._active_since(moment)):
            score = self._score(total, keys, moment, ahead=True)
            archived = score < self._threshold
            if every or not archived:
                first = datetime.fromtimestamp(total.first, UTC) if total.mentions else None
                last = datetime.fromtimestamp(total.last, UTC) if total.mentions else None
                aliases = curated.aliases if curated else ()
                subjects.append(Subject(total.name, total.kind, score, total.mentions, first, last, archived, aliases))
        return sorted(subjects, key=lambda subject: (-subject.score, subject.name))

    def moves(self, since: datetime | None, now: datetime) -> Moves:
        """What rose, fell and was archived between two times; with no `since`, from an empty lake."""
        moves, end = Moves([], [], []), now.timestamp()
        start = since.timestamp() if since else end
        for total, keys, _ in self._totals(self._active_since(start)):
            before = self._score(total, keys, start, ahead=False) if since else 0
            after = self._score(total, keys, end, ahead=True)
            if after < self._threshold <= before:
                moves.archived.append(Move(total.name, before, after))
            elif after >= self._threshold and self._noticeable(after) != self._noticeable(before):
                group = moves.rose if after > before else moves.fell
                group.append(Move(total.name, before, after))
        for group in moves:
            group.sort(key=lambda move: (-abs(move.after - move.before), move.name))
        return moves

    def history(self, name: str, moments: Sequence[datetime]) -> list[float]:
        """The score of one name, or of a topic's id, at each of `moments`."""
        curated = self.curation.find(name)
        keys = {*map(key_of, [*curated.names, *curated.ids] if curated else [name])}
        seconds = [moment.timestamp() for moment in moments]
        times = self._ledger.times(self._current, keys, min(seconds, default=0) - self._ledger.fades_in())
        return [self._scaled(self._ledger.weight(times[: bisect_right(times, at)], at)) for at in seconds]

    def _active_since(self, moment: float) -> float:
        """Whatever was last mentioned before this is archived by `moment`."""
        highest = self._ledger.highest_weight(self._current) * self._mention
        return moment - max(self._ledger.fades_in(self._threshold / highest), 0) - 1

    def _totals(self, since: float) -> Iterator[tuple[Total, list[str], Curated | None]]:
        for total in self._ledger.totals(self._current, since=since):
            if total.key not in self.curation.by_key:
                yield total, [total.key], None
        parts: dict[Curated, list[Total]] = {entry: [] for entry in self.curation.entries}
        for total in self._ledger.totals(self._current, keys=self.curation.by_key):
            parts[self.curation.by_key[total.key]].append(total)
        for entry, totals in parts.items():
            if not entry.ignore and max((total.last for total in totals), default=0) >= since:
                joined = self._joined(totals)
                yield joined._replace(name=entry.name, kind=entry.kind or joined.kind), [t.key for t in totals], entry

    def _joined(self, totals: list[Total]) -> Total:
        if not totals:
            return Total("", "", "topic" if self._current == "topics" else "other", 0, 0, 0, 0)
        if len(totals) == 1:
            return totals[0]
        times = self._ledger.times(self._current, [total.key for total in totals])
        weight = self._ledger.weight(times[bisect_right(times, times[-1] - self._ledger.fades_in()) :], times[-1])
        return min(totals, key=lambda total: total.first)._replace(mentions=len(times), last=times[-1], weight=weight)

    def _score(self, total: Total, keys: list[str], moment: float, *, ahead: bool) -> float:
        """With `ahead`, a mention from a clock that runs ahead counts as if it came now; without, not at all."""
        if total.last <= moment:
            return self._scaled(faded(total.weight, moment - total.last, factor=self._ledger.factor, period=DAY))
        times = self._ledger.times(self._current, keys, moment - self._ledger.fades_in())
        return self._scaled(self._ledger.weight(times if ahead else times[: bisect_right(times, moment)], moment))

    def _noticeable(self, score: float) -> float:
        """In mentions, as a message prints them: a minute's decay is no fall."""
        return float(round(score / self._mention, 2))

    def _scaled(self, weight: float) -> float:
        return float(round(weight * self._mention, _DIGITS))
