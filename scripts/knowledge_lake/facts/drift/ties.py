"""What ties a text to the code: the files, symbols and scripts that it names, and the lines that it cites."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from knowledge_lake.facts.drift.symbols import is_instructions
from knowledge_lake.text.names import names

RUNNERS = {"make": "make", "just": "just", "npm": "npm", "pnpm": "npm", "yarn": "npm", "bun": "npm"}
_BLOCK = r"(?ms)^[ \t]*(?:```|~~~).*?(?:^[ \t]*(?:```|~~~)|\Z)"
_DECLARED = r"\b(?:const|let|var|function|def|fn|func|class|interface)\s[^=\n]*"
_WILD_PART = r"[^/]*(?<!\\)[*?\[]"
_URL = r"\w+://\S+"
_CITED = r"(?<![\w/:.@-])([\w.@/()\[\]+$-]{1,300})(?::|#L)(\d{1,7})(?:[-–]L?(\d{1,7}))?"


class Claim(NamedTuple):
    """A text, with the commit at which it was last known to hold."""

    id: str
    text: str
    base: str
    paths: Sequence[str] = ()
    evidence: Sequence[str] = ()
    cited_at: str = ""  # The commit that the evidence's line numbers count in, if that is before `base`.

    @property
    def patterns(self) -> list[str]:
        return [each for each in self.paths if not each.startswith("!")]

    @property
    def folders(self) -> list[str]:
        """Those that its relative paths may start from, the nearest first."""
        plain = (re.split(_WILD_PART, pattern, maxsplit=1)[0].replace("\\", "") for pattern in self.patterns)
        return [*(f"{folder.strip('/')}/" for folder in plain), ""]


class Cited(NamedTuple):
    file: str
    first: int
    last: int
    text: str  # As it was typed.


class Ties(NamedTuple):
    """`symbols` has each as the code has it and as the text does: a script is `npm build` for `pnpm run build`."""

    files: list[str]
    symbols: dict[str, str]
    cited: list[Cited]

    @property
    def named_files(self) -> list[str]:
        return [*dict.fromkeys([*self.files, *(each.file for each in self.cited)])]


def citations(evidence: Sequence[str]) -> list[Cited]:
    return [
        Cited(file, int(found[2]), max(int(found[2]), int(found[3] or 0)), found[0].lstrip("(["))
        for found in re.finditer(_CITED, re.sub(_URL, " ", "\n".join(evidence)))
        if not is_instructions(file := found[1].lstrip("([").removeprefix("./")) and not file.isdigit()
    ]


def ties(claim: Claim) -> Ties:
    return _ties(claim.text, (*claim.evidence,))


@lru_cache(20_000)  # Which facts are tied is asked before what they are compared with is known.
def _ties(text: str, evidence: Sequence[str]) -> Ties:
    files, symbols = [], dict[str, str]()
    for kind, name in names("\n".join([text, *(re.sub(f"{_URL}|{_CITED}", " ", each) for each in evidence)])):
        if kind == "path":
            files += [] if is_instructions(name) else [re.sub(r"^(\.\./|@/)+", "", name)]
        elif kind in ("symbol", "word"):
            # A plain word in a longer span, such as `test` in `npm test`, is no name of its own.
            symbols |= {name: name} if kind == "symbol" or re.search(rf"`([\w.]+\.)?{name}(\(\))?`", text) else {}
        elif runner := RUNNERS.get((words := name.split())[0]):
            symbols |= {f"{runner} {word}": name for word in words[1:] if word != "run"}
    for name in _examples_own(text):
        symbols.pop(name, None)
    return Ties(files, symbols, citations(evidence))


def _examples_own(text: str) -> set[str]:
    """The names that its blocks of code declare and its prose leaves out. The code may have had them by chance."""
    declared = " ".join(re.findall(_DECLARED, "\n".join(re.findall(_BLOCK, text))))
    return {*re.findall(r"\w+", declared)} - {*re.findall(r"\w+", re.sub(_BLOCK, " ", text))} if declared else set()
