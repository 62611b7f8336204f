"""Putting our part into an agent's files and taking it out again, leaving the rest as it is."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from knowledge_lake.agents.install import entries, toml_text
from knowledge_lake.agents.install.json_text import JsonText, Place
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.text import decode

MARK = "Written by `knowledge install`, which leaves this file alone if you delete this line."
# What was there but empty before we filled it, as it was typed, by its dotted name; the file itself is "".
Blanks = dict[str, str]


class WholeFile(NamedTuple):
    """A file that is all ours for as long as it has the MARK."""

    path: Path
    text: str

    def installed(self, old: bytes | None) -> tuple[bytes, Blanks]:
        return self.removed(old, None) or self.text.encode(), {}

    def removed(self, old: bytes | None, _: Blanks | None) -> bytes | None:
        return old if old and MARK not in decode(old, str(self.path)) else None


class SettingsFile(NamedTuple):
    """JSON or TOML that we share with its owner. `frame` is what the agent needs in any such file."""

    path: Path
    ours: Mapping[str, Any]
    frame: Mapping[str, Any] = {}

    def installed(self, old: bytes | None) -> tuple[bytes, Blanks]:
        text, data = self._read(old)
        blanks = {"": text} if old is not None and data in ({}, self.frame) else {}
        if self.path.suffix == ".toml":
            return _encoded(toml_text.with_server(text, self.ours, self.path), old), blanks
        file = _json(text)
        if not data:
            entries.put(file, self.frame)
        blanks |= dict(_blanks(file, self.ours))
        if "hooks" in self.ours:
            _delete(file, list(entries.unwanted_hooks(file.data, self.ours["hooks"])), blanks, self.ours["hooks"])
        entries.put(file, self.ours)
        return _encoded(file.text, old), blanks

    def removed(self, old: bytes | None, blanks: Blanks | None) -> bytes | None:
        """`blanks` is None if we were installed on another machine."""
        text, data = self._read(old)
        hooks = entries.unwanted_hooks(data, {}) if "hooks" in self.ours else ()
        if not (places := [*entries.our_places(data, self.ours), *hooks]):
            return old
        if blanks is None:
            blanks = dict(_blanks(JsonText(json.dumps(self.frame)), self.ours))
        if self.path.suffix == ".toml":
            text = toml_text.without_server(text, self.path)
            bare = not text.strip()
        else:
            file = JsonText(text)
            _delete(file, places, blanks, {})
            text, bare = file.text, file.data in ({}, self.frame) and not file.has_comments
        if bare and "" not in blanks:
            return None
        return _encoded(blanks[""] if bare else text, old)

    def _read(self, old: bytes | None) -> tuple[str, Any]:
        try:
            text = (old or b"").decode(json.detect_encoding(old or b""), "surrogateescape")
            data = tomllib.loads(text) if self.path.suffix == ".toml" else _json(text).data
        except (ValueError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            cause = f"this is not {self.path.suffix[1:].upper()} ({getattr(error, 'msg', error)})"
            mend = "Mend it, then run this again."
            raise Invalid([Problem(str(self.path), int(line[1]) if line else 1, cause, mend)]) from None
        self._check(data, self.ours, ())
        return text, data

    def _check(self, theirs: Any, ours: Any, place: tuple[str, ...]) -> None:
        """Refuse a file that has something else where we would write."""
        kind, called = (list, "a list") if isinstance(ours, list) else (Mapping, "a table of names and values")
        if isinstance(ours, list | Mapping) and not isinstance(theirs, kind):
            where = ".".join(place) or "the file"
            raise KnowledgeError(f"{self.path}: {where} is not {called}. Mend it, then run this again.")
        if place[1:] and place[0] in entries.SERVERS:
            if not re.search(r"knowledge\b.*'mcp'", f"{theirs.get('command')} {theirs.get('args')}"):
                raise KnowledgeError(
                    f"{self.path} has another server named {place[1]}. Rename it, then run this again."
                )
        elif isinstance(ours, Mapping):
            for key in ours.keys() & theirs.keys():
                self._check(theirs[key], ours[key], (*place, key))


def _json(text: str) -> JsonText:
    return JsonText(text if text.strip() else "{}\n")


def _encoded(text: str, old: bytes | None) -> bytes:
    return text.encode(json.detect_encoding(old or b""), "surrogateescape")


def _dotted(place: Place) -> str:
    return ".".join(map(str, place))


def _blanks(file: JsonText, ours: Any, place: Place = ()) -> Iterator[tuple[str, str]]:
    if not (theirs := file.get(place)):
        if place:
            yield _dotted(place), file.source(place)
    elif isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        for name in ours.keys() & theirs.keys():
            yield from _blanks(file, ours[name], (*place, name))


def _delete(file: JsonText, places: list[Place], blanks: Blanks, refilled: Mapping[str, Any]) -> None:
    """Also delete what that leaves empty, unless it was there before us, holds a comment or is about to be refilled."""
    for place in sorted(places, reverse=True):
        file.delete(place)
        for holder in (place[:length] for length in range(len(place) - 1, 0, -1)):
            if file.source(holder)[1:-1].strip() or (refilled and (len(holder) == 1 or holder[-1] in refilled)):
                break
            if _dotted(holder) in blanks:
                file.replace(holder, blanks[_dotted(holder)])
                break
            file.delete(holder)
