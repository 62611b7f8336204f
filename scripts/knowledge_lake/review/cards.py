"""What the review page shows: a card for each decision, and on it a row for each fact."""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.similarity.claims import read
from knowledge_lake.facts.similarity.relations import LONGEST, relate
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.report.findings import Finding

_PLACE = ("heading", "line", "passage", "text")  # What an import keeps in `extra`.


class Row(NamedTuple):
    id: str
    fingerprint: str
    action: str
    body: str
    topic: str
    paths: Sequence[str]
    pinned: bool
    supersedes: Sequence[str]
    file: str
    heading: str
    line: int
    details: Sequence[tuple[str, str]]  # All else that there is to know of it.


def twins(pending: Sequence[Proposal]) -> dict[str, str]:
    """For each proposal of one claim, the id of the oldest that surely says the same, which may be itself."""
    firsts: dict[object, list[Proposal]] = {}
    found = {}
    for proposal in filter(is_one_claim, pending):
        (fact,) = proposal.facts
        claim = read(fact.body[:LONGEST])
        # The same words about another scope, repository, holder or part of the code are another fact.
        place = fact.scope, fact.repo, fact.holder, *sorted(fact.paths)
        alike = firsts.setdefault((claim.words, frozenset(claim.quantities), place), [])
        first = next((each for each in alike if relate(fact.body, each.facts[0].body) == "duplicate"), proposal)
        alike += [proposal] if first is proposal else []
        found[proposal.id] = first.id
    return found


def is_one_claim(proposal: Proposal) -> bool:
    return len(proposal.files) == len(proposal.claims()) == 1


def rows(findings: Sequence[Finding]) -> list[Row]:
    """In the order of the files that they came from."""
    return sorted(map(_row, findings), key=lambda row: (row.file.count("/"), row.file, row.line, row.topic, row.id))


def upkeep_row(fact: Fact) -> Row:
    details = [("Why", "; ".join(fact.marks) or "stale")]
    details += [("Evidence", line) for line in fact.evidence]
    details += [(name, text) for name, text in (("Source", fact.source), ("Scope", fact.scope)) if text]
    return _row(Finding(fact, "upkeep"))._replace(file="", heading="", line=0, details=details)


def fingerprint(fact: Fact) -> str:
    return sha256(json.dumps(fact.fields(), sort_keys=True, default=str).encode()).hexdigest()[:10]


def _row(finding: Finding) -> Row:
    fact, extra = finding.fact, finding.fact.extra or {}
    file, line = re.findall(r"(?s)\A(.*?)(?::(\d{1,9}))?\Z", fact.source or "")[0]
    heading = ""
    if "passage" in extra:
        heading, line = str(extra.get("heading", "")), str(extra.get("line", ""))
        extra = {name: value for name, value in extra.items() if name not in _PLACE}
    # The row shows these itself, as the reviewer changes them.
    rest = finding if finding.before else finding._replace(fact=fact._replace(paths=(), pinned=False, extra=extra))
    about = fact.body, fact.topic, fact.paths, bool(fact.pinned), fact.supersedes
    place = file, heading, int(line) if line.isdecimal() else 0
    return Row(fact.id, fingerprint(fact), finding.action, *about, *place, list(rest.details()))
