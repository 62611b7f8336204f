"""Telling names from other words by their spelling, their place in a sentence and a dictionary."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge_lake.lake.lexicon import is_ordinary, is_proper
from knowledge_lake.text.english import IRREGULAR, MONTHS, STOP_WORDS, WEEKDAYS
from knowledge_lake.text.words import sentences

LONGEST = 4  # Words in a name.
_WORD = re.compile(r"[^\W_]+(?:(?:[-.&]|['’](?!s\b))[^\W_]+)*(?:\+\+|#(?!\w))?")
_NOT_WORDS = re.compile(r"https?://\S+|(?<!\S)\S+@\S+|(?<!\w)@[\w.-]+|`[^`]*`|\[secret\]")
_CLAUSE_START = re.compile(r"[:|(\[“\"•*–—]|\s-\s")
_CALENDAR = re.compile(f"{WEEKDAYS} {MONTHS} jan feb apr aug sept? oct nov dec am pm utc gmt".replace(" ", "|"))
_CHATTER = re.compile(
    r"ok|hi|hey|tbh|imh?o|fyi|psa|til|tl|dr|tldr|lol|btw|ps|aka|asap|faq|eg|ie|vs|mrs?|ms|[kmgt]b|i['’].*"
)
_ORGANISATION = re.compile(
    r"Inc|Ltd|LLC|GmbH|Corp|Corporation|Company|Group|Labs?|Studios?|Foundation|University|Institute|Agency|Bank"
    r"|Council|Commission|Ministry|Department|Association|Society|Party|Union|Times|News|Post|Press|Journal|Systems"
)
# The commonest small words of German, French, Spanish, Italian, Dutch and Portuguese.
_FOREIGN = re.compile(
    r"der|die|das|und|mit|von|vor|aus|für|ist|den|im|zu|le|la|les|des|du|et|pour|une|el|los|las|del|por|con|para|il|di"
    r"|che|het|een|voor|não|com|uma"
)
_ONE_OF = frozenset(["a", "an", "another", "each", "every"])
_VERSION = re.compile(r" v?\d+(\.\d|\b(?<!\d{4})(?![,%-]))")
_PLACE = re.compile(r"New|San|Los|Las|North|South|East|West|Saint|Hong|Sri|Costa|Puerto")


class Token(NamedTuple):
    text: str
    joined: bool  # Only a space parts it from the word before.
    telling: bool  # A capital here means a name: it is in mid-sentence, in English that is not in title case.
    english: bool
    versioned: bool  # A number follows.


class PossibleName(NamedTuple):
    name: str
    sure: bool  # Otherwise it counts only where another mention, or the lake, vouches for it.
    versioned: bool


def words_of(text: str) -> list[Token]:
    text = _NOT_WORDS.sub(" | ", text)
    lower = [word for word in _WORD.findall(text) if word.islower() and word.isalpha()]
    # German capitalises every noun, and the dictionary knows no other language's ordinary words.
    mostly_english = len(lower) < 3 or sum(map(is_ordinary, lower)) > 0.55 * len(lower)
    return [word for sentence in sentences(text) for word in _in_sentence(sentence, mostly_english)]


def _in_sentence(sentence: str, mostly_english: bool) -> Iterator[Token]:
    matches = [*_WORD.finditer(sentence)]
    spellings = [match[0] for match in matches]
    content = [word for word in spellings if word.lower() not in STOP_WORDS and word[0].isalpha()]
    headline = sum(word.islower() for word in content) * 8 <= len(content)
    foreign = sum(bool(_FOREIGN.fullmatch(word)) for word in spellings)
    english = mostly_english and foreign <= sum(word in STOP_WORDS for word in spellings)
    for at, match in enumerate(matches):
        gap = sentence[matches[at - 1].end() : match.start()] if at else ":"
        is_label = sentence.startswith(":", match.end()) and _is_ordinary(match[0])
        telling = english and not (headline or is_label or _CLAUSE_START.search(gap))
        versioned = bool(_VERSION.match(sentence, match.end()))
        yield Token(match[0], gap == " ", telling, english, versioned)


def candidates(words: Sequence[Token]) -> Iterator[PossibleName]:
    """What may be names, in order."""
    run: list[Token] = []
    for word in [*words, Token("", False, False, False, False)]:
        if run and not (word.joined and _is_capitalised(word.text)):
            yield from _in_run(run)
            run = []
        if _is_capitalised(word.text):
            run.append(word)


def counted_words(words: Sequence[Token]) -> Iterator[str]:
    """Words that are used as a count noun is: `CPU` for `CPUs`, and `NAS` for `a NAS with` but not `a NAS build`."""
    for at, word in enumerate(words):
        lazy = word.text.islower() and not is_ordinary(word.text)  # As in `cpus`.
        if word.text.endswith("s") and (lazy or is_plural(word.text)):  # `HTTPS` is no plural.
            yield word.text[:-1]
        if word.joined and words[at - 1].text.lower() in _ONE_OF:
            after = words[at + 1].text if at + 1 < len(words) and words[at + 1].joined else None
            if after is None or (after in STOP_WORDS and after not in ("and", "or")):
                yield word.text


def is_plural(word: str) -> bool:
    """Whether `word` may be the plural of a name that has capitals inside: `GPUs`, `HomePods`, `VLANS`."""
    shortest = {"s": 3, "S": 5}.get(word[-1])
    return shortest is not None and len(word) >= shortest and not word[1:].islower()


def kind_of(name: str, *, versioned: bool = False) -> str:
    """A guess from the spelling, which entities.yaml can overrule."""
    first, *rest = name.split()
    if rest and (_ORGANISATION.fullmatch(rest[-1]) or first in ("University", "Bank")):
        return "organisation"
    if versioned or re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\d|\+\+|#|\.js", name):
        return "tool"
    if (name.isupper() and len(name) <= 5) or name.islower():
        return "concept"
    named = len(rest) in (1, 2) and is_proper(first) and not _PLACE.fullmatch(first)
    return "person" if named and name.istitle() and (is_proper(rest[-1]) or not is_ordinary(rest[-1])) else "other"


def _is_capitalised(word: str) -> bool:
    plain = word.lower()
    if not 1 < len(word) <= 40 or word == plain or not word[0].isalpha() or word.count(".") > 1:
        return False
    return not (_CALENDAR.fullmatch(plain) or _CHATTER.fullmatch(plain) or (plain in STOP_WORDS and word != "US"))


def _in_run(run: list[Token]) -> Iterator[PossibleName]:
    """In `Intel Xeon E5-2620` or `Synology NAS`, a word that is a name by its shape alone stands by itself."""
    for shaped, group in groupby(run, lambda word: _is_shaped(word.text)):
        words = [*group]
        if shaped:
            # Two letters after a name are its edition.
            yield from (_shaped(word) for word in words if len(word.text) > 2 or word is run[0])
        else:
            yield from _capitalised(words, len(words) == len(run))


def _is_shaped(word: str) -> bool:
    return any(not part[1:].islower() or not part.isalpha() for part in re.split("[-'’]", word) if part[1:])


def _shaped(word: Token) -> PossibleName:
    name = re.sub(r"(?<=[A-Z]{2})s$|(?<=[A-Z]{2})-[a-z]{4,}$", "", word.text)  # CPUs, AI-powered
    shouted = name.isupper() and name.isalpha() and len(name) > 3 and is_ordinary(name)
    return PossibleName(name, not shouted, word.versioned)


def _capitalised(words: list[Token], whole: bool) -> Iterator[PossibleName]:
    if not words[0].telling and words[1:] and words[1].telling and _is_common(words[0].text):
        words = words[1:]  # Its capital only starts the sentence.
    name, telling = " ".join(word.text for word in words), words[-1].telling
    if telling and len(words) <= LONGEST:
        # Beside an acronym, a lone ordinary word is the rest of a product's name.
        alone = whole and not (name.endswith(("ed", "ing", "ly")) or name.lower() in IRREGULAR)
        yield PossibleName(name, alone or bool(words[1:]) or not _is_ordinary(name), words[-1].versioned)
        return
    for common, group in groupby(words, lambda word: _is_common(word.text)):
        if not common and len(part := [*group]) <= LONGEST:
            name = " ".join(word.text for word in part)
            unusual = not all(_is_ordinary(word.text) for word in part) or bool(part[1:])
            yield PossibleName(name, unusual and part[0].english, part[-1].versioned)


def _is_ordinary(word: str) -> bool:
    return all(map(is_ordinary, re.split("[-'’]", word)))


def _is_common(word: str) -> bool:
    return _is_ordinary(word) and not is_proper(word)
