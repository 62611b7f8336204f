"""What ties a text to the code: the files, symbols and scripts that it names, and the lines that it cites."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from knowledge_lake.text.names import names

RUNNERS = {"make": "make", "just": "just", "npm": "npm", "pnpm": "npm", "yarn": "npm", "bun": "npm"}
_INSTRUCTIONS = (
    r"(^|/)((AGENTS?|CLAUDE|GEMINI)(\.\w+)?\.md|[\w.-]*instructions\.md|\.(cursor|windsurf|cline)rules"
    r"|\.(cursor|claude|windsurf)/rules|\.github/instructions)(/|$)"
)
_CITED = r"(?<![\w/:.@-])([\w.@/()\[\]+$-]{1,300})(?::|#L)(\d{1,7})(?:[-–]L?(\d{1,7}))?"


class Claim(NamedTuple):
    """A text, with the commit at which it was last known to hold."""

    id: str
    text: str
    base: str
    paths: Sequence[str] = ()
    evidence: Sequence[str] = ()
    cited_at: str = ""  # The commit that the evidence's line numbers count in, if that is before `base`.


class Cited(NamedTuple):
    file: str
    first: int
    last: int
    text: str  # As it was typed.


class Ties(NamedTuple):
    """`symbols` has each as the code has it and as the text does: a script is `npm build` for `pnpm run build`."""

    files: list[str]
    patterns: list[str]
    symbols: dict[str, str]
    cited: list[Cited]


def ties(claim: Claim) -> Ties:
    evidence = re.sub(r"\w+://\S+", " ", "\n".join(claim.evidence))
    cited = [
        Cited(file, int(found[2]), max(int(found[2]), int(found[3] or 0)), found[0].lstrip("(["))
        for found in re.finditer(_CITED, evidence)
        if not is_instructions(file := found[1].lstrip("([").removeprefix("./")) and not file.isdigit()
    ]
    files, symbols = [], {}
    for kind, name in names(f"{claim.text}\n{re.sub(_CITED, ' ', evidence)}"):
        if kind == "path":
            files += [] if is_instructions(name) else [re.sub(r"^(\.\./|@/)+", "", name)]
        elif kind in ("symbol", "word"):
            # A plain word in a longer span, such as `test` in `npm test`, is no name of its own.
            symbols |= {name: name} if kind == "symbol" or re.search(rf"`([\w.]+\.)?{name}(\(\))?`", claim.text) else {}
        elif runner := RUNNERS.get((words := name.split())[0]):
            symbols |= {f"{runner} {word}": name for word in words[1:] if word != "run"}
    return Ties(files, [each for each in claim.paths if not each.startswith("!")], symbols, cited)


def is_instructions(path: str) -> bool:
    """Deleting such a file once it is imported changes nothing about the code."""
    return bool(re.search(_INSTRUCTIONS, path))
