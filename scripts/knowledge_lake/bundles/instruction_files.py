"""Bringing a repository's instruction files into step with the facts. Only our own marked blocks are touched."""

import json
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from knowledge_lake import config
from knowledge_lake.bundles.into import markers, with_block, without_block
from knowledge_lake.bundles.rule_files import READERS, RULES, RuleFile, block, is_ours, rule_files
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.relevance.loaded import Loaded, with_imports
from knowledge_lake.files import write_atomically
from knowledge_lake.lake.preferences import unblocked
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.store.git import Git
from knowledge_lake.store.repository import Store
from knowledge_lake.text import decode, decode_loosely
from knowledge_lake.workspace.workspace import Workspace

_START, _END = markers("rules")


class Rendered(NamedTuple):
    """Files by their path from the repository's top. After a check, the first two are those that are out of date."""

    written: list[str]
    removed: list[str]
    left_out: dict[str, int]  # How many facts did not fit each file's budget.
    elsewhere: int  # Facts about other repositories.


def render(
    workspace: Workspace, folder: Path, readers: Sequence[str], repo: str | None, budget: int, check: bool
) -> Rendered:
    """Every file is read and checked before any is written."""
    if not (top := top_of(folder.resolve())):
        raise KnowledgeError(
            f"{folder.resolve()} is in no git repository. Run this in the one that the agents work on."
        )
    if str(workspace.store.root) == config.registry().personal:
        raise KnowledgeError(
            "This is your personal store, which is not written to shared files. Name one with --store."
        )
    if unknown := [reader for reader in readers if reader not in READERS]:
        raise KnowledgeError(f"There is no reader called {unknown[0]!r}. Use some of: {', '.join(READERS)}.")
    source = workspace.alone()
    facts = source.read(lambda catalog: unblocked(source, catalog.facts(), surnames=True))
    readers = readers or READERS
    git = Git(top)
    name = _repo_name(repo or git.url_of("origin") or top.name)
    # Without the mark "stale", or the files would go out of date from one day to the next.
    timeless = (
        fact._replace(marks=[mark for mark in fact.marks if not mark.startswith(("stale", "drifted"))])
        for fact in facts
    )
    ours = [fact for fact in timeless if not fact.repo or _repo_name(fact.repo) == name]
    tracked = git("ls-files", "-z").split("\0")
    present = {*tracked, *git("ls-files", "-z", "--others", "--exclude-standard").split("\0")}
    present |= {str(file.relative_to(top)) for folder, _ in RULES.values() for file in (top / folder).glob("*")}
    folders = _folders(tracked, source.store, top)
    needed = {reader: _new_to_claude(top, ours) if reader == "claude" else ours for reader in readers}
    files = (_unsaid(top, file) for reader in readers for file in rule_files(reader, needed[reader], folders))
    wanted = {file.path: file for file in files if file.facts}
    outdated = {path for path in present - wanted.keys() if any(is_ours(reader, path) for reader in readers)}
    real = {(top / path).resolve() for path in wanted}
    if len(real) < len(wanted):
        raise KnowledgeError("Two instruction files are links to one file. Replace a link, or name other readers.")
    outdated = {path for path in outdated if (top / path).resolve() not in real}
    blocks = {path: block(file.facts, budget) for path, file in wanted.items()}
    edits = {path: _edited(top, path, wanted.get(path), blocks.get(path, ("",))[0]) for path in {*wanted, *outdated}}
    changed = {path: new for path, (old, new) in sorted(edits.items()) if old != new}
    for path, data in () if check else changed.items():
        if data is None and not (top / path).is_symlink():
            (top / path).unlink()
        else:
            write_atomically(top / path, data or b"")
    return Rendered(
        written=[path for path, data in changed.items() if data is not None],
        removed=[path for path, data in changed.items() if data is None],
        left_out={path: count for path, (_, count) in sorted(blocks.items()) if count},
        elsewhere=len(facts) - len(ours),
    )


def _unsaid(top: Path, wanted: RuleFile) -> RuleFile:
    """Without the facts that were imported from this very file, for as long as its own text says them."""
    file = (top / wanted.path).resolve()
    if not file.is_file():
        return wanted
    own_text = Loaded("", top, seen=without_block(decode_loosely(file.read_bytes()), _START, _END, wanted.path))

    def is_said(fact: Fact) -> bool:
        source = re.split("[:#]", fact.source or "")[0]
        return not fact.marks and os.path.realpath(top / source) == str(file) and own_text.has(fact.body)

    return wanted._replace(facts=[fact for fact in wanted.facts if not is_said(fact)])


def _new_to_claude(top: Path, facts: Sequence[Fact]) -> list[Fact]:
    """Without those that it reads in the CLAUDE.md that they were imported from, wherever they apply."""

    @cache
    def own_text(folder: str) -> Loaded:
        rendered = rf"(?s){re.escape(_START)}.*?({re.escape(_END)}|\Z)"  # A long file is read only in part.
        texts = (re.sub(rendered, "", text) for text in with_imports(top / folder / "CLAUDE.md"))
        return Loaded("", top, seen="\n".join(texts))

    def is_said(fact: Fact) -> bool:
        if fact.marks or "passage" not in (fact.extra or {}):
            return False
        folder = os.path.dirname(fact.source or "")
        is_inside = not fact.pinned and fact.paths and all(each.startswith(f"{folder}/") for each in fact.paths)
        return own_text(folder if is_inside else "").has(fact.body)

    return [fact for fact in facts if not is_said(fact)]


def _repo_name(name_or_url: str) -> str:
    return re.split("[/:]", name_or_url.rstrip("/"))[-1].removesuffix(".git").lower()


def _folders(tracked: Sequence[str], store: Store, top: Path) -> set[str]:
    """Those that may have an AGENTS.md: the same in every clone, and none where the store would take it for a fact."""
    folders = {f"{folder}/" for file in tracked for folder in PurePosixPath(file).parents}
    closed = [folder for folder, _ in RULES.values()]
    closed += [f"{store.prefix}facts/", f"{store.prefix}lake/"] if store.top == top else []
    return {folder for folder in folders if not folder.startswith(tuple(closed))}


def _edited(top: Path, path: str, wanted: RuleFile | None, text: str) -> tuple[bytes | None, bytes | None]:
    """A file's content before and after; None where there is no file."""
    file = top / path
    data = file.read_bytes() if file.is_file() else None
    has_block = _START in decode_loosely(data or b"")
    if not wanted and not has_block:
        return data, data
    if not file.resolve().is_relative_to(top) or ".git" in file.resolve().relative_to(top).parts:
        raise KnowledgeError(
            f"{path} is behind a link that leaves the checkout. Replace the link, or name other readers."
        )
    if data and not has_block and not is_ours("agents", path):
        raise KnowledgeError(f"{path} is in the way, and `knowledge render` did not write it. Rename it.")
    old = decode(data, path) if data else wanted.front if wanted else ""
    new = with_block(old, _START, _END, text, path) if wanted else without_block(old, _START, _END, path)
    front = "" if is_ours("agents", path) else r"(---\s.*?\n---)?"
    return data, None if re.fullmatch(rf"{front}\s*", new, re.DOTALL) else new.encode(json.detect_encoding(data or b""))
