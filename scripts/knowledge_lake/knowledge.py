"""The Python entry point, which every other interface calls. Each area loads when it is first used."""

import os
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypedDict, Unpack

from knowledge_lake import config
from knowledge_lake.errors import Problem
from knowledge_lake.facts.operations import Facts
from knowledge_lake.facts.stores import Plan, T
from knowledge_lake.store.changes import Written
from knowledge_lake.store.locate import locate
from knowledge_lake.store.repository import Store
from knowledge_lake.workspace.workspace import Clock, Workspace

if TYPE_CHECKING:
    from datetime import datetime

    from knowledge_lake.agents.usage import Usage
    from knowledge_lake.bundles.instruction_files import Rendered
    from knowledge_lake.bundles.model import Bundle
    from knowledge_lake.checks.upkeep import Upkeep
    from knowledge_lake.events import Events
    from knowledge_lake.facts.approvals import Revision
    from knowledge_lake.lake.check import Checked
    from knowledge_lake.lake.operations import Lake
    from knowledge_lake.review.drafts import Drafts
    from knowledge_lake.review.own import OwnProposals
    from knowledge_lake.review.proposals import Proposals
    from knowledge_lake.site.building import Site
    from knowledge_lake.status import Status
    from knowledge_lake.sync.intents import Intents
    from knowledge_lake.sync.trunk import Synced
    from knowledge_lake.transfer.importing import Transfer

AnyPath = str | os.PathLike[str]


class BundleOptions(TypedDict, total=False):
    query: str | None
    budget: int | None
    persona: str | None
    channel: str | None
    scope: str | None
    repo: str | None
    path: str | None
    template: str | None
    item: str | None
    explain: bool
    live: bool


