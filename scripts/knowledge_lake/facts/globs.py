"""Facts' `paths`, compiled when they are indexed, so that a hook matches as pathspec does without importing it."""

import json
import re
import sqlite3
from collections.abc import Sequence

from knowledge_lake.database import AMONG

TABLE = "CREATE TABLE patterns (anchor TEXT, paths TEXT, rules TEXT, PRIMARY KEY (anchor, paths)) WITHOUT ROWID"


def runs(file: str) -> list[str]:
    """Every run of a path's parts: `web`, `web/api`, `api`, `web/api/client.ts` and so on."""
    parts = file.split("/")[:64]
    return ["/".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end)]


def matching(db: sqlite3.Connection, file: str) -> dict[str, float]:
    """Each `paths` that applies to a file, as JSON, with how narrow it is."""
    anchors = ["", *runs(file), *(f"*.{part.rpartition('.')[2]}" for part in file.split("/"))]
    query = f"SELECT paths, rules FROM patterns WHERE anchor {AMONG}"
    found = {}
    for paths, rules in db.execute(query, [json.dumps(anchors)]):
        # The last pattern that matches the file itself decides; failing that, the last that matches a folder above it.
        matches = [
            (not match.groupdict().get("ps_d"), number, include, narrowness)
            for number, (regex, include, narrowness) in enumerate(json.loads(rules))
            if (match := re.search(regex, file))
        ]
        if matches and max(matches)[2]:
            found[paths] = max(narrowness for _, _, include, narrowness in matches if include)
    return found


def add(db: sqlite3.Connection, paths: Sequence[str]) -> None:
    from pathspec import GitIgnoreSpec

    rules, anchors = [], set()
    for text in paths:
        for pattern in GitIgnoreSpec.from_lines([text]).patterns:
            if pattern.regex and pattern.include is not None:
                rules.append((pattern.regex.pattern, pattern.include, _narrowness(text)))
                ending = re.search(r"\*\.[A-Za-z0-9]+$", text)
                anchors.add(anchor(text.removeprefix("!")) or (ending[0] if ending else ""))
    row = (json.dumps(paths), json.dumps(rules))
    db.executemany("REPLACE INTO patterns VALUES (?, ?, ?)", [(each, *row) for each in anchors])


def anchor(pattern: str) -> str:
    """The longest run of plain parts, which the path of every file that matches has too."""
    parts = [part if re.fullmatch(r"[\w.@-]+", part) else "\0" for part in pattern.split("/")]
    return max((run.strip("/") for run in "/".join(parts).split("\0")), key=len)


def _narrowness(pattern: str) -> float:
    """One for each plain part, and a half for one such as `*.py`."""
    return sum(0.5 if "*" in part else 1 for part in pattern.split("/") if part.strip("*"))
