"""Which files are code, and which symbols and scripts one has. This runs inside hooks."""

import json
import re
from contextlib import suppress

from knowledge_lake.facts.cues import ONLY_IDENTIFIERS
from knowledge_lake.text import decode_loosely

_INSTRUCTIONS = (
    r"(^|/)((AGENTS?|CLAUDE|GEMINI)(\.\w+)?\.md|[\w.-]*instructions\.md|\.(cursor|windsurf|cline)rules"
    r"|\.(cursor|claude|windsurf)/rules|\.github/instructions)(/|$)"
)
_PROSE = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc", ".svg", ".png", ".jpg", ".gif")
_MAKEFILE = r"(^|/)((GNU)?[Mm]akefile[\w.]*|[^/]*\.mk)$"
_JUSTFILE = r"(^|/)(\.?[Jj]ustfile|[^/]*\.just)$"


def is_instructions(path: str) -> bool:
    """Deleting such a file once it is imported changes nothing about the code."""
    return bool(re.search(_INSTRUCTIONS, path))


def is_code(path: str) -> bool:
    return not path.lower().endswith(_PROSE) and not is_instructions(path)


def symbols_of(path: str, data: bytes) -> set[bytes]:
    """Identifiers in any language: `--dry-run` gives `dry-run`, `dry` and `run`."""
    if b"\0" in data[:8000]:
        data = decode_loosely(data).encode(errors="replace") if data[:2] in (b"\xff\xfe", b"\xfe\xff") else b""
    data = data.removeprefix(b"\xef\xbb\xbf")
    found = set(data.translate(ONLY_IDENTIFIERS).split())
    hyphened = [token.strip(b"-") for token in found if 45 in token]
    found.update(hyphened, b"-".join(hyphened).split(b"-"), _scripts(path, data))
    return found


def declares_flag(line: str, name: str, text: str) -> bool:
    """Whether a line of code defines `--name`, rather than passing it to a program that `text` runs with it."""
    flag = re.escape(name)
    # As a string for an option parser, in a usage text after its short form, or as a case in a shell script.
    if not re.search(rf"""["']-{{0,2}}{flag}["'= ,]|-\w[,|] ?--{flag}\b|--{flag}(=\*)?[)|]""", line):
        return False
    command = re.split(r"[`\n]", text.partition(f"--{name}")[0])[-1]
    return not any(f"{quote}{word}{quote}" in line for word in command.split() for quote in "\"'")


def _scripts(path: str, data: bytes) -> list[bytes]:
    """A target is gone when its rule is, though a word such as `build` is still everywhere."""
    if re.search(_MAKEFILE, path):
        return [b"make " + name for rule in re.findall(rb"(?m)^(\w[\w ./-]*):(?!:?=)", data) for name in rule.split()]
    if re.search(_JUSTFILE, path):
        return [b"just " + name for name in re.findall(rb"(?m)^(?:alias |@)?([\w-]+)[^\n:]*:", data)]
    if path.rpartition("/")[2] == "package.json":
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return [f"npm {name}".encode() for name in json.loads(data)["scripts"]]
    return []
