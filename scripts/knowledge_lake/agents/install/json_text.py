"""Editing JSON, which may have comments and trailing commas, by changing only the characters that must change."""

import json
import re
from typing import Any, NamedTuple

Place = tuple[str | int, ...]
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_SPACE = " \t\r\n"
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    name: str | int
    start: int  # Of its name, in an object.
    value: int
    end: int
    comma: int | None  # The one after it.


class JsonText:
    """Deleting what `add` added gives the same text again, unless it went into an empty object or list."""

    def __init__(self, text: str) -> None:
        indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
        self._indent, self._newline = indent[0] if indent else "  ", "\r\n" if "\r\n" in text else "\n"
        self._read(text)

    def _read(self, text: str) -> None:
        self.text = text
        self._bare = _blanked(r"//[^\r\n]*|/\*(?s:.*?)\*/", text)
        self._plain = _blanked(r",(?=\s*[]}])", self._bare)
        self.data: Any = json.loads(self._plain)

    @property
    def has_comments(self) -> bool:
        return self.text != self._bare

    def get(self, place: Place) -> Any:
        value = self.data
        for name in place:
            value = value[name]
        return value

    def source(self, place: Place) -> str:
        member = self._find(place)
        return self.text[member.value : member.end]

    def replace(self, place: Place, source: str) -> None:
        member = self._find(place)
        self._read(self.text[: member.value] + source + self.text[member.end :])

    def add(self, place: Place, value: Any, name: str | None = None) -> None:
        """At the end of a list or, with a name, of an object; on a line of its own if its neighbours are."""
        text, holder = self.text, self._find(place)
        members, closer = self._members(holder), holder.end - 1
        at = len(text[:closer].rstrip(_SPACE))
        label = "" if name is None else f"{json.dumps(name)}: "
        if members and "\n" not in text[members[-1].comma or members[-1].end : closer]:
            new = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            margin = self._margin(members[-1].start) if members else self._margin(holder.value) + self._indent
            new = f"\n{label}{json.dumps(value, indent=self._indent, ensure_ascii=False)}"
            new = new.replace("\n", self._newline + margin)
        if at == holder.value + 1:
            self._read(text[:at] + new + self._newline + self._margin(holder.value) + text[closer:])
        elif members and members[-1].comma is None:
            self._read(f"{text[: members[-1].end]},{text[members[-1].end : at]}{new}{text[at:]}")
        else:
            self._read(text[:at] + new + ("," if members else "") + text[at:])

    def delete(self, place: Place) -> None:
        text, member = self.text, self._find(place)
        earlier = [each for each in self._members(self._find(place[:-1])) if each.start < member.start]
        before, after = text[: member.start], text[member.end :]
        if member.comma is not None:
            after = text[member.end : member.comma] + text[member.comma + 1 :]
        elif earlier and (comma := earlier[-1].comma):
            before = before[:comma] + before[comma + 1 :]
        # What follows on its line must not be drawn up into a comment.
        if re.match(r"[ \t]*\r?\n", after) or "//" not in before.rstrip(_SPACE).rpartition("\n")[2]:
            before = before.rstrip(_SPACE)
        elif not before.rstrip(" ").endswith("\n"):
            before = before.rstrip(" ")
        self._read(before + after)

    def _find(self, place: Place) -> _Member:
        found = _Member("", 0, self._skip(0), len(self._plain.rstrip(_SPACE)), None)
        for name in place:
            found = {member.name: member for member in self._members(found)}[name]
        return found

    def _members(self, holder: _Member) -> list[_Member]:
        members: list[_Member] = []
        at = self._skip(holder.value + 1)
        while at < holder.end - 1:
            name, value = len(members), at
            if self._bare[holder.value] == "{":
                name, colon = _DECODER.raw_decode(self._plain, at)
                value = self._skip(self._skip(colon) + 1)
            end = _DECODER.raw_decode(self._plain, value)[1]
            after = self._skip(end)
            members.append(_Member(name, at, value, end, after if self._bare[after] == "," else None))
            at = self._skip(after + 1)
        return members

    def _skip(self, at: int) -> int:
        """The next place that is neither space nor comment."""
        found = re.compile(r"\S").search(self._bare, at)
        return found.start() if found else len(self._bare)

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line.removesuffix(line.lstrip(" \t"))


def _blanked(pattern: str, text: str) -> str:
    """With spaces for each match outside a string, so that every line and offset stays where it was."""
    return re.sub(f"{_STRING}|{pattern}", lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
