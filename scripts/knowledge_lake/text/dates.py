"""Dates as people type them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from knowledge_lake.text.english import MONTHS

_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
NUMERIC = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b")
_TIME = re.compile(r"[t\s]\d{1,2}:\d\d.*")


def parse_date(text: str) -> date:
    """The one day that `text` can mean. Raises ValueError, worded as a cause, when it means none or two."""
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip()).date()
    words = _TIME.sub("", _WEEKDAY.sub("", text.strip().lower()))
    parts = [part for part in re.findall(r"\d+|[a-z]+", words) if part not in ("st", "nd", "rd", "th", "of")]
    days = set()
    for year, month, day in _readings(parts):
        with suppress(ValueError, OverflowError):
            days.add(date(int(year), _month(month), int(day)))
    if len(days) > 1:
        raise ValueError(f"{text} is ambiguous: it could be {min(days)} or {max(days)}")
    if not days:
        raise ValueError(f"{text!r} is not a date with a day, a month and a four-digit year")
    return days.pop()


def in_one_order(texts: Iterable[str]) -> dict[str, str]:
    """How to spell a column's dates, if one such as 25/06/2026 settles which comes first, and none says otherwise."""
    found = [*filter(None, map(NUMERIC.match, texts))]
    day_first, month_first = (any(int(each[at]) > 12 for each in found) for at in (1, 2))
    month, day = (2, 1) if day_first else (1, 2)
    settled = found if day_first != month_first else ()
    return {each.string: f"{each[3]}-{each[month]:0>2}-{each[day]:0>2}{each.string[each.end() :]}" for each in settled}


def _readings(parts: list[str]) -> list[tuple[str, str, str]]:
    match parts:
        case [year, month, day] if len(year) == 4 and year.isdigit():
            return [(year, month, day)]
        case [first, second, year] if len(year) == 4:
            return [(year, first, second), (year, second, first)]
    return []


def _month(word: str) -> int:
    named = (number for number, name in enumerate(MONTHS.split(), 1) if len(word) > 2 and name.startswith(word))
    return next(named, 0) or int(word)
