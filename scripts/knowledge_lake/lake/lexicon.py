"""Which words are ordinary English, from the table of inflections that LemmInflect ships."""

import gzip
import re
from functools import cache, lru_cache
from pathlib import Path

from knowledge_lake.text.english import IRREGULAR, STOP_WORDS
from knowledge_lake.text.words import stem


@lru_cache(maxsize=1 << 16)
def is_ordinary(word: str) -> bool:
    """Whether `word` is a form of one that the dictionary has in lower case, as `Scientists` is and `Debian` is not."""
    word = word.lower()
    root = re.sub("^(un|non|over|under|pre|anti|re|dis|on|off|out|up|down)(?=.{6})", "", word)
    return word in STOP_WORDS or word in IRREGULAR or stem(word) in _stems() or stem(root) in _stems()


def is_proper(word: str) -> bool:
    """Whether the dictionary has `word` as a name."""
    return word.istitle() and word in _words()


def is_gradable(word: str) -> bool:
    """Whether -er and -est inflect `word`, as they do `cheap` and do not `corn`."""
    return bool(re.search(rf"\n{re.escape(word)},adj,\w", _text()))  # A bundle asks too seldom to parse the list.


@cache
def _text() -> str:
    """Lines such as `cheap,adj,cheaper,cheapest`. Importing the package would load numpy, which the hook must not."""
    from importlib.metadata import distribution

    table = distribution("lemminflect").locate_file("lemminflect/resources/infl_lu.csv.gz")
    return gzip.decompress(Path(str(table)).read_bytes()).decode()


@cache
def _words() -> frozenset[str]:
    return frozenset(re.split(r"[,/\n]", _text()))


@cache
def _stems() -> frozenset[str]:
    from Stemmer import Stemmer

    return frozenset(Stemmer("english", 0).stemWords([*filter(str.islower, _words())]))
