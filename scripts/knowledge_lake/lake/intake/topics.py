"""Grouping items by meaning, and giving each group a name that a person can read."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.lake.curation import Curated, Curation
from knowledge_lake.lake.terms import Terms
from knowledge_lake.text import one_line
from knowledge_lake.text.english import STOP_WORDS
from knowledge_lake.text.words import stem, terms

Matrix = NDArray[np.float32]
COMPARED = 400  # A new item is compared with this many of the latest.
_BATCH = 300
# The least mean similarity of two groups that become one.
_BY_WORDS, _BY_MEANING = 0.14, 0.45
_PHRASE_WORD = re.compile(r"[^\W_][\w+#]*(?:['’.-]\w+)*|[^\w\s]")
# What headlines say of any subject.
_FILLER = frozenset(
    terms(
        """new best good great top big first last next latest help need want look get make use try know think take come
        keep give set run say announce introduce launch release update question idea thought advice tip guide way
        thing reason today year week day time part one two three enough possible right"""
    )
)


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
    curated = Terms((name, entry) for entry in curation.entries if not entry.ignore for name in entry.names)
    done: list[Story] = []
    for start in range(0, len(new), _BATCH):
        batch = [_with_curated_topic(story, curated) for story in new[start : start + _BATCH]]
        latest = [*reversed(done), *earlier][:COMPARED]
        settled = all(story.topic for story in batch)
        done += batch if settled else _clustered([*batch, *latest], embed)[: len(batch)]
    return done


def _with_curated_topic(story: Story, curated: Terms[Curated]) -> Story:
    if not story.topic and (matches := curated.find(story.title) or curated.find(story.text)):
        return story._replace(topic=matches[0].owner.name)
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
        topics |= dict.fromkeys(group, existing or _name(members, rarity))
    return [story._replace(topic=topics[at]) for at, story in enumerate(stories)]


def _by_words(stories: Sequence[Story], rarity: dict[str, float], spread: Counter[str]) -> Matrix:
    columns = {term: at for at, term in enumerate(term for term, count in spread.items() if count > 1)}
    rows = np.zeros((len(stories), len(columns)), np.float32)
    for row, story in zip(rows, stories, strict=True):
        counts = Counter(term for term in terms(f"{story.title[:500]} {story.text}") if term not in _FILLER)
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


def _name(members: Sequence[Story], rarity: dict[str, float]) -> str | None:
    """The phrase that most of the titles share and other items lack, with a second if that covers too few."""
    spellings: dict[tuple[str, ...], str] = {}
    votes: dict[tuple[str, ...], dict[str, float]] = {}
    for story in members:
        for phrase, weight in _offers(story):
            if key := tuple(terms(phrase)):
                spellings.setdefault(key, phrase)
                voters = votes.setdefault(key, {})
                voters[story.id] = max(voters.get(story.id, 0), weight)

    def worth(key: tuple[str, ...]) -> float:
        rare = max(rarity.get(term, 1) for term in key)
        return sum(votes[key].values()) * len(votes[key]) * math.pow(rare, 0.25) * (1.3 if " " in spellings[key] else 1)

    if not votes:
        return None
    best, *rest = sorted(votes, key=worth, reverse=True)
    name = spellings[best]
    if len(votes[best]) * 2 <= len(members):
        name += next((f" and {spellings[key]}" for key in rest if not {*key} & {*best}), "")
    name = one_line(name, 60)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


def _offers(story: Story) -> Iterator[tuple[str, float]]:
    """Names that an item would give its topic, each with a weight."""
    title = story.title[:200]
    for entity in story.entities:
        is_cryptic = len(entity) < 3 or any(map(str.isdigit, entity))
        weight = 1.5 if entity.casefold() in title.casefold() else 0.6
        yield entity, weight * 0.6 if is_cryptic else weight
    run: list[str] = []
    for word in [*_PHRASE_WORD.findall(title), "."]:
        plain = word.lower().replace("’", "'")
        if len(word) > 1 and any(map(str.isalpha, word)) and plain not in STOP_WORDS and stem(plain) not in _FILLER:
            run.append(word.removesuffix("'s").removesuffix("’s"))
        else:
            yield from _pieces(run)
            run = []


def _pieces(run: Sequence[str]) -> Iterator[tuple[str, float]]:
    """A phrase that stands whole between stop words reads best, then its end, then any other piece of it."""
    for size in (3, 2, 1):
        for start in reversed(range(len(run) - size + 1)):
            phrase = " ".join(run[start : start + size])
            if size == len(run):
                yield phrase, 1
            else:
                yield phrase, 0.9 if start + size == len(run) else 0.7
