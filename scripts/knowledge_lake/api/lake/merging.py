"""Combining two people's changes to one file of the lake, where git's merge by line cannot."""

from contextlib import suppress
from posixpath import dirname

from knowledge_lake.api.lake.curation import appended
from knowledge_lake.errors import Invalid
from knowledge_lake.lake.identity import Identity, as_of
from knowledge_lake.store import documents
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_writer import dump, edit

LISTS = {"entities": "name", "topics": "name", "sources": "url"}  # With the field that an entry is known by.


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
    changes = {}
    for field in {**old, **mine}:
        if mine.get(field) in (old.get(field), yours.get(field)):
            continue
        if yours.get(field) == old.get(field):
            changes[field] = mine.get(field)
        elif field == "note":
            changes[field] = " ".join(filter(None, (yours.get(field), mine.get(field))))
        else:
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


def _start_of(store: Store, base: str, snapshot: Identity) -> dict[str, object]:
    """The fields that both sides started from: the snapshot's own, or those carried over from the one before."""
    earlier = []
    for path, data in store.contents(store.changes(None, base, [dirname(snapshot.path)])):
        with suppress(Invalid):  # `validate` names it.
            if isinstance(data, bytes):
                fields = documents.read("identity", path, data).data
                if path == snapshot.path:
                    return dict(fields)
                earlier.append(Identity.of(fields, path))
    before = as_of(earlier, snapshot.as_of).get(snapshot.persona)
    return before.carried() if before else {}
