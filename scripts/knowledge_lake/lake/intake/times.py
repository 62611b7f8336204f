"""When a feed says that an item was published. feedparser's own reading ignores PM, and zones that it does not know."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta

from knowledge_lake.text.dates import parse_date

# In hours. IST, BST and the like are left out, since each names several zones.
_ZONES = {"": 0, "z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}  # RFC 822's.
_TIME = re.compile(
    r"(?:t|\bat )?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:([ap])\.?m\b\.?)? ?([a-z]*) ?(?:([+-])(\d\d?):?(\d\d)?)?"
)
_NO_PART_OF_IT = re.compile(r"^[^\W\d]+\.?,|\(.*\)$")  # A weekday in any language, and a comment.
_SHORT_YEAR = re.compile(r"(?<=\d [a-z]{3} )(?=\d\d\b)")


def published_at(text: str) -> datetime | None:
    """In UTC, which a time without a zone is taken to be in. None unless it can mean only one moment."""
    text = _NO_PART_OF_IT.sub("", " ".join(text[:100].lower().split()))
    with suppress(ValueError, OverflowError, KeyError):
        clock = _TIME.search(text)
        day = _SHORT_YEAR.sub("20", text.replace(clock[0], " ") if clock else text)
        if day.isascii() and ":" not in day:
            return datetime.combine(parse_date(day), time(), UTC) + (_since_midnight(clock) if clock else timedelta())
    return None


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = clock.groups("")
    hours = int(hour) % 12 + 12 * (half == "p") if half and int(hour) <= 12 else int(hour)
    at = time(hours, int(minute), min(int(second or 0), 59))
    offset = timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0)) if sign else timedelta(hours=_ZONES[zone])
    return timedelta(hours=at.hour, minutes=at.minute, seconds=at.second) - (-offset if sign == "-" else offset)
