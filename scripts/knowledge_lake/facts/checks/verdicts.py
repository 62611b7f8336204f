"""What a check makes of the content that it is about."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.checks import Undecided
from knowledge_lake.text import decode, quoted

Check = Mapping[str, Any]
HOLDS, UNKNOWN, REFUTED = "holds", "unknown", "refuted"
_quoted = partial(quoted, limit=120)


class Unread(NamedTuple):
    """Why there is no content to test. A folder or a huge file `exists` all the same."""

    reason: str
    exists: bool = False


Found = bytes | Unread | None  # None only where it is certain that nothing is there.


class CheckResult(NamedTuple):
    """`detail` uses only the check's own words, so an agent may be shown it; `seen` quotes the content."""

    state: str
    detail: str = ""
    seen: str = ""


class Content:
    """One file or page, decoded and parsed once however many checks cite it."""

    def __init__(self, name: str, found: Found) -> None:
        self.name, self.found = name, found

    def judge(self, check: Check) -> CheckResult:
        if self.found is None:
            return CheckResult(REFUTED, f"{self.name} does not exist")
        try:
            if isinstance(self.found, Unread) and not self.found.exists:
                raise Undecided(self.found.reason)
            failure = next(self._key_failures(check) if "key" in check else self._text_failures(check), None)
        except Undecided as error:
            return CheckResult(UNKNOWN, f"{self.name}: {error}")
        return CheckResult(REFUTED, f"{self.name} {failure[0]}", failure[1]) if failure else CheckResult(HOLDS)

    @cached_property
    def text(self) -> str:
        """Raises Undecided."""
        if not isinstance(self.found, bytes):
            raise Undecided(self.found.reason if self.found else "it does not exist")
        try:
            text = decode(self.found, self.name)
        except Invalid:
            raise Undecided("it is not UTF-8 text") from None
        if text.startswith("version https://git-lfs"):
            raise Undecided("it is kept in Git LFS")
        return text

    @cached_property
    def documents(self) -> list[Any]:
        """Raises Undecided."""
        from knowledge_lake.facts.checks import keys

        return keys.parse(self.name, self.text)

    @cached_property
    def _flat(self) -> str:
        return _spaced(self.text)

    @cached_property
    def _lines(self) -> list[str]:
        return list(map(_spaced, self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))

    def _text_failures(self, check: Check) -> Iterator[tuple[str, str]]:
        if (text := check.get("contains")) and not _has(self._flat, text):
            yield f"does not contain {_quoted(text)}", self._nearest(text)
        if (text := check.get("line")) and _spaced(text) not in self._lines:
            yield f"has no line {_quoted(text)}", self._nearest(text)
        if (text := check.get("lacks")) and _has(self._flat, text):
            yield f"contains {_quoted(text)}", self._nearest(text)

    def _key_failures(self, check: Check) -> Iterator[tuple[str, str]]:
        from knowledge_lake.facts.checks import keys

        key = check["key"]
        values = [value for document in self.documents for value in keys.find(document, key)]
        if not values:
            yield f"has no key {key}", ""
            return
        seen = f"it is {', '.join(keys.texts(values[0])) or 'empty'}"
        if "equals" in check and (wanted := keys.texts(check["equals"])) not in map(keys.texts, values):
            yield f"does not set {key} to {_quoted(', '.join(wanted))}", seen
        items = [_spaced(item) for item in keys.everything(values)]
        if (text := check.get("contains")) and not any(_has(item, text) for item in items):
            yield f"does not have {_quoted(text)} in {key}", seen
        if (text := check.get("lacks")) and any(_has(item, text) for item in items):
            yield f"has {_quoted(text)} in {key}", seen

    def _nearest(self, text: str) -> str:
        """The line that has the longest start of `text`, which is where a changed value shows."""
        from bisect import bisect_left

        wanted = _spaced(text)
        length = bisect_left(range(1, len(wanted) + 1), True, key=lambda end: wanted[:end] not in self._flat)
        start = wanted[:length].strip()
        if length < max(3, len(wanted) // 3):
            return ""
        return next((f"line {at} reads: {line}" for at, line in enumerate(self._lines, 1) if start in line), "")


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _has(flat: str, text: str) -> bool:
    """Whether `text` is in `flat` other than as part of a longer number: `days: 30` is not in `days: 300`."""
    text = _spaced(text)
    at = flat.find(text)
    while at >= 0:
        before, after = flat[max(at - 1, 0) : at], flat[at + len(text) : at + len(text) + 1]
        if not (before.isdigit() and text[0].isdigit()) and not (text[-1].isdigit() and after.isdigit()):
            return True
        at = flat.find(text, at + 1)
    return False
