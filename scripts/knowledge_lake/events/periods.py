"""Times as people give them: `15m`, an ISO date, or "in the last hour" inside a question."""

import re
from datetime import UTC, datetime, timedelta

from knowledge_lake.events.model import BadEvent
from knowledge_lake.text.english import SMALL_NUMBERS, TENS

When = datetime | timedelta | str | float

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000}
_COUNTS: dict[str, float] = {word: number for number, word in enumerate(SMALL_NUMBERS.split()) if number}
_COUNTS |= {word: 10 * number for number, word in enumerate(TENS.split(), 2)}
_COUNTS |= {"a": 1, "an": 1, "half": 0.5, "couple": 2, "few": 5, "several": 7}
_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|month)s?"
_SPAN = (
    rf"(?:(?P<digits>\d{{1,9}}(?:\.\d+)?)[ -]?|(?:a )?(?P<word>{'|'.join(_COUNTS)})[ -](?:of |an? )?)?"
    rf"(?P<unit>{_UNIT}|(?(digits)[smhdw]|(?!)))\b"
)
_HINT = re.compile(r"last|past|previous|within|ago|today|yesterday|this|just now|:\d|\d ?[ap]m")
_LAST = rf"\b(?:last|past|previous|within) {_SPAN}"
_AGO = rf"\b(?P<since>since )?{_SPAN} ago\b"
_NAMED = r"\b(?P<since>since )?(?P<name>today|yesterday|last night|this (?:morning|afternoon|evening|week|month)|just now)\b(?:['’]s)?"  # noqa: E501
_CLOCK = r"(\d\d?)(?::([0-5]\d)(?::\d\d)?|(?= ?[ap]m\b|(?: and | to )\d\d?(?::\d\d)? ?[ap]m\b))(?: ?([ap])m)?\b"
_TIMES = rf"\b(?:(?:between|from) {_CLOCK}(?: and | to | until | ?[-–] ?)|(since|after|from|before|until|at|around) ){_CLOCK}( ?(?:utc|gmt)\b)?"  # noqa: E501
# Hours from the last local midnight.
_HOURS = {
    "today": (0, 24),
    "yesterday": (-24, 0),
    "last night": (-6, 6),
    "this morning": (0, 12),
    "this afternoon": (12, 18),
    "this evening": (17, 24),
}
_END = 253_402_214_400.0  # The last day that a datetime can hold.


def moment(when: When, now: datetime) -> float:
    """Seconds since 1970. A duration counts back from `now`; a time without an offset is local."""
    try:
        if isinstance(when, str):
            when = _parsed(when.strip())
        if isinstance(when, timedelta):
            return max(now.timestamp() - when.total_seconds(), 0.0)
        seconds = when.timestamp() if isinstance(when, datetime) else when
        if not isinstance(seconds, bool) and 0 <= seconds < _END:
            return float(seconds)
    except (ValueError, TypeError, OverflowError):
        pass
    raise BadEvent(
        f"{str(when)[:40]!r} is not a time. Give an age such as 15m, 2h or 3d, "
        "a time such as 2026-06-10T09:30:00Z, or seconds since 1970."
    )


def _parsed(text: str) -> datetime | timedelta | float:
    if span := re.fullmatch(rf"{_SPAN}(?: ago)?", text.lower()):
        return timedelta(seconds=_length(span))
    return float(text) if re.fullmatch(r"\d{9,}(\.\d+)?", text) else datetime.fromisoformat(text)


def period_in(question: str, now: datetime) -> tuple[str, float, float] | None:
    """The question without its time phrase, and the period that the phrase names."""
    if not _HINT.search(question.lower()):
        return None
    question, clock = " ".join(question.split()), now.timestamp()
    if (found := re.search(_TIMES, question, re.I | re.A)) and int(found[1] or 0) < 24 and int(found[5]) < 24:
        since, until = _by_the_clock(found, now, yesterday="yesterday" in question.lower())
        rest = f"{question[: found.start()]} {question[found.end() :]}"
        return re.sub(_NAMED, " ", rest, flags=re.I), since, until
    if found := re.search(_LAST, question, re.I | re.A):
        since, until = clock - _length(found), _END
    elif found := re.search(_AGO, question, re.I | re.A):
        # Nobody means "two hours ago" to the second.
        since, until = clock - _length(found) * (1 if found["since"] else 2), clock - _length(found) / 2
    elif found := re.search(_NAMED, question, re.I | re.A):
        since, until = _named(found["name"].lower(), now)
    else:
        return None
    rest = f"{question[: found.start()]} {question[found.end() :]}"
    return rest, since, _END if found.groupdict().get("since") else until


def _by_the_clock(found: re.Match[str], now: datetime, *, yesterday: bool) -> tuple[float, float]:
    """The period of "between 14:15 and 14:25" or "since 2pm", when it last began. It includes its last minute."""
    first, word, last, in_utc = found.group(1, 2, 3), (found[4] or "").lower(), found.group(5, 6, 7), found[8]
    today = now.astimezone(UTC) if in_utc else now.astimezone().replace(tzinfo=None)

    def on(days: int, hour: str, minute: str | None, half: str | None) -> float:
        hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
        time = today.replace(hour=hours, minute=int(minute or 0), second=0, microsecond=0)
        return (time + timedelta(days)).timestamp()

    (hour, minute, half), last_half = first, last[2]
    if word:
        first = last
    elif last_half and not half:  # From 1 to 3pm, but from 11 to 1pm.
        other_half = "a" if last_half in "pP" else "p"
        first = hour, minute, last_half if on(0, hour, minute, last_half) <= on(0, *last) else other_half
    day = -1 if yesterday or on(0, *first) > now.timestamp() else 0
    start = on(day, *first)
    if not word:
        return start, on(day + (on(day, *last) < start), *last) + 59.999
    if word in ("at", "around"):
        return start - 300, start + 300
    return (0.0, start) if word in ("before", "until") else (start, _END)


def _length(span: re.Match[str]) -> float:
    unit = span["unit"].lower()
    count = float(span["digits"] or _COUNTS[(span["word"] or "a").lower()])
    return count * _SECONDS["mo" if unit.startswith("mo") else unit[0]]


def _named(name: str, now: datetime) -> tuple[float, float]:
    if name == "just now":
        return now.timestamp() - 300, _END
    # Without its offset, the sum follows the wall clock across a change to summer time.
    midnight = now.astimezone().replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    days = midnight.weekday() if name == "this week" else midnight.day - 1
    start, end = (midnight + timedelta(hours=hours) for hours in _HOURS.get(name, (-24 * days, 24)))
    return start.timestamp(), end.timestamp()
