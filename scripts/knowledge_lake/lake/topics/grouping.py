"""Grouping items by meaning."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.lake import log
from knowledge_lake.lake.curation import Curated, Curation
from knowledge_lake.lake.model import Record, prose_of
from knowledge_lake.lake.terms import Terms
from knowledge_lake.lake.topics.ids import new_id
from knowledge_lake.lake.topics.naming import FILLER, names_for
from knowledge_lake.lake.view import View
from knowledge_lake.search import model
from knowledge_lake.text import one_line
from knowledge_lake.text.words import terms
from knowledge_lake.workspace.workspace import Workspace

Matrix = NDArray[np.float32]
_COMPARED = 400  # A new item is compared with this many of the latest.
_BATCH = 300
# The least mean similarity of two groups that become one.
_BY_WORDS, _BY_MEANING = 0.14, 0.45


def with_topics(workspace: Workspace, new: Sequence[Record]) -> list[Record]:
    """`new`, each with a topic: a curated one whose term it uses, that of earlier items like it, or a new one."""
    earlier, curation = log.read(workspace, _earlier)
    curated = Terms((name, entry) for entry in curation.entries if not entry.ignore for name in entry.terms)
    done: list[Record] = []
    for start in range(0, len(new), _BATCH):
        batch = [_with_curated_topic(item, curated) for item in new[start : start + _BATCH]]
        latest = [*reversed(done), *earlier][:_COMPARED]
        settled = all(item.get("topic") for item in batch)
        done += batch if settled else _clustered(workspace, [*batch, *latest])[: len(batch)]
    return done


def _earlier(view: View) -> tuple[list[Record], Curation]:
    """Only items of the log: a topic that an agent named in this clone must not pass to what is shared."""
    active = view.ledger.fades_in(min(view.settings["archive_below"] / view.settings["mention"], 0.5))
    items = [it for it in view.ledger.latest(since=view.now.timestamp() - active, limit=_COMPARED) if it.get("topic")]
    curation = view.curation("topics")
    return [it | {"topic": entry.id} if (entry := curation.find(it["topic"])) else it for it in items], curation


def _text(item: Record) -> str:
    return f"{item.get('text', '')[:500]}\n{one_line(prose_of(item), 300)}\n{', '.join(item.get('entities', ()))}"


def _with_curated_topic(item: Record, curated: Terms[Curated]) -> Record:
    if not item.get("topic") and (found := curated.find(item["text"]) or curated.find(_text(item))):
        return item | {"topic": next(iter(found)).id}
    return item


def _clustered(workspace: Workspace, items: Sequence[Record]) -> list[Record]:
    by_words = _by_words(items)
    likeness = by_words / _BY_WORDS  # From 1 up, two items belong together.
    # To the model, all texts in a script that it cannot read look alike.
    read = [at for at, item in enumerate(items) if model.reads(_text(item))]
    if model.installed() and len(read) > 1:
        by_id = log.vectors(workspace, {items[at]["id"]: _text(items[at]) for at in read})
        vectors, pairs = np.stack([by_id[items[at]["id"]] for at in read]), np.ix_(read, read)
        likeness[pairs] = (vectors @ vectors.T + by_words[pairs]) / _BY_MEANING
    topics: dict[int, str | None] = {}
    for group in _groups([item.get("topic") for item in items], likeness):
        topics |= dict.fromkeys(group, _topic_of([items[at] for at in group]))
    return [item | {"topic": topics[at]} for at, item in enumerate(items)]


def _by_words(items: Sequence[Record]) -> Matrix:
    """The cosine of each two items, by their rare words. A title counts twice."""
    counts = [Counter(terms(f"{item.get('text', '')[:500]} {_text(item)}")) for item in items]
    spread = Counter(term for each in counts for term in each if term not in FILLER)
    rarity = {term: math.log(1 + (len(items) + 10) / count) for term, count in spread.items()}
    columns = {term: at for at, term in enumerate(term for term, count in spread.items() if count > 1)}
    rows = np.zeros((len(items), len(columns)), np.float32)
    for row, each in zip(rows, counts, strict=True):
        weights = {term: (1 + math.log(count)) * rarity[term] for term, count in each.items() if term in rarity}
        length = math.hypot(*weights.values())
        for term in weights.keys() & columns.keys():
            row[columns[term]] = weights[term] / length
    return rows @ rows.T


def _groups(topics: Sequence[str | None], likeness: Matrix) -> list[list[int]]:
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
        if means[one, other] < 1:
            return [group for group in groups if group]
        sizes = len(groups[one]), len(groups[other])
        # What is barred to either part, at minus infinity, stays barred to the whole.
        means[one] = means[:, one] = (means[one] * sizes[0] + means[other] * sizes[1]) / sum(sizes)
        means[other] = means[:, other] = -np.inf
        groups[one], groups[other] = groups[one] + groups[other], []


def _topic_of(members: Sequence[Record]) -> str | None:
    if existing := next((item["topic"] for item in members if item.get("topic")), None):
        return str(existing)
    names = names_for(members)
    return new_id(names[0], min(item["id"] for item in members)) if names else None
