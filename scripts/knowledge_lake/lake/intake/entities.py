"""Finding the entities in a batch of texts. Curated names win, and names that the lake knows keep their spelling."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from knowledge_lake.lake.curation import Curation, key_of
from knowledge_lake.lake.intake.names import LONGEST, Token, candidates, counted_words, is_plural, kind_of, words_of
from knowledge_lake.lake.lexicon import is_ordinary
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
Known = Callable[[Collection[str]], Mapping[str, Named]]  # Those of some keys that the lake has seen.


def extract(texts: Sequence[str], curation: Curation, known: Known) -> list[dict[str, str]]:
    """For each text, the names that it mentions, in order, with their kinds."""
    parsed = [words_of(text) for text in texts]
    names = _vouched_for(parsed)
    names |= known({phrase.key for words in parsed for at in range(len(words)) for phrase in _phrases(words, at)})
    names = _without_common_nouns(names, parsed)
    names |= _surnames(names)
    curated: Names = {}
    for entry in curation.entries:
        curated |= {key_of(name): Named(name, entry.kind or kind_of(entry.name)) for name in entry.names}
    longest = max([LONGEST, *(len(name.split()) for name, _ in curated.values())])
    found = []
    for text, words in zip(texts, parsed, strict=True):
        # Scripts without spaces have no words to look up.
        unspaced = [named for named in curated.values() if is_unspaced(named.name[0]) and named.name in text]
        kinds = dict([*unspaced, *_mentions(words, names, curated, longest)])
        wanted = sorted(filter(curation.shown, kinds), key=lambda name: not curation.find(name))
        found.append({name: kinds[name] for name in wanted[:PER_TEXT]})
    return found


def with_given(given: Sequence[str], found: Mapping[str, str], known: Known) -> dict[str, str]:
    """The `given` names, spelt as given, then the others that were `found`; each with its kind."""
    spellings = {key_of(name): name for name in given}
    kinds = {key_of(name): kind for name, kind in found.items()}
    kinds |= {key: named.kind for key, named in known(spellings).items()}
    first = {name: kinds.get(key) or kind_of(name) for key, name in spellings.items()}
    return first | {name: kind for name, kind in found.items() if key_of(name) not in spellings}


def _vouched_for(parsed: Sequence[Sequence[Token]]) -> Names:
    """The names that the batch itself gives good evidence of."""
    in_lower_case = Counter(word.text for words in parsed for word in words if word.text.islower())
    sure = [candidate for words in parsed for candidate in candidates(words) if candidate.sure]
    versioned = {key_of(candidate.name) for candidate in sure if candidate.versioned}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for candidate in sure:
        spellings[key_of(candidate.name)][candidate.name] += 1
    names = {}
    for key, seen in spellings.items():
        name = max(seen, key=lambda spelling: (seen[spelling], not spelling.isupper(), spelling))
        # People capitalise ordinary words for stress; a name is seldom written without its capital.
        if not (name.istitle() and is_ordinary(name) and in_lower_case[key] >= seen.total()):
            names[key] = Named(name, kind_of(name, versioned=key in versioned and not name.isupper()))
    plurals = {key for key, (name, _) in names.items() if key[-1] == "s" and key[:-1] in names and not name.istitle()}
    return {key: named for key, named in names.items() if len(named.name) <= 100 and key not in plurals}


def _without_common_nouns(names: Names, parsed: Sequence[Sequence[Token]]) -> Names:
    """An acronym of which there can be one or several, as of `CPU` and not of `NASA`, names no one thing."""
    counted = {key_of(word) for words in parsed for word in counted_words(words)}
    acronyms = {key for key, (name, _) in names.items() if name.isupper() and name.isalpha()}
    return {key: named for key, named in names.items() if key not in acronyms or key not in counted}


def _surnames(names: Names) -> Names:
    """Each surname that only one person has, and that is no ordinary word."""
    bearers = defaultdict(set)
    for named in names.values():
        if named.kind == "person" and " " in named.name:
            bearers[key_of(named.name.split()[-1])].add(named)
    return {key: people.pop() for key, people in bearers.items() if len(people) == 1 and not is_ordinary(key)}


def _mentions(words: Sequence[Token], names: Names, curated: Names, longest: int) -> Iterator[Named]:
    at = 0
    while at < len(words):
        phrases = sorted(_phrases(words, at, longest), key=lambda phrase: -phrase.size)
        hit = _named(phrases, curated, words[at], curated=True) or _named(phrases, names, words[at], curated=False)
        if hit:
            yield hit[0]
        at += hit[1] if hit else 1


def _named(phrases: Sequence[_Phrase], names: Names, first: Token, *, curated: bool) -> tuple[Named, int] | None:
    """What the first phrase that mentions one of `names` stands for, and its size."""
    for key, text, size in phrases:
        if key in names and _is_mention(text, names[key].name, first, curated):
            return names[key], size
    return None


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
    return phrase == name
