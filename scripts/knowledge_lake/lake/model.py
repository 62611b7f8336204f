"""What flows into the lake, and what is derived from it."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from knowledge_lake.text import quoted

DAY = 86_400
Current = Literal["entities", "topics"]
CURRENTS: tuple[Current, ...] = ("entities", "topics")
Status = Literal["generated", "approved", "rejected", "published"]
# One entry of the log, as schemas/log.schema.json has it.
Record = dict[str, Any]
_TALLY = re.compile(r"(?:# )?\b(?:Points|Comments|Votes|Likes|Replies|Views): [\d,]+|\b(?:Article|Comments) URL:")


class Item(NamedTuple):
    """Something that flowed in. Its text comes from outside: show it through `line`."""

    id: str
    at: datetime
    kind: str  # feed, trend, weather, note or event
    text: str = ""
    source: str | None = None
    summary: str | None = None
    url: str | None = None
    published: datetime | None = None
    topic: str | None = None
    entities: Sequence[str] = ()
    score: float = 0.0  # Among fresh items: its topic's momentum, faded by its own age, steered and boosted.

    @classmethod
    def of(cls, record: Record) -> "Item":
        return cls(**_fields({**record, "summary": prose_of(record) or None}, cls._fields))

    @property
    def day(self) -> date:
        return (self.published or self.at).date()

    def line(self, limit: int = 280) -> str:
        """The item as an agent gets it: one line, quoted, with its text and summary each cut at `limit`."""
        said = ": ".join(quoted(text, limit) for text in (self.text, self.summary) if text)
        notes = [
            self.topic and f"topic {quoted(self.topic, 60)}",
            self.source and f"from {quoted(self.source, 60)}",
            str(self.day),
            self.url and quoted(self.url, 500),
        ]
        return f"{said} ({', '.join(filter(None, notes))})"


class Outcome(NamedTuple):
    """What became of a draft."""

    id: str
    at: datetime
    status: str = "generated"
    template: str | None = None
    text: str | None = None
    reason: str | None = None
    draft: str | None = None
    item: str | None = None
    persona: str | None = None
    channel: str | None = None
    url: str | None = None
    topic: str | None = None
    entities: Sequence[str] = ()  # The names in its text.

    @classmethod
    def of(cls, record: Record) -> "Outcome":
        return cls(**_fields(record, cls._fields))

    @property
    def key(self) -> tuple[str | None, ...]:
        """What the outcomes of one draft share."""
        return (self.draft,) if self.draft else (self.template, self.text or self.id)


class Subject(NamedTuple):
    """An entity or a topic. Its `score` is an entity's relevance and a topic's momentum."""

    name: str
    kind: str  # person, tool, organisation, concept or other; or topic
    score: float
    mentions: int
    first_seen: datetime | None
    last_seen: datetime | None
    archived: bool
    aliases: Sequence[str] = ()


class Move(NamedTuple):
    name: str
    before: float
    after: float


class Moves(NamedTuple):
    """How scores changed between two times, the largest change first."""

    rose: list[Move]
    fell: list[Move]
    archived: list[Move]


def digest(*parts: object) -> str:
    """An id that every clone derives alike from the same `parts`."""
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def stamp(moment: datetime) -> str:
    """A time as the log spells it."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def prose_of(record: Record) -> str:
    """Its summary, less what a forum's feed adds to every item, such as `Points: 40`. Older logs have that too."""
    return _TALLY.sub("", record.get("summary") or "").strip()


def _fields(record: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    record = {**record, "entities": tuple(record.get("entities", ()))}
    return {
        name: datetime.fromisoformat(value) if name in ("at", "published") else value
        for name, value in record.items()
        if name in names
    }
