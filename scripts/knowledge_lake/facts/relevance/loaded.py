"""What an agent has without us, so that it is not told twice: its instruction files, and what it has just done."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.facts import cues
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.text import decode_loosely, start_of


class Habits(NamedTuple):
    """What one agent loads. Of the names in a group, it takes the first that a folder has."""

    groups: Sequence[Sequence[str]]
    nested: bool  # Also from the folders of the files that it opens, below the one where it was started.
    rules: str = ""  # Files that say in their front matter where they apply.
    always: str = ""  # What the front matter of those that apply everywhere matches.


_HABITS = {
    "claude": Habits(
        [["CLAUDE.md"], [".claude/CLAUDE.md"], ["CLAUDE.local.md"]],
        True,
        ".claude/rules/**/*.md",
        r"\A(?![\s\S]*^paths:)",
    ),
    "codex": Habits([["AGENTS.override.md", "AGENTS.md"]], False),
    "copilot": Habits(
        [["AGENTS.md"], ["CLAUDE.md"], ["GEMINI.md"], [".github/copilot-instructions.md"]],
        False,
        ".github/instructions/**/*.instructions.md",
        r"""^applyTo:\s*["']?\*\*(/\*)?["']?\s*$""",
    ),
    "cursor": Habits([["AGENTS.md"]], True, ".cursor/rules/**/*.mdc", r"^alwaysApply:\s*true"),
    "gemini": Habits([["GEMINI.md"]], True),
}
_FOLLOW_IMPORTS = ("CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
_CODEX_TAKES = 32 * 1024
_SIGNPOST = 200  # characters
_HOW_TO = r"(?i)(\b(run|use|with)|\b(run|test|lint|build|format)[^:]*:)\s+`\s*"
_OTHER_CLAUSE = r"(?i)\b(you|we|when|if|then|first|before|after)\b|[;.] \w"
_GLOB = r"""(?:\{[^{}]*\}|(?<=[\w/.*\\])\[[^]]*\]|[^\s,"'\[\]{}]){2,}"""
_WILD = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(", ",": "|", "}": ")"}
_WILD["["] = "(?!)"  # Agents read brackets differently, and a fact is better said twice than never.
_SPACED = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256))


class Loaded:
    """What an agent that works in `folder` has from instruction files, once it has opened `files`."""

    def __init__(self, agent: str, folder: Path, files: Sequence[Path] = (), *, seen: str = "") -> None:
        self._agent, self._habits = agent, _HABITS.get(agent, Habits([], False))
        self._folder, self._files, self._seen = folder.resolve(), files, seen
        self._top = top_of(self._folder) or self._folder

    def has(self, body: str) -> bool:
        """Whether each part of the text is there word for word. An import puts a heading before a line, so in parts."""
        if not self._texts:
            return False
        parts = [_plain(part) for part in re.split(r"\n|[:;.]\s| [>|›] ", body)]
        wanted = [part for part in parts if part.strip()]
        return bool(wanted) and any(all(part in text for part in wanted) for text in self._texts)

    @cached_property
    def _texts(self) -> list[bytes]:
        texts = [text for file in self._instruction_files() for text in with_imports(file)]
        if self._agent == "codex":
            texts = [decode_loosely("\n".join(texts).encode()[:_CODEX_TAKES])]
        return [_plain(text) for text in (*texts, *self._rules(), self._seen) if text]

    def _instruction_files(self) -> Iterator[Path]:
        folders = [*reversed(self._folder.parents), self._folder]
        if self._habits.nested:
            folders += [folder for file in self._files for folder in file.resolve().parents]
        for folder in dict.fromkeys(folders):
            if folder.is_relative_to(self._top):
                for group in self._habits.groups:
                    yield from [folder / name for name in group if os.path.isfile(f"{folder}/{name}")][:1]

    def _rules(self) -> Iterator[str]:
        top, rules = self._top, self._habits.rules
        if not rules or not os.path.isdir(f"{top}/{rules.partition('*')[0]}"):
            return
        opened = [file.relative_to(top).as_posix() for file in map(Path.resolve, self._files) if top in file.parents]
        for file in top.glob(rules):
            text = start_of(file)
            front = match[1] if (match := re.match(r"(?s)---\r?\n(.*?)\n---", text)) else ""
            if re.search(self._habits.always, front, re.MULTILINE) or any(_covers(front, it) for it in opened):
                yield text


def restates(body: str, files: Sequence[str], command: str) -> bool:
    """Whether a fact only says to run the command that was run, or says of an opened file what the file shows."""
    if len(body) > _SIGNPOST or cues.is_rule(body):
        return False
    parts = re.sub(r"```\w*", "`", body).split("`")
    commands = [line for code in parts[1::2] for each in code.splitlines() if (line := each.partition(" #")[0].strip())]
    ran = [each for each in commands if f" {each} " in f" {' '.join(command.replace(';', ' ').split())} "]
    if ran and all(each in ran for each in commands if " " in each):
        if re.search(_OTHER_CLAUSE, " ".join(parts[::2])):
            return False
        return bool(re.search(_HOW_TO + re.escape(ran[0]), "`".join(parts))) and len(parts[-1].split()) <= 4
    for file in files:
        if name := re.search(rf"{re.escape(os.path.basename(file))}`?\**(?: [-—–|]|:) ", body):
            said = cues.words(body[name.end() :])
            return 2 * len(said & cues.words(f"{file} {start_of(Path(file))}")) > len(said)
    return False


def _covers(front: str, file: str) -> bool:
    """Whether the globs in the front matter match the file. No YAML parser: Cursor's globs are not YAML."""
    listed = re.search(r"(?m)^(?:paths|globs|applyTo):(.*(?:\n\s*-.*)*)", front)
    covered = False
    for glob in re.findall(_GLOB, listed[1]) if listed else ():
        pattern = glob.removeprefix("!").rstrip("/")
        start = "" if "/" in pattern else "(.*/)?"
        parts = re.findall(r"\*\*/?|.", pattern.lstrip("/"))
        if re.fullmatch(start + "".join(_WILD.get(part) or re.escape(part) for part in parts) + "(/.*)?", file):
            covered = not glob.startswith("!")
    return covered


def with_imports(file: Path) -> Iterator[str]:
    """Claude Code and Gemini CLI also load each `@path` outside code, a few hops deep."""
    reached = [(file, 0)]
    for path, hops in reached:
        yield (text := start_of(path))
        if file.name in _FOLLOW_IMPORTS and hops < 4 and "@" in text and len(reached) < 50:
            named = re.findall(r"(?<!\S)@([\w./-]*\w)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text))
            reached += [(path.parent / name, hops + 1) for name in named]


def _plain(text: str) -> bytes:
    return b" %b " % b" ".join(text.encode(errors="replace").lower().translate(_SPACED).split())
