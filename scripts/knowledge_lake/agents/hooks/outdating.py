"""Telling an agent which facts its last change outdates."""

import json
import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from knowledge_lake.agents.hooks.calls import Tool
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.gathering import gather
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.stores import OpenStore

_AT_ONCE = 4
_TOUCHED = """SELECT DISTINCT witnesses.id FROM witnesses, json_each(?) AS named
    WHERE instr(value || '/', '/' || rtrim(file, '/') || '/') OR instr('/' || file || '/', '/' || value || '/')
    OR file GLOB '*' || value LIMIT 200"""


def outdated(workspace: OpenStore, tool: Tool, folder: str, edited: Sequence[str]) -> list[Fact]:
    """The facts that name something which the files of an edit, or of a command such as `git mv`, had and now lack."""
    words = re.findall(r"[\w.*/@\[\]-]{3,200}", tool.command[:5000])[:50]
    named = [os.path.realpath(file) for file in tool.files] if tool.kind == "edit" else map(os.path.normpath, words)
    asked = json.dumps([*named])

    def lost(layer: OpenStore, catalog: Catalog) -> list[Fact]:
        if not (ids := [row[0] for row in catalog.db.execute(_TOUCHED, [asked])]):
            return []
        from knowledge_lake.agents.hooks.shell import moved
        from knowledge_lake.facts.drift.on_disk import HERE, marked

        homes = [*tool.files, *edited[:20], *islice(moved(tool.command, folder), 200)]
        facts = marked(catalog.served(ids), layer.store, catalog, Path(folder), homes)
        return [fact for fact in facts if any(mark.startswith(HERE) for mark in fact.marks)]

    return gather(workspace, lost)


def notice(facts: Sequence[Fact]) -> tuple[str, Sequence[Fact]]:
    """The text, and the facts that are in it."""
    lines = ["This change outdates reviewed team facts:", *(f"- {fact.line()[:1000]}" for fact in facts[:_AT_ONCE])]
    if more := facts[_AT_ONCE:]:
        lines.append(f"- And {len(more)} more: {', '.join(fact.id for fact in more[:10])}")
    lines.append(
        "If the change is meant, a correction can be offered for review now, through the `propose_fact` tool or "
        '`knowledge propose "FACT" --topic TOPIC --supersedes ID`.'
    )
    return "\n".join(lines), facts[:_AT_ONCE]
