"""Bringing a repository's instruction files into step with the facts. Only our own marked blocks are touched."""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from knowledge_lake import config
from knowledge_lake.bundles.into import markers, with_block, without_block
from knowledge_lake.bundles.repeats import without_repeats
from knowledge_lake.bundles.rule_files import READERS, RULES, block, is_ours, rule_files
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.model import Fact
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
    if not (top := top_of(folder := folder.resolve())):
        raise KnowledgeError(f"{folder} is in no git repository. Run this in the one that the agents work on.")
    if str(workspace.store.root) == config.registry().personal:
        raise KnowledgeError("Your personal store is not written to shared files. Name another with --store.")
    if unknown := [reader for reader in readers if reader not in READERS]:
        raise KnowledgeError(f"There is no reader called {unknown[0]!r}. Use some of: {', '.join(READERS)}.")
    source, git = workspace.alone(), Git(top)
    facts = source.read(lambda catalog: unblocked(source, catalog.facts()))
    name = _repo_name(repo or git.url_of("origin") or top.name)
    ours = [_timeless(fact) for fact in facts if not fact.repo or _repo_name(fact.repo) == name]
    tracked = git("ls-files", "-z").split("\0")
    present = {*tracked, *git("ls-files", "-z", "--others", "--exclude-standard").split("\0")}
    present |= {str(file.relative_to(top)) for rules, _ in RULES.values() for file in (top / rules).glob("*")}
    folders = _folders(tracked, source.store, top)
    fronts, left_out, blocks = {}, {}, dict[str, str]()  # By path. An empty block is one to take out.
    for reader in READERS:  # AGENTS.md first, since the others leave out what it has.
        if reader in (readers or READERS):
            blocks |= {path: "" for path in present if is_ours(reader, path)}
            for file in rule_files(reader, ours, folders):
                if needed := without_repeats(file, reader, top, blocks):
                    fronts[file.path] = file.front
                    blocks[file.path], left_out[file.path] = block(needed, budget)
    real = {(top / path).resolve() for path in fronts}
    if len(real) < len(fronts):
        raise KnowledgeError("Two instruction files are links to one file. Replace a link, or name other readers.")
    edits = {
        path: _edited(top, path, fronts.get(path, ""), text)
        for path, text in sorted(blocks.items())
        if text or (top / path).resolve() not in real
    }
    changed = {path: new for path, (old, new) in edits.items() if old != new}
    for path, data in () if check else changed.items():
        if data is None and not (top / path).is_symlink():
            (top / path).unlink()
        else:
            write_atomically(top / path, data or b"")
    return Rendered(
        written=[path for path, data in changed.items() if data is not None],
        removed=[path for path, data in changed.items() if data is None],
        left_out={path: count for path, count in sorted(left_out.items()) if count},
        elsewhere=len(facts) - len(ours),
    )


def _timeless(fact: Fact) -> Fact:
    """Without the marks that would put the files out of date from one day to the next."""
    if not fact.marks:
        return fact
    return fact._replace(marks=[mark for mark in fact.marks if not mark.startswith(("stale", "drifted"))])


def _repo_name(name_or_url: str) -> str:
    return re.split("[/:]", name_or_url.rstrip("/"))[-1].removesuffix(".git").lower()


def _folders(tracked: Sequence[str], store: Store, top: Path) -> set[str]:
    """Those that may have an AGENTS.md: the same in every clone, and none where the store would take it for a fact."""
    parents = map(PurePosixPath, {file.rpartition("/")[0] for file in tracked})
    folders = {f"{folder}/" for parent in parents for folder in (parent, *parent.parents)}
    closed = [folder for folder, _ in RULES.values()]
    closed += [f"{store.prefix}facts/", f"{store.prefix}lake/"] if store.top == top else []
    return {folder for folder in folders if not folder.startswith(tuple(closed))}


def _edited(top: Path, path: str, front: str, text: str) -> tuple[bytes | None, bytes | None]:
    """A file's content before and after; None where there is no file."""
    file = top / path
    data = file.read_bytes() if file.is_file() else None
    has_block = _START in decode_loosely(data or b"")
    if not text and not has_block:
        return data, data
    if not file.resolve().is_relative_to(top) or ".git" in file.resolve().relative_to(top).parts:
        raise KnowledgeError(f"{path} is behind a link that leaves the checkout. Replace it, or name other readers.")
    if data and not has_block and not is_ours("agents", path):
        raise KnowledgeError(f"{path} is in the way, and `knowledge render` did not write it. Rename it.")
    old = decode(data, path) if data else front
    new = with_block(old, _START, _END, text, path) if text else without_block(old, _START, _END, path)
    empty = r"\s*" if is_ours("agents", path) else r"(?s)(---\s.*?\n---)?\s*"
    return data, None if re.fullmatch(empty, new) else new.encode(json.detect_encoding(data or b""))
