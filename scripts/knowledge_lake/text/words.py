"""Splitting text in any script into the words and terms that are compared."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby

from Stemmer import Stemmer

from knowledge_lake.text.english import IRREGULAR, STOP_WORDS

LONGEST_WORD = 64
# The common characters of scripts without spaces, for a regular expression. One that has them takes milliseconds
# to compile, so the hook asks `is_unspaced` instead.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"

_TOKEN = re.compile(r"[^\0-/:-@\[-`{-\x7f]+(?:[-_.']+[^\0-/:-@\[-`{-\x7f]+)*(?:\+\+|#(?!\w))?")
_PART = re.compile(r"[-_.']+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z][a-z])")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "IDEOGRAPHIC")
_PLAIN = {"’": "'", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i", "ё": "е", "Ё": "Е"}


def terms(text: str) -> list[str]:
    """The stems of `words(text)`, so that `Deploys` and `deployed` are one term."""
    return [term for chunk in text.split() for term in (_terms if len(chunk) > LONGEST_WORD else _kept_terms)(chunk)]


def words(text: str) -> list[str]:
    """The words of `text` in order, in lower case, without accents or stop words.

    A compound (`auth.ts`, `userId`) gives its parts and itself. Scripts without spaces give overlapping pairs.
    """
    return list(chain.from_iterable(map(_split, text.split())))


def stem(word: str) -> str:
    """The term for one of `words`."""
    if not word.isalpha():
        return word
    # A stemmer must not be shared between threads, and making one takes under a microsecond.
    stemmer = Stemmer("russian" if "а" <= word[:1] <= "я" else "english", 0)
    return str(stemmer.stemWord(IRREGULAR.get(word, word)))


def sentences(text: str) -> list[str]:
    """The sentences and lines of `text`."""
    for stop in "。？！":
        text = text.replace(stop, "\n")
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


@lru_cache(maxsize=1 << 14)
def is_unspaced(char: str) -> bool:
    """Whether `char` is of a script that puts no space between words."""
    return char > "\u0dff" and unicodedata.name(char, "").startswith(_UNSPACED_SCRIPTS)


def _terms(chunk: str) -> tuple[str, ...]:
    return tuple(map(stem, _split(chunk)))


_kept_terms = lru_cache(maxsize=1 << 16)(_terms)


def _split(chunk: str) -> list[str]:
    if chunk.isascii():
        bare = chunk.rstrip(".,?")
        found = [bare.lower()] if bare.isalpha() and bare[1:].islower() else _spaced(chunk)
    else:
        runs = groupby("".join(map(_plain, unicodedata.normalize("NFKC", chunk))), is_unspaced)
        found = [word for unspaced, run in runs for word in (_pairs if unspaced else _spaced)("".join(run))]
    return [word[:LONGEST_WORD] for word in found if word and word not in STOP_WORDS]


def _spaced(run: str) -> list[str]:
    return [word for token in _TOKEN.findall(run) for word in _parts(token)]


def _parts(token: str) -> Iterator[str]:
    if token.casefold() in STOP_WORDS:
        return
    head, _, tail = token.rpartition("'")
    if head and tail.lower() in ("s", "d", "m", "ll", "re", "ve"):
        token = head
    if len(token) > 2 and token[-1] == "s" and token[:-1].isalpha() and token[:-1].isupper():
        token = token[:-1]  # The stemmer leaves the plural on `JWTs`.
    parts = _PART.split(token)
    yield from map(str.casefold, parts)
    if len(parts) > 1:
        yield token.casefold().replace("-", "").replace("_", "").replace("'", "")


def _pairs(run: str) -> Iterator[str]:
    for start, char in enumerate(run):
        # One ideograph can be a word; one letter of a syllabary seldom is.
        if len(run) == 1 or "\u3400" <= char <= "\u9fff":
            yield char
        if start + 1 < len(run):
            yield run[start : start + 2]


@lru_cache(maxsize=1 << 14)
def _plain(char: str) -> str:
    if char in _PLAIN or " " < char <= "~":
        return _PLAIN.get(char, char)
    if unicodedata.category(char)[0] not in "LMN":
        return " "
    script = unicodedata.name(char, "").partition(" ")[0]
    if script in ("COMBINING", "VARIATION") or (script in ("ARABIC", "HEBREW") and unicodedata.combining(char)):
        return ""
    return unicodedata.normalize("NFD", char)[0] if script in ("LATIN", "GREEK") else char
