"""How the claims on a card stand to other facts, as the reviewer has edited them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.files import draft
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.similarity import siblings
from knowledge_lake.facts.similarity.nearest import similar
from knowledge_lake.facts.similarity.relations import is_certain, may_repeat
from knowledge_lake.review.branching import Edits
from knowledge_lake.review.held import Decision
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.screening import rival_successors
from knowledge_lake.workspace.workspace import Workspace

_NEAREST = 6  # With the claim itself, and what the decisions under way retire.
_RELATED = 3
_ORDER = ("conflict", "duplicate", "unsure", "near", "related")


class Neighbour(NamedTuple):
    id: str
    body: str
    relation: str  # Besides those of `similar`: unsure, for a possible conflict, and near, for a possible repeat.
    state: str  # served, approved (and about to be served), pending, or here (on the same card)
    proposal: str | None
    source: str | None


class Compared(NamedTuple):
    nearest: Sequence[Neighbour] = ()
    problem: str | None = None  # Why its edits cannot be made.


def compare(
    workspace: Workspace,
    facts: Sequence[Fact],
    edits: Edits,
    wanted: Sequence[str],
    pending: Sequence[Proposal],
    under_way: Sequence[Decision],
) -> dict[str, Compared]:
    """For each id that is `wanted` among a card's `facts`. `pending` holds the other proposals."""
    here, problems = _edited(facts, edits)
    decided = {name for each in under_way for name in each.ids}
    undecided = [each for each in pending if each.id not in decided]
    batch = siblings.Batch([fact._replace(status="here") for fact in here.values() if fact.status == "proposed"])
    others = [
        *(fact._replace(status="approved") for each in under_way for fact in each.adds),
        *(fact._replace(status="pending", proposal=each.id) for each in undecided for fact in each.claims()),
    ]
    claims = [here[name] for name in wanted if name in here]
    found = _nearest(workspace.alone(), claims, others)
    retired = {name for each in under_way for name in each.retires}
    compared = dict.fromkeys(wanted, Compared())
    for fact, nearest in zip(claims, found, strict=True):
        gone = {fact.id, *fact.supersedes, *retired}
        rivals = [other for other in others if rival_successors(fact, other)] if fact.supersedes else []
        news = (
            other
            for other in (*rivals, *nearest, *batch.near(fact))
            if other.status == "pending" or other.id not in gone
        )
        # One that is being merged may be both served and approved.
        distinct = {(each.id, each.proposal): each for each in (_neighbour(fact, other) for other in news)}
        ranked = enumerate(sorted(distinct.values(), key=lambda each: _ORDER.index(each.relation)))
        kept = [each for at, each in ranked if each.relation != "related" or (at < _RELATED and each.state != "here")]
        compared[fact.id] = Compared(kept, problems.get(fact.id))
    return compared


def _nearest(workspace: Workspace, claims: Sequence[Fact], others: Sequence[Fact]) -> list[list[Fact]]:
    # A store's first import has nothing to be compared with, and the model would take seconds to read it.
    if not claims or not (others or workspace.read(lambda catalog: catalog.ids())):
        return [[] for _ in claims]
    texts, paths = [fact.body for fact in claims], [fact.paths for fact in claims]
    return similar(workspace, texts, limit=_NEAREST, others=others, paths=paths)


def _edited(facts: Sequence[Fact], edits: Edits) -> tuple[dict[str, Fact], Mapping[str, str]]:
    edited, problems = {fact.id: fact for fact in facts}, {}
    for fact in facts:
        if fields := edits.get(fact.id):
            try:
                new = draft({**fact.fields(), **fields})
                edited[fact.id] = fact._replace(body=new.body, paths=new.paths)
            except Invalid as error:
                problems[fact.id] = str(error)
    return edited, problems


def _neighbour(fact: Fact, other: Fact) -> Neighbour:
    state = other.status if other.status in ("here", "approved", "pending") else "served"
    proposal = other.proposal if state == "pending" else None
    return Neighbour(other.id, other.body, _relation(fact, other), state, proposal, other.source)


def _relation(fact: Fact, other: Fact) -> str:
    if other.status in ("approved", "pending") and rival_successors(fact, other):
        return "conflict"
    if other.status == "here" or siblings.are_siblings(fact, other):
        return siblings.relation(fact, other)
    if other.relation == "duplicate" or (other.relation == "conflict" and is_certain(fact.body, other.body)):
        return other.relation
    if other.relation == "conflict" or is_certain(fact.without_heading(), other.without_heading()):
        return "unsure"
    return "near" if may_repeat(fact.body, other.body, other.score) else "related"
