"""Which words are ordinary English, from the Hunspell word list that spylls ships."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

from knowledge_lake.text.english import IRREGULAR, STOP_WORDS
from knowledge_lake.text.words import stem

# What a flag in the word list allows. The stemmer takes care of all other endings.
_SUFFIXES = {"R": "er", "T": "est"}
_PREFIXES = {"A": "re", "I": "in", "U": "un", "C": "de", "E": "dis", "F": "con", "K": "pro"}


@lru_cache(maxsize=1 << 16)
def is_ordinary(word: str) -> bool:
    """Whether `word` is a form of one that the dictionary has in lower case, as `Scientists` is and `Debian` is not."""
    word = word.lower()
    root = re.sub("^(un|non|over|under|pre|anti)(?=.{6})", "", word)
    return word in STOP_WORDS or word in IRREGULAR or stem(word) in _stems() or stem(root) in _stems()


def is_proper(word: str) -> bool:
    """Whether the dictionary has `word` as a name."""
    return word.istitle() and word in _entries()


def is_gradable(word: str) -> bool:
    """Whether -er and -est inflect `word`, as they do `cheap` and do not `corn`."""
    return bool(re.search(rf"\n{re.escape(word)}/\w*T", _text()))  # A bundle asks too seldom to parse the list.


@cache
def _text() -> str:
    return files("spylls").joinpath("hunspell/data/en/en_US.dic").read_text("utf-8")


@cache
def _entries() -> dict[str, str]:
    # Parsing the list takes a twentieth of the time that the spell checker needs to load.
    return {word: flags for word, _, flags in (line.partition("/") for line in _text().splitlines())}


@cache
def _stems() -> frozenset[str]:
    from Stemmer import Stemmer

    return frozenset(Stemmer("english", 0).stemWords([*_lower_case()]))


def _lower_case() -> Iterator[str]:
    for word, flags in _entries().items():
        if not word.islower():
            continue
        yield word
        for flag in flags:
            if flag in _PREFIXES:
                yield _PREFIXES[flag] + word
            elif flag in _SUFFIXES:
                root = word[:-1] + "i" if word.endswith("y") else word.removesuffix("e")
                yield root + _SUFFIXES[flag]
