"""Renaming a topic, or merging it into another."""

import re
from contextlib import suppress

from knowledge_lake.errors import Invalid, NotFound
from knowledge_lake.facts.catalog import Catalog, Where
from knowledge_lake.facts.edits import changing, edited
from knowledge_lake.facts.model import Fact
from knowledge_lake.store import documents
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
    if not (facts := catalog.facts(Where(old), every=True)):
        raise NotFound(f"This store has no topic {old!r}. See `knowledge topics`.")
    facts, change = changing(store, catalog.commit, "Move", facts, edited(catalog, facts, {"topic": to}))
    if not facts:
        return facts, change
    new = facts[0].topic
    message = f"Move {counted(len(facts), 'fact')} from {old} to {new}"
    return facts, Change(message, {**change.files, **_owners(store, catalog, old, new)}, f"move-{old}-to-{new}")


def left_to_do(catalog: Catalog, topic: str) -> list[str]:
    """What names a topic, and is not changed when it moves."""
    old = as_name(one_line(topic))
    named = (path for path, text in catalog.documents("template").items() if f'"{old}"' in text.replace("'", '"'))
    notes = [f"{path} names {old}. If it means the topic, change it too." for path in named]
    if old in map(as_name, catalog.settings["owners"]):
        notes.append("Its owners move too. Run `knowledge owners` on that change, and commit CODEOWNERS.")
    return notes


def _owners(store: Store, catalog: Catalog, old: str, new: str) -> dict[str, bytes]:
    """The settings, with the owners of both topics as the new one's."""
    before = catalog.settings["owners"]
    if old not in map(as_name, before):
        return {}
    owners: dict[str, list[str]] = {}
    for topic, names in before.items():
        name = new if as_name(topic) in (old, new) else topic
        owners[name] = [*dict.fromkeys([*owners.get(name, ()), *([names] if isinstance(names, str) else names)])]
    data = store.read(catalog.commit, SETTINGS) or b""
    # Changing one word leaves each comment beside its owners.
    renamed = re.sub(rb"(?m)^( +)%s:" % re.escape(old.encode()), rb"\g<1>%s:" % new.encode(), data, count=1)
    with suppress(Invalid):
        was, now = (documents.read("settings", SETTINGS, each).data for each in (data, renamed))
        if now == {**was, "owners": owners}:
            return {SETTINGS: renamed}
    return {SETTINGS: edit(data, {"owners": owners})}
