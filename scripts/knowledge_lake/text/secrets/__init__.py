"""Finding and masking credentials, offline: by their place, which `rules` knows, or by their vendor's format."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.text.secrets import rules, values

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[secret]"
_LONG_STRING = re.compile(r"[A-Za-z0-9_+/.~-]{16,}")
_Suspect = Callable[[str, str], bool]  # Given a string and the text before it.
_REST_OF_KEY = re.compile(r"[\w+/-]*=*", re.ASCII)


class Secret(NamedTuple):
    """What kind of credential is on which line. It never holds the value."""

    kind: str
    line: int


class _Span(NamedTuple):
    start: int
    end: int
    kind: str


def find(text: str, earlier: Callable[[], str] = str, allowed: Sequence[str] = ()) -> list[Secret]:
    """The credentials in `text`, in order, but for those in its `earlier` version or in one of the `allowed` texts."""
    spans = _spans(text, values.may_be_key, allowed)
    if not spans:
        return []
    before = earlier()
    known = {before[span.start : span.end] for span in _spans(before, values.may_be_key)}
    new = [span for span in spans if text[span.start : span.end] not in known]
    return [Secret(span.kind, text.count("\n", 0, span.start) + 1) for span in new[:100]]


def refuse(*texts: object, allowed: Sequence[str] = (), mend: str = "Leave it out; nothing was written.") -> None:
    """Raise Invalid if any of these holds a credential. The message does not repeat it."""
    if found := find("\n".join(map(str, texts)), allowed=allowed):
        raise Invalid([Problem("", 1, f"this holds a secret ({found[0].kind})", mend)])


def mask(text: str, allowed: Sequence[str] = ()) -> str:
    """`text` with `[secret]` in place of each credential. A plain hash does not make it load Kingfisher."""
    parts, position = [], 0
    for span in _spans(text, values.is_likely_key, allowed):
        parts += [text[position : span.start], MASK]
        position = span.end
    return "".join([*parts, text[position:]])


def _spans(text: str, is_suspect: _Suspect, allowed: Sequence[str] = ()) -> list[_Span]:
    found = [*map(_Span._make, rules.spans(text))]
    if not (found or _LONG_STRING.search(text)):
        return []
    # Kingfisher takes half a second to load, so it is spared text that has nothing left to find.
    explained = {text[span.start : span.end] for span in found}
    strings = ((match[0].rstrip("."), match.start()) for match in _LONG_STRING.finditer(text))
    if any(is_suspect(string, _before(text, start)) for string, start in strings if string not in explained):
        found += _vendor_keys(text, is_suspect)
    joined: list[_Span] = []
    for span in sorted(found, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        elif not any(text[span.start : span.end] in each for each in allowed):
            joined.append(span)
    return joined


def _vendor_keys(text: str, is_suspect: _Suspect) -> Iterator[_Span]:
    # One byte a character, so that offsets hold; a NUL would make the scanner guess UTF-16.
    for finding in _scanner().scan(text.encode("ascii", "replace").replace(b"\0", b" ")):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        value, before = text[start:end], _before(text, start)
        if finding.visible and is_suspect(value, before) and not values.is_plain_hash(value, before):
            rest = _REST_OF_KEY.match(text, end)  # Some rules match only a key's start.
            yield _Span(start, rest.end() if rest else end, re.sub(r".*[./]", "", finding.rule_id))


def _before(text: str, start: int) -> str:
    return text[max(start - 40, 0) : start]


@cache
def _scanner() -> "Scanner":
    """It only matches patterns: no credential is tried against its vendor."""
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="low"), base64=False)
