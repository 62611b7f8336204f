"""A record from elsewhere, and how its fields map to a fact's."""

import json
import re
import unicodedata
from collections.abc import Mapping
from datetime import date, timedelta
from hashlib import sha256
from typing import Any, NamedTuple

from knowledge_lake.errors import Problem
from knowledge_lake.facts.model import STORED
from knowledge_lake.text import canonical
from knowledge_lake.text.dates import parse_date
from knowledge_lake.text.typed import as_field, as_name, is_name, is_null

# Other names for a field, the likeliest first.
ALIASES = {
    "body": ("text", "fact", "memory", "content", "claim", "statement"),
    "topic": ("category",),
    "learned_at": ("date", "created_at", "proposed_at", "recorded_at", "created", "modified"),
    "valid_until": ("expiration_date", "expires"),
}
_NEVER_SERVED = ("refuted", "superseded")


class Record(NamedTuple):
    """`reviewed` if it comes in the shape of a store's facts; anything else has yet to be seen by a person."""

    path: str
    line: int
    fields: Mapping[str, Any]
    reviewed: bool
    topic: str | None = None  # A guess, for when neither the record nor the user names one.
    name: str | None = None  # The id that a passage of an instruction file would like.
    pin: int | None = None  # Its place in the queue for a pin.
    emptied: bool = False  # Its file was cut down to what a store renders, so a lost line is no lost fact.


class Passed(NamedTuple):
    """Something that was deliberately not imported, and why."""

    why: str
    path: str = ""
    line: int = 0  # 0 for a whole file.


Found = Record | Passed | Problem


def digest(text: str) -> str:
    return sha256(canonical(text).encode(errors="replace")).hexdigest()[:10]


def about(subject: str, observation: str) -> str:
    """An observation that can be understood on its own."""
    named = re.search(rf"(?<!\w){re.escape(subject)}(?!\w)", observation)
    return observation if named or not subject else f"{subject}: {observation}"


def related(source: str, relation: str, target: str) -> str:
    return f"{source} {relation.replace('_', ' ')} {target}."


def topic_from(title: object) -> str | None:
    # Not \w, which leaves out the vowel signs of Indian scripts and Thai.
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in str(title)[:200]).split()
    name = as_name(" ".join(words[:4]))[:40].rstrip("-")
    return name if is_name(name) else None


def fact_fields(record: Record, today: date) -> dict[str, Any]:
    """A fact's fields. Whatever has no place among them is kept in `extra`. Raises ValueError, worded as a cause."""
    rest: dict[str, Any] = {}
    for key, value in record.fields.items():
        if (name := key if key in STORED else as_field(key)) in rest:
            raise ValueError(f"{name} is given twice")
        if not _is_blank(value):
            rest[name] = value
    fields = {name: rest.pop(name) for name in STORED if name in rest}
    for name, aliases in ALIASES.items():
        if name not in fields and (alias := next((alias for alias in aliases if alias in rest), None)):
            # A day takes the place of a date, but not of a time.
            fields[name] = rest[alias] if name != "body" and ":" in str(rest[alias]) else rest.pop(alias)
    fields.setdefault("learned_at", today)
    _close_validity(fields, rest, today)
    _flatten(fields)
    if not isinstance(extra := fields.pop("extra", {}), dict):
        extra = {"extra": extra}
    return fields | {"extra": extra | rest}


def _close_validity(fields: dict[str, Any], rest: dict[str, Any], today: date) -> None:
    if "valid_to" in rest:  # Exclusive, where valid_until is inclusive.
        end = parse_date(str(rest.pop("valid_to"))) - timedelta(1)
        if "valid_until" in fields:
            end = min(end, parse_date(str(fields["valid_until"])))
        fields["valid_until"] = end
    if (status := str(rest.get("epistemic_status")).lower()) in _NEVER_SERVED:
        fields.setdefault("invalidated_at", today)
        fields.setdefault("invalidation_reason", f"It was {status} before it was imported.")


def _flatten(fields: dict[str, Any]) -> None:
    for name in ("source", "provenance"):
        if name in fields:
            fields[name] = _as_text(fields[name])
    if "evidence" in fields:
        pieces = fields["evidence"] if isinstance(fields["evidence"], list) else [fields["evidence"]]
        fields["evidence"] = list(map(_as_text, pieces))
    for name in ("supersedes", "disputes"):
        if isinstance(fields.get(name), str):
            fields[name] = re.findall(r"[^\s,;]+", fields[name])


def _as_text(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _is_blank(value: object) -> bool:
    # An empty value before a comment may be text that YAML cut off, which the schema reports.
    return (is_null(value) or value in ("", [], {})) and not getattr(value, "comment", "").strip()[1:2].strip()
