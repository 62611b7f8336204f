"""Everything that a site shows. Pages are a function of this alone."""

from collections.abc import Container, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from knowledge_lake.bundles.model import Bundle
from knowledge_lake.errors import Problem
from knowledge_lake.facts.approvals import Approval
from knowledge_lake.facts.model import Fact
from knowledge_lake.lake.model import Move, Subject
from knowledge_lake.lake.performance import Performance
from knowledge_lake.lake.preferences import Preference
from knowledge_lake.store.lake_identity import Identity


class RecentChange(NamedTuple):
    day: date
    author: str
    subject: str
    facts: Sequence[str]
    approval: Approval | None


class ForgeLinks(NamedTuple):
    editor: str  # With a file's path after it, the page for editing that file.
    pulls: str


class Private(NamedTuple):
    """What only the team sees: a public site has none of it."""

    commit: str
    commits: Sequence[RecentChange]  # Those that changed facts, the latest to reach the trunk first.
    waiting: Sequence[datetime] | None  # When each pending proposal was made; None for a site of the past.
    unfetched: bool  # There is a remote, and this clone has never asked it for proposals.
    forge: ForgeLinks | None
    problems: Sequence[Problem]


class Series(NamedTuple):
    """A subject's score on each day, up to today."""

    subject: Subject
    scores: Sequence[float]


class Currents(NamedTuple):
    topics: Sequence[Series]  # The first of `topic_count`.
    entities: Sequence[Series]
    topic_count: int
    entity_count: int
    blocked: Container[str]
    rising: Sequence[Move]
    fading: Sequence[Move]
    move_days: int
    performance: Sequence[Performance]


class Contents(NamedTuple):
    name: str
    now: datetime
    stale_after_days: int
    facts: Sequence[Fact]  # Of any status, by topic and id.
    bundles: Sequence[Bundle]
    failed_bundles: Mapping[str, str]  # Why, by name.
    lake: Currents
    preferences: Sequence[Preference]
    personas: Sequence[Identity]  # Every snapshot, the earliest first.
    private: Private | None
