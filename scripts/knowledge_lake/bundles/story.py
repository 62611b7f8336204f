"""The story so far: the items that tell of the same thing as the one that a post is about."""

import math
from collections import Counter
from collections.abc import Sequence

from knowledge_lake.lake.model import Item
from knowledge_lake.lake.topics.naming import FILLER
from knowledge_lake.text.words import terms

# The least likeness in words to the chosen item. A topic can be as wide as "ransomware", and a story can span two.
_ON_ITS_TOPIC, _ELSEWHERE = 0.1, 0.3


def related(item: Item, others: Sequence[Item]) -> list[Item]:
    """Those of `others` that tell the same story as `item`, scored by the rare words that they share with it."""
    words = {it.id: {*terms(f"{it.text} {(it.summary or '')[:200]}")} - FILLER for it in (*others, item)}
    spread = Counter(term for each in words.values() for term in each)
    rarity = {term: math.log(1 + (len(words) + 10) / count) ** 2 for term, count in spread.items()}

    def mass(some: set[str]) -> float:
        return math.fsum(map(rarity.__getitem__, some))

    mine, found = words[item.id], []
    for other in others:
        if other.id != item.id and (shared := mass(mine & words[other.id])):
            score = shared / math.sqrt(mass(mine) * mass(words[other.id]))
            if score >= (_ON_ITS_TOPIC if other.topic == item.topic else _ELSEWHERE):
                found.append(other._replace(score=score))
    return found
