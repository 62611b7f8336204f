"""How proposed claims stand to other facts."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.files import draft
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.similarity import siblings
from knowledge_lake.facts.similarity.nearest import similar
from knowledge_lake.facts.similarity.relations import is_certain, may_repeat
from knowledge_lake.review.held import Decision
from knowledge_lake.review.model import Edits, Proposal
from knowledge_lake.review.screening import rival_successors
from knowledge_lake.workspace.workspace import Workspace

_NEAREST = 6  # With its old words, and what the decisions under way retire.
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
    """For each id that is `wanted` among a card's `facts`, as edited. `pending` holds the other proposals."""
    here, problems = _edited(facts, edits)
    decided = {name for each in under_way for name in each.ids}
    undecided = [each for each in pending if each.id not in decided]
    batch = siblings.Batch([fact._replace(status="here") for fact in here.values() if fact.status == "proposed"])
    others = [
        *(fact._replace(status="approved") for each in under_way for fact in each.adds),
        *(fact._replace(proposal=each.id) for each in undecided for fact in each.claims()),
    ]
    claims = [here[name] for name in wanted if name in here]
    retired = {name for each in under_way for name in each.retires}
    compared = dict.fromkeys(wanted, Compared())
    for fact, nearest in zip(claims, _nearest(workspace.alone(), claims, others), strict=True):
        found = neighbours(fact, [*nearest, *batch.near(fact)], others, retired)
        shown = [_shown(other) for other in found if (other.status, other.relation) != ("here", "related")]
        compared[fact.id] = Compared(shown, problems.get(fact.id))
    return compared


def neighbours(
    fact: Fact, nearest: Sequence[Fact], others: Sequence[Fact], retired: Collection[str] = ()
) -> list[Fact]:
    """Those that are news beside `fact`, the gravest first, with any of `others` that would replace the same fact."""

    def is_news(other: Fact) -> bool:
        if other.status == "proposed":
            return (other.id, other.proposal) != (fact.id, fact.proposal)
        return other.id not in (fact.id, *fact.supersedes) and other.id not in retired

    rivals = [other for other in others if rival_successors(fact, other)] if fact.supersedes else []
    # One that is being merged may be both served and approved.
    distinct = {(each.id, each.proposal if each.status == "proposed" else None): each for each in (*rivals, *nearest)}
    found = [other._replace(relation=_relation(fact, other)) for other in distinct.values() if is_news(other)]
    found.sort(key=lambda other: _ORDER.index(other.relation))
    return [other for at, other in enumerate(found) if at < _RELATED or other.relation != "related"]


def _nearest(workspace: Workspace, claims: Sequence[Fact], others: Sequence[Fact]) -> list[list[Fact]]:
    # A store's first import has nothing to be compared with, and the model would take seconds to read it.
    is_first = not others and not workspace.read(lambda catalog: catalog.ids())
    if is_first or not claims:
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


def _shown(other: Fact) -> Neighbour:
    state = {"here": "here", "approved": "approved", "proposed": "pending"}.get(other.status, "served")
    proposal = other.proposal if state == "pending" else None
    return Neighbour(other.id, other.body, str(other.relation), state, proposal, other.source)


def _relation(fact: Fact, other: Fact) -> str:
    if other.status in ("approved", "proposed") and rival_successors(fact, other):
        return "conflict"
    if other.relation == "duplicate":
        return "duplicate"
    if other.status == "here" or siblings.are_siblings(fact, other):
        return siblings.relation(fact, other)
    if other.relation == "conflict" and is_certain(fact.body, other.body):
        return "conflict"
    if other.relation == "conflict" or is_certain(fact.without_heading(), other.without_heading()):
        return "unsure"
    return "near" if may_repeat(fact.body, other.body, other.score) else "related"
