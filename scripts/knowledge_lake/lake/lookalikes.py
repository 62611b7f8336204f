"""Text as it reads to the eye, whatever characters it was typed in."""

import re
import unicodedata
from functools import cache, lru_cache

_BLANKS = "\u115f\u1160\u3164\uffa0"  # Letters that show as nothing.
_LATIN_SHAPE = r".*\bLATIN (?:\w+ )*?LETTER (?:SMALL CAPITAL |DOTLESS |SCRIPT )?([A-Z])(?: WITH .*)?"


def visible(text: str, gap: str = "") -> str:
    """`text` without accents or styled letters, and with `gap` for each character that does not show."""
    return re.sub(r"[^\x00-\x7f]", lambda char: _visible(char[0], gap), text)


def readings(word: str) -> set[str]:
    """A `visible` word in lower case, and also as it reads in Latin or Cyrillic letters where it passes for those."""
    found = {word.casefold()}
    if not word.isascii():
        for script in ("LATIN", "CYRILLIC"):
            # The two cases of one letter can resemble different letters, as Greek nu does N and v.
            for spelling in (word, word.lower(), word.upper()):
                letters = [_twin(char, script) for char in spelling]
                if all(letters):
                    found.add("".join(letters).casefold())
    for reading in [reading for reading in found if len(reading) > 3 and not reading.isalpha()]:
        if sum(map(str.isalpha, reading)) * 2 > len(reading):
            found |= {reading.replace("0", "o").replace("1", letter) for letter in "il"}
    if "I" in word[1:] and not word.isupper():
        found.add(word.replace("I", "l").casefold())
    return found


@lru_cache(maxsize=1 << 14)
def _visible(char: str, gap: str) -> str:
    if unicodedata.category(char) == "Cf" or char in _BLANKS:
        return gap
    if char in "™℠":  # Spelt out, these would become part of the word before them.
        return " "
    if shape := re.fullmatch(_LATIN_SHAPE, unicodedata.name(char, "")):
        return shape[1] if char.isupper() else shape[1].lower()
    if char in "йЙ":  # A letter of its own, on which Russian endings turn.
        return char
    parts = unicodedata.normalize("NFKD", char)
    kept = (part for part in parts if not unicodedata.name(part, "").startswith(("COMBINING", "VARIATION")))
    return unicodedata.normalize("NFC", "".join(kept))


@lru_cache(maxsize=1 << 14)
def _twin(char: str, script: str) -> str:
    """The letter of `script` that `char` is or passes for, or nothing."""
    if char.isdigit() or _is_basic(char, script):
        return char
    if char > "\u2fff" and not "\ua4d0" <= char <= "\uabbf":  # Ideographs need not wait for the table.
        return ""
    near = [char, *_confusables(char)]
    twins = [twin for glyph in near for twin in (glyph, *_confusables(glyph)) if len(twin) == 1]
    letters = [twin for twin in map(visible, twins) if _is_basic(twin, script)]
    return min(letters, key=lambda twin: twin.isupper() != char.isupper(), default="")


def _is_basic(char: str, script: str) -> bool:
    low, high = ("a", "z") if script == "LATIN" else ("а", "я")
    return len(char) == 1 and low <= char.lower() <= high


@cache
def _confusables(char: str) -> list[str]:
    from confusable_homoglyphs.confusables import confusables_data  # type: ignore[import-untyped]

    return [glyph["c"] for glyph in confusables_data.get(char, ())]
