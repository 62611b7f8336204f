"""What commits propose, read from git in a few calls however many there are."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.model import Fact
from knowledge_lake.review.model import Proposal, action
from knowledge_lake.store.layout import FILE_LIMIT, SETTINGS, kind_of, stem
from knowledge_lake.store.repository import Store
from knowledge_lake.text import decode, decode_loosely, one_line

# The trailers of a proposal's first commit, and that of each edit that was made in review.
TRAILER, CONFLICT, EDIT = "Knowledge-Proposal", "Conflicts-With", "Knowledge-Edit"
_CONFLICTS = re.compile(rf"^{CONFLICT}: ([\w.-]+)$", re.MULTILINE)
_MADE_HERE = re.compile(f"^{TRAILER}: ", re.MULTILINE)
_MADE_AS = re.compile(rf"^(?:{TRAILER}|{EDIT}): (\S+)$", re.MULTILINE)
_FORMAT = "--format=%P%x00%an%x00%at%x00%ct%x00%B%x00"
_LOGGED = re.compile(r"commit (\w+)\n" + r"([^\0]*)\0" * 5)
_DIFF = re.compile(r"([0-9a-f]+)\0|:\d+ \d+ (\w+) (\w+) \w\0([^\0]*)\0")
_FORMAT_1 = re.compile(rb"^format: 1\n", re.MULTILINE)
_LATEST = 1 << 35  # In seconds. A commit may claim a time that no datetime can hold.


class Summary(NamedTuple):
    """What a commit proposes, in values that JSON can hold. The fields mean what they do in a Proposal."""

    title: str
    base: str
    author: str
    time: int
    conflicts: list[str]
    facts: dict[str, dict[str, Any]]  # The fields of each, by path.
    actions: dict[str, str]
    files: list[str]
    outside: list[str]
    blobs: dict[str, str]  # Of each of the files, by path.
    made_as: str  # The id that we gave it, or nothing if any of its commits is not ours.
    single: bool  # Whether it is one commit.

    def proposal(self, proposal_id: str, commit: str, where: str) -> Proposal:
        facts = [Fact.of(fields, path=path, status="proposed", proposal=where) for path, fields in self.facts.items()]
        return Proposal(
            id=proposal_id,
            title=self.title,
            commit=commit,
            base=self.base,
            author=self.author,
            created_at=datetime.fromtimestamp(min(self.time, _LATEST), UTC),
            facts=facts,
            actions=self.actions,
            files=self.files,
            outside=self.outside,
            conflicts=self.conflicts,
            where=where,
            single=self.single,
        )


class _Commit(NamedTuple):
    parents: list[str]
    author: str
    time: int
    message: str
    made_as: str


class _Changed(NamedTuple):
    path: str  # From the repository's top.
    old: str
    new: str


def summarise(store: Store, commits: Sequence[str], trunks: Sequence[str]) -> dict[str, Summary]:
    """The summary of each commit that is in this clone, shares history with `trunks` and is on none of them."""
    unmerged = _unmerged(store, commits, trunks)
    heads = {commit: _head(store, commit, unmerged, trunks) for commit in commits if commit in unmerged}
    summaries = {commit: summary for commit, summary in heads.items() if summary}
    diffs = _diffs(store, {commit: summary.base for commit, summary in summaries.items()})
    data = _knowledge_blobs(store, [changed for diff in diffs.values() for changed in diff])
    for commit, diff in diffs.items():
        _add_files(store, summaries[commit], diff, data)
    return summaries


def made_as(message: str) -> str:
    """The id of the proposal for which we wrote this commit message, if we did."""
    return "".join(_MADE_AS.findall(message)[-1:])


def is_knowledge(store: Store, path: str) -> bool:
    """Whether the store reads the file at this path from the repository's top."""
    inside = path.removeprefix(store.prefix)
    return path.startswith(store.prefix) and bool(kind_of(inside)) and "/." not in inside


def _unmerged(store: Store, commits: Sequence[str], trunks: Sequence[str]) -> dict[str, _Commit]:
    revisions = "".join(f"{name}\n" for name in (*commits, *(f"^{trunk}" for trunk in trunks)))
    log = store.git("rev-list", "--ignore-missing", "--stdin", _FORMAT, stdin=revisions.encode())
    # We give a commit one time. Amending it, which keeps our message, sets the committer's anew.
    return {
        commit: _Commit(parents.split(), author, int(time or 0), message, made_as(message) if time == done else "")
        for commit, parents, author, time, done, message in _LOGGED.findall(log)
    }


