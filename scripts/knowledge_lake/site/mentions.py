"""Whether a text names a fact. An id may also be an ordinary word, or part of someone else's address."""

import re
from collections.abc import Iterable, Iterator

from knowledge_lake.lake.lexicon import is_ordinary

_URL = r"\w+://\S+"
_WORD = r"[^\W_]+"
# The ways to point at a fact, which leave no doubt even about an id of one word.
_POINTERS = (
    r"facts/[\w.-]+/([\w.-]+)\.ya?ml",
    r"fact\.(?:html|md)#([\w.-]*\w)",
    r"proposal(?:-[\w-]+)?/(?:invalidate-|verify-)?([\w.-]*\w)",  # A store in a folder adds its name.
    r"knowledge (?:get|history|verify|invalidate) ([\w.-]*\w)",
    r"\[([\w.-]+)\](?!\()",
)
# Where a hyphenated phrase is a name: alone, in backticks or brackets, in a path, or after a word such as "see".
_AS_NAME = r"(?:\A(?=\S+\Z)|[`(/]|\b(?:see|per|fact|id|supersedes|replaces|disputes):? )([\w.-]+)"


class Ids:
    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)

    def named_in(self, text: str) -> set[str]:
        text = text.lower()
        pointed = {name for pointer in _POINTERS for name in re.findall(pointer, text)}
        prose = re.sub(_URL, " ", text)
        as_name = {part for name in re.findall(_AS_NAME, prose) for part in self._inside(name)}
        anywhere = {part for name in re.findall(r"[\w.-]+", prose) for part in self._inside(name)}
        return (pointed & self._ids) | as_name | {name for name in anywhere if not _could_be_prose(name)}

    def _inside(self, name: str) -> Iterator[str]:
        """The ids of several words within a longer name, such as a branch's."""
        words = [*re.finditer(_WORD, name[:400])]
        parts = (name[first.start() : last.end()] for at, first in enumerate(words) for last in words[at + 1 :])
        return (part for part in parts if part in self._ids)


def _could_be_prose(name: str) -> bool:
    """As `read-only` and `up-to-date` could."""
    words = name.split("-")
    return sum(len(word) > 2 for word in words) <= 2 and len(words) <= 3 and all(map(is_ordinary, words))
