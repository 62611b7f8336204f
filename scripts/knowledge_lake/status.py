"""What a store serves, and what needs a person's attention."""

from pathlib import Path
from typing import NamedTuple

from knowledge_lake.agents.status import AgentStatus, agent_status
from knowledge_lake.errors import Problem
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.gathering import notice_drift
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.search import model
from knowledge_lake.store.layout import KNOWLEDGE, kind_of
from knowledge_lake.workspace.workspace import Workspace


class Status(NamedTuple):
    store: Path
    trunk: str
    commit: str
    protected: bool
    facts: int
    topics: int
    stale: int
    ranking: str  # "meaning" or "lexical"
    without_meaning: int
    pending: int
    unpushed: int
    unmerged: int  # Commits that were fetched, and are served, but that the user's own branch lacks.
    unserved: list[str]  # Files that differ on disk from what is served.
    problems: list[Problem]
    layers: list[Path]
    absent_layers: list[Path]
    agents: AgentStatus


def status(workspace: Workspace) -> Status:
    git = workspace.store.git
    layers = [layer.store.root for layer in workspace.stack if layer is not workspace]
    notice_drift(workspace)
    pending = len(Proposals(workspace).pending())

    def gather(catalog: Catalog) -> Status:
        trunk, topics = workspace.trunk, catalog.topics()
        # From where the checkout left the trunk, since what the trunk gained after that is nobody's edit.
        since = git.maybe("merge-base", "HEAD", trunk.commit) or trunk.commit
        edited = git("diff", "--name-only", "--relative", "--no-renames", "-z", since, "--", *KNOWLEDGE)
        stray = git("ls-files", "-z", "--others", "--", *KNOWLEDGE)
        own = (trunk.local, trunk.waiting) if trunk.tracking else ()
        return Status(
            store=workspace.store.root,
            trunk=trunk.name,
            commit=trunk.commit,
            protected=trunk.settings["protected"],
            facts=sum(topic.facts for topic in topics),
            topics=len(topics),
            stale=catalog.count_stale(),
            ranking="meaning" if model.installed() else "lexical",
            without_meaning=catalog.text.missing(),
            pending=pending,
            unpushed=sum(git.count(trunk.tracking, tip) for tip in own),
            unmerged=git.count(trunk.local, trunk.tracking) if trunk.local else 0,
            unserved=sorted(path for path in f"{edited}{stray}".split("\0") if kind_of(path)),
            problems=catalog.problems(),
            layers=layers,
            absent_layers=sorted(workspace.absent_layers),
            agents=agent_status(workspace),
        )

    return workspace.read(gather)
