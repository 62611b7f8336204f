"""Grouping proposals that say the same, so that they take one decision."""

from typing import NamedTuple

from knowledge_lake.review.model import Proposal
from knowledge_lake.review.report.reporter import Reporter

_GROUP_LIMIT = 9  # Each wording on a card has a digit for a key.


class Card(NamedTuple):
    """One decision: a proposal, or several that say the same."""

    proposals: list[Proposal]
    flag: str | None  # conflict or duplicate


def grouped(pending: list[Proposal], reporter: Reporter) -> list[Card]:
    """Each wording on a card duplicates the first directly, since a chain of near matches can end far away."""
    single = {each.where: each for each in pending if len(each.files) == len(each.claims()) == 1}
    cards: list[Card] = []
    placed: set[str] = set()
    for proposal in pending:
        if proposal.where in placed:
            continue
        near = [other for fact in proposal.claims() for other in reporter.nearest(fact)]
        same = {other.proposal for other in near if other.relation == "duplicate" and proposal.where in single} - placed
        twins = [each for where, each in single.items() if where in same and _alike(proposal, each)]
        group = [proposal, *twins][:_GROUP_LIMIT]
        placed |= {each.where for each in group}
        relations = {other.relation for other in near}
        cards.append(Card(group, next((flag for flag in ("conflict", "duplicate") if flag in relations), None)))
    return cards


def _alike(one: Proposal, other: Proposal) -> bool:
    """The same words about another scope, repository, holder or part of the code are another fact."""
    return len({(fact.scope, fact.repo, fact.holder, *sorted(fact.paths)) for fact in (*one.facts, *other.facts)}) == 1
