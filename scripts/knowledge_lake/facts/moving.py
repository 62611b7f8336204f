"""Renaming a topic, or merging it into another."""

from functools import partial

from knowledge_lake.errors import Invalid, NotFound
from knowledge_lake.facts.catalog import Catalog, Where
from knowledge_lake.facts.edits import changing, edited
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.changes import Change
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text import counted, one_line
from knowledge_lake.text.typed import as_name


def moving(store: Store, catalog: Catalog, topic: str, to: str) -> tuple[list[Fact], Change]:
    old = as_name(one_line(topic))
    if problems := [each for each in catalog.problems("fact") if as_name(each.path).startswith(f"facts/{old}/")]:
        raise Invalid(problems)  # They would be left behind.
    if not (ids := [fact.id for fact in catalog.facts(Where(old), every=True)]):
        raise NotFound(f"This store has no topic {old!r}. See `knowledge topics`.")
    facts, change = changing(store, catalog, "Move", ids, partial(edited, catalog, fields={"topic": to}))
    if not facts:
        return facts, change
    new = facts[0].topic
    message = f"Move {counted(len(facts), 'fact')} from {old} to {new}"
    return facts, Change(message, {**change.files, **_owners(store, catalog, old, new)}, f"move-{old}-to-{new}")


def _owners(store: Store, catalog: Catalog, old: str, new: str) -> dict[str, bytes]:
    """The settings, with the owners of both topics as the new one's."""
    owners: dict[str, list[str]] = {}
    if old not in map(as_name, catalog.settings["owners"]):
        return {}
    for topic, names in catalog.settings["owners"].items():
        name = new if as_name(topic) in (old, new) else topic
        owners[name] = [*dict.fromkeys([*owners.get(name, ()), *names])]
    return {SETTINGS: edit(store.read(catalog.commit, SETTINGS) or b"", {"owners": owners})}
