"""How much time and memory a template may use.

Nothing interrupts a template: it is asked at every turn of a loop and every call, which works in any thread.
"""

import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from resource import RUSAGE_SELF, getrusage
from time import thread_time
from typing import Any

SECONDS = 5.0
LONGEST = 8 << 20  # Of one text or list that an expression makes.
OUTPUT_LIMIT = 64 << 20
IN_ALL = 256 << 20
_READ_SECONDS = 0.001
_RECORD = 20  # What a fact or an item counts as: walking the fields of each would take longer than rendering it.

# Filters and methods that can make the product of their arguments in one step, too fast for a check afterwards.
_MULTIPLYING = {"batch", "center", "expandtabs", "indent", "join", "ljust", "replace", "rjust", "slice", "to_bytes"}
_MULTIPLYING |= {"tojson", "translate", "zfill"}
_QUADRATIC = {"pprint", "striptags", "urlize", "wordwrap"}  # In time, at their worst.
_FORMATTING = {"%", "format", "format_map"}
_FIELD = re.compile(r"%(?:\([^()]*\))?([-+ #\d.*]*)|\{[^{}:\"]*+(:[^}]*)?")


class TooMuch(Exception):
    """A template has gone past a limit."""


class Allowance:
    """One bundle's time, which all the renderings that fit it to its budget share, and one rendering's memory."""

    # A process's peak never falls. Once a template has raised it by all that is allowed, the next could add as much.
    _trust_peak = True

    def __init__(self) -> None:
        self._seconds_left = SECONDS
        self._deadline = 0.0
        self._room = self._peak = 0

    @contextmanager
    def spending(self) -> Iterator[None]:
        self._deadline, self._room, self._peak = thread_time() + self._seconds_left, IN_ALL, _peak()
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)
            self._seconds_left = self._deadline - thread_time()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A read of the store has a flat price, since its real time depends on the store and not on the template."""
        start, peak = thread_time(), _peak()
        yield
        self._peak += _peak() - peak
        self._deadline += thread_time() - start - _READ_SECONDS

    def check_time(self) -> None:
        if thread_time() > self._deadline:
            raise TooMuch(f"it works for more than {SECONDS:g} seconds")

    def charge(self, value: object) -> None:
        self.check_time()
        self._room -= _within_longest(_size(value))
        # What it made may have been freed, and what the process holds may be another thread's, so it takes both.
        if self._room < 0 and (not self._trust_peak or _peak() - self._peak > IN_ALL):
            Allowance._trust_peak = False
            raise TooMuch(f"it holds more than {IN_ALL >> 20} MB of texts and lists")


current: ContextVar[Allowance] = ContextVar("allowance")


def check_growth(name: str, values: list[Any]) -> None:
    """Refuse an operator, filter or method before it runs, if it could make too much of its subject and arguments."""
    match name, values:
        case "**", [int(base), int(power)] if power > 0 and abs(base) > 1:
            _within_longest(_number_size((base.bit_length() - 1) * power))
        case "round", [_, *rest]:
            _within_longest(_number_size(max((each for each in rest if isinstance(each, int)), default=0)))
        case "*", [int(times), Collection() as repeated] | [Collection() as repeated, int(times)]:
            _within_longest(_size(repeated) * times)
        case _, [str(pattern), *rest] if name in _FORMATTING:
            _within_longest(_formatted_size(pattern, rest))
        case "replace", [str(text), str(old), str(new), *_]:
            _within_longest(len(text) + text.count(old) * (len(new) - len(old)))
        case "urlize" | "wordwrap", [str(text), *rest]:  # Each takes the square of a word's length.
            _within_longest(sum(len(run) ** 2 for run in re.findall(r"\S{99,}|\s{99,}", text)) >> 10)
            _within_longest(len(text) * _size([each for each in rest if isinstance(each, str)]))
        case _ if name in _QUADRATIC or (name == "sum" and any(isinstance(it, list | tuple) for it in values[1:])):
            _within_longest(_size(values) ** 2 >> 10)
        case _ if name in _MULTIPLYING:
            *_, second, first = sorted([1, 1, *map(_reach, values)])
            _within_longest(first * second)


def _peak() -> int:
    return getrusage(RUSAGE_SELF).ru_maxrss << (0 if sys.platform == "darwin" else 10)


def _within_longest(size: int) -> int:
    if size > LONGEST:
        raise TooMuch(f"it makes a text or list of more than {LONGEST >> 20} MB, or of a size too slow to work on")
    return size


def _size(value: object) -> int:
    """About as many characters as it takes to write."""
    if isinstance(value, str | bytes | range):
        return len(value)
    if isinstance(value, int):
        return _number_size(value.bit_length())
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return _RECORD
    if isinstance(value, list) and len(kinds := set(map(type, value))) == 1:  # Spares a loop its walk at each turn.
        if kinds == {str}:
            return len(value) + sum(map(len, value))
        if hasattr(value[0], "_fields"):
            return len(value) * (1 + _RECORD)
    if isinstance(value, list | tuple | set | Mapping):
        size = 0
        for item in value.items() if isinstance(value, Mapping) else value:
            if (size := size + 1 + _size(item)) > LONGEST:
                break
        return size
    return 1


def _number_size(bits: int) -> int:
    return bits * bits // 16  # Dividing or writing a long number takes the square of its length.


def _reach(value: object) -> int:
    """The most times that something can be repeated on account of this argument."""
    if isinstance(value, int):
        return abs(value)
    return len(value) if isinstance(value, list) else _size(value)


def _formatted_size(pattern: str, arguments: list[Any]) -> int:
    layouts = [field[1] or field[2] or "" for field in _FIELD.finditer(pattern)]
    widths = " ".join(layouts)
    if "*" in widths or "{" in widths:  # A width is among the arguments.
        widths += f" {arguments}"
    return len(layouts) * _size(arguments) + sum(int(width[:12]) for width in re.findall(r"[1-9]\d*", widths))
