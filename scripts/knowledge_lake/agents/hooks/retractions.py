"""Telling an agent that a fact which it was given no longer holds."""

from contextlib import suppress
from functools import partial

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.lake.preferences import unblocked
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace

_HEADING = "These team facts, given earlier in this conversation, no longer hold:"
_DESCRIBED = 8


def notice(workspace: Workspace, ids: list[str]) -> tuple[str, list[str]]:
    """The text, and the ids of the facts that replace those."""
    lines, successors = [_HEADING], []
    for fact_id in ids[:_DESCRIBED]:
        found = (layer.read(partial(_look_up, fact_id)) for layer in workspace.stack)
        fact, newer = next(filter(None, found), (None, []))
        successors += newer
        if fact is None:
            lines.append(f"- [{fact_id}] was withdrawn.")
        elif not unblocked(workspace, [fact._replace(body=f"{fact.body} ; {fact.invalidation_reason} ; {newer}")]):
            lines.append(f"- [{fact_id}] is {fact.status}.")
        else:
            how = f" by {', '.join(newer[:3])}" if newer else ""
            why = f": {one_line(fact.invalidation_reason, 160)}" if fact.invalidation_reason else "."
            lines.append(f'- [{fact_id}] "{one_line(fact.body, 80)}" is {fact.status}{how}{why}')
    if more := ids[_DESCRIBED:]:
        lines.append(f"- Nor do: {', '.join(more)}")
    return "\n".join(lines), successors


def _look_up(fact_id: str, catalog: Catalog) -> tuple[Fact, list[str]] | None:
    with suppress(KnowledgeError):  # Its file is gone, or cannot be read.
        if fact_id in catalog:
            query = "SELECT source FROM links WHERE kind = 'supersedes' AND target = ?"
            newer = [source for (source,) in catalog.db.execute(query, (fact_id,))]
            return catalog.get(fact_id), [fact.id for fact in catalog.served(newer)]
    return None
