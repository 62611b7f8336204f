"""What the gatherers read, and what they yield."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from knowledge_lake.facts.checks import Undecided, keys
from knowledge_lake.facts.checks.trees import Tree
from knowledge_lake.facts.checks.verdicts import Check, Content

T = TypeVar("T")


class Candidate(NamedTuple):
    """A fact to be. Its `path` and `subject` stay the same when its value changes, so it can be replaced."""

    topic: str
    path: str
    subject: str
    body: str
    checks: Sequence[Check]  # Less their path, where that is the claim's own.
    quote: str


class Sources:
    """A repository's files. One that is missing or unreadable is empty. `skipped` has what gave no fact, and why."""

    def __init__(self, tree: Tree, name: str) -> None:
        self.tree, self.name = tree, name
        self.skipped: dict[str, str] = {}
        self._contents: dict[str, Content] = {}

    def content(self, path: str) -> Content:
        if path not in self._contents:
            self._contents[path] = Content(path, *self.tree.read([path]))
        return self._contents[path]

    def has(self, path: str) -> bool:
        return isinstance(self.content(path).found, bytes)

    def text(self, path: str) -> str:
        return self._read(path, lambda content: content.text) or ""

    def value(self, path: str, key: str) -> Any:
        """The value at a dotted key, or with no key the whole document; None if there is none."""
        documents = self._read(path, lambda content: content.documents)
        if not documents:
            return None
        return next(keys.find(documents[0], key), None) if key else documents[0]

    def _read(self, path: str, part: Callable[[Content], T]) -> T | None:
        content = self.content(path)
        try:
            return part(content) if content.found else None
        except Undecided as error:
            self.skipped[path] = str(error)
            return None


def listed(items: Iterable[str], quote: str = "`") -> str:
    """`a`, `b` and `c`."""
    *first, last = (f"{quote}{item}{quote}" for item in items)
    return f"{', '.join(first)} and {last}" if first else last


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
