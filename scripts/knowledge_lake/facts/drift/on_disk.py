"""Marking facts for what a checkout has lost and the trunk still has. This runs inside hooks."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.checks.marks import checkout_of
from knowledge_lake.facts.checks.repos import Repos
from knowledge_lake.facts.checks.trees import Folder
from knowledge_lake.facts.checks.verdicts import Found
from knowledge_lake.facts.drift.lines import bare
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.repository import Store
from knowledge_lake.text import decode_loosely

HERE = "drifted in this checkout: "
EDITED = "this branch already edits the fact"


def marked(facts: list[Fact], store: Store, catalog: Catalog, folder: Path, edited: Sequence[str] = ()) -> list[Fact]:
    """A symbol that is now in one of the `edited` files has only moved."""
    with suppress(FileNotFoundError):  # The current folder was deleted.
        repos, current = Repos(store, catalog.settings), folder.resolve()
        facts = [fact if fact.drift else _marked(fact, repos, catalog, current, edited) for fact in facts]
        if top := checkout_of(repos.own, current):
            return [_with_edit(fact, catalog, top / store.prefix / fact.path) for fact in facts]
    return facts


def _marked(fact: Fact, repos: Repos, catalog: Catalog, current: Path, edited: Sequence[str]) -> Fact:
    places = defaultdict(list)
    query = "SELECT kind, name, repo, file, text FROM witnesses WHERE id = ?"
    for kind, name, repo, file, text in catalog.db.execute(query, [fact.id]):
        place = repos.place(repo)
        top = place and checkout_of(place, current)
        has = not (top and current.is_relative_to(top)) or _has(next(Folder(top).read([file])), kind, text)
        places[kind, name].append((file, has, text, top))
    for (kind, name), seen in places.items():
        file, _, text, top = seen[0]
        if top and not any(has for _, has, _, _ in seen):
            if kind == "symbol" and any(each and _has(each, kind, text) for each in Folder(top).read(edited)):
                continue
            lost = {"path": "is gone", "symbol": f"is no longer in {file}", "lines": "changed"}[kind]
            return fact._replace(marks=[*fact.marks, f"{HERE}`{name}` {lost}"])
    return fact


def _has(found: Found, kind: str, text: str) -> bool:
    """What cannot be read is taken to be there."""
    if not isinstance(found, bytes) or kind == "path":
        return found is not None
    if kind == "lines":
        lines = bare(decode_loosely(found)).split("\n")
        return all(lines.count(bare(line)) >= times for line, times in json.loads(text).items())
    runner, _, word = text.rpartition(" ")
    after = {"": r"(?!\w)", "npm": r'"\s*:'}.get(runner, r"(?![\w-])[^\n:]*:")
    return bool(re.search(rf"{re.escape(word)}(?<!\w{re.escape(word)}){after}", decode_loosely(found)))


def _with_edit(fact: Fact, catalog: Catalog, file: Path) -> Fact:
    """A branch that is only behind has an earlier version, which it has not edited."""
    if any(mark.startswith(("drifted", "check failed")) for mark in fact.marks):
        with suppress(OSError):
            data = file.read_bytes().replace(b"\r", b"")
            (served,) = catalog.db.execute("SELECT checksum FROM facts WHERE path = ?", [fact.path]).fetchone()
            latest = max(re.findall(rb"(?:learned|verified)_at\W+(\d{4}-\d\d-\d\d)", data), default=b"9")
            if zlib.crc32(data) != served and latest.decode() >= str(fact.last_verified_at):
                return fact._replace(marks=[*fact.marks, EDITED])
    return fact
