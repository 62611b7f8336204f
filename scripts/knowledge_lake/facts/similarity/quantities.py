"""Amounts, times and dates in one spelling, so that `an hour` equals `60 minutes` and differs from `90`."""

import re
from decimal import Decimal

from knowledge_lake.text.english import MONTHS, SMALL_NUMBERS, TENS, WEEKDAYS

# A quantity becomes the word `§KIND=VALUE`.
SIGN = "§"

_DAY = 86400
_SECONDS = {
    **dict.fromkeys(["ms", "millisecond"], Decimal("0.001")),
    **dict.fromkeys(["s", "sec", "second"], 1),
    **dict.fromkeys(["min", "minute"], 60),
    **dict.fromkeys(["h", "hr", "hour"], 3600),
    **dict.fromkeys(["d", "day", "night"], _DAY),
    "week": 7 * _DAY,
    "fortnight": 14 * _DAY,
    "month": 30 * _DAY,
    "quarter": 90 * _DAY,
    "year": 365 * _DAY,
}
_UNITS: dict[str, tuple[str, Decimal | int]] = {
    **{unit: ("duration", seconds) for unit, seconds in _SECONDS.items()},
    **{f"{prefix}b": ("size", 1000**power) for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": ("size", 1024**power) for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}byte": ("size", 1000**power) for power, prefix in enumerate(["", "kilo", "mega", "giga", "tera"])},
    **dict.fromkeys(["%", "percent"], ("share", 1)),
}
_SCALES = {"hundred": 100, "k": 1000, "thousand": 1000, "million": 10**6, "billion": 10**9}
_CURRENCIES = {"$": "usd", "€": "eur", "£": "gbp", "dollar": "usd", "euro": "eur", "usd": "usd", "eur": "eur"}
_ORDINALS = "first second third fourth fifth"
_NUMBERS = {
    **{word: number for number, word in enumerate(SMALL_NUMBERS.split())},
    **{word: number * 10 for number, word in enumerate(TENS.split(), 2)},
    "single": 1,
}
_MONTHS = MONTHS.replace(" ", "|").replace("may", "(?-i:(?<=.)May)")
_TIME = "second|minute|hour|day|night|week|fortnight|month|quarter|year"
_IDIOMS = {
    "hourly": "every hour",
    "daily|nightly": "every day",
    "weekly": "every week",
    "fortnightly|bi-?weekly|every other|alternate(?= \\w+days)": "every 2 weeks",
    "monthly": "every month",
    "quarterly": "every quarter",
    "yearly|annually": "every year",
    "half an hour": "30 minutes",
    "noon|midday": "12:00",
    "midnight": "0:00",
    "twice": "2 times",
    "once (?:an?|per|every|each)": "every",
    f"(?:(?<=for )|(?<=after )|(?<=within )|(?<=lasts )|(?<=is )|(?<=to ))an?(?= (?:{_TIME})\\b)": "1",
}
_IDIOM = re.compile(r"\b(?:" + "|".join(f"({pattern})" for pattern in _IDIOMS) + r")\b", re.IGNORECASE)
_SPELLED = re.compile(rf"\b(?:({TENS.replace(' ', '|')})[ -])?({'|'.join(_NUMBERS)})\b", re.IGNORECASE)
_QUANTITY = re.compile(
    rf"""(?<![A-Za-z0-9_./#:-])(?:
      (?P<date>\d{{4}}-\d\d-\d\d)
    | (?P<hour>\d\d?)(?=:\d\d|\ ?[ap]\.?m\b)(?::(?P<minute>\d\d))?(?:\ ?(?P<half>[ap])\.?m)?
    | (?P<weekday>{WEEKDAYS.replace(" ", "|")})s?
    | (?P<month>{_MONTHS})
    | (?:every|each|per|an?)\ (?P<period>{_TIME})
    | (?P<ordinal>{_ORDINALS.replace(" ", "|")})(?=\ (?:\w*day|of|week)\b)
    | (?P<every>every\ )?(?P<sign>[$€£])?
      (?P<number>-?\d{{1,18}}(?:,\d{{3}}){{0,5}}(?:\.\d{{1,9}}){{0,3}})(?:st|nd|rd|th)?
      (?:\ ?(?P<scale>{"|".join(_SCALES)})\b)?
      (?:[ -]?(?P<working>business\ |working\ )?(?P<unit>{"|".join([*_UNITS, "dollar|euro|usd|eur"])})s?)?
    )(?![A-Za-z0-9_]|\.\w)""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)


def normalized(text: str) -> str:
    """`text` with each quantity as one word."""
    text = _IDIOM.sub(lambda match: list(_IDIOMS.values())[(match.lastindex or 1) - 1], text.replace(SIGN, " "))
    text = _SPELLED.sub(lambda match: str(sum(_NUMBERS.get(word.lower(), 0) for word in match.groups(""))), text)
    return _QUANTITY.sub(lambda match: f" {SIGN}{_quantity(match)} ", text)


def kind(quantity: str) -> str:
    """What a quantity measures. Only quantities of one kind can disagree."""
    return quantity.partition("=")[0]


def _quantity(match: re.Match[str]) -> str:
    part = {name: value.lower() for name, value in match.groupdict("").items()}
    if part["hour"]:
        hour = int(part["hour"]) % 12 + 12 * (part["half"] == "p") if part["half"] else int(part["hour"])
        return f"clock={hour}:{part['minute'] or '00'}"
    if part["period"]:
        return f"period={_SECONDS[part['period']]}"
    if part["ordinal"]:
        return f"number={_ORDINALS.split().index(part['ordinal']) + 1}"
    if part["number"]:
        return _amount(part)
    return f"{match.lastgroup}={part[match.lastgroup or '']}"


def _amount(part: dict[str, str]) -> str:
    digits, unit = part["number"].replace(",", ""), part["unit"]
    # Version 3.10 is not version 3.1.
    if digits.count(".") > 1 or not (unit or part["sign"] or part["scale"]):
        return f"number={digits}{unit}"
    number = Decimal(digits) * _SCALES.get(part["scale"], 1)
    if unit == "month" and number % 12 == 0:
        number, unit = number / 12, "year"
    currency = _CURRENCIES.get(part["sign"] or unit, "")
    measure, factor = _UNITS.get(unit, ("money" if currency else "number", 1))
    measure = "period" if part["every"] and measure == "duration" else measure
    return f"{measure}={(number * factor).normalize():f}{currency}{'working' if part['working'] else ''}"
