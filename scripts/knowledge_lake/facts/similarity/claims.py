"""Reading a sentence as a claim: what it is about, what it says, and whether it says no."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from knowledge_lake.facts.similarity import quantities
from knowledge_lake.facts.similarity import vocabulary as english
from knowledge_lake.text import one_line
from knowledge_lake.text.words import stem, terms

_PHRASE = re.compile(rf"(?:\b|(?=n't))(?:{'|'.join(f'({each})' for each in english.PHRASES)})\b", re.IGNORECASE)
_TOKEN = re.compile(
    r"""§\S+|[不没]                                                # a quantity, or a Chinese negation
    | (?:--?|[/\#.@~])?[^\W不没]+(?:[-./:@']+[^\W不没]+)*[+\#]*    # a word, path, flag or version
    | [<>!]=|\.(?=\ )|[^\w\s"'`“”‘()\[\].!?:。—–-]                # a sign that can matter""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"^\W|[0-9_./:@+#]")
# What a sentence names in order to set it aside: `pnpm, not npm`, `from 8 to 16`.
_ASIDE = re.compile(
    r"(?:, (?:and |but )?(?:not|never)|\b(?:instead of|rather than)|\bfrom(?= [^,;]{1,40} to ))"
    r"( [^,;]{1,40}?)(?=[,;]|\.?$| to | for | in )"
)


class Claim(NamedTuple):
    """All words are stems, with one stem for a group of synonyms."""

    # Every token as it was typed, small words and signs included.
    sequence: tuple[str, ...]
    # The words that carry meaning, and negations.
    order: tuple[str, ...]
    words: frozenset[str]
    subject: frozenset[str]
    # The words ahead of the first quantity, which say what it measures.
    measured: frozenset[str]
    verb: str
    active: bool
    # Each word after the verb, with the preposition that it follows.
    slots: dict[str, str]
    names: frozenset[str]
    quantities: tuple[str, ...]
    markers: frozenset[str]
    denials: int
    set_aside: frozenset[str]
    # Whether it tells of a change, as with `now` or `moved`.
    changed: bool

    @property
    def denied(self) -> bool:
        return self.denials % 2 == 1


@lru_cache(maxsize=4096)
def read(text: str) -> Claim:
    """The claim that `text` makes."""
    text = one_line(quantities.normalized(one_line(text.replace("’", "'"))))
    text = _PHRASE.sub(lambda match: list(english.PHRASES.values())[(match.lastindex or 1) - 1], text)
    changed = not english.CHANGES.isdisjoint(_TOKEN.findall(text.lower()))
    asides = [match for match in _ASIDE.finditer(text) if changed or not match[0].startswith("from")]
    for match in asides:
        text = text.replace(match[0], " ", 1)
    typed = _TOKEN.findall(text)
    tokens = [_lower(token, place) for place, token in enumerate(typed)]
    subject, verb, rest, active = _parts(tokens)
    parts = [part for token in tokens for part in token.split("-")]
    denials = sum(part in english.NEGATIONS or stem(part) in english.DENIALS for part in parts)
    return Claim(
        sequence=tuple(english.SYNONYMS.get(stem(token), token) for token in tokens),
        order=tuple(_in_order(tokens)),
        words=_words(token for token in tokens if token[0] != quantities.SIGN),
        subject=_words(subject),
        measured=_words(takewhile(lambda token: token[0] != quantities.SIGN, tokens)),
        verb=_meaning(stem(verb)),
        active=active,
        slots=dict(_slots(rest)),
        names=_words(token for place, token in enumerate(tokens) if _is_name(typed[place], place)),
        quantities=tuple(token for token in tokens if token[0] == quantities.SIGN),
        markers=frozenset(_markers(parts, denied=denials > 0)),
        denials=denials,
        set_aside=_words(token for match in asides for token in _TOKEN.findall(match[1].lower())),
        changed=changed,
    )


def _in_order(tokens: list[str]) -> Iterator[str]:
    for token in tokens:
        yield from ["not"] if token in english.NEGATIONS else sorted(_token_words(token))


def _lower(token: str, place: int) -> str:
    lower = token.lower().removesuffix("'s")
    # As names, Go, IT and US are not the small words that they look like.
    small = len(lower) < 3 and lower not in english.NEGATIONS and not _token_words(lower)
    return f"^{lower}" if small and _is_name(token, place) and (token.isupper() or lower == "go") else lower


def _markers(tokens: list[str], *, denied: bool) -> Iterator[str]:
    for token in tokens:
        if token in english.MARKERS:
            yield english.MARKERS[token]
        elif stem(token) in english.DENIALS:
            yield stem(token)
        elif stem(token) in english.NEEDS:
            yield "optional" if denied else "must"
        elif token.isalpha() and not terms(token) and token not in english.FILLERS and token not in english.NEGATIONS:
            yield token


def _is_name(token: str, place: int) -> bool:
    if token[0] in "§,;" or token == ".":
        return False
    telling = token[1:] if place == 0 else token  # Any sentence starts with a capital.
    return bool(_IDENTIFIER.search(token)) or telling != telling.lower()


def _words(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(word for token in tokens for word in _token_words(token))


@lru_cache(maxsize=1 << 14)
def _token_words(token: str) -> frozenset[str]:
    if token in english.NEGATIONS or token in english.MARKERS or token in english.AUXILIARIES or token in ",;.":
        return frozenset()
    if _IDENTIFIER.search(token):
        return frozenset([token.removesuffix("'s")])
    parts = [part for part in token.split("-") if part not in english.NEGATIONS]
    return frozenset(_meaning(term) for part in parts for term in terms(part)) - english.LIGHT


def _meaning(term: str) -> str:
    return english.DENIALS.get(term) or english.SYNONYMS.get(term, term)


def _slots(tokens: list[str]) -> Iterator[tuple[str, str]]:
    slot = ""
    for token in tokens:
        slot = token if token in english.PREPOSITIONS and token != "of" else slot
        yield from ((word, slot) for word in _token_words(token))


def _parts(tokens: list[str]) -> tuple[list[str], str, list[str], bool]:
    """Subject, verb, the rest, and whether the subject acts. `X is owned by Y` is read as `Y owns X`."""
    start = _verb_place(tokens)
    end = start
    while end < len(tokens) and _comes_before_verb(tokens[end]):
        end += 1
    subject, helpers, verb, rest = tokens[:start], tokens[start:end], "".join(tokens[end : end + 1]), tokens[end + 1 :]
    linked = not {"is", "are", "was", "were", "be", "been"}.isdisjoint(helpers)
    if linked and not (verb.endswith(("ed", "ing")) or stem(verb) in english.VERBS):
        return subject, "be", tokens[end:], False
    if not linked and helpers[-1:] in (["has"], ["have"]) and not verb.endswith("ed"):
        return subject, "has", tokens[end:], True
    if linked and rest[:1] == ["by"] and stem(_meaning(stem(verb))) in english.SOLE_AGENT | english.MANY_OBJECTS:
        return rest[1:], verb, subject, True
    return subject, verb, rest, not linked or verb.endswith("ing")


def _comes_before_verb(token: str) -> bool:
    return token in english.AUXILIARIES or token in ("not", "never", "always", "now", "still", "only", "also")


def _verb_place(tokens: list[str]) -> int:
    """Where the first verb is, by the look of the words. An order, which has no subject, starts with it."""
    padded = [*tokens, "", ""]
    for place, token in enumerate(tokens):
        before, after = padded[place - 1], padded[place + 1]
        if _comes_before_verb(token) and token != "only":
            return place
        if stem(token) not in english.VERBS or before in english.DETERMINERS or before in english.PREPOSITIONS:
            continue
        # `Audit logs are` and `load tests run` start with nouns that could be verbs.
        if after in english.AUXILIARIES or (_is_plural(token) and after in english.VERBS):
            continue
        if token.endswith("ed") and {"is", "are"} & set(tokens[place : place + 4]):
            continue
        if place == 0:
            noun = _is_plural(after) and stem(padded[2]) in english.VERBS
            if not (noun or token.endswith(("s", "ed", "ing"))) and english.AUXILIARIES.isdisjoint(tokens[:5]):
                return 0
        elif token.endswith("ed") or before in ("we", "you", "they") or any(map(_is_plural, tokens[: place + 1])):
            return place
    # A verb that is not in the list: `the job emits` or `jobs emit`.
    place = next((place for place, token in enumerate(tokens) if _is_plural(token)), 0)
    follows = padded[place + 1].isalpha() and padded[place + 1] not in english.FILLERS
    return place + 1 if place == 0 or follows else place


def _is_plural(token: str) -> bool:
    return token.endswith("s") and not token.endswith(("ss", "us", "is"))
