"""Which files are agents' instructions, and where each applies, by its path and its frontmatter."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from knowledge_lake.facts.places import literal

AGENT_FOLDERS = (".agents", ".claude", ".codex", ".cursor", ".gemini", ".github", ".windsurf", ".clinerules")
_KNOWN = re.compile(
    r"""(?P<folder>(?:[^/]+/)*?)(?:
        (?:\.(?:agents|claude|codex|gemini)/)? (?:AGENTS?|CLAUDE|GEMINI) (?:\.local|\.override)? \.(?i:md)
        | \.github/copilot-instructions\.md
        | \.(?:cursor|cline|windsurf)rules
        | (?P<rule>
            \.(?:claude|cursor|windsurf)/rules/.+\.mdc?
            | \.cursor/[^/]+\.mdc
            | \.github/instructions/.+\.instructions\.md
            | \.clinerules/(?!workflows/|hooks/|skills/).+\.(?:md|txt)
        )
    )""",
    re.VERBOSE,
)
_HEADER = re.compile(r"\s*---[ \t]*\n((?:#.*\n|\s*\n)*+[\w-]+:.*\n(?:.*\n)*?)---[ \t]*$", re.MULTILINE)
_SETTING = re.compile(r"^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)", re.MULTILINE)
_PATTERN = re.compile(r"""(?:\{[^{}]*\}|\[[^\]"',]*\]|[^,\n"'\[\]])+""")
_BRACES = re.compile(r"\{([^{}]*)\}")
_EVERYTHING = {"*", "**", "**/*", "**/*.*"}


class Scope(NamedTuple):
    folder: str  # From the top, with a closing slash; empty at the top.
    name: str  # Of a rule file, which has one subject.
    paths: list[str]
    standing: bool  # Agents load it in every conversation.
    always: bool  # Its author marked it so.


def is_instructions(path: str) -> bool:
    return bool(_KNOWN.fullmatch(path))


def is_rule(path: str) -> bool:
    """Whether it is named as a rule file is, though it may lie where no agent looks."""
    return path.endswith((".mdc", ".instructions.md"))


def split_header(text: str) -> tuple[dict[str, str], str]:
    """The frontmatter's settings, and the text with blank lines in its place.

    It is not read as YAML, since Cursor writes `globs: *.ts, *.tsx`.
    """
    header = _HEADER.match(text)
    if not header:
        return {}, text
    settings = {
        name.lower(): re.sub(r"(?m)(^|\s)#.*", "", value).strip() for name, value in _SETTING.findall(header[1])
    }
    return settings, "\n" * header[0].count("\n") + text[header.end() :]


def scope_of(path: str, settings: Mapping[str, str]) -> Scope:
    known = _KNOWN.fullmatch(path)
    folder = known["folder"] if known else ""
    name = PurePosixPath(path).name.partition(".")[0] if (known and known["rule"]) or is_rule(path) else ""
    globs = _patterns(next(filter(None, map(settings.get, ("globs", "applyto", "paths"))), ""))
    marked = settings.get("alwaysapply", "").strip("\"'").lower() == "true" or settings.get("trigger") == "always_on"
    always = marked or bool(_EVERYTHING.intersection(globs))
    base = literal(folder)
    paths = [_under(base, glob) for glob in globs if not always] or ([f"{base}**"] if folder else [])
    on_request = not always and (is_rule(path) or "trigger" in settings)
    return Scope(folder, name, paths, not paths and (always or bool(known)) and not on_request, always)


def _patterns(value: str) -> list[str]:
    listed = re.sub(r"(?m)^\s*- |^[>|]-?$", "", value)
    listed = listed[1:-1] if listed.startswith("[") and listed.endswith("]") else listed
    globs = (glob.strip().removeprefix("./") for glob in _PATTERN.findall(listed))
    return list(dict.fromkeys(each for glob in globs if glob not in ("", "null", "~") for each in _expanded(glob)))


def _expanded(glob: str) -> list[str]:
    """`*.{ts,tsx}` as two patterns, since gitignore has no braces. It stops past what a fact can hold."""
    globs = [glob]
    while len(globs) <= 100 and (glob := next(filter(_BRACES.search, globs), "")):
        before, choices, after = _BRACES.split(glob, maxsplit=1)
        at = globs.index(glob)
        globs[at : at + 1] = [f"{before}{choice.strip()}{after}" for choice in choices.split(",")]
    return globs


def _under(folder: str, glob: str) -> str:
    sign, glob = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if not folder or glob.startswith(folder):
        return sign + glob
    return f"{sign}{folder}{glob.lstrip('/') if '/' in glob.rstrip('/') else f'**/{glob}'}"
