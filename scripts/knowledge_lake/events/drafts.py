"""Turning what a caller sent into what is stored: checked, masked, and split into terms."""

import json
import re
import zlib
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from os import PathLike
from typing import Any, NamedTuple

from knowledge_lake.events.model import MAX_DEPTH, BadEvent, Data, Event, fields, joined, parse
from knowledge_lake.events.periods import When, moment
from knowledge_lake.events.threads import NO_THREAD, Thread, given, thread_of
from knowledge_lake.events.wording import analysed, terms_of
from knowledge_lake.text.secrets import MASK, mask

MAX_CHARACTERS = 256 * 1024
TYPE = r"\w[\w .:/@+#-]{0,99}"

_TYPE = re.compile(TYPE)
# A field of such a name holds a secret, whatever its value looks like.
_SECRET_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|(?:api|access|secret|private)[_-]?key|(?:access|refresh|auth|api)[_-]?token"
    r"|authorization|(?:^|\.|set-)cookie)$",
    re.IGNORECASE,
)


class Draft(NamedTuple):
    """An event that is ready to store. Two can merge only if their `marks` are equal."""

    type: str
    data: str
    at: float
    relevance: float
    marks: int
    terms: str
    thread: Thread


def draft_of(record: object, now: datetime) -> Draft:
    """From a record that holds the arguments of `Events.ingest`."""
    if not isinstance(record, Mapping) or "type" not in record:
        raise BadEvent('An event is an object with a type, such as {"type": "ci", "data": {"failed": 3}}.')
    # All of an Event's fields are allowed, so that listed events can be sent to another journal.
    if unknown := record.keys() - set(Event._fields):
        raise BadEvent(f'An event has no field {str(min(unknown, key=str))[:40]!r}. Put it inside "data".')
    thread = record.get("key"), record.get("state"), record.get("severity")
    return draft(record["type"], record.get("data"), record.get("relevance"), record.get("at"), thread, now)


def draft(
    type: str, data: Data, relevance: float | None, at: When | None, sent: tuple[Any, ...], now: datetime
) -> Draft:
    """`sent` is the sender's key, state and severity. Raises BadEvent for what cannot be stored."""
    said = given(*sent)
    relevance = 1.0 if relevance is None else relevance
    # A sender's clock may run ahead; its events must not stay on top for that long.
    at = now.timestamp() if at is None else min(moment(at, now), now.timestamp())
    if not (isinstance(type, str) and _TYPE.fullmatch(type)):
        raise BadEvent("An event's type is a name of up to 100 characters, such as slack or github.push.")
    if isinstance(relevance, bool) or not (isinstance(relevance, (int, float)) and 1e-6 <= relevance <= 1e6):
        raise BadEvent("An event's relevance is a number from 0.000001 to 1,000,000. The default is 1.")
    text = _as_json({"text": data} if isinstance(data, str) else {} if data is None else data)
    pairs = fields(plain := parse(text)[0])
    whole = f"{type} {joined(pairs)}"
    if mask(whole) != whole or any(map(_names_secret, dict(pairs))):
        type, plain = mask(type), _masked("", plain)
        text, pairs = _as_json(plain), fields(plain)
    marks, terms = analysed(type, pairs)
    thread = thread_of(type, pairs, terms, said)
    if said != NO_THREAD:
        terms = " ".join(dict.fromkeys([*terms.split(), *terms_of(said.key)]))
    # Events of different threads or states never merge.
    if thread.key or said.severity:
        marks = zlib.crc32(" ".join(thread).encode(), marks)
    return Draft(type, text, at, float(relevance), marks, terms, thread)


@lru_cache(maxsize=1 << 10)
def _names_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-40:]))


def _masked(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {mask(key): _masked(key, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(name, item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if _names_secret(name):
        return MASK
    # With its name, as `token: …` is known by the word before it.
    prefix = f"{mask(name)[-40:]}: "
    masked = mask(f"{prefix}{value}")
    if masked == f"{prefix}{value}":
        return value
    return masked.removeprefix(prefix) if masked.startswith(prefix) else MASK


def _as_json(data: object) -> str:
    if not isinstance(data, (dict, Mapping)):
        raise BadEvent(f"An event's data is a JSON object or a text, not {data.__class__.__name__}.")
    try:
        text = _encode(data)
        text.encode()
    except RecursionError:
        raise BadEvent(f"The event's data is nested more than {MAX_DEPTH} deep, or holds itself.") from None
    except UnicodeEncodeError:
        # Half of an emoji, from text that was cut in UTF-16.
        text = text.encode(errors="replace").decode()
    except (TypeError, ValueError) as error:
        raise BadEvent(f"The event's data is not JSON: {error}.") from None
    if len(text) > MAX_CHARACTERS:
        raise BadEvent(f"The event's data has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Send less.")
    return text


def _json_value(value: object) -> object:
    from decimal import Decimal
    from uuid import UUID

    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, PathLike | UUID | Decimal | timedelta):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {value.__class__.__name__}")


_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"), default=_json_value
).encode
