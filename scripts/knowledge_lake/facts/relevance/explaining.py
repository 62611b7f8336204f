"""Why each fact that is near a prompt or a file was recalled, or was not."""

from collections.abc import Sequence
from typing import NamedTuple

from knowledge_lake.facts.catalog import Catalog, Where
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.relevance.ranking import BAR, Judged


class Explained(NamedTuple):
    fact: Fact
    given: bool
    why: str


def explained(given: Sequence[Fact], near: Sequence[tuple[Fact, str]], limit: int) -> list[Explained]:
    """The facts that were given, then the first `limit` of the others."""
    others = {(fact.id, fact.body): Explained(fact, False, why) for fact, why in near}
    came = []
    for fact in given:
        own = others.pop((fact.id, fact.body), None)
        disputed = [f"a dispute comes whole, so with {', '.join(fact.rivals)}"] if fact.rivals else []
        came.append(Explained(fact, True, "; ".join([own.why, *disputed] if own else disputed)))
    full = f"; the limit of {limit} was reached" if len(given) >= limit else ""
    return [*came, *(each._replace(why=each.why + full) for each in [*others.values()][:limit])]


def reasons(
    catalog: Catalog, text: str, at_file: Sequence[Judged], where: Where, *, limit: int, lexical: bool
) -> list[tuple[Fact, str]]:
    """What the prompt and the file say for each near fact, and what keeps out those that cannot come."""
    allow = catalog.allow(where)
    found = dict([*catalog.text.explain(text, limit=limit, allow=allow, lexical=lexical).items()][: 2 * limit])
    for fact_id, score, why in at_file:
        weight = f"{score / BAR:.1f} times" if score >= BAR else f"{max(int(score / BAR * 100), 0)}% of"
        said = f"{why or 'is near the file'}: {weight} what a file needs"
        found[fact_id] = f"{found[fact_id]}; {said}" if fact_id in found else said
    unfiltered = [hit.id for hit in catalog.text.recall(text, limit=limit, allow=set, lexical=lexical)]
    allowed = allow(unfiltered)
    kept_out = [catalog.get(name) for name in unfiltered if name not in allowed and name not in found]
    near = [(catalog.get(name), why) for name, why in found.items()]
    return [*((fact, _kept_out(fact, where)) for fact in kept_out), *near]


def _kept_out(fact: Fact, where: Where) -> str:
    if fact.status != "active":
        return f"bears on the prompt, but is {fact.status}"
    other = (name for name in ("topic", "scope", "repo") if getattr(where, name) not in (None, getattr(fact, name)))
    return f"bears on the prompt, but is not for the {next(other, 'path')} that was asked for"
