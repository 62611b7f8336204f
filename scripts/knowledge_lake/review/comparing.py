"""How the claims on a card stand to other facts, as the reviewer has edited them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.files import draft
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.similarity.nearest import similar
from knowledge_lake.facts.similarity.relations import is_certain, may_repeat, relate
from knowledge_lake.facts.similarity.siblings import may_clash, may_match
from knowledge_lake.review.branching import Edits
from knowledge_lake.review.held import Decision
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.report.reporter import beside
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
    others = [
        *(fact._replace(status="here") for fact in here.values() if fact.status == "proposed"),
        *(fact._replace(status="approved") for each in under_way for fact in each.adds),
        *(fact._replace(status="pending", proposal=each.id) for each in undecided for fact in each.claims()),
    ]
    claims = [here[name] for name in wanted if name in here]
    texts, paths = [fact.body for fact in claims], [fact.paths for fact in claims]
    found = similar(workspace.alone(), texts, limit=_NEAREST, others=others, paths=paths) if claims else []
    retired = {name for each in under_way for name in each.retires}
    compared = dict.fromkeys(wanted, Compared())
    for fact, nearest in zip(claims, found, strict=True):
        gone = {fact.id, *fact.supersedes, *retired}
        rivals = [other for other in others if rival_successors(fact, other)] if fact.supersedes else []
        news = (other for other in (*rivals, *nearest) if other.status == "pending" or other.id not in gone)
        # One that is being merged may be both served and approved.
        distinct = {(each.id, each.proposal): each for each in (_neighbour(fact, other) for other in news)}
        ranked = enumerate(sorted(distinct.values(), key=lambda each: _ORDER.index(each.relation)))
        kept = [each for at, each in ranked if at < _RELATED or each.relation != "related"]
        compared[fact.id] = Compared(kept, problems.get(fact.id))
    return compared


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
    like = other._replace(status=fact.status) if other.status in ("here", "pending") else other
    relation = str(beside(fact, like).relation)
    if relation == "duplicate" or (relation == "conflict" and is_certain(fact.body, other.body)):
        return relation
    if other.status == "here":
        return _within_batch(fact, other, relation)
    if relation == "conflict" or is_certain(_bare(fact), _bare(other)):
        return "unsure"
    return "near" if may_repeat(fact.body, other.body, other.score) else "related"


def _within_batch(fact: Fact, other: Fact, relation: str) -> str:
    bare = _bare(fact), _bare(other)
    if is_certain(*bare):
        return "unsure"  # Their headings may or may not set them apart.
    # Different headings can hide a conflict, as a shared one can feign it.
    hidden = _heading(fact) != _heading(other) and relate(*bare, other.score) == "conflict"
    if (relation == "conflict" or hidden) and may_clash(*bare):
        return "unsure"
    # The items of one file read alike though their author meant them all.
    if relation == "related" and fact.source is not None and fact.source == other.source:
        return "related"
    return "near" if may_repeat(fact.body, other.body, other.score) and may_match(*bare) else "related"


def _heading(fact: Fact) -> object:
    return (fact.extra or {}).get("heading")


def _bare(fact: Fact) -> str:
    """Its text without the headings that an import put before it."""
    start, _, rest = fact.body.partition(": ")
    return rest if rest and start.rpartition(" > ")[2] in str(_heading(fact) or "").split(" > ") else fact.body
