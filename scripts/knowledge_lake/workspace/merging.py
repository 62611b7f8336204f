"""Merging two lines of a store's history, with no work tree."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from posixpath import relpath
from typing import NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.files import read_fact
from knowledge_lake.facts.merge import verifies_other_words
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.versions import UNSEEN, Side, Version, conflict, merge_fact, settle, versions
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.store.layout import kind_of, stem
from knowledge_lake.store.repository import Store, TreeFile
from knowledge_lake.workspace.lake_merging import LISTS, carry_forward, merge_additions, merge_identity

KEEP = "Run `knowledge sync --keep local` or `--keep remote`; history keeps the other version."


class Merge(NamedTuple):
    """What to write over `theirs`, and the files on which the two sides disagree."""

    files: dict[str, bytes | TreeFile | None]
    conflicts: list[Problem]


def combine(
    store: Store, ours: str, theirs: str, now: datetime, *, keep: Side | None = None, throwaway: bool = False
) -> str:
    """A commit that has both, on no branch. Raises Invalid at a conflict, unless `keep` settles it."""
    base = store.git.merge_base(ours, theirs)
    if base in (ours, theirs):
        return ours if base == theirs else theirs
    base = base or store.git("hash-object", "-t", "tree", "--stdin")  # A shallow clone may not see where they part.
    files = carried(store, base, ours, theirs, keep)
    return commits.build(store, files, "Merge knowledge from another clone", [theirs, ours], now, throwaway=throwaway)


def carried(store: Store, base: str, ours: str, theirs: str, keep: Side | None) -> commits.Files:
    """Like `merge`, but it raises conflicts, and takes our version of any file outside the store that we changed."""
    files, conflicts = merge(store, base, ours, theirs, keep=keep)
    if conflicts:
        raise Invalid(each._replace(mend=KEEP) for each in conflicts)
    if store.prefix:
        outside = Store(store.top).changes(base, ours, [f":(exclude,literal){store.prefix}"])
        files |= {relpath(entry.path, store.prefix): entry for entry in outside}
    return files


def merge(store: Store, base: str, ours: str, theirs: str, *, keep: Side | None = None) -> Merge:
    """Carry what `ours` did to the store since `base` over to `theirs`. `keep` settles every conflict one way."""
    mine, yours = _changes(store, base, ours), _changes(store, base, theirs)
    disputed = {subject for subject in mine if subject in yours and mine[subject] != yours[subject]}
    result = Merge({entry.path: entry for subject in mine if subject not in disputed for entry in mine[subject]}, [])
    if "identity" in map(kind_of, mine) and "identity" in map(kind_of, yours):
        result.files.update(carry_forward(store, base, ours, theirs))
    if not disputed:
        return result

    def read(side: dict[str, list[TreeFile]]) -> dict[str, Version]:
        entries = [entry for subject in disputed for entry in side[subject]]
        return {_subject(version.path): version for version in versions(store, entries)}

    at_base, at_ours, at_theirs = read(_changes(store, ours, base)), read(mine), read(yours)
    for subject in sorted(disputed):
        old, own, other = at_base.get(subject), at_ours.get(subject), at_theirs.get(subject)
        try:
            merged: Version | None = _merge_file(store, base, mine[subject][0].path, old, own, other, keep)
        except Invalid as error:
            if keep is None:
                result.conflicts.extend(error.problems)
                continue
            kept, dropped = (own, other) if keep == "ours" else (other, own)
            merged = settle(kept, dropped) if subject.startswith("fact ") else kept
        if merged != other:
            result.files.update({entry.path: None for entry in (*mine[subject], *yours[subject])})
            if merged:
                result.files[merged.path] = merged.data
    return result


def _subject(path: str) -> str:
    """A fact is known by its id, so that a change follows it to another topic."""
    return f"fact {stem(path)}" if kind_of(path) == "fact" else path


def _changes(store: Store, old: str, new: str) -> dict[str, list[TreeFile]]:
    """By subject."""
    grouped = defaultdict(list)
    for entry in store.changes(old, new):
        grouped[_subject(entry.path)].append(entry)
    return grouped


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
            yield files[-1].problem(("last_verified_at",), UNSEEN, mend)


def _merge_file(
    store: Store,
    since: str,
    path: str,
    base: Version | None,
    ours: Version | None,
    theirs: Version | None,
    keep: Side | None,
) -> Version:
    if ours is None or theirs is None:
        raise conflict(path, "one side changed this file and the other removed it")
    kind = kind_of(path)
    by_line = partial(_merge_lines, store, ours.data, base.data if base else b"", theirs.data)
    if kind == "fact":
        return merge_fact(base, ours, theirs, keep, by_line)
    merged = by_line()
    if kind == "identity":
        merged = merge_identity(store, since, path, ours.data, theirs.data, merged)
    elif kind in LISTS and ours.data and theirs.data and not merged:
        merged = merge_additions(kind, path, base.data if base else None, ours.data, theirs.data)
    if not merged:
        raise conflict(path, "both sides changed the same part of this file")
    return Version(path, merged)


def _merge_lines(store: Store, *sides: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(3)]
        for file, data in zip(files, sides, strict=True):
            file.write_bytes(data)
        try:
            return store.git.raw("merge-file", "--stdout", *map(str, files))
        except GitError:
            return None
