"""The lists that people write and review: curated entities and topics, and sources."""

import re
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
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


def sources_of(urls: Sequence[str], name: str | None, root: Path, known: Container[str]) -> list[dict[str, str | None]]:
    """The entries for some sources. An OPML file stands for those of its feeds that are not `known`."""
    from knowledge_lake.lake.intake.opml import listed_in

    names: dict[str, str | None] = {}
    for url in urls:
        if (feeds := listed_in(url, root)) is None:
            _check_source(url, root)
            names[url] = name
        elif name:
            raise KnowledgeError(f"{url} is a list of feeds, which have their own names. Leave out the name.")
        else:
            names |= {feed: title for feed, title in feeds.items() if feed not in known}
    return [{"name": title, "url": url} for url, title in names.items()]


def _check_source(url: str, root: Path) -> None:
    if "://" in url and url.partition("://")[0].lower() not in ("http", "https", "file"):
        raise KnowledgeError("Only http, https and files can be read. Give such a URL, or a path.")
    if re.match(r"[\w-]+(\.[\w-]+)+/", url) and not (root / url).exists():
        raise KnowledgeError("The store has no such file. Start a URL with https://.")
