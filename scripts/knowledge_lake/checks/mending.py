"""Proposing a fact anew where git shows what its names have become."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.drift.finding import Drift
from knowledge_lake.facts.files import draft
from knowledge_lake.facts.model import Fact
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.store.changes import Change
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text import counted
from knowledge_lake.workspace.workspace import Workspace


def propose_mends(workspace: Workspace, drifts: Mapping[str, Sequence[Drift]]) -> tuple[list[str], str | None]:
    """The ids of the mended facts and of their one proposal. What is pending or was rejected is left out.

    A mend counts as a verification, so a fact that has also lost a name for good is left to a person.
    """
    renamed = {name: each for name, each in drifts.items() if all(drift.renamed for drift in each)}
    if not renamed:
        return [], None
    proposals = Proposals(workspace)
    proposals.refresh()

    with workspace.store.lock():
        pending = {name for proposal in proposals.pending() for name in proposal.actions}
        facts, commit = workspace.read(lambda catalog: (catalog.served(renamed.keys() - pending), catalog.commit))
        mends = {fact.id: fields for fact in facts if (fields := _mended(fact, renamed[fact.id]))}
        known = proposals.known_facts(fact._replace(**mends[fact.id]) for fact in facts if fact.id in mends)
        if not (facts := [fact for fact in facts if fact.id in mends and fact.id not in known]):
            return [], None
        files = {fact.path: edit(workspace.store.read(commit, fact.path) or b"", mends[fact.id]) for fact in facts}
        what = facts[0].id if len(facts) == 1 else counted(len(facts), "fact")
        lines = [
            f"- {fact.id}: {each.reason} ({each.commit[:10]})" for fact in facts[:100] for each in renamed[fact.id]
        ]
        name = f"mend-{facts[0].id}" if len(facts) == 1 else f"mend-{workspace.today()}"
        proposal = proposals.queue(Change("\n".join([f"Mend {what} after a rename", "", *lines]), files, name))
    return [fact.id for fact in facts], proposals.deliver(proposal).id


def _mended(fact: Fact, drifts: Sequence[Drift]) -> dict[str, Any]:
    """The fields that change; none if a name is not found as it is spelt, or the result is no valid fact."""
    new = {drift.name: drift.renamed for drift in drifts}
    names = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, sorted(new, key=len, reverse=True)))})(?![\w-])")
    if {*names.findall("\n".join([fact.body, *fact.paths, *fact.evidence]))} != new.keys():
        return {}

    def mend(text: str) -> str:
        return names.sub(lambda found: new[found[0]], text)

    checks = [{key: mend(value) if key == "path" else value for key, value in check.items()} for check in fact.checks]
    fields: dict[str, Any] = {
        "body": mend(fact.body),
        "paths": [*map(mend, fact.paths)],
        "evidence": [*map(mend, fact.evidence)],
        "checks": checks,
    }
    fields = {name: value for name, value in fields.items() if value and value != getattr(fact, name)}
    with suppress(Invalid):
        draft(fact.fields() | fields)
        return fields
    return {}
