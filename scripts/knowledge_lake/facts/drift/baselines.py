"""The commit at which each fact was last verified, from the history of its file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowledge_lake.facts.drift.ties import Claim, citations
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.layout import FILE_LIMIT, KNOWLEDGE, stem
from knowledge_lake.store.repository import Store

VERIFIED_COMMIT = "verified_commit"  # Under `extra`, where earlier versions let it pass.
_FILING = rb"(?m)^(topic|pinned|scope|confidence|disputes):.*\n(\s*- .*\n)*|^\s*#.*\n|\r"
_AT_ONCE = 50  # commits


class Moment(NamedTuple):
    commit: str
    time: int


class Baseline(NamedTuple):
    """The trunk's commits that last changed what a fact says or its verification, and the lines that it cites."""

    verified: Moment
    cited: Moment
    dated: bool  # Whether `verified` also brought its day of verification.
    named: str  # The commit of the code that it brought under `extra`, if any.


def not_code(store: Store) -> list[str]:
    """How the paths of the store's own files start."""
    return [store.prefix + (name if "." in name else f"{name}/") for name in KNOWLEDGE]


def claims(store: Store, commit: str, facts: Sequence[Fact]) -> list[Claim]:
    """Facts of `commit` about the store's own repository, each with the commit of its last verification."""
    found = baselines(store, commit, facts)
    return [claim(fact, found[fact.id].verified.commit, found[fact.id].cited.commit) for fact in facts]


def claim(fact: Fact, base: str = "", cited_at: str = "") -> Claim:
    return Claim(fact.id, fact.body, base, fact.paths, fact.evidence, cited_at)


def baselines(store: Store, commit: str, facts: Sequence[Fact]) -> dict[str, Baseline]:
    """Moving a fact to another topic, or pinning it, verifies nothing."""
    open_, found = {fact.id: fact for fact in facts}, dict[str, Baseline]()
    for changes in _changes(store, commit):
        changes = [change for change in changes if change[1] in open_]
        blobs = store.git.blobs((blob for _, _, *pair in changes if pair[0] for blob in pair), limit=FILE_LIMIT)
        for moment, name, had, _ in changes:
            old, new = (data if isinstance(data := next(blobs) if had else b"", bytes) else b"" for _ in range(2))
            if not (fact := open_.get(name)):
                continue
            if name not in found and (not old or re.sub(_FILING, b"", old) != re.sub(_FILING, b"", new)):
                named = str((fact.extra or {}).get(VERIFIED_COMMIT, ""))
                dated = str(fact.last_verified_at).encode() not in old
                found[name] = Baseline(moment, moment, dated, "" if named.encode() in old else named)
            cited = [each.text.encode(errors="replace") for each in citations(fact.evidence)]
            if name in found and not (cited and all(text in old for text in cited)):
                found[name] = found[name]._replace(cited=moment)
                del open_[name]
        if not open_:
            break
    now = Moment(commit, 1 << 62)
    return {fact.id: found.get(fact.id, Baseline(now, now, False, "")) for fact in facts}


def _changes(store: Store, commit: str) -> Iterator[list[tuple[Moment, str, str, str]]]:
    """Newest first and a few commits at a time: each changed fact's id, its blob before (if any) and after."""
    rows = store.git("rev-list", "--first-parent", "--timestamp", commit, "--", "facts").splitlines()
    times = {row.split()[1]: int(row.split()[0]) for row in rows}
    commits = list(times)
    for start in range(0, len(commits), _AT_ONCE):
        raw = ("--no-walk=unsorted", "--first-parent", "--raw", "--root", "--no-abbrev", "--no-renames", "-z")
        plain = ("--format=%H", "--no-show-signature", "--no-follow", "--no-color")
        log = store.git("log", *raw, *plain, *commits[start : start + _AT_ONCE], "--", "facts")
        fields, moment = iter(log.split("\0")[:-1]), Moment("", 0)
        blobs: dict[tuple[Moment, str], list[str]] = {}
        for field in map(str.strip, fields):
            if field.startswith(":"):
                pair = blobs.setdefault((moment, stem(next(fields))), ["", ""])
                pair[:] = (new if new.strip("0") else old for old, new in zip(pair, field.split()[2:4], strict=True))
            elif field:
                moment = Moment(field, times[field])
        yield [(moment, name, old, new) for (moment, name), (old, new) in blobs.items() if new]
