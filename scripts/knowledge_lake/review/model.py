"""A proposal, and what became of it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.model import Fact
from knowledge_lake.text import canonical

CLAIMS = ("add", "rewrite")  # The actions that bring new words.

Edits = Mapping[str, Mapping[str, Any] | None]  # By fact's id, its new fields; None takes it out.


class Place(NamedTuple):
    """Where some words were said to hold. All but the paths are digests."""

    digest: str
    scope: str | None = None
    repo: str | None = None
    paths: tuple[str, ...] | None = None  # None if nothing is known of the place.

    @classmethod
    def of(cls, fact: Fact) -> "Place":
        scope, repo = fact.scope and digest(fact.scope), fact.repo and digest(fact.repo)
        return cls(fact_digest(fact), scope, repo, tuple(fact.paths))

    def covers(self, new: "Place") -> bool:
        """Whether the same words in that place would be a repeat."""
        from knowledge_lake.facts.places import overlap  # A listing need not load its library.

        if self.paths is None:
            return True
        return (
            new.scope in (None, self.scope) and new.repo in (None, self.repo) and overlap(self.paths, new.paths or ())
        )


class Proposal(NamedTuple):
    """Changes that wait on one branch for one decision."""

    id: str
    title: str
    commit: str
    base: str  # Where it left the trunk.
    author: str
    created_at: datetime
    facts: Sequence[Fact]  # As they would be once it is approved.
    actions: Mapping[str, str]  # By fact's id: add, rewrite, invalidate, verify or edit.
    files: Sequence[str]  # The knowledge files that it touches, by path in the store.
    outside: Sequence[str]  # Any others, by path in the repository. With one, it cannot be approved here.
    conflicts: Sequence[str] = ()  # The facts that it seemed to contradict when it was proposed.
    where: str = ""  # Its pull request's address, or else its branch.
    branch: str | None = None
    number: int | None = None  # Of its pull request.
    delivered: bool = False  # Whether it is on the remote.
    note: str | None = None  # What its proposer should know about its delivery.
    held: bool = False  # Whether it stays on this machine until someone approves or shares it.
    ours: bool = False  # Whether we made all of its branch, and nobody has that checked out. Only then may we move it.
    single: bool = False  # Whether it is one commit.

    def claims(self) -> list[Fact]:
        """The facts whose words are new."""
        return [fact for fact in self.facts if self.actions[fact.id] in CLAIMS]

    def claims_not_in(self, facts: Iterable[Fact]) -> list[Fact]:
        """Those that were dropped or reworded, if `facts` are what is left."""
        kept = set(map(Place.of, facts))
        return [fact for fact in self.claims() if Place.of(fact) not in kept]

    def is_import(self) -> bool:
        return self.title.startswith("Import ")

    def digests(self) -> list[str]:
        return [place.digest for place in self.places()]

    def places(self) -> list[Place]:
        """What would be the same if it were proposed again."""
        return [Place.of(fact) for fact in self.facts if self.actions[fact.id] not in ("verify", "edit")]


class Verdict(NamedTuple):
    id: str
    status: str  # pending, approved or rejected; queued if approved but not merged yet; of a batch's fact, left out
    reason: str | None = None
    where: str | None = None
    note: str | None = None  # What is left for `sync` to do.

    def __str__(self) -> str:
        return f"{self.id} was rejected: {self.reason}" if self.reason else f"{self.id} is {self.status}"


def changed(proposal: Proposal) -> KnowledgeError:
    name = proposal.id
    return KnowledgeError(f"{name} has changed since it was shown. Read it again: knowledge report {name}")


def held_back(proposal: Proposal) -> str:
    return (
        f"It stays on this machine. Read it with `knowledge report {proposal.id}`; then approve it, or offer it "
        f"to the team with `knowledge share {proposal.id}`."
    )


def digest(text: str) -> str:
    return sha256(canonical(text).encode(errors="replace")).hexdigest()[:24]


def id_digest(proposal_id: str) -> str:
    return sha256(proposal_id.lower().encode(errors="replace")).hexdigest()[:24]


def is_named(name: str, made_as: str) -> bool:
    """Whether a branch has the name that it was made with, or the one it gets if another clone has taken that."""
    return bool(made_as) and made_as in (name, re.sub(r"-[0-9a-f]{6}$", "", name))


def fact_digest(fact: Fact) -> str:
    return digest(f"invalidate {fact.id}: {fact.invalidation_reason}" if fact.invalidated_at else fact.body)


def action(old: Fact | None, new: Fact) -> str:
    """What a change does to a fact."""
    if old is None:
        return "add"
    if old.body != new.body:
        return "rewrite"
    if new.invalidated_at and not old.invalidated_at:
        return "invalidate"
    return "verify" if old._replace(last_verified_at=new.last_verified_at) == new else "edit"
