"""An event's terms, by which it is found, and its marks: the numbers, identifiers and negations a repeat shares."""

import re
import zlib
from functools import lru_cache
from operator import itemgetter

from knowledge_lake.events.model import Field
from knowledge_lake.text.english import SMALL_NUMBERS, TENS
from knowledge_lake.text.words import LONGEST_WORD, UNSPACED, terms

_NUMBERS = f"{SMALL_NUMBERS} {TENS} hundred thousand million billion first second third once twice half all some"
_NEGATIONS = """no not never none nothing nobody neither nor without cannot cant dont doesnt didnt isnt wasnt arent wont
не нет ни без никогда нельзя nicht kein keine keinen nie ohne ne pas non jamais sans aucun nunca sin ningún não sem nem
senza mai niet geen inte ikke ei değil yok لا لم لن ليس غير לא אין नहीं không tidak bukan"""
# One of these in place of its opposite negates as surely as "not" does.
_STATES = """up down on off in out over under above below before after yes true false ok red green pass passed passes
passing fail failed fails failing failure succeeded succeeds success successful started stopped opened closed enabled
allowed denied approved rejected accepted added removed created deleted online offline triggered firing resolved
invalid inactive incomplete incorrect increased decreased high low"""
_WORDS = frozenset(f"{_NUMBERS} {_NEGATIONS} {_STATES}".split())
_PREFIXES = ("un", "dis", "non", "не")
# Scripts without spaces: numerals, negations, and whatever is written in Latin letters or digits among them.
# Compiled on first use: the wide ranges take milliseconds, which every hook run would pay.
_UNSPACED_MARKS = r"[!-~\d]+|[〇零一二两三四五六七八九十百千万亿不没沒未无無非别勿否안않못없]|ない|なかっ|ません|ไม่"
_AROUND = "\"'`()[]{}<>*_.,;:!?«»“”‘’…—–¿¡。，！？"
_CACHED_LENGTH = 120
_CAMEL = re.compile("[a-z][A-Z]")
# Stop words in prose, but in an event they are the news.
_NEWS = ("down", "off")


def analysed(type: str, pairs: list[Field]) -> tuple[int, str]:
    """A hash of the event's marks, and its distinct terms with spaces between them."""
    words, marks = list(_name_terms(type)), [type]
    for name, value in sorted(pairs, key=itemgetter(0)):
        words += _name_terms(name)
        for found, marked in map(_cached if len(value) <= _CACHED_LENGTH else _read_any, value.split()):
            words += found
            if marked:
                marks += (name, marked)
        # One word alone in a field is an identifier: a user, a state, a host.
        if value.isascii() and value.isalpha():
            marks += (name, value.lower())
    return zlib.crc32(" ".join(marks).encode()), " ".join(dict.fromkeys(words))


def terms_of(question: str) -> list[str]:
    """The terms of a question, read as those of an event are."""
    return [term for chunk in question.split() for term in _read_any(chunk)[0]]


@lru_cache(maxsize=1 << 10)
def _name_terms(name: str) -> list[str]:
    return terms(name.replace(".", " "))


def _read(chunk: str) -> tuple[list[str], str]:
    if chunk.isdigit() and chunk.isascii():
        return [chunk[:LONGEST_WORD]], chunk
    mark = _mark(chunk)
    # A path or link is seldom seen twice, but its steps are, and `terms` remembers those.
    return [mark] if mark in _NEWS else terms(chunk.replace("/", " ")), mark


_cached = lru_cache(maxsize=1 << 14)(_read)


def _read_any(chunk: str) -> tuple[list[str], str]:
    return _cached(chunk) if len(chunk) <= _CACHED_LENGTH else _read(chunk)


def _mark(chunk: str) -> str:
    """What a repeat must share of this run of non-space characters; empty for an ordinary word."""
    word = chunk.strip(_AROUND)
    if not word.isascii() and re.search(f"[{UNSPACED}]", word):
        return " ".join(re.findall(_UNSPACED_MARKS, word))
    lower = word.lower()
    if word.isalpha():
        return lower if lower in _WORDS or lower.startswith(_PREFIXES) or _CAMEL.search(word) else ""
    # `<` and `>` turn a number into a bound, and `.5` is not 5.
    return chunk.lower().rstrip(_AROUND) or chunk.strip(".,;:!?…—–")
