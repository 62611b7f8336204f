"""Grouping items by meaning."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.lake.curation import Curated, Curation
from knowledge_lake.lake.naming import FILLER, names_for
from knowledge_lake.lake.terms import Terms
from knowledge_lake.lake.topic_names import new_id
from knowledge_lake.text.words import terms

Matrix = NDArray[np.float32]
COMPARED = 400  # A new item is compared with this many of the latest.
_BATCH = 300
# The least mean similarity of two groups that become one.
_BY_WORDS, _BY_MEANING = 0.14, 0.45


class Story(NamedTuple):
    id: str
    title: str
    summary: str
    entities: Sequence[str]
    topic: str | None = None

    @property
    def text(self) -> str:
        return f"{self.title[:500]}\n{self.summary}\n{', '.join(self.entities)}"


Embed = Callable[[dict[str, str]], dict[str, Matrix]]  # From texts to vectors, by id.


def assign(new: Sequence[Story], earlier: Sequence[Story], curation: Curation, embed: Embed | None) -> list[Story]:
    """`new`, each with a topic: a curated one whose term it uses, that of `earlier` items like it, or a new one."""
    curated = Terms((name, entry) for entry in curation.entries if not entry.ignore for name in entry.terms)
    done: list[Story] = []
    for start in range(0, len(new), _BATCH):
        batch = [_with_curated_topic(story, curated) for story in new[start : start + _BATCH]]
        latest = [*reversed(done), *earlier][:COMPARED]
        settled = all(story.topic for story in batch)
        done += batch if settled else _clustered([*batch, *latest], embed)[: len(batch)]
    return done


def _with_curated_topic(story: Story, curated: Terms[Curated]) -> Story:
    if not story.topic and (matches := curated.find(story.title) or curated.find(story.text)):
        return story._replace(topic=matches[0].owner.id)
    return story


def _clustered(stories: Sequence[Story], embed: Embed | None) -> list[Story]:
    spread = Counter(term for story in stories for term in set(terms(story.text)))
    rarity = {term: math.log(1 + (len(stories) + 10) / count) for term, count in spread.items()}
    likeness, least = _by_words(stories, rarity, spread), _BY_WORDS
    if embed and len(stories) > 1:
        by_id = embed({story.id: story.text for story in stories})
        vectors = np.stack([by_id[story.id] for story in stories])
        likeness, least = vectors @ vectors.T + likeness, _BY_MEANING
    topics: dict[int, str | None] = {}
    for group in _groups([story.topic for story in stories], likeness, least):
        members = [stories[at] for at in group]
        existing = next((story.topic for story in members if story.topic), None)
        topics |= dict.fromkeys(group, existing or _new_topic(members))
    return [story._replace(topic=topics[at]) for at, story in enumerate(stories)]


def _by_words(stories: Sequence[Story], rarity: dict[str, float], spread: Counter[str]) -> Matrix:
    columns = {term: at for at, term in enumerate(term for term, count in spread.items() if count > 1)}
    rows = np.zeros((len(stories), len(columns)), np.float32)
    for row, story in zip(rows, stories, strict=True):
        counts = Counter(term for term in terms(f"{story.title[:500]} {story.text}") if term not in FILLER)
        weights = {term: (1 + math.log(count)) * rarity[term] for term, count in counts.items()}
        length = math.hypot(*weights.values())
        for term in weights.keys() & columns.keys():
            row[columns[term]] = weights[term] / length
    return rows @ rows.T


def _groups(topics: Sequence[str | None], likeness: Matrix, least: float) -> list[list[int]]:
    """Average-linkage clustering. The items of a topic start as one group, and two topics never become one."""
    seeds: dict[object, list[int]] = {}
    for at, topic in enumerate(topics):
        seeds.setdefault(topic or at, []).append(at)
    groups = [*seeds.values()]
    shares = np.zeros((len(groups), len(topics)), np.float32)
    for row, group in zip(shares, groups, strict=True):
        row[group] = 1 / len(group)
    means = shares @ likeness @ shares.T
    named = np.array([isinstance(seed, str) for seed in seeds])
    means[np.outer(named, named)] = -np.inf
    np.fill_diagonal(means, -np.inf)
    while True:
        one, other = divmod(int(means.argmax()), len(groups))
        if means[one, other] < least:
            return [group for group in groups if group]
        sizes = len(groups[one]), len(groups[other])
        # What is barred to either part, at minus infinity, stays barred to the whole.
        means[one] = means[:, one] = (means[one] * sizes[0] + means[other] * sizes[1]) / sum(sizes)
        means[other] = means[:, other] = -np.inf
        groups[one], groups[other] = groups[one] + groups[other], []


def _new_topic(members: Sequence[Story]) -> str | None:
    names = names_for([{"text": it.title, "summary": it.summary, "entities": it.entities} for it in members])
    return new_id(names[0], min(story.id for story in members)) if names else None
