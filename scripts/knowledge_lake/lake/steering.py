"""What to write about next: momentum, steered by a persona's interests and by what became of earlier drafts."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from knowledge_lake.decay import faded
from knowledge_lake.lake.model import DAY, Item, Outcome
from knowledge_lake.lake.performance import is_verdict
from knowledge_lake.lake.view import View
from knowledge_lake.search import model
from knowledge_lake.store.index import Index
from knowledge_lake.text.words import terms
from knowledge_lake.workspace.workspace import Workspace

Likeness = Callable[[str, str], float | None]  # The cosine of two texts, if the sentence model can tell.
_REST_POSTS, _REST_DAYS = 6, 7  # A topic rests for so many further posts, or at most for so long.
_RESTING = 0.01
_TIRED_DAYS = 7  # Each post halves its topic's score, and counts half as much after so long.
_INTEREST = 8
_REJECTED = 0.4
_REFUSED = 2.5  # Three recent rejections whose reason names the subject.
# The cosines at which an item starts to count as like something, and at which it counts in full.
_LIKE_INTEREST, _LIKE_ITEM, _SAME_SENSE, _LIKE_REASON = (0.15, 0.35), (0.35, 0.6), (0.35, 0.45), (0.25, 0.35)


class Steer(NamedTuple):
    """What an item's score is multiplied by, and why. One that is `refused` is not offered at all."""

    factor: float
    why: list[str]
    refused: bool


class _Verdict(NamedTuple):
    item: Item
    weight: float
    rejected: bool
    reason: str
    named: set[str]  # The terms that the reason shares with the item's title, as "no deals" does with "Laptop deals".


class Steering:
    """`drafts` are a channel's, the latest first."""

    def __init__(self, view: View, drafts: Sequence[Outcome], interests: Sequence[str]) -> None:
        now, half_life, subjects = view.now, view.settings["outcome_half_life_days"], view.subjects(drafts)
        self._interests = interests
        self._resting: set[str | None] = set()
        self._tired: dict[str | None, float] = defaultdict(float)
        self._verdicts: list[_Verdict] = []
        posts = [draft for draft in drafts if draft.status != "rejected"]  # One that waits for review will soon be out.
        for since, post in enumerate(posts):
            days = (now - post.at).total_seconds() / DAY
            self._tired[post.topic] += faded(1, days, factor=0.5, period=_TIRED_DAYS)
            if since < _REST_POSTS and days < _REST_DAYS:
                self._resting.add(post.topic)
        for draft in filter(is_verdict, drafts):
            weight = faded(1, (now - draft.at).total_seconds(), factor=0.5, period=half_life * DAY)
            if weight > 0.05 and (item := subjects.get(draft.item or "")):
                reason = draft.reason or ""
                named = {*terms(reason)} & {*terms(item.text)}
                self._verdicts.append(_Verdict(item, weight, draft.status == "rejected", reason, named))
        if not any(verdict.rejected for verdict in self._verdicts):
            self._verdicts = []

    def texts(self, items: Sequence[Item]) -> list[str]:
        """Those that `steer` will compare, for these `items`."""
        compared = [*self._interests, *(_gist(verdict.item) for verdict in self._verdicts)]
        compared += [verdict.reason for verdict in self._verdicts if verdict.named]
        return compared and [*compared, *map(_gist, items)]

    def steer(self, item: Item, likeness: Likeness) -> Steer:
        gist, factors = _gist(item), {}
        words = {*terms(f"{gist} {item.topic}")}
        interests = {
            each: 1 if {*terms(each)} and {*terms(each)} <= words else _ramp(likeness(each, gist), *_LIKE_INTEREST)
            for each in self._interests
        }
        if closest := max(interests, key=interests.__getitem__, default=None):
            factors[f"the persona's interest in {closest}"] = _INTEREST ** interests[closest]
        factors["earlier posts on its topic"] = 0.5 ** self._tired[item.topic]
        factors["its topic's rest after a post"] = _RESTING if item.topic in self._resting else 1
        rejected, approved, named = self._judged(item, likeness)
        # Where drafts on a subject are approved too, the rejections say less about the subject.
        factors["rejected drafts like it"] = _REJECTED ** (rejected and rejected**2 / (rejected + approved))
        why = [f"× {factor:.2g} for {cause}" for cause, factor in factors.items() if abs(factor - 1) > 0.05]
        return Steer(math.prod(factors.values()), why, named >= _REFUSED)

    def _judged(self, item: Item, likeness: Likeness) -> tuple[float, float, float]:
        """How much was rejected and approved of what is like `item`, and how much rejected for a word of its title."""
        gist, words = _gist(item), {*terms(item.text)}
        rejected = approved = named = 0.0
        for verdict in self._verdicts:
            cosine = likeness(_gist(verdict.item), gist)
            like = 1 if verdict.item.topic == item.topic else _ramp(cosine, *_LIKE_ITEM)
            if not verdict.rejected:
                approved += like * verdict.weight
            elif verdict.named & words:  # But a merger's deal is not a shop's.
                senses = _ramp(cosine, *_SAME_SENSE), _ramp(likeness(verdict.reason, gist), *_LIKE_REASON)
                named += verdict.weight * (1 if cosine is None else max(like, *senses))
            else:
                rejected += like * verdict.weight * (2 if verdict.named else 1)
        return rejected + 2 * named, approved, named


def by_meaning(workspace: Workspace, texts: Sequence[str]) -> Likeness:
    """For any two of `texts`. It cannot tell without the sentence model, or in a script that the model cannot read."""
    vectors = {}
    if (readable := {text: text for text in texts if model.reads(text)}) and model.installed():
        from knowledge_lake.search.vectors import remembered

        with closing(Index(workspace.index_dir / "subjects-1.db", lambda db: None)) as index:
            vectors = index.run(lambda: remembered(index.db, readable))
    return lambda one, other: float(vectors[one] @ vectors[other]) if one in vectors and other in vectors else None


def _gist(item: Item) -> str:
    return f"{item.text}\n{(item.summary or '')[:200]}"


def _ramp(value: float | None, low: float, high: float) -> float:
    return min(max(((value or 0) - low) / (high - low), 0), 1)