def _head(store: Store, tip: str, unmerged: Mapping[str, _Commit], trunks: Sequence[str]) -> Summary | None:
    """A summary that has no files yet, or None if `tip` shares no history with the trunk."""
    # Below the commit that `propose` made, there may be history that the trunk has since been purged of.
    first = unmerged[tip]
    ours = bool(first.made_as)
    while not _MADE_HERE.search(first.message) and (own := [each for each in first.parents if each in unmerged]):
        first = unmerged[own[0]]
        ours = ours and bool(first.made_as)
    untouched = first is unmerged[tip]
    if single := untouched and len(first.parents) == 1:
        base: str | None = first.parents[0]
    else:
        base = store.git.maybe("merge-base", tip, *trunks, *first.parents[:1])
    if not base:
        return None
    title = one_line(first.message.partition("\n")[0], 200)
    conflicts = _CONFLICTS.findall(first.message) if untouched else []
    name = first.made_as if ours else ""
    return Summary(title, base, one_line(first.author), first.time, conflicts, {}, {}, [], [], {}, name, single)


def _diffs(store: Store, bases: Mapping[str, str]) -> dict[str, list[_Changed]]:
    pairs = "".join(f"{commit} {base}\n" for commit, base in bases.items()).encode()
    listed = store.git("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--ignore-submodules=none", stdin=pairs)
    diffs: dict[str, list[_Changed]] = {}
    current: list[_Changed] = []
    for commit, old, new, path in _DIFF.findall(listed):
        if commit:
            current = diffs[commit] = []
        else:
            current.append(_Changed(os.fsencode(path).decode(errors="replace"), old, new))
    return diffs


def _knowledge_blobs(store: Store, changes: Sequence[_Changed]) -> dict[str, bytes]:
    sides = {blob for path, old, new in changes if is_knowledge(store, path) for blob in (old, new)}
    names = sorted(blob for blob in sides if blob.strip("0"))  # A file that one side lacks is all zeros there.
    blobs = zip(names, store.git.blobs(names, limit=FILE_LIMIT), strict=True)
    return {name: data for name, data in blobs if isinstance(data, bytes)}


def _add_files(store: Store, summary: Summary, diff: Sequence[_Changed], blobs: Mapping[str, bytes]) -> None:
    sides = {}
    for path, old, new in diff:
        if is_knowledge(store, path):
            sides[path.removeprefix(store.prefix)] = blobs.get(old), blobs.get(new)
            summary.blobs[path.removeprefix(store.prefix)] = new
        else:
            summary.outside.append(path)
    if len(sides) > 1 and _only_upgraded(*sides.get(SETTINGS, (None, None))):
        del sides[SETTINGS], summary.blobs[SETTINGS]
    moved = {stem(path): path for path, (_, after) in sides.items() if after is None}
    for path, (before, after) in sides.items():
        summary.files.append(path)
        was = path if before else moved.get(stem(path), path)
        if fact := _unless_leaking(path, after, sides[was][0]):
            summary.facts[path] = fact.fields()
            summary.actions[fact.id] = action(fact_in(was, sides[was][0]), fact)


def _only_upgraded(old: bytes | None, new: bytes | None) -> bool:
    """Whether the settings only take the format that a new kind of fact needs."""
    before, after = _FORMAT_1.sub(b"", old or b"", 1), (new or b"").replace(b"format: 2\n", b"", 1)
    return before == after and after != (new or b"")


def _unless_leaking(path: str, data: bytes | None, before: bytes | None) -> Fact | None:
    """The fact, unless it holds a secret that it did not hold before."""
    from knowledge_lake.text import secrets

    fact = fact_in(path, data)
    text = decode(data, path) if fact and data else ""
    return None if fact and secrets.find(text, lambda: decode_loosely(before or b""), fact.not_secret) else fact


def fact_in(path: str, data: object) -> Fact | None:
    """None for a bad, large or missing file too: `report` and `approve` say what is wrong with it."""
    from knowledge_lake.facts.files import read_fact

    if kind_of(path) != "fact" or not isinstance(data, bytes):
        return None
    try:
        return Fact.of(read_fact(path, data).data)
    except Invalid:
        return None
