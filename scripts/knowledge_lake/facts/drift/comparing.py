"""Comparing a store's facts with the code of its own repository and of those that it lists."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, time

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.checks.reach import open_history
from knowledge_lake.facts.checks.repos import Repos
from knowledge_lake.facts.drift.baselines import Baseline, Moment, baselines, claim, not_code
from knowledge_lake.facts.drift.finding import MOVED, Compared, Comparison, Drift, drifts
from knowledge_lake.facts.drift.ties import Claim, ties
from knowledge_lake.facts.globs import anchor
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.git import Git
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Settings
from knowledge_lake.text import counted

_SHALLOW = "the clone is shallow, and lacks the commits at which they were verified. Run: git fetch --unshallow"


def compare(
    store: Store, commit: str, settings: Settings, facts: Sequence[Fact], *, fetch: bool
) -> tuple[dict[str, list[Compared]], list[str]]:
    """Each fact that is tied to some code, by id; and why some could not be compared. Only `fetch` uses the network."""
    repos = Repos(store, settings)
    about: dict[str | None, list[Fact]] = defaultdict(list)
    tied = [fact for fact in facts if fact.paths or any(ties(claim(fact)))]
    for fact in tied:
        about[None if repos.place(fact.repo) == repos.own else fact.repo].append(fact)
        for name, place in repos.listed.items():
            if fact.repo is None and not store.prefix and place != repos.own:  # A store apart is about them all.
                about[name].append(fact)
    since = baselines(store, commit, tied)
    cut = _boundaries(store.git)
    found, notes = defaultdict(list), []
    for name, some in about.items():
        try:
            if name is None:
                git, tip = Git(store.top), commit
            else:
                oldest = min(since[fact.id].cited.time for fact in some)
                git, tip = open_history(repos.required(name), store.local_dir / "repos", oldest if fetch else None)
            line = MainLine(git, tip, own=name is None)
            claims = [each for fact in some for each in line.claims(fact, since[fact.id])]
            outcomes = Comparison(git, claims, tip, not_code(store) if name is None else ()).outcomes()
            for drift in _misplaced(store, commit, line, some, outcomes):
                outcomes[drift.id].drifts.append(drift)
        except KnowledgeError as error:
            notes.append(f"No drift is known for {counted(len(some), 'fact')} about {name or 'this code'}: {error}")
            continue
        unsure = {fact.id for fact in some if since[fact.id].verified.commit in cut or line.lacks(since[fact.id])}
        for fact_id, each in outcomes.items():
            found[fact_id].append(each._replace(repo=name, unchanged=each.unchanged and fact_id not in unsure))
        if unsure:
            where = f" about {name}" if name else ""
            notes.append(f"Drift may be missed for {counted(len(unsure), 'fact')}{where}: {_SHALLOW}")
    return {fact_id: _together(each) for fact_id, each in found.items()}, notes


def _misplaced(
    store: Store, commit: str, line: "MainLine", facts: Sequence[Fact], outcomes: dict[str, Compared]
) -> list[Drift]:
    """What became of `paths` that match no file now, nor did at the last verification, since they were written.

    A verification settles that such a place is gone, but must not leave the fact behind when it has moved.
    """
    misplaced = []
    for fact in facts:
        known = {*outcomes[fact.id].places, *(drift.name for drift in outcomes[fact.id].drifts)}
        if paths := [pattern for pattern in claim(fact).patterns if pattern not in known and anchor(pattern)]:
            misplaced.append(fact._replace(paths=paths))
    since = baselines(store, commit, misplaced, lambda fact: [*map(anchor, fact.paths)])
    claims = [Claim(fact.id, "", line.at(since[fact.id].cited), fact.paths) for fact in misplaced]
    found = drifts(line.git, claims, line.tip, skip=not_code(store) if line.own else ())
    return [each for each in found if each.kind == MOVED or since[each.id].cited.age < since[each.id].verified.age]


def _together(found: list[Compared]) -> list[Compared]:
    """A name or place that one repository lost and another has is not gone."""

    def is_elsewhere(drift: Drift, one: Compared) -> bool:
        others = (other for other in found if other is not one)
        return any(drift.name in (*other.places, *(each.name for each in other.witnesses)) for other in others)

    return [one._replace(drifts=[drift for drift in one.drifts if not is_elsewhere(drift, one)]) for one in found]


def _boundaries(git: Git) -> set[str]:
    """The commits whose parents a shallow clone lacks."""
    with suppress(OSError):
        return {*(git.folder / git("rev-parse", "--git-path", "shallow")).read_text().split()}
    return set()


class MainLine:
    """A repository's commits by time, since only time relates them to those of a store elsewhere."""

    def __init__(self, git: Git, tip: str, *, own: bool) -> None:
        self.git, self.tip, self.own = git, tip, own
        self._is_shallow = not own and bool(_boundaries(git))
        self._commits, self._times = list[str](), list[int]()
        for row in reversed(git("rev-list", "--first-parent", "--timestamp", tip).splitlines()):
            self._commits.append(row.split()[1])
            self._times.append(max(int(row.split()[0]), *self._times[-1:], 0))
        self._known = {*self._commits}

    def lacks(self, baseline: Baseline) -> bool:
        return self._is_shallow and baseline.verified.time < self._times[0]

    def claims(self, fact: Fact, baseline: Baseline) -> list[Claim]:
        """A fact may wait days for review, so its names are also looked for in the code of the day it was verified."""
        base = baseline.named if baseline.named in self._known else self.at(baseline.verified)
        found = [claim(fact, base, base if baseline.cited == baseline.verified else self.at(baseline.cited))]
        day = int(datetime.combine(fact.last_verified_at, time.max, UTC).timestamp()) + 12 * 3600  # In any zone.
        if baseline.dated and not baseline.named and self._times[0] <= day < baseline.verified.time:
            found.append(claim(fact, self._before(day)))
        return found

    def at(self, moment: Moment) -> str:
        return moment.commit if self.own else self._before(moment.time)

    def _before(self, seconds: int) -> str:
        return self._commits[max(bisect_right(self._times, seconds) - 1, 0)]
