"""The lists that people write and review: curated entities and topics, and sources."""

from collections.abc import Mapping, Sequence
from typing import Any

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.stores import Plan
from knowledge_lake.store.changes import NO_CHANGE, Change
from knowledge_lake.text import slug
from knowledge_lake.workspace.workspace import Workspace


def entries(catalog: Catalog, kind: str) -> list[dict[str, Any]]:
    """The list in entities.yaml, topics.yaml or sources.yaml."""
    return [entry for document in catalog.documents(kind).values() for entry in document[kind]]


def refuse_unreadable(catalog: Catalog, *kinds: str) -> None:
    """What is logged is never edited, so nothing is logged by rules that cannot be read."""
    if problems := [problem for kind in kinds for problem in catalog.problems(kind)]:
        raise Invalid(problems)


def add_entries(workspace: Workspace, kind: str, wanted: Sequence[Mapping[str, object]], message: str) -> Plan[None]:
    """Add to the list in entities.yaml, topics.yaml or sources.yaml, keeping the rest of the file as it is."""
    from knowledge_lake.store import documents
    from knowledge_lake.store.lake_files import appended

    given = [{field: value for field, value in entry.items() if value not in (None, [])} for entry in wanted]
    if any(not str(entry["name"]).strip() for entry in given if "name" in entry):
        raise KnowledgeError("The name is empty. Give one with a letter or digit.")
    typed = documents.drafted(kind, {kind: given})[kind]

    def plan(catalog: Catalog) -> tuple[None, Change]:
        refuse_unreadable(catalog, kind)
        path, listed = next(iter(catalog.documents(kind)), f"lake/{kind}.yaml"), entries(catalog, kind)
        new = [
            {field: entry[field] for field in fields}  # Without the defaults.
            for fields, entry in zip(given, typed, strict=True)
            if not _is_repeat(kind, entry, listed)
        ]
        if not new:
            return None, NO_CHANGE
        data = workspace.store.read(catalog.commit, path) or b""
        return None, Change(message, {path: appended(data, kind, listed, new)}, slug(message)[:80])

    return plan


def _is_repeat(kind: str, entry: dict[str, Any], listed: list[dict[str, Any]]) -> bool:
    if kind == "sources":
        return any(entry.items() <= old.items() for old in listed)
    return entry in listed[-1:]  # A later entry about a name overrules an earlier one.
