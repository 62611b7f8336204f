"""Telling names from other words by their spelling, their place in a sentence and a dictionary."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge_lake.lake.lexicon import has_plural, is_ordinary, is_proper
from knowledge_lake.text.english import MONTHS, STOP_WORDS, WEEKDAYS
from knowledge_lake.text.words import sentences

LONGEST = 4  # Words in a name.
# Accents and vowel signs, as in Hindi and Thai. They are part of a word, though `\w` leaves them out.
MARKS = "".join(char for char in map(chr, range(0x300, 0x1E00)) if unicodedata.category(char)[0] == "M")
_LETTERS = rf"(?:[^\W_][{MARKS}]*)+"
WORD = re.compile(rf"{_LETTERS}(?:(?:[-.&]|['’](?!s\b)){_LETTERS})*(?:\+\+|#(?!\w))?")
_NOT_WORDS = re.compile(r"https?://\S+|(?<!\S)\S+@\S+|(?<!\w)@[\w.-]+|`[^`]*`|\[secret\]")
_CLAUSE_START = re.compile(r"[:|(\[“\"•*–—]|\s-\s")
_SMALL = STOP_WORDS - {"us"}
_ORGANISATION = re.compile(r" (Inc|Ltd|LLC|GmbH|Corp|Corporation|Foundation|University|Institute|Agency|Commission)$")
_NO_NAME = re.compile(
    f"{WEEKDAYS} {MONTHS} jan feb apr aug sept? oct nov dec pm utc gmt".replace(" ", "|")
    + r"|ok|tbh|imh?o|fyi|psa|til|tl|dr|tldr|lol|btw|ps|aka|asap|vs|mrs?|ms|[kmgt]b|url|\w+['’](m|d|t|ll|re|ve)"
)


class Token(NamedTuple):
    text: str
    joined: bool  # Only a space parts it from the word before.
    telling: bool  # A capital here means a name: it is in mid-sentence, in English that is not in title case.
    english: bool
    edition: bool  # It follows a model's name or number, as `Pro` does in `iPad Pro` and `Pixel 8 Pro`.


def words_of(text: str) -> list[Token]:
    text = _NOT_WORDS.sub(" | ", text)
    lower = [word for word in WORD.findall(text) if word.islower() and word.isalpha()]
    # German capitalises every noun, and the dictionary knows no other language's ordinary words.
    english = len(lower) < 3 or sum(map(is_ordinary, lower)) > 0.65 * len(lower)
    return [word for sentence in sentences(text) for word in _in_sentence(sentence, english)]


def _in_sentence(sentence: str, english: bool) -> Iterator[Token]:
    matches = [*WORD.finditer(sentence)]
    content = [match[0] for match in matches if match[0].lower() not in STOP_WORDS and match[0][0].isalpha()]
    headline = sum(word.islower() for word in content) * 8 <= len(content)
    for at, match in enumerate(matches):
        gap = sentence[matches[at - 1].end() : match.start()] if at else ":"
        is_label = sentence.startswith(":", match.end()) and is_ordinary(match[0])
        telling = english and not (headline or is_label or _CLAUSE_START.search(gap))
        before = matches[at - 1][0] if gap == " " else ""
        edition = match[0].istitle() and bool(re.search(r"\d|[a-z][A-Z]", before))
        yield Token(undotted(match[0]), gap == " ", telling, english, edition)


def candidates(words: Sequence[Token]) -> Iterator[str]:
    """What the spelling vouches for as names, in order."""
    for run, alone in _runs(words):
        yield from _in_run(run, alone)


def standing_alone(words: Sequence[Token]) -> Iterator[str]:
    """The words with a capital that have none beside them."""
    return (run[0].text for run, alone in _runs(words) if alone)


def is_junk(name: str) -> bool:
    """Whether `name` is written like one but names no one thing: `Monday`, `We've`, `CEO`, `Russian`."""
    plain = undotted(name)
    if not (1 < len(plain) <= 100 and any(map(str.isalpha, plain))) or _NO_NAME.fullmatch(plain.lower()):
        return True
    if plain.lower() in STOP_WORDS:
        return plain != "US"
    if plain.isupper():
        return has_plural(plain) or (len(plain) > 3 and is_ordinary(plain) and bool({*plain} & {*"AEIOU"}))
    return bool(re.search("(ian|ican|ean|ese|ish)s?$", name)) and is_proper(name) and len(name) > 5


def undotted(name: str) -> str:
    """`US` for `U.S`."""
    return name.replace(".", "") if re.fullmatch(r"([A-Z]\.)+[A-Z]", name) else name


def is_plural(word: str) -> bool:
    """Whether `word` may be the plural of a name that has capitals inside: `GPUs`, `HomePods`, `VLANS`."""
    return bool(re.fullmatch(r"..+s|.{4,}S", word)) and not word[1:].islower()


def kind_of(name: str) -> str:
    """Empty unless the name itself says what it is."""
    return "organisation" if _ORGANISATION.search(name) else ""


def _runs(words: Sequence[Token]) -> Iterator[tuple[list[Token], bool]]:
    run: list[Token] = []
    for word in [*words, Token("", False, False, False, False)]:
        if run and not (word.joined and _is_capitalised(word.text)):
            yield run, len(run) == 1 and not run[0].edition
            run = []
        if _is_capitalised(word.text):
            run.append(word)


def _is_capitalised(word: str) -> bool:
    return 1 < len(word) <= 40 and word != word.lower() and word[0].isalpha() and word.lower() not in _SMALL


def _in_run(run: list[Token], alone: bool) -> Iterator[str]:
    """In `Intel Xeon E5-2620` or `Synology NAS`, a word that is a name by its shape stands by itself."""
    for shaped, group in groupby(run, lambda word: _is_shaped(word.text)):
        words = [*group]
        if shaped:
            # Two letters after a name are its edition.
            kept = (word.text for word in words if len(word.text) > 2 or word is run[0])
            yield from (re.sub(r"(?<=[A-Z]{2})(s|-[a-z]{4,})$", "", word) for word in kept)  # CPUs, AI-powered
        else:
            yield from _capitalised(words, alone)


def _is_shaped(word: str) -> bool:
    return any(not part[1:].islower() or not part.isalpha() for part in re.split("[-'’]", word) if part[1:])


def _capitalised(words: list[Token], alone: bool) -> Iterator[str]:
    starts_sentence = not words[0].telling and words[-1].telling and _is_common(words[0].text)
    if words[1:] and (starts_sentence or words[0].text in ("Mr", "Mrs", "Ms", "Dr", "President")):
        words = words[1:]
    if words[-1].telling and len(words) <= LONGEST:
        if alone or words[1:] or not is_ordinary(words[0].text):
            yield " ".join(word.text for word in words)
        return
    for common, group in groupby(words, lambda word: _is_common(word.text)):
        part = [word.text for word in group]
        if not common and words[0].english and len(part) <= LONGEST and not all(map(is_ordinary, part)):
            yield " ".join(part)


def _is_common(word: str) -> bool:
    return (is_ordinary(word) and not is_proper(word)) or is_junk(word)
