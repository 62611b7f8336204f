"""What to call a group of items: the phrases that most of them share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import mode

from knowledge_lake.lake.model import Record
from knowledge_lake.lake.names.spelling import MARKS
from knowledge_lake.text import one_line
from knowledge_lake.text.english import STOP_WORDS
from knowledge_lake.text.words import stem, terms

_LONGEST = 60
_SHARE = 0.25  # Of the items, that must have a phrase for it to be part of the name.
_WORD = re.compile(rf"[^\W_][\w+#{MARKS}]*(?:['’.-]\w+)*|[^\w\s]")
_SUMMARY = 160  # Characters. The rest strays from the subject.
# What headlines say of any subject.
FILLER = frozenset(
    terms(
        """new best good great top big first last next latest help need want look get make use try know think take come
        keep give set run say announce introduce launch release update question idea thought advice tip guide way
        thing reason today year week day time part one two three enough possible right confirm warn report reveal add"""
    )
)
Phrase = tuple[str, ...]  # The stem of each word.


def names_for(items: Sequence[Record]) -> tuple[str, str] | None:
    """A name, and a longer one for when another topic has that. None if the items have no words."""
    titles = [item.get("text", "")[:200] for item in items]
    titled = [[*_phrases(title)] for title in titles]
    in_titles = Counter(phrase for found in titled for phrase in dict(found))
    spellings: dict[Phrase, list[str]] = defaultdict(list)
    holders: dict[Phrase, dict[int, float]] = defaultdict(dict)
    for at, item in enumerate(items):
        for weight, found in ((0.4, _phrases(item.get("summary", "")[:_SUMMARY])), (1, titled[at])):
            for phrase, spelling in found:
                if phrase in in_titles:
                    holders[phrase][at] = weight
                    spellings[phrase].append(spelling)
    entities = {tuple(map(_stem, name.split())) for item in items for name in item.get("entities", ())}

    def worth(phrase: Phrase) -> float:
        longer = 0.3 * (len(phrase) - 1) if in_titles[phrase] > 1 else 0
        return sum(holders[phrase].values()) / len(items) * (1 + longer) * (1.2 if phrase in entities else 1)

    def spelt(phrases: Sequence[Phrase]) -> str:
        return ", ".join(mode(spellings[phrase]) for phrase in phrases)

    ranked = sorted(holders, key=lambda phrase: (-worth(phrase), -len(phrase)))
    if not ranked:
        return None
    shared = [it for it in ranked if in_titles[it] > 1 and sum(holders[it].values()) >= _SHARE * len(items)]
    shared[1:] = [it for it in shared[1:] if not re.search(r"\b[a-z]+(ed|ing|ly)$", spelt([it]))]  # No loose verbs.
    name = spelt(_leading(shared or ranked[:1], in_titles))
    return _shown(name), _shown(titles[0] if len(items) == 1 else spelt(_leading(ranked, in_titles)))


def _leading(ranked: Sequence[Phrase], in_titles: Counter[Phrase]) -> list[Phrase]:
    """Up to three phrases with no word in common. Two that the titles put side by side become one."""
    chosen: list[Phrase] = []
    for phrase in ranked:
        if any({*phrase} & {*other} for other in chosen):
            continue
        joins = [(both, at) for at, other in enumerate(chosen) for both in (other + phrase, phrase + other)]
        if join := next((it for it in joins if in_titles[it[0]] >= max(2, in_titles[chosen[it[1]]] / 2)), None):
            chosen[join[1]] = join[0]
        elif len(chosen) < 3:
            chosen.append(phrase)
    return chosen


def _phrases(text: str) -> Iterator[tuple[Phrase, str]]:
    """Each run of up to four words that has no stop word, and does not start or end with one that says little."""
    run: list[str] = []
    for word in _WORD.findall(text):
        word = word.replace("’", "'").removesuffix("'s")
        is_small = word.lower() in STOP_WORDS and word != "US"
        run = [] if is_small or "'" in word[-3:] or not word[0].isalnum() else [*run[-3:], word]
        for start in range(len(run)):
            words = run[start:]
            if _says_something(words[0]) and (_says_something(word) or (words[1:] and not word.islower())):
                yield tuple(map(_stem, words)), " ".join(words)


@lru_cache(maxsize=1 << 16)
def _says_something(word: str) -> bool:
    return len(word) > 1 and any(map(str.isalpha, word)) and stem(word.lower()) not in FILLER


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return stem(word.lower().replace(".", ""))


def _shown(name: str) -> str:
    name = one_line(name, _LONGEST)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name