class Knowledge:
    """An open store. Safe to keep and to share between threads: each call sees the trunk as it is then."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.root = workspace.store.root
        self.facts = Facts(workspace, partial(_write, workspace), partial(_ask_forge, workspace))

    @classmethod
    def open(
        cls, store: AnyPath | None = None, *, at: str | None = None, layers: bool = True, clock: Clock = config.now
    ) -> Self:
        """Open the named store, else KNOWLEDGE_STORE, the nearest one upward, or the user's default.

        `at` reads a past revision or date. Without `layers`, no personal or layered store is read.
        """
        workspace = Workspace(Store(locate(store)), clock=clock, layered=layers)
        return cls(workspace.at(at) if at else workspace)

    @classmethod
    def init(cls, folder: AnyPath, *, trunk: str | None = None, clock: Clock = config.now) -> Self:
        """Make a store, or open the one that is there. Unlike `knowledge init`, this registers nothing."""
        from knowledge_lake.workspace.init import init

        return cls.open(init(Path(folder), trunk=trunk, clock=clock).store, clock=clock)

    @cached_property
    def proposals(self) -> "Proposals":
        from knowledge_lake.review.proposals import Proposals

        return Proposals(self.workspace)

    @property
    def own_proposals(self) -> "OwnProposals":
        """Those of this conversation in an agent's shell, and otherwise those that bear your git name."""
        from knowledge_lake.review.agent_shell import agent_variable
        from knowledge_lake.review.own import OwnProposals
        from knowledge_lake.workspace.conversations import here

        return OwnProposals(self.workspace, here(self.workspace) if agent_variable() else None)

    @cached_property
    def lake(self) -> "Lake":
        from knowledge_lake.lake.operations import Lake

        return Lake(self.workspace, partial(_write, self.workspace))

    @cached_property
    def drafts(self) -> "Drafts":
        from knowledge_lake.review.drafts import Drafts

        return Drafts(self.workspace)

    @cached_property
    def intents(self) -> "Intents":
        from knowledge_lake.sync.intents import Intents

        return Intents(self.workspace)

    @cached_property
    def transfer(self) -> "Transfer":
        from knowledge_lake.transfer.importing import Transfer

        return Transfer(self.workspace)

    @cached_property
    def upkeep(self) -> "Upkeep":
        from knowledge_lake.checks.upkeep import Upkeep

        return Upkeep(self.workspace)

    @cached_property
    def events(self) -> "Events":
        from knowledge_lake.events.opening import open_events

        return open_events(self.workspace)

    @property
    def remote(self) -> str | None:
        """The name of the git remote that `sync` uses, if this clone has it."""
        return self.workspace.remote

    def now(self) -> "datetime":
        """The time by this store's clock."""
        return self.workspace.now()

    def bundle(self, name: str = "session", **options: Unpack[BundleOptions]) -> "Bundle":
        """Render a template within a budget of tokens. Raises Invalid if any preference is bad."""
        from knowledge_lake.bundles import rendering

        return rendering.guarded(self.workspace, rendering.Request(name, **options))

    def write_bundle(
        self, name: str, file: AnyPath, *, as_block: bool = False, **options: Unpack[BundleOptions]
    ) -> "Bundle":
        """Write a bundle of this store alone to a file, or to a marked block in it, the same on every machine."""
        from knowledge_lake.bundles import rendering

        return rendering.write_bundle(self.workspace, rendering.Request(name, **options), Path(file), as_block=as_block)

    def render(
        self, *readers: str, folder: AnyPath = ".", repo: str | None = None, budget: int = 6000, check: bool = False
    ) -> "Rendered":
        """Write this store's facts into the instruction files of `folder`'s repository; with `check`, only compare."""
        from knowledge_lake.bundles.instruction_files import render

        return render(self.workspace, Path(folder), readers, repo, budget, check)

    def bundle_names(self) -> list[str]:
        from knowledge_lake.bundles import rendering

        return rendering.names(self.workspace)

    def check(
        self, text: str, *, persona: str | None = None, channel: str | None = None, draft: str | None = None
    ) -> "Checked":
        """Whether a draft uses a blocked term or nearly repeats a recent post."""
        return self.lake.check(text, persona=persona, channel=channel, draft=draft)

    def site(
        self, out: AnyPath | None = None, *, public: bool = False, builder: Literal["mkdocs", "zensical"] = "mkdocs"
    ) -> "Site":
        """Build the static site of this store alone. With `public`, only of what the settings list as public."""
        from knowledge_lake.site.building import site

        return site(self.workspace, Path(out) if out else None, public=public, builder=builder)

    def validate(self) -> list[Problem]:
        """Every problem in the work tree."""
        from knowledge_lake.checks.validation import validate

        return validate(self.workspace)

    def status(self) -> "Status":
        from knowledge_lake.status import status

        return status(self.workspace)

    def usage(self, *, days: int | None = None) -> "Usage":
        """How agents have used this store on this machine."""
        from knowledge_lake.agents.usage import usage

        return usage(self.workspace, days=days)

    def index(self, *, rebuild: bool = False) -> str | None:
        """Bring the index up to date, meaning included. If the model cannot be had, returns the reason."""
        from knowledge_lake.facts import meaning
        from knowledge_lake.facts.gathering import notice_drift

        if rebuild:
            self.workspace.forget()
        failure = meaning.download(insist=True)
        meaning.learn(self.workspace)
        notice_drift(self.workspace.alone(), fully=True)
        self.lake.problems()  # Which indexes the lake's log.
        return failure

    def sync(self, *, accept_rewrite: bool = False, keep: Literal["local", "remote"] | None = None) -> "Synced":
        """Fetch, merge and push. It stops at a rewritten remote, or at a conflict unless `keep` picks a side."""
        from knowledge_lake.sync.operations import sync

        return sync(self.workspace, accept_rewrite=accept_rewrite, keep=keep)


def _ask_forge(workspace: Workspace, revisions: "Sequence[Revision]") -> "Sequence[Revision]":
    from knowledge_lake.review.approvers import with_approvers

    return with_approvers(workspace, revisions)


def _write(workspace: Workspace, plan: Plan[T]) -> tuple[T, Written]:
    from knowledge_lake.review.writing import write  # Reading never loads it.

    return write(workspace, plan)
