"""Quick looks at a new claim, which load no model."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.edits import adding, repeated, successors
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.places import overlap
from knowledge_lake.facts.similarity import relations
from knowledge_lake.review import records
from knowledge_lake.review.branching import Taken
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.queue import Queue
from knowledge_lake.store.changes import Change
from knowledge_lake.text import canonical
from knowledge_lake.workspace.workspace import Workspace

_RECALLED = re.compile(r"\W*\[([\w.-]+)\] ")
_COMPARED = 25  # The newest pending claims on the same topic.


def screened(
    workspace: Workspace, queue: Queue, fields: Mapping[str, Any], pending: Sequence[Proposal], used: Container[str]
) -> tuple[Change, list[str]]:
    """The change that adds a fact, and the ids that it conflicts with. Raises KnowledgeError if it is nothing new."""
    fact, change = workspace.read(lambda catalog: adding(catalog, fields, Taken(catalog, used)))
    _refuse_echo(workspace, fact)
    records.refuse(queue, fact, pending)
    workspace.read(lambda catalog: _refuse_late(catalog, fact))
    if fact.id in used:
        raise KnowledgeError(f"The id {fact.id} is taken by an earlier proposal. Choose another.")
    return change, workspace.read(lambda catalog: _conflicts(catalog, fact, pending))


def _refuse_echo(workspace: Workspace, fact: Fact) -> None:
    """Refuse what an agent was served: a fact of any layer, perhaps with the id and marks that it came with."""
    quoted = _RECALLED.match(fact.body)

    def source(catalog: Catalog) -> Fact | None:
        for old in catalog.served([quoted[1]]) if quoted else ():
            if canonical(fact.body).endswith(tuple(map(canonical, (old.line(), f"[{old.id}] {old.body}")))):
                return old
        return repeated(catalog, fact)

    for layer in workspace.stack:
        if old := layer.read(source):
            raise KnowledgeError(f"This repeats the fact {old.id}, which is already served from {old.origin}.")


def _refuse_late(catalog: Catalog, fact: Fact) -> None:
    for name in fact.supersedes:
        for rival in successors(catalog, fact, name):
            raise KnowledgeError(f"{name} has already been superseded by {rival.id}. Supersede that instead.")


def _conflicts(catalog: Catalog, fact: Fact, pending: Sequence[Proposal]) -> list[str]:
    """The ids of facts in like words that it contradicts without saying so. `report` also finds reworded ones."""
    served = catalog.found(catalog.text.search(fact.body, limit=10, allow=catalog.allow(), lexical=True))
    waiting = [other for proposal in pending for other in proposal.claims() if other.topic == fact.topic]
    rivals = (other for other in (*served, *waiting[-_COMPARED:]) if other.id not in (*fact.supersedes, *fact.disputes))
    here = (other for other in rivals if overlap(fact.paths, other.paths))
    found = [other.id for other in here if relations.relate(fact.body, other.body) == "conflict"]
    claims = (other for proposal in pending for other in proposal.claims())
    return [*dict.fromkeys([*found, *(other.id for other in claims if rival_successors(fact, other))])]


def rival_successors(one: Fact, other: Fact) -> bool:
    """Whether two proposed facts would replace the same fact, so that only one of them can be approved."""
    return bool({*one.supersedes} & {*other.supersedes}) and overlap(one.paths, other.paths)
