"""Proposing a fact anew where git shows what its names and places have become."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from knowledge_lake.checks.run import Swept
from knowledge_lake.errors import Invalid
from knowledge_lake.facts.drift.finding import MOVED, Compared, Drift
from knowledge_lake.facts.drift.moves import after_moves
from knowledge_lake.facts.edits import changing
from knowledge_lake.facts.files import draft
from knowledge_lake.facts.model import Fact
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.workspace.workspace import Workspace


def propose_mends(workspace: Workspace, swept: Swept, compared: Mapping[str, Sequence[Compared]]) -> Swept:
    """One proposal for them all. What is pending or was rejected is left out.

    A mend counts as a verification, so a fact that has also lost a name for good is left to a person. So is a refuted
    one, unless the file of a check is among what was renamed.
    """
    drifts = {name: [drift for one in each for drift in one.drifts] for name, each in compared.items()}
    renamed = {name: each for name, each in drifts.items() if each and all(drift.renamed for drift in each)}
    if not renamed:
        return swept
    store, proposals, refuted = workspace.store, Proposals(workspace), {each.id for each in swept.refuted}
    proposals.refresh()
    with store.lock():
        pending = {name for proposal in proposals.pending() for name in proposal.actions}
        facts, commit = workspace.read(lambda catalog: (catalog.served(renamed.keys() - pending), catalog.commit))
        mends = {fact.id: _mended(fact, renamed[fact.id]) for fact in facts}
        facts = [fact for fact in facts if ("checks" in mends[fact.id] if fact.id in refuted else mends[fact.id])]
        known = proposals.known_facts(fact._replace(**mends[fact.id]) for fact in facts)
        if not (facts := [fact for fact in facts if fact.id not in known]):
            return swept
        reasons = dict.fromkeys(f"{each.reason} ({each.commit[:10]})" for fact in facts for each in renamed[fact.id])
        why, fields = f"After a rename: {'; '.join([*reasons][:20])}", [mends[fact.id] for fact in facts]
        proposal = proposals.queue(changing(store, commit, "Mend", facts, fields, why)[1])
    return swept._replace(mended=[fact.id for fact in facts], mend=proposals.deliver(proposal).id)


def _mended(fact: Fact, drifts: Sequence[Drift]) -> dict[str, Any]:
    """The fields that change; none if a name is not found as it is spelt, or the result is no valid fact."""
    new = {drift.name: drift.renamed for drift in drifts if drift.kind != MOVED}
    spelt = "|".join(map(re.escape, sorted(new, key=len, reverse=True))) or "(?!)"
    names = re.compile(rf"(?<![\w-])(?:{spelt})(?![\w-])")
    if {*names.findall("\n".join([fact.body, *fact.paths, *fact.evidence]))} != new.keys():
        return {}

    def mend(text: str) -> str:
        return names.sub(lambda found: new[found[0]], text)

    def mend_path(path: str) -> str:
        moved = after_moves(path, drifts)
        return mend(path) if moved == path else moved

    fields: dict[str, Any] = {
        "body": mend(fact.body),
        "paths": [*map(mend_path, fact.paths)],
        "evidence": [*map(mend, fact.evidence)],
        "checks": [
            {**it, "path": mend_path(it["path"]).replace("\\", "")} if "path" in it else it for it in fact.checks
        ],
    }
    fields = {name: value for name, value in fields.items() if value and value != getattr(fact, name)}
    with suppress(Invalid):
        draft(fact.fields() | fields)
        return fields
    return {}
