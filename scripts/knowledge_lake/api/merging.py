"""Merging two lines of a store's history, with no work tree."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from knowledge_lake.api.lake.merging import LISTS, merge_additions, merge_identity
from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.files import read_fact
from knowledge_lake.facts.merge import merge_fields, verifies_other_words
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.git import GitError
from knowledge_lake.store.layout import kind_of, stem
from knowledge_lake.store.repository import Entry, Store
from knowledge_lake.store.yaml_writer import edit

Side = Literal["ours", "theirs"]
_UNSEEN = "one side verified this fact while the other rewrote it"
_MEND = "Choose one version."


class Merge(NamedTuple):
    """What to write over `theirs`, and the files on which the two sides disagree."""

    files: dict[str, bytes | Entry | None]
    conflicts: list[Problem]


def merge(store: Store, base: str, ours: str, theirs: str, *, keep: Side | None = None) -> Merge:
    """Carry what `ours` did to the store since `base` over to `theirs`. `keep` settles every conflict one way."""
    other = {entry.path: entry for entry in store.changes(base, theirs)}
    added = {stem(path): path for path, entry in other.items() if entry.blob and kind_of(path) == "fact"}
    result = Merge({}, [])
    for entry in store.changes(base, ours):
        path = entry.path
        twin = added.get(stem(path), path) if entry.blob and kind_of(path) == "fact" else path
        try:
            if twin != path and store.read(base, path) is None:
                raise Invalid([Problem(path, 1, f"the other side has a fact with this id at {twin}", _MEND)])
            if other.get(path, entry) == entry:
                result.files[path] = entry
            else:
                result.files[path] = _merge_file(store, path, base, store.read(ours, path), store.read(theirs, path))
        except Invalid as conflict:
            if keep == "ours":
                result.files.update({twin: None, path: entry})
            elif keep is None:
                result.conflicts.extend(conflict.problems)
    return result


def unseen_words(store: Store, commit: str, read: Callable[[str], bytes | None]) -> Iterator[Problem]:
    """Facts that a merge made look verified: one parent confirmed words that the other rewrote, and git saw no clash.

    `read` gives each file as it is now, since it may have been mended. A shallow clone has no parents to look at.
    """
    parents = (store.git.maybe("rev-parse", f"{commit}^@") or "").split()
    base = store.git.maybe("merge-base", *parents) if len(parents) == 2 else None
    if not base:
        return
    one, other = (set(store.changes(base, parent, ["facts"])) for parent in parents)
    for path in sorted({entry.path for entry in one - other} & {entry.path for entry in other - one}):
        try:
            versions = [*(store.read(side, path) for side in (base, *parents)), read(path)]
            files = [read_fact(path, data or b"") for data in versions]
        except Invalid:
            continue
        old, ours, theirs, now = (Fact.of(file.data) for file in files)
        verifier, writer = (ours, theirs) if ours.body == old.body else (theirs, ours)
        kept_both = now.body != old.body and now.last_verified_at == verifier.last_verified_at
        if kept_both and verifies_other_words(old, ours, theirs):
            mend = f"Set last_verified_at back to {writer.last_verified_at}; verify it afresh if the new words hold."
            yield files[-1].problem(("last_verified_at",), _UNSEEN, mend)


def _merge_file(store: Store, path: str, since: str, ours: bytes | None, theirs: bytes | None) -> bytes:
    if ours is None or theirs is None:
        raise Invalid([Problem(path, 1, "one side changed this file and the other removed it", _MEND)])
    base = store.read(since, path)
    kind, merged = kind_of(path), _merge_lines(store, ours, base or b"", theirs)
    if kind == "fact":
        merged = _merge_fact(path, base, ours, theirs, merged)
    elif kind == "identity":
        merged = merge_identity(store, since, path, ours, theirs, merged)
    elif kind in LISTS and ours and theirs and not merged:
        merged = merge_additions(kind, path, base, ours, theirs)
    if not merged:
        raise Invalid([Problem(path, 1, "both sides changed the same part of this file", _MEND)])
    return merged


def _merge_fact(path: str, base: bytes | None, ours: bytes, theirs: bytes, by_line: bytes | None) -> bytes | None:
    """Fields decide whether it merges. The merge by line is preferred, since it keeps both sides' comments."""
    old = Fact.of(read_fact(path, base).data) if base else None
    mine, yours = (Fact.of(read_fact(path, side).data) for side in (ours, theirs))
    if old and verifies_other_words(old, mine, yours):
        raise Invalid([Problem(path, 1, _UNSEEN, _MEND)])
    fields = merge_fields(old, mine, yours)
    if fields is None:
        return None
    return by_line if by_line and _is_fact(path, by_line) else edit(theirs, fields)


def _is_fact(path: str, data: bytes) -> bool:
    # Lines can merge cleanly into a file that has one field twice.
    try:
        return bool(read_fact(path, data))
    except Invalid:
        return False


def _merge_lines(store: Store, *sides: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(3)]
        for file, data in zip(files, sides, strict=True):
            file.write_bytes(data)
        try:
            return store.git.raw("merge-file", "--stdout", *map(str, files))
        except GitError:
            return None
