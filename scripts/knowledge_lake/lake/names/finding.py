"""Finding the entities in a batch of texts. Curated names win, and names that the lake knows keep their spelling."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from knowledge_lake.lake.curation import Curation, key_of
from knowledge_lake.lake.lexicon import is_ordinary, is_proper
from knowledge_lake.lake.names.recogniser import Recognised, head
from knowledge_lake.lake.names.spelling import (
    LONGEST,
    Token,
    candidates,
    is_junk,
    is_plural,
    kind_of,
    standing_alone,
    words_of,
)
from knowledge_lake.text.words import is_unspaced

PER_TEXT = 12


class Named(NamedTuple):
    name: str
    kind: str


class _Phrase(NamedTuple):
    key: str
    text: str
    size: int  # In words.


Names = dict[str, Named]  # By key.
Known = Callable[[Collection[str]], Mapping[str, Named]]  # What the lake has seen under some keys, or ending in them.


def extract(
    texts: Sequence[str], curation: Curation, known: Known, recognised: Sequence[Recognised] | None = None
) -> list[dict[str, str]]:
    """For each text, the names that it mentions, in order, with their kinds. `recognised` is what the model found."""
    parsed = [words_of(text) for text in texts]
    unread = parsed if recognised is None else [words_of(text[len(head(text)) :]) for text in texts]
    guessed = [(name, kind_of(name)) for words in unread for name in candidates(words)]
    names = _vouched_for([*(each for found in recognised or () for each in found), *guessed], parsed)
    keys = {phrase.key for words in parsed for at in range(len(words)) for phrase in _phrases(words, at)}
    for key, (name, kind) in known(keys).items():
        remembered = kind if recognised and kind in ("person", "organisation") else ""
        names[key] = Named(name, (key in names and names[key].kind) or remembered)
    names = _without_junk(names, parsed)
    names |= _people(names, parsed, known)
    curated: Names = {}
    for entry in curation.entries:
        for name in entry.names:
            key = key_of(name)
            curated[key] = Named(name, entry.kind or (names[key].kind if key in names else ""))
    longest = max([LONGEST, *(len(name.split()) for name, _ in curated.values())])
    found = []
    for text, words in zip(texts, parsed, strict=True):
        # Scripts without spaces have no words to look up.
        unspaced = [named for named in curated.values() if is_unspaced(named.name[0]) and named.name in text]
        kinds = dict([*unspaced, *_mentions(words, names, curated, longest)])
        wanted = sorted(filter(curation.shown, kinds), key=lambda name: not curation.find(name))
        found.append({name: kinds[name] or "other" for name in wanted[:PER_TEXT]})
    return found


def with_given(given: Sequence[str], found: Mapping[str, str], known: Known) -> dict[str, str]:
    """The `given` names, spelt as given, then the others that were `found`; each with its kind."""
    spellings = {key_of(name): name for name in given}
    kinds = {key: named.kind for key, named in known(spellings).items()}
    kinds |= {key_of(name): kind for name, kind in found.items()}
    first = {name: kinds.get(key) or "other" for key, name in spellings.items()}
    return first | {name: kind for name, kind in found.items() if key_of(name) not in spellings}


def _vouched_for(seen: Recognised, parsed: Sequence[Sequence[Token]]) -> Names:
    """The names that the batch itself gives good evidence of, each in its commonest spelling and kind."""
    in_lower_case = Counter(word.text for words in parsed for word in words if word.text.islower())
    by_key: dict[str, Recognised] = defaultdict(list)
    for name, kind in seen:
        by_key[key_of(name)].append((name, kind))
    names = {}
    for key, found in by_key.items():
        spellings, kinds = Counter(name for name, _ in found), Counter(kind for _, kind in found if kind)
        name = max(spellings, key=lambda spelling: (spellings[spelling], not spelling.isupper(), spelling))
        # People capitalise ordinary words for stress; a name is seldom written without its capital.
        if not (is_ordinary(name) and not name.isupper() and in_lower_case[key] >= len(found)):
            names[key] = Named(name, max(kinds, key=kinds.__getitem__, default=""))
    plurals = {key for key, (name, _) in names.items() if is_plural(name) and key[:-1] in names}
    return {key: named for key, named in names.items() if key not in plurals}


def _without_junk(names: Names, parsed: Sequence[Sequence[Token]]) -> Names:
    """An acronym of which there can be several, as of `CPU` and not of `NASA`, names no one thing."""
    texts = {word.text for words in parsed for word in words}
    counted = {key_of(text[:-1]) for text in texts if text[-1] == "s" and (is_plural(text) or not is_ordinary(text))}
    return {key: it for key, it in names.items() if not (is_junk(it.name) or (it.name.isupper() and key in counted))}


def _people(names: Names, parsed: Sequence[Sequence[Token]], known: Known) -> Names:
    """A name of two words is a person's if it is also cut to its second, and never to its first."""
    pairs = {key: it.name.split() for key, it in names.items() if it.name.istitle() and it.name.count(" ") == 1}
    alone = {*names, *known({key_of(word) for pair in pairs.values() for word in pair})}
    lone = {word for words in parsed for word in standing_alone(words)}
    people: Names = {}
    for key, (first, last) in pairs.items():
        fits = is_proper(first) or (not is_ordinary(first) and (is_proper(last) or not is_ordinary(last)))
        fits = fits and not is_junk(first) and not is_junk(last)
        if fits and (key_of(last) in alone or last in lone) and key_of(first) not in alone:
            people |= {key: Named(names[key].name, "person"), key_of(last): Named(last, "person")}
    return people


def _mentions(words: Sequence[Token], names: Names, curated: Names, longest: int) -> Iterator[Named]:
    """At each word, a curated name comes before any other, and then the longest."""
    at = 0
    while at < len(words):
        phrases = sorted(_phrases(words, at, longest), key=lambda phrase: -phrase.size)
        for table, phrase in product((curated, names), phrases):
            if phrase.key in table and _is_mention(phrase.text, table[phrase.key].name, words[at], table is curated):
                yield table[phrase.key]
                at += phrase.size
                break
        else:
            at += 1


def _phrases(words: Sequence[Token], at: int, longest: int = LONGEST) -> Iterator[_Phrase]:
    """Each run of words that starts `at` one, the shortest first."""
    text = words[at].text
    key = key_of(text)
    yield _Phrase(key, text, 1)
    if is_plural(text):
        yield _Phrase(key[:-1], text[:-1], 1)
    if "-" in text:
        head = text.partition("-")[0]  # Debian-based
        yield _Phrase(key_of(head), head, 1)
    for size, word in enumerate(words[at + 1 : at + longest], 2):
        if not word.joined:
            return
        key, text = key + key_of(word.text), f"{text} {word.text}"
        yield _Phrase(key, text, size)


def _is_mention(phrase: str, name: str, first: Token, curated: bool) -> bool:
    """`proxmox` mentions Proxmox, but `apple` does not mention Apple, nor `ups` UPS."""
    if name.islower() or (len(phrase) > 2 and not all(map(is_ordinary, phrase.split())) and (first.english or curated)):
        return True
    if " " in name:
        return curated or not phrase.islower()
    return phrase == name and not first.edition
