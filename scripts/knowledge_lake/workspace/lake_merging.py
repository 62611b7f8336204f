"""Combining two people's changes to one file of the lake, where git's merge by line cannot."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.merge import Rules, merge_fields
from knowledge_lake.store import documents
from knowledge_lake.store.lake_files import appended
from knowledge_lake.store.lake_identity import Identity, as_of
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_writer import dump, edit

LISTS = {"entities": "name", "topics": "name", "sources": "url"}  # With the field that an entry is known by.
_IDENTITY_RULES: Rules = {"note": lambda ours, theirs: " ".join(filter(None, (theirs, ours)))}


def merge_additions(kind: str, path: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' new entries, if that is all that they changed and they differ about no one thing."""
    old = documents.read(kind, path, base).data[kind] if base else []
    mine, yours = (documents.read(kind, path, side).data[kind] for side in (ours, theirs))
    if mine[: len(old)] != old or yours[: len(old)] != old:
        return None
    their_news, key = yours[len(old) :], LISTS[kind]
    our_news = [entry for entry in mine[len(old) :] if entry not in their_news]
    if {entry[key].casefold() for entry in our_news} & {entry[key].casefold() for entry in their_news}:
        return None
    return appended(theirs, kind, yours, our_news) if our_news else theirs


def merge_identity(
    store: Store, base: str, path: str, ours: bytes, theirs: bytes, by_line: bytes | None
) -> bytes | None:
    """A persona's snapshot with each side's changes since the commit `base`, unless both changed one field."""
    mine, yours = (documents.read("identity", path, side).data for side in (ours, theirs))
    old = _start_of(store, base, Identity.of(mine, path))
    changes, clashes = merge_fields(old, mine, yours, _IDENTITY_RULES)
    if clashes:
        return None
    with suppress(Invalid):  # Lines can merge cleanly into a file that has one field twice.
        if by_line and documents.read("identity", path, by_line):
            return by_line  # It keeps both sides' comments.
    if yours and all(changes.values()):
        merged = edit(theirs, changes)
    else:  # An edit cannot remove a field.
        merged = dump({field: value for field, value in (yours | changes).items() if value})
    documents.read("identity", path, merged)  # Two notes may be too long for one.
    return merged


def carry_forward(store: Store, base: str, ours: str, theirs: str) -> dict[str, bytes]:
    """Where the two sides described a persona on different days, the later snapshot with the earlier one's changes."""
    mine, yours = (as_of(_snapshots(store, base, side), date.max) for side in (ours, theirs))
    files = {}
    for persona in mine.keys() & yours.keys():
        earlier, later = sorted((mine[persona], yours[persona]), key=lambda snapshot: snapshot.as_of)
        missed, _ = merge_fields(_start_of(store, base, earlier), earlier.carried(), later.carried(), {})
        missed.pop("note", None)
        if missed and earlier.path != later.path:
            fields = later.carried() | missed | {"note": later.note}
            files[later.path] = dump({name: value for name, value in fields.items() if value})
    return files


def _start_of(store: Store, base: str, snapshot: Identity) -> dict[str, object]:
    """The fields that both sides started from: the snapshot's own, or those carried over from the one before."""
    before = as_of(_snapshots(store, None, base), snapshot.as_of).get(snapshot.persona)
    if before is None:
        return {}
    if before.note and before.path == snapshot.path:
        return before.carried() | {"note": before.note}
    return before.carried()


def _snapshots(store: Store, old: str | None, new: str) -> Iterator[Identity]:
    for path, data in store.contents(store.changes(old, new, ["lake/identity"])):
        with suppress(Invalid):  # `validate` names it.
            if isinstance(data, bytes):
                yield Identity.of(documents.read("identity", path, data).data, path)
