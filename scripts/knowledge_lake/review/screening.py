"""Proposing one claim, after quick looks at it that load no model."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.edits import adding, invalidating, repeated, successors
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.places import overlap
from knowledge_lake.facts.rules import new_id
from knowledge_lake.facts.similarity import relations
from knowledge_lake.review import records
from knowledge_lake.review.branching import Taken, branch
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.queue import Queue
from knowledge_lake.text import canonical
from knowledge_lake.workspace.workspace import Workspace

_RECALLED = re.compile(r"\W*\[([\w.-]+)\] ")
_COMPARED = 25  # The newest pending claims on the same topic.


def new_fact(queue: Queue, fields: Mapping[str, Any], replacing: Proposal | None = None) -> Proposal:
    """Queue a proposal that adds a fact. Raises KnowledgeError if it is nothing new."""
    workspace = queue.workspace
    with queue.store.lock():
        pending = _others(queue, replacing)
        # A new fact's id is its proposal's too. One that is being corrected may keep its own.
        proposals = () if replacing else Taken({each.id for each in pending}, records.EndedIds(queue))
        used = Taken(records.fact_ids(pending), proposals)
        fact, change = workspace.read(lambda catalog: adding(catalog, fields, Taken(catalog, used)))
        _refuse_echo(workspace, fact)
        records.refuse(queue, fact, pending)
        workspace.read(lambda catalog: _refuse_late(catalog, fact))
        if fact.id in used:
            raise KnowledgeError(f"The id {fact.id} is taken by an earlier proposal. Choose another.")
        conflicts = workspace.read(lambda catalog: _conflicts(catalog, fact, pending))
        return branch(queue, change, conflicts, held=bool(replacing and replacing.held))


def new_invalidation(queue: Queue, fact_id: str, reason: str, replacing: Proposal | None = None) -> Proposal:
    """Queue a proposal that invalidates a fact, unless one is pending, or was rejected for this very reason."""
    with queue.store.lock():
        fact, change = queue.workspace.read(lambda catalog: invalidating(queue.store, catalog, fact_id, reason))
        for other in _others(queue, replacing):
            if other.actions.get(fact.id) == "invalidate":
                raise KnowledgeError(f"Invalidating {fact.id} is already pending as {other.id}: {other.where}")
        records.refuse(queue, fact, [])
        return branch(queue, change, held=bool(replacing and replacing.held))


def corrected(queue: Queue, old: Proposal, fields: Mapping[str, Any]) -> Proposal:
    """Queue a proposal like `old`, whose one fact has these fields."""
    if [*old.actions.values()] not in (["add"], ["invalidate"]):
        raise KnowledgeError(f"{old.id} is more than one new fact or invalidation. Withdraw it instead.")
    fact = old.facts[0]
    if old.actions[fact.id] == "add":
        misleading = "body" in fields and fact.id.startswith(new_id(fact.body, ()))  # It is made of the old words.
        return new_fact(queue, {**fact.fields(), "id": None if misleading else fact.id, **fields}, old)
    if fields.keys() != {"body"}:
        raise KnowledgeError(f"{old.id} is an invalidation. Give only its new reason, as the text.")
    return new_invalidation(queue, fact.id, fields["body"], old)


def _others(queue: Queue, replacing: Proposal | None) -> list[Proposal]:
    return [each for each in queue.pending() if not replacing or each.id != replacing.id]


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
