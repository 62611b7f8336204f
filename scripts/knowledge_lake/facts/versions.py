"""Two sides' versions of one fact's file, made one. Whichever side is kept, a retirement on the other holds."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.files import read_fact
from knowledge_lake.facts.merge import FACT_RULES, merge_fields, retirements, verifies_other_words
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.layout import kind_of, stem
from knowledge_lake.store.repository import Store, TreeFile
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text import decode_loosely

Side = Literal["ours", "theirs"]
UNSEEN = "one side verified this fact while the other rewrote it"
_MAY_RETIRE = re.compile(r"invalidated.?at\W*:(?! null$)|supersedes", re.IGNORECASE | re.MULTILINE)


class Version(NamedTuple):
    path: str
    data: bytes

    def fact(self) -> Fact:
        return Fact.of(read_fact(self.path, self.data).data)

    def fact_if_valid(self) -> Fact | None:
        try:
            return self.fact()
        except Invalid:
            return None


def conflict(path: str, cause: str) -> Invalid:
    return Invalid([Problem(path, 1, cause, "Choose one version.")])


def merge_fact(
    base: Version | None, ours: Version, theirs: Version, keep: Side | None, by_line: Callable[[], bytes | None]
) -> Version:
    """Fields decide whether it merges. The merge by line is preferred, since it keeps both sides' comments."""
    old = base.fact() if base else None
    mine, yours = ours.fact(), theirs.fact()
    if not old and ours.path != theirs.path:
        raise conflict(ours.path, f"the other side has a fact with this id at {theirs.path}")
    start = old.fields() if old else {"confidence": "medium"}
    fields, clashes = merge_fields(start, mine.fields(), yours.fields(), FACT_RULES)
    unseen = old is not None and verifies_other_words(old, mine, yours)
    if unseen:
        clashes |= {"body", "last_verified_at"}
    # Two texts under one new id are two facts, whose fields must not be mixed.
    if clashes and (keep is None or (not old and "body" in clashes)):
        raise conflict(ours.path, UNSEEN if unseen else f"both sides changed {' and '.join(sorted(clashes))}")
    if "body" in clashes:
        clashes.add("last_verified_at")  # It vouches for one side's words.
    fields = {name: value for name, value in fields.items() if name not in clashes}
    if keep == "ours":
        fields |= {name: mine.fields().get(name) for name in clashes}
    merged = Version(ours.path if "topic" in fields else theirs.path, edit(theirs.data, fields))
    if clashes:
        return merged
    if base and ours.data == edit(base.data, {"last_verified_at": mine.last_verified_at.isoformat()}):
        return merged  # We have no comment to keep, and a sweep's thousands would each start git.
    # Lines can merge cleanly into a file that has one field twice.
    lines = merged._replace(data=by_line() or b"")
    return lines if lines.fact_if_valid() == merged.fact() else merged


def settle(kept: Version | None, other: Version | None) -> Version | None:
    """One side's whole file, or its absence, with whatever the other side's retires."""
    theirs = other.fact_if_valid() if other else None
    mine = kept.fact_if_valid() if kept else None
    fields = retirements(mine, theirs) if theirs else {}
    if not fields:
        return kept
    return kept._replace(data=edit(kept.data, fields)) if kept and mine else other


def retirements_undone(store: Store, remote: str, commit: str) -> dict[str, bytes | None]:
    """What to write over `commit` so that each fact that `remote` retires is retired there too."""
    changed = [entry for entry in store.changes(commit, remote, ["facts"]) if kind_of(entry.path)]
    shared = versions(store, [entry for entry in changed if entry.blob])
    retiring = {stem(each.path): each for each in shared if _MAY_RETIRE.search(decode_loosely(each.data))}
    if not retiring:
        return {}
    ours = [entry for entry in store.changes(remote, commit, ["facts"]) if stem(entry.path) in retiring]
    own = {stem(each.path): each for each in versions(store, ours)}
    files: dict[str, bytes | None] = {}
    for fact_id, theirs in retiring.items():
        mine = own.get(fact_id)
        if (settled := settle(mine, theirs)) and settled != mine:
            files |= {(mine or theirs).path: None, settled.path: settled.data}
    return files


def versions(store: Store, entries: list[TreeFile]) -> list[Version]:
    return [Version(path, data) for path, data in store.contents(entries) if isinstance(data, bytes)]
