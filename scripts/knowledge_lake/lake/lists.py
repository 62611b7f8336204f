"""The lists that people write and review: curated entities and topics, and sources."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.store.changes import Change, Written
from knowledge_lake.text import slug
from knowledge_lake.workspace.workspace import Workspace


def entries(catalog: Catalog, kind: str) -> list[dict[str, Any]]:
    """The list in entities.yaml, topics.yaml or sources.yaml."""
    return [entry for document in catalog.documents(kind).values() for entry in document[kind]]


def refuse_unreadable(catalog: Catalog, *kinds: str) -> None:
    """What is logged is never edited, so nothing is logged by rules that cannot be read."""
    if problems := [problem for kind in kinds for problem in catalog.problems(kind)]:
        raise Invalid(problems)


def add_entries(workspace: Workspace, kind: str, wanted: Sequence[Mapping[str, object]], message: str) -> Written:
    """Add to the list in entities.yaml, topics.yaml or sources.yaml, keeping the rest of the file as it is."""
    from knowledge_lake.store import documents

    given = [{field: value for field, value in entry.items() if value not in (None, [])} for entry in wanted]
    typed = documents.drafted(kind, {kind: given})[kind]

    def plan(catalog: Catalog) -> Change:
        refuse_unreadable(catalog, kind)
        path, listed = next(iter(catalog.documents(kind)), f"lake/{kind}.yaml"), entries(catalog, kind)
        new = [
            {field: entry[field] for field in fields}  # Without the defaults.
            for fields, entry in zip(given, typed, strict=True)
            if not _is_repeat(kind, entry, listed)
        ]
        if not new:
            return Change("", {})
        data = workspace.store.read(catalog.commit, path) or b""
        return Change(message, {path: appended(data, kind, listed, new)}, slug(message)[:80])

    return workspace.write(plan)


def _is_repeat(kind: str, entry: dict[str, Any], listed: list[dict[str, Any]]) -> bool:
    if kind == "sources":
        return any(entry.items() <= old.items() for old in listed)
    return entry in listed[-1:]  # A later entry about a name overrules an earlier one.


def follow(workspace: Workspace, urls: Sequence[str], name: str | None) -> Written:
    if not urls or (name and len(urls) > 1):
        raise KnowledgeError("Give one source with its name, or any number of them without.")
    for url in urls:
        if "://" in url and url.partition("://")[0].lower() not in ("http", "https", "file"):
            raise KnowledgeError("Only http, https and files can be read. Give such a URL, or a path.")
        if re.match(r"[\w-]+(\.[\w-]+)+/", url) and not (workspace.store.root / url).exists():
            raise KnowledgeError("The store has no such file. Start a URL with https://.")
    what = name or (urls[0] if len(urls) == 1 else f"{urls[0]} and {len(urls) - 1} more")
    return add_entries(
        workspace, "sources", [{"name": name, "url": url} for url in dict.fromkeys(urls)], f"Follow {what}"
    )


def appended(data: bytes, kind: str, listed: list[dict[str, Any]], new: list[dict[str, Any]]) -> bytes:
    """A file that holds `listed`, with `new` entries after them, in its own indentation, line ends and encoding."""
    from knowledge_lake.store.yaml_writer import dump

    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    newline = "\r\n" if "\r\n" in text else "\n"
    if first := re.search(r"^( *)- ", text, re.MULTILINE):
        lines = [text.rstrip(), *(first[1] + line for line in dump(new).decode().splitlines())]
    else:  # The list is empty or in brackets, so only the comments above it can stay.
        comments = takewhile(lambda line: line.startswith("#"), text.splitlines())
        lines = [*comments, *dump({kind: [*listed, *new]}).decode().splitlines()]
    return (newline.join(lines) + newline).encode(encoding)
