"""Facts that took the place of the same fact unaware of each other, as when two clones each approved one."""

import json
import sqlite3
from itertools import chain, combinations, product

from knowledge_lake.facts.diffs import logged
from knowledge_lake.facts.places import overlap
from knowledge_lake.store.layout import stem
from knowledge_lake.store.repository import Store


def link_rivals(db: sqlite3.Connection, forks: list[list[str]], store: Store, commit: str) -> None:
    """A fork is one fact's successors. Those that came in one commit are the parts of a split fact, and no rivals."""
    arrived = _arrivals(db, store, commit, {*chain(*forks)})

    def paths(name: str) -> list[str]:
        row = db.execute("SELECT data FROM facts WHERE id = ?", (name,)).fetchone()
        return list(json.loads(row[0]).get("paths", ())) if row else []

    for one, other in (pair for names in forks for pair in combinations(names, 2)):
        if arrived.get(one) != arrived.get(other):
            ours, theirs = line_of(db, one), line_of(db, other)
            for pair in product(ours - theirs, theirs - ours):
                if overlap(*map(paths, pair)):
                    db.execute("INSERT INTO links VALUES ('rivals', ?, ?, '', '')", pair)


def line_of(db: sqlite3.Connection, name: str) -> set[str]:
    """A fact and all that replaced it in turn."""
    step = "SELECT source FROM links JOIN line ON kind = 'supersedes' AND target = id"
    return {row[0] for row in db.execute(f"WITH line (id) AS (SELECT ? UNION {step}) SELECT id FROM line", [name])}


def _arrivals(db: sqlite3.Connection, store: Store, commit: str, names: set[str]) -> dict[str, str]:
    """The commit that first added each. It is remembered until the fact's file changes."""
    known = dict(db.execute("SELECT source, target FROM links WHERE kind = 'arrived'"))
    found = _additions(store, commit, new) if (new := names - known.keys()) else {}
    db.executemany(
        "INSERT INTO links SELECT 'arrived', id, ?, '', path FROM facts WHERE id = ?",
        ((added, name) for name, added in found.items()),
    )
    return known | found


def _additions(store: Store, commit: str, names: set[str]) -> dict[str, str]:
    """The oldest of each, in any topic."""
    among = [f":(glob)facts/**/{name}.*" for name in names] if len(names) <= 100 else ["facts"]
    edits = chain(*logged(store.git, "--diff-filter=A", "--topo-order", commit, "--", *among).values())
    return {stem(edit.path): edit.commit for edit in edits if stem(edit.path) in names}
