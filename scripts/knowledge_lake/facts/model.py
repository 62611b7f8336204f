"""A fact, as stored and as served."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from knowledge_lake.text import one_line

GATHERED = "gathered"  # The provenance of each fact that `gather` makes.


class Fact(NamedTuple):
    """One small claim. The fields up to `body` are those of its file; the rest are worked out when it is read."""

    id: str
    topic: str
    scope: str | None
    learned_at: date
    last_verified_at: date
    valid_until: date | None
    invalidated_at: date | None
    invalidation_reason: str | None
    confidence: str
    source: str | None
    evidence: Sequence[str] = ()
    provenance: str | None = None
    repo: str | None = None
    paths: Sequence[str] = ()
    pinned: bool = False
    holder: str | None = None
    valid_from: date | None = None
    supersedes: Sequence[str] = ()
    disputes: Sequence[str] = ()
    checks: Sequence[Mapping[str, Any]] = ()
    not_secret: Sequence[str] = ()  # Texts of it that look like credentials, and that a person says are none.
    extra: Mapping[str, Any] | None = None
    body: str = ""

    path: str = ""
    origin: str = ""  # The name of the store that holds it.
    status: str = "active"  # Or invalidated, superseded, expired, upcoming, proposed. Only active facts are served.
    stale: bool = False
    drift: str = ""  # What the code has lost of it since it was last verified.
    code_unchanged: bool = False  # Since then. That is nobody's word for it, but it keeps it from going stale.
    marks: Sequence[str] = ()  # What a reader must be told: drifted, stale, low confidence, disputed, check failed.
    rivals: Sequence[str] = ()  # Served facts that dispute it or that it disputes.
    score: float = 0.0
    relation: str | None = None  # To the text given to `similar`: duplicate, conflict or related.
    proposal: str | None = None  # Where a write waits for review, if it does.

    @classmethod
    def of(cls, fields: Mapping[str, Any], **derived: Any) -> "Fact":
        """From the typed fields of a file."""
        values = {**_BLANK, **fields, **derived}
        values["last_verified_at"] = values["last_verified_at"] or values["learned_at"]
        for name in _DATES:
            if values.get(name):
                values[name] = date.fromisoformat(values[name])
        return cls(**values)

    @property
    def cancelled(self) -> bool:
        """Invalidated before its first day, so that it never replaced anything."""
        return bool(self.invalidated_at and self.valid_from and self.invalidated_at < self.valid_from)

    def fields(self) -> dict[str, Any]:
        """What its file holds, in the file's order: the ten usual fields, and the others that are set."""
        pairs = zip(STORED, self, strict=False)
        return {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in pairs
            if value or name in _BLANK
        }

    def line(self) -> str:
        """The fact on one line, as an agent gets it."""
        return self._noted(self.body)

    def entry(self) -> str:
        """Like `line`, but steps and code keep their lines, indented so that they stay inside a list's item."""
        first, *rest = self.body.expandtabs(4).splitlines() or [""]
        indented = ("  " + " " * (len(line) - len(line.lstrip())) + one_line(line) for line in rest if line.strip())
        return "\n".join([self._noted(first), *indented])

    def without_heading(self) -> str:
        """The body, less the headings that an import put in front of it."""
        rest = self.body
        for heading in str((self.extra or {}).get("heading", "")).split(" > "):
            if (name := heading.rstrip(":：")) and rest.startswith(f"{name}:"):
                return rest[len(name) + 1 :].lstrip() or self.body
            rest = rest.removeprefix(f"{name} > ")
        return self.body

    def _noted(self, text: str) -> str:
        place = [f"in {', '.join(self.paths)}"] if self.paths else []
        notes = [*place, *([f"held by {self.holder}"] if self.holder else []), *self.marks]
        return one_line(f"[{self.id}] {text}" + (f" ({'; '.join(notes)})" if notes else ""))


STORED = Fact._fields[: Fact._fields.index("body") + 1]
_DATES = ("learned_at", "last_verified_at", "valid_from", "valid_until", "invalidated_at")
_BLANK: dict[str, Any] = {**dict.fromkeys(STORED[: STORED.index("evidence")]), "confidence": "medium"}


def path_of(topic: str, fact_id: str) -> str:
    return f"facts/{topic}/{fact_id}.yaml"
