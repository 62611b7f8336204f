"""Facts as JSON Lines, and as Markdown with frontmatter."""

import json
from collections.abc import Sequence
from pathlib import Path

from knowledge_lake.facts.catalog import Where
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.stores import OpenStore
from knowledge_lake.files import write_atomically
from knowledge_lake.progress import progress


def exported(store: OpenStore, topic: str | None, scope: str | None, repo: str | None) -> list[Fact]:
    """One store's facts, of every status. It is apart from `Transfer`, so that `export` loads none of the importer."""
    return store.read(lambda catalog: catalog.facts(Where(topic, scope, repo), every=True))


def as_markdown(fact: Fact, **notes: object) -> str:
    from knowledge_lake.store.yaml_writer import dump

    fields = fact.fields() | notes
    return f"---\n{dump({name: fields[name] for name in fields if name != 'body'}).decode()}---\n{fact.body}\n"


def as_json_lines(facts: Sequence[Fact]) -> str:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return "".join(f"{encode(fact.fields())}\n" for fact in facts)


def write_markdown(facts: Sequence[Fact], folder: Path) -> None:
    """One TOPIC/ID.md for each fact. Other files in the folder stay."""
    for fact in progress(facts, "Exporting"):
        write_atomically(folder / fact.topic / f"{fact.id}.md", as_markdown(fact).encode())
