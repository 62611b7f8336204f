"""What simplemma's English dictionary says of a word."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from knowledge_lake.text.english import STOP_WORDS


@lru_cache(maxsize=1 << 16)
def is_ordinary(word: str) -> bool:
    """Whether the dictionary has `word` in lower case, as it has `Scientists` and `Well-known` but not `Debian`."""
    return all(part in STOP_WORDS or part in _lemmas() for part in word.lower().split("-"))


def is_proper(word: str) -> bool:
    """Whether the dictionary has `word` as a name."""
    return word.istitle() and word in _lemmas()


def has_plural(word: str) -> bool:
    return _lemmas().get(f"{word}s") == word


def is_gradable(word: str) -> bool:
    """Whether -er and -est inflect `word`, as they do `cheap` and do not `corn`."""
    roots = word, word + word[-1], re.sub("y$", "i", word), word.removesuffix("e")
    return any(_lemmas().get(f"{root}est") == word for root in roots)


@cache
def _lemmas() -> Mapping[str, str]:
    from simplemma.strategies import StreamDictionaryFactory

    return StreamDictionaryFactory().get_dictionary("en")  # Quicker to load than the default, and slower to ask.
