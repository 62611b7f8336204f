"""Marking facts whose file checks fail in a checkout. This runs inside hooks."""

import json
import zlib
from contextlib import suppress
from pathlib import Path

from knowledge_lake.facts.checks.repos import Repos, Repository, has_sources, is_same, repo_of
from knowledge_lake.facts.checks.trees import Folder
from knowledge_lake.facts.checks.verdicts import REFUTED, Check, CheckResult, Content
from knowledge_lake.facts.model import Fact
from knowledge_lake.files import write_atomically
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Settings


def marked(facts: list[Fact], store: Store, settings: Settings, checkout: Path, memory: Path) -> list[Fact]:
    """`memory` is a folder for verdicts that took a parser, since importing one is most of a hook's time."""
    try:
        repos, current = Repos(store, settings), checkout.resolve()
    except FileNotFoundError:  # The current folder was deleted.
        return facts
    return [_marked(fact, repos, current, memory) for fact in facts]


def _marked(fact: Fact, repos: Repos, current: Path, memory: Path) -> Fact:
    for check in fact.checks:
        place = repos.place(repo_of(fact, check)) if "path" in check else None
        if place and (top := checkout_of(place, current)):
            content = Content(check["path"], *Folder(top).read([check["path"]]))
            verdict = _remembered(content, check, memory) if "key" in check else content.judge(check)
            if verdict.state == REFUTED:
                where = "this checkout" if current.is_relative_to(top) else f"the checkout {top.name}"
                return fact._replace(marks=[*fact.marks, f"check failed in {where}: {verdict.detail}"])
    return fact


def checkout_of(place: Repository, current: Path) -> Path | None:
    """The current checkout if it is of that repository, and otherwise the repository's own folder."""
    top = top_of(current)
    if top and is_same(top, place.where):
        return top
    return place.where if isinstance(place.where, Path) and has_sources(place.where) else None


def _remembered(content: Content, check: Check, memory: Path) -> CheckResult:
    if not isinstance(content.found, bytes):
        return content.judge(check)
    question = [check, len(content.found), zlib.crc32(content.found)]
    file = memory / f"{zlib.crc32(json.dumps(check).encode()):08x}"
    with suppress(OSError, ValueError):
        asked, answer = json.loads(file.read_bytes())
        if asked == question:
            return CheckResult(*answer)
    verdict = content.judge(check)
    with suppress(OSError):
        write_atomically(file, json.dumps([question, [verdict.state, verdict.detail]]).encode())
    return verdict
