"""Path patterns as people type them, made into those that gitignore means."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from pathspec import GitIgnoreSpec

from knowledge_lake.errors import Invalid, Problem

_LIMIT = 100
_STARS = 8  # Matching takes time that grows with each.
_SEPARATOR = re.compile(r"\\(?![][!# ,{}])|\\(?=\[[\w.]+\])")  # A backslash that escapes nothing.
_ROUTE = re.compile(r"(?<![^/])\[+(\.\.\.)?[A-Za-z_]\w+\]+(?=(\.[^/]*)?(/|$))")  # As in app/[id]/page.tsx.
_FROM_TOP = "Write it from the top of the repository, as in web/src/**."
_REFUSED = (
    (r"^!?(~/|[A-Za-z]:/|/(home|Users)/[^/*]+/|//|\w+://)", "is a place on one machine", _FROM_TOP),
    (r"(^!?|/)\.\.(/|$)", "leaves the repository", _FROM_TOP),
    (r"^#", "would be read as a comment", "Put a backslash before the #."),
    (r"\(.*\|.*\)|^\^|\$$|\\[dws]\+", "is not a gitignore pattern", "Use *, ** and {a,b}, as in src/**/*.{ts,tsx}."),
    (rf"(\*+[^*]+){{{_STARS}}}\*", f"has more than {_STARS} wildcards", "Split it into simpler patterns."),
)


def _refusal(cause: str, mend: str) -> Invalid:
    return Invalid([Problem("", 1, cause, mend)])


def tidy(typed: Sequence[str]) -> list[str]:
    """Gitignore patterns for `./src`, `src\\api`, `*.{ts,tsx}` and `a/**, b/**`. Raises Invalid."""
    patterns: list[str] = []
    for text in typed:
        for pattern in map(_spelt, _expanded(text.strip().strip("`"))):
            _check(pattern, text)
            patterns.append(pattern)
            if len(patterns) > _LIMIT:
                raise _refusal(f"paths comes to more than {_LIMIT} patterns", "Name the folder that holds them.")
    if typed and all(pattern.startswith("!") for pattern in patterns):
        raise _refusal("paths names no file, or only exceptions (!)", "Start with a pattern, such as **.")
    return [*reversed(dict.fromkeys(reversed(patterns)))]  # Of two that are equal, the later one decides.


def _expanded(text: str) -> Iterator[str]:
    """Commas part patterns, and in braces they part alternatives."""
    opened = [[-1]]  # For the whole text and for each open brace: where its parts begin.
    last: list[int] = []
    parts: Iterable[str]
    for sign in re.finditer(r"\\[{},]|[{},]", text):
        if sign[0] == "{":
            opened.append([sign.start()])
        elif sign[0] == ",":
            opened[-1].append(sign.start())
        elif sign[0] == "}" and len(opened) > 1 and len(commas := opened.pop()) > 1:
            last = [*commas, sign.start()]
    if len(opened) > 1:
        raise _refusal(f"the path {text!r} has a brace that is not closed", "Close it, as in *.{ts,tsx}.")
    if len(opened[0]) > 1:
        parts = filter(None, (text[start + 1 : end].strip() for start, end in pairwise([*opened[0], len(text)])))
    elif last:
        parts = (
            text[: last[0]] + text[start + 1 : end].strip() + text[last[-1] + 1 :] for start, end in pairwise(last)
        )
    else:
        yield text
        return
    for part in parts:
        yield from _expanded(part)


def _spelt(pattern: str) -> str:
    sign = "!" if pattern.startswith("!") else ""
    path = _SEPARATOR.sub("/", pattern.removeprefix(sign))
    if path in (".", "./", "/"):
        return f"{sign}**"
    path = re.sub(r"(?<=[^:/])(/\.?(?=/))+", "", path)
    if path.startswith("./"):
        path = path[2:] if "/" in path[2:-1] else path[1:]  # Without a slash before its end it would match anywhere.
    path = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", path)
    return sign + _ROUTE.sub(lambda route: re.sub(r"[][]", r"\\\g<0>", route[0]), path)


def _check(pattern: str, typed: str) -> None:
    for rule, cause, mend in _REFUSED:
        if re.search(rule, pattern):
            raise _refusal(f"the path {typed!r} {cause}", mend)
    try:
        usable = any(rule.include is not None for rule in GitIgnoreSpec.from_lines([pattern]).patterns)
    except (ValueError, re.error):
        usable = False
    if not usable or "\n" in pattern:
        raise _refusal(f"the path {typed!r} can match no file", "Close each [, and give one pattern to a line.")
