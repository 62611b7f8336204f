"""The commit at which each fact was last verified, from the history of its file."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from knowledge_lake.facts.diffs import logged
from knowledge_lake.facts.drift.ties import Claim, citations
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.layout import FILE_LIMIT, KNOWLEDGE, stem
from knowledge_lake.store.repository import Store

VERIFIED_COMMIT = "verified_commit"  # Under `extra`, where earlier versions let it pass.
_FILING = rb"(?m)^(topic|paths|pinned|scope|confidence|disputes):.*\n(\s*- .*\n)*|^\s*#.*\n|\r"
_AT_ONCE = 50  # commits


class Moment(NamedTuple):
    commit: str
    time: int
    age: int  # In commits that changed facts.


class Baseline(NamedTuple):
    """The trunk's commits that last changed what a fact says or its verification, and the lines that it cites."""

    verified: Moment
    cited: Moment
    dated: bool  # Whether `verified` also brought its day of verification.
    named: str  # The commit of the code that it brought under `extra`, if any.


def not_code(store: Store) -> list[str]:
    """How the paths of the store's own files start."""
    return [store.prefix + (name if "." in name else f"{name}/") for name in KNOWLEDGE]


def claim(fact: Fact, base: str = "", cited_at: str = "") -> Claim:
    return Claim(fact.id, fact.body, base, fact.paths, fact.evidence, cited_at)


def _citations(fact: Fact) -> list[str]:
    return [each.text for each in citations(fact.evidence)]


def baselines(
    store: Store, commit: str, facts: Sequence[Fact], cites: Callable[[Fact], list[str]] = _citations
) -> dict[str, Baseline]:
    """Giving a fact another topic or place, or pinning it, verifies nothing. `cited` is of the texts of `cites`."""
    open_, verified, cited = {fact.id: fact for fact in facts}, dict[str, Baseline](), dict[str, Moment]()
    for changes in _changes(store, commit) if facts else ():
        changes = [change for change in changes if change[1] in open_]
        blobs = store.git.blobs((blob for _, _, *pair in changes if pair[0] for blob in pair), limit=FILE_LIMIT)
        for moment, name, had, _ in changes:
            old, new = (_content(next(blobs)), _content(next(blobs))) if had else (b"", b"")
            if not (fact := open_.get(name)):
                continue
            if name not in verified and (not old or re.sub(_FILING, b"", old) != re.sub(_FILING, b"", new)):
                named = str((fact.extra or {}).get(VERIFIED_COMMIT, ""))
                dated = str(fact.last_verified_at).encode() not in old
                verified[name] = Baseline(moment, moment, dated, "" if named.encode() in old else named)
            texts = [text.encode(errors="replace") for text in cites(fact)]
            if not old or not all(text in old for text in texts):
                cited.setdefault(name, moment)
            if name in verified and (name in cited or not texts):
                del open_[name]
        if not open_:
            break
    now = Moment(commit, 1 << 62, 0)
    found = {fact.id: verified.get(fact.id, Baseline(now, now, False, "")) for fact in facts}
    return {name: each._replace(cited=cited.get(name, each.verified)) for name, each in found.items()}


def _content(blob: bytes | int | None) -> bytes:
    return blob if isinstance(blob, bytes) else b""


def _changes(store: Store, commit: str) -> Iterator[list[tuple[Moment, str, str, str]]]:
    """Newest first and a few commits at a time: each changed fact's id, its blob before (if any) and after."""
    rows = store.git("rev-list", "--first-parent", "--timestamp", commit, "--", "facts").splitlines()
    moments = {name: Moment(name, int(time), age) for age, (time, name) in enumerate(map(str.split, rows))}
    commits, size = list(moments), 1  # The first is often a sweep that changed every fact, and the only one needed.
    while commits:
        some, commits, size = commits[:size], commits[size:], min(size * 4, _AT_ONCE)
        changes = []
        for name, edits in logged(store.git, "--no-walk=unsorted", "--first-parent", *some, "--", "facts").items():
            before = {stem(edit.path): edit.old for edit in edits if edit.old}  # It may have been in another topic.
            after = {stem(edit.path): edit.new for edit in edits if edit.new}
            changes += [(moments[name], fact_id, before.get(fact_id, ""), new) for fact_id, new in after.items()]
        yield changes
