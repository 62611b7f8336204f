"""Marking facts for what a checkout has lost and the trunk still has. This runs inside hooks."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.checks.marks import checkout_of
from knowledge_lake.facts.checks.repos import Repos
from knowledge_lake.facts.checks.trees import Folder
from knowledge_lake.facts.drift.lines import bare
from knowledge_lake.facts.drift.symbols import is_code, symbols_of
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.repository import Store
from knowledge_lake.text import decode_loosely

HERE = "drifted in this checkout: "
EDITED = "this branch already edits the fact"
# For a checkout and a word, the files that it may have moved to; None if there is no telling.
_Homes = Callable[[Path, str], Sequence[str] | None]


def marked(
    facts: list[Fact],
    store: Store,
    catalog: Catalog,
    folder: Path,
    edited: Sequence[str] | None = None,
    *,
    ask_git: bool = False,
) -> list[Fact]:
    """A symbol has only moved if it is now in one of the `edited` files, or with `ask_git` in any."""

    def homes(top: Path, word: str) -> Sequence[str] | None:
        if not ask_git:
            return edited
        from knowledge_lake.facts.drift.uncommitted import files_with

        return files_with(store, top, word)

    with suppress(FileNotFoundError):  # The current folder was deleted.
        repos, current = Repos(store, catalog.settings), folder.resolve()
        facts = [fact if fact.drift else _marked(fact, repos, catalog, current, homes) for fact in facts]
        if top := checkout_of(repos.own, current):
            return [_with_edit(fact, catalog, top / store.prefix / fact.path) for fact in facts]
    return facts


def _marked(fact: Fact, repos: Repos, catalog: Catalog, current: Path, homes: _Homes) -> Fact:
    witnesses = defaultdict(list)
    query = "SELECT kind, name, repo, file, text FROM witnesses WHERE id = ? ORDER BY kind = 'symbol', rowid"
    for kind, name, repo, file, text in catalog.db.execute(query, [fact.id]):
        place = repos.place(repo)
        top = place and checkout_of(place, current)
        has = not (top and current.is_relative_to(top)) or _has(top, file, kind, text)
        witnesses[kind, name].append((file, has, text, top))
    for (kind, name), seen in witnesses.items():
        file, _, text, top = seen[0]
        if not top or any(has for _, has, _, _ in seen):
            continue
        if kind != "symbol":
            mark = f"{HERE}`{name}` {'is gone' if kind == 'path' else 'changed'}"
        elif (files := homes(top, text.rpartition(" ")[2])) is None and not (top / file).exists():
            mark = f"this checkout has moved or deleted {file}, which had `{name}`"
        elif any(_has(top, home, kind, text, if_unreadable=False) for home in files or ()):
            continue
        else:
            mark = f"{HERE}`{name}` is no longer in {file}"
        return fact._replace(marks=[*fact.marks, mark])
    return fact


def _has(top: Path, file: str, kind: str, text: str, *, if_unreadable: bool = True) -> bool:
    (found,) = Folder(top).read([file])
    if not isinstance(found, bytes) or kind == "path":
        return found is not None and if_unreadable
    if kind == "symbol":
        return is_code(file) and text.encode(errors="replace") in symbols_of(file, found)
    lines = bare(decode_loosely(found)).split("\n")
    return all(lines.count(bare(line)) >= times for line, times in json.loads(text).items())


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
