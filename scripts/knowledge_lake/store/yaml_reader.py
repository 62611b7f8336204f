"""YAML read as it was typed: every value is text until a schema gives it a type."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import yaml

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.text import decode, one_line
from knowledge_lake.text.typed import DEPTH_LIMIT, NULLS, QUOTE, Place, Unquoted, as_field

LINE = re.compile("[^\r\n\x85\u2028\u2029]*(?:\r\n|[\r\n\x85\u2028\u2029]|$)")  # As libyaml counts them.
_CONFLICT = re.compile(r"^(<{7}|>{7})( |\r?$)", re.MULTILINE)
_COMMENT = re.compile(r"\s*#.*")


class Document(NamedTuple):
    """A file's data, and the line on which each field starts."""

    path: str
    data: Any
    lines: dict[Place, int]

    def problem(self, place: Place, cause: str, mend: str) -> Problem:
        """A problem on the line of `place`, or of the nearest field that encloses it."""
        return next(self.problems([(place, cause, mend)]))

    def problems(self, faults: Iterable[tuple[Place, str, str]]) -> Iterator[Problem]:
        spelt = {_respelt(known): line for known, line in self.lines.items()} | self.lines
        for place, cause, mend in faults:
            line = next((spelt[place[:end]] for end in range(len(place), 0, -1) if place[:end] in spelt), 1)
            yield Problem(self.path, line, cause, mend)


def _respelt(place: Place) -> Place:
    return tuple(as_field(step) if isinstance(step, str) else step for step in place)


def parse(data: bytes, path: str) -> Document:
    """Raises Invalid for bad syntax, repeated keys, aliases, tags and deep nesting."""
    text = decode(data, path)
    if marker := _CONFLICT.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        mend = "Keep the right lines and delete the markers."
        raise Invalid([Problem(path, line, "a merge-conflict marker was left in the file", mend)])
    try:
        return _Reader(text, path).document()
    except yaml.MarkedYAMLError as error:
        raise Invalid([_syntax_problem(error, text, path)]) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Invalid([Problem(path, line, "there is a control character", "Remove it.")]) from None


class _Reader:
    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self.events: Iterator[Any] = iter(yaml.CBaseLoader(text).get_event, None)
        self.commented: list[str] = LINE.findall(text) if "#" in text else []
        self.lines: dict[Place, int] = {}

    def document(self) -> Document:
        data = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, ())
                if data and value:
                    raise self._refuse(event, "a second document starts here", "Keep one to a file, without `---`.")
                data = data or value
        return Document(self.path, data, self.lines)

    def _value(self, event: Any, place: Place) -> Any:
        if event.anchor or event.tag:
            cause = "a value starts with *, & or !, which YAML reads as an alias, anchor or tag"
            raise self._refuse(event, cause, QUOTE)
        if type(event) is yaml.ScalarEvent:
            return event.value if event.style else self._unquoted(event)
        if len(place) >= DEPTH_LIMIT:
            raise self._refuse(event, f"values are nested more than {DEPTH_LIMIT} deep", "Flatten them.")
        return self._mapping(place) if type(event) is yaml.MappingStartEvent else self._sequence(place)

    def _unquoted(self, event: Any) -> str:
        end = event.end_mark
        comment = _COMMENT.match(self.commented[end.line], end.column) if end.line < len(self.commented) else None
        if not comment and event.value not in NULLS:
            return str(event.value)
        text = Unquoted(event.value)
        text.comment = comment[0] if comment else ""
        return text

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            if getattr(event, "value", None) is None or event.anchor or event.tag:
                raise self._refuse(event, "a value starts with a character that has a meaning in YAML", QUOTE)
            if (key := event.value) in mapping:
                cause = f"{one_line(key, 40)} is given twice (first on line {self.lines[*place, key]})"
                raise self._refuse(event, cause, "Keep one.")
            self.lines[inner := (*place, key)] = event.start_mark.line + 1
            mapping[key] = self._value(next(self.events), inner)
        return mapping

    def _sequence(self, place: Place) -> list[Any]:
        items: list[Any] = []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            self.lines[inner := (*place, len(items))] = event.start_mark.line + 1
            items.append(self._value(event, inner))
        return items

    def _refuse(self, event: Any, cause: str, mend: str) -> Invalid:
        return Invalid([Problem(self.path, event.start_mark.line + 1, cause, mend)])


def _syntax_problem(error: yaml.MarkedYAMLError, text: str, path: str) -> Problem:
    # An unclosed quote or bracket, or a missing colon, is only noticed further down.
    noticed_late = re.search("simple key|quoted scalar|flow", error.context or "")
    mark = (noticed_late and error.context_mark) or error.problem_mark
    lines = LINE.findall(text)
    at = min(mark.line if mark else 0, len(lines) - 1)
    if re.match(r" *\t", lines[at]):
        return Problem(path, at + 1, "the line is indented with a tab", "Indent with spaces.")
    for number, line in enumerate(lines[: at + 1], 1):
        if re.match(r"[ -]*(\w+:)?\xa0", line):
            return Problem(path, number, "a no-break space stands where YAML needs a space", "Type an ordinary space.")
    if lines[at].startswith("```"):
        return Problem(path, at + 1, "a Markdown code fence was pasted with the text", "Remove the ``` lines.")
    if re.match(r"\s*\w+:\S", lines[at]):
        return Problem(path, at + 1, "there is no space after the colon", "Write it as `name: value`.")
    mend = (
        QUOTE if re.match(r"[\s-]*[\w -]+: ", lines[at]) else "Indent the line under its field, or write `name: value`."
    )
    return Problem(path, at + 1, f"this is not valid YAML ({error.problem})", mend)
