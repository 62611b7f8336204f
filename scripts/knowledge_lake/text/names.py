"""The paths, symbols and commands that a text mentions."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import Literal, NamedTuple

_CODE = r"(?ms)^[ \t]*(?:```|~~~)[^\n]*\n(.*?)(?:^[ \t]*(?:```|~~~)|\Z)|`([^`\n]+)`"
_TOKEN = r"[\w.@/*-]{1,200}"
_FILE = r"(?:[\w/.-]\w\.[a-z][a-z0-9]{0,5}|(?:^|/)(?:\.[a-z][\w.-]+|[A-Z][a-z]+file))$"
_SYMBOL = r"[^\W\d]\w*"
_SHAPED = r"[^\W_]_+[^\W_]|^_+[^\W_]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^[A-Z]+\d{3,}$|^E[A-Z]{5,}$"
_PROGRAM = r"[a-z][\w.+-]*|[\w.-]*/[\w./-]+"
_ARGUMENT = r"[a-z][\w:-]*"
_NOT_RUN = r"""(?ms)<<-?\s*['"]?(\w+).*?^\s*\1$|'[^']*'|"[^"]*"|(?:^|\s)#[^\n]*"""
# Facts are often typed in a shell, where backticks are a nuisance.
_UNMARKED = r"\b(?:make|just|npm(?: run)?|pnpm|yarn|cargo|go|git|docker|kubectl|terraform) [a-z][\w:-]*\w"


class Name(NamedTuple):
    """A `word` is a plain one that the text marks as code, such as `retry`. A `path` may also be a dotted symbol.

    A `phrase` may be a command or mere prose: "make openapi", but also "make sure".
    """

    kind: Literal["path", "symbol", "word", "command", "phrase"]
    text: str


def names(text: str) -> list[Name]:
    """Each once, in order. Outside backticks only what is shaped like code counts: `user_id`, `UserId`, `a/b.py`."""
    text = re.sub(r"\w+://\S+", " ", text)
    prose = re.sub(_CODE, " ; ", text)
    found = [*_in_tokens(prose, marked=False), *(Name("phrase", each) for each in re.findall(_UNMARKED, prose))]
    for block, span in re.findall(_CODE, text):
        found += _in_tokens(block or span, marked=bool(span))
        found += [Name("command", command) for command in _commands(block or span)]
    return list(dict.fromkeys(found))


def _commands(script: str) -> Iterator[str]:
    """Each program with its first plain arguments: `uv run pytest` of `CI=1 uv run --frozen pytest tests/a.py`."""
    for words in command_words(script):
        if len(words) > 1 and re.fullmatch(_PROGRAM, words[0]) and "=" not in words:
            arguments = (word for word in words[1:] if not word.startswith("-"))
            yield " ".join([words[0], *takewhile(re.compile(_ARGUMENT).fullmatch, arguments)][:3])


def command_words(script: str) -> Iterator[list[str]]:
    """The words of each command in a shell script, less comments, quoted text, here-documents and variables."""
    bare = re.sub(_NOT_RUN, " ", script) if {*script} & {*"<#'\""} else script  # Compiling it takes a millisecond.
    for part in re.split(r"[\n;|&]", bare):
        if words := [*dropwhile(lambda word: word == "$" or "=" in word, part.split())]:
            yield words


def _in_tokens(text: str, *, marked: bool) -> Iterator[Name]:
    for found in re.findall(_TOKEN, text):
        token = found.rstrip(".").removeprefix("./")
        is_file = re.search(_FILE, token)
        # In prose, "and/or" is no path.
        if is_file or ("/" in token.strip("/") and marked) or (token.endswith("/") and token.strip("/.*")):
            yield Name("path", token.strip("/"))
        if "/" in token:
            continue
        if marked and "-" in token.strip("-"):
            yield Name("symbol", token.strip("-"))
            continue
        for symbol in re.findall(_SYMBOL, token):
            if re.search(_SHAPED, symbol):
                yield Name("symbol", symbol)
            elif marked and len(symbol) > 2:
                yield Name("word", symbol)
