"""Dated snapshots of personas. They are below the lake, since validating and merging its files read them too."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.text.dates import parse_date
from knowledge_lake.text.typed import as_name

_CARRIED = ("name", "bio", "voice", "values", "interests", "examples")


class Identity(NamedTuple):
    """A persona from the day `as_of`, until its next snapshot."""

    persona: str
    as_of: date
    name: str | None = None
    bio: str | None = None
    voice: str | None = None
    values: Sequence[str] = ()
    interests: Sequence[str] = ()
    examples: Sequence[str] = ()
    note: str | None = None
    path: str = ""
    proposal: str | None = None  # Where a write waits for review, if it does.

    @classmethod
    def of(cls, fields: Mapping[str, Any], path: str) -> "Identity":
        """Raises Invalid unless the path gives a persona and a date."""
        try:
            persona, file = path.split("/")[2:]
            return cls(as_name(persona), parse_date(file.rpartition(".")[0]), **fields, path=path)
        except ValueError:
            mend = "Move it to lake/identity/PERSONA/YYYY-MM-DD.yaml."
            raise Invalid([Problem(path, 1, "the path does not give a persona and a date", mend)]) from None

    def carried(self) -> dict[str, Any]:
        """The fields that the next snapshot starts from."""
        return {name: value for name in _CARRIED if (value := getattr(self, name))}


def as_of(snapshots: Iterable[Identity], day: date) -> dict[str, Identity]:
    """Each persona as it was on `day`."""
    in_order = sorted(snapshots, key=lambda snapshot: (snapshot.persona, snapshot.as_of, snapshot.path))
    return {snapshot.persona: snapshot for snapshot in in_order if snapshot.as_of <= day}
