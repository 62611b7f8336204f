"""What a writer needs besides the chosen item: the story so far, what we said on it, and another angle."""

import math
from collections import Counter
from collections.abc import Sequence

from knowledge_lake.lake.curation import key_of
from knowledge_lake.lake.model import Item, Outcome
from knowledge_lake.lake.performance import Performance
from knowledge_lake.lake.topics.naming import FILLER
from knowledge_lake.text import quoted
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


def angles(item: Item | None, said: Sequence[Outcome], rows: Sequence[Performance], template: str | None) -> list[str]:
    """`said` are our posts on the item's story, the latest first, and `rows` the templates, the best first."""
    hints = []
    if item and said:
        told = key_of(" ".join(post.text or "" for post in said))
        new = [quoted(name, 60) for name in item.entities if key_of(name) not in told and name in item.text]
        hint = f"Take another angle than on {said[0].at.date()}: say what is new or different here, or whom it affects."
        hints.append(f"{hint} Not yet mentioned: {', '.join(new[:3])}." if new else hint)
    if any(row.template == template and row.hint and (row.approval_rate or 0) < 0.5 for row in rows):
        best = rows[0]
        like = f", closer to {best.template}, which is mostly approved" if (best.approval_rate or 0) > 0.5 else ""
        hints.append(f"Drafts to this template are mostly rejected. Take another angle{like}.")
    return hints
