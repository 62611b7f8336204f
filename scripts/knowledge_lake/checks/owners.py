"""Keeping CODEOWNERS in step with the owners in the settings."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from knowledge_lake.bundles.into import with_block
from knowledge_lake.checks import codeowners
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.files import write_atomically
from knowledge_lake.review.forges.address import address_of
from knowledge_lake.store import documents
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.repository import Store, not_a_file
from knowledge_lake.store.trunk import Settings
from knowledge_lake.text import decode
from knowledge_lake.text.typed import as_name, is_name

_NEEDED = (SETTINGS, ":(top,glob)CODEOWNERS", ":(top,glob)*/CODEOWNERS")


class Owners(NamedTuple):
    """`file` is a path from the repository's top. `problems` are what still keeps the owners from being asked."""

    file: str
    forge: str  # Whose dialect it is in.
    paths: Mapping[str, Sequence[str]]
    written: bool
    problems: list[Problem]
    note: str | None = None


class _Dialect(NamedTuple):
    forge: str
    recorded: bool = False
    note: str | None = None


def owners(store: Store, *, dry_run: bool) -> Owners:
    if absent := store.left_out(_NEEDED):
        folder = os.path.relpath((store.root / min(absent)).parent, store.top)
        raise KnowledgeError(
            f"This sparse checkout leaves out {os.path.relpath(store.root / min(absent), store.top)}. "
            f"Run this at the repository's top, and try again: git sparse-checkout add {shlex.quote(folder)}"
        )
    settings = documents.read("settings", SETTINGS, (store.root / SETTINGS).read_bytes())
    wanted = settings.data["owners"]
    if bad := [topic for topic in wanted if topic != codeowners.EVERYTHING and not is_name(as_name(topic))]:
        mend = "Name one topic, or '*' for the whole store."
        raise Invalid(settings.problem(("owners", topic), f"{topic!r} cannot be a topic", mend) for topic in bad)
    forge, recorded, note = _dialect(store, settings.data, ask=bool(wanted) and not dry_run)
    name = _place(store, forge)
    file, paths = store.top / name, codeowners.owned_paths(wanted, store.prefix, name)
    shown = "../" * store.prefix.count("/") + name
    data = file.read_bytes() if file.is_file() else b""
    start, end = (mark.format(store.prefix and f" {store.prefix}") for mark in (codeowners.START, codeowners.END))
    if not paths and start.encode() not in data:
        return Owners(name, forge, paths, False, [])
    if file.resolve() != file:  # Forges do not follow links, and this one may lead out of the repository.
        raise Invalid([not_a_file(shown)])
    old = decode(data, shown)
    new = with_block(old, start, end, codeowners.block(paths, forge, recorded), shown)
    problems = [] if forge == "gitea" else list(_overriding(new, end, paths, shown))  # Gitea asks every match.
    if new != old and dry_run:
        cause = f"this is out of step with `owners` in {SETTINGS}"
        line = old.count("\n", 0, max(old.find(start), 0)) + 1
        problems.append(Problem(shown, line, cause, "Run `knowledge owners`, and commit both files."))
    elif new != old:
        write_atomically(file, new.encode(json.detect_encoding(data)))
    return Owners(name, forge, paths, new != old and not dry_run, problems, note)


def drift(store: Store) -> list[Problem]:
    """Why CODEOWNERS does not do what the settings say. `validate` adds these to the problems in the settings."""
    try:
        return [] if store.left_out(_NEEDED) else owners(store, dry_run=True).problems
    except Invalid as error:
        return error.problems


def _dialect(store: Store, settings: Settings, *, ask: bool) -> _Dialect:
    """`validate` never asks the remote, so its answer is recorded in the block, where every clone finds it."""
    if (kind := settings["forge"]["kind"]) != "auto":
        return _Dialect({"forgejo": "gitea", "git": "github"}.get(kind, kind))
    for forge in ("gitea", "gitlab"):
        file = store.top / _place(store, forge)
        if file.is_file() and codeowners.is_recorded(file.read_bytes(), forge):
            return _Dialect(forge, recorded=True)
    if (store.top / ".gitea").is_dir():
        return _Dialect("gitea")
    if (store.top / ".gitlab-ci.yml").exists():
        return _Dialect("gitlab")
    return _of_remote(store, settings) if ask else _Dialect("github")


def _of_remote(store: Store, settings: Settings) -> _Dialect:
    from knowledge_lake.review.forges.finding import detected_kind
    from knowledge_lake.review.notes import Notes

    address = address_of(store.git.url_of(settings["remote"]) or "", settings["forge"].get("url"), store.git)
    if address is None:
        return _Dialect("github")
    with suppress(KnowledgeError):  # It cannot be reached.
        if (kind := detected_kind(Notes(store.local_dir), address)) in codeowners.PLACES:
            return _Dialect(kind, recorded=kind != "github")
    note = (
        f"Only GitHub reads this file, and {address.host} did not say what forge it is. "
        f"Set forge.kind in {SETTINGS} to github, gitea, forgejo or gitlab, and run this again."
    )
    return _Dialect("github", note=note)


def _place(store: Store, forge: str) -> str:
    """The file that the forge reads, or would read."""
    places, usual = codeowners.PLACES[forge]
    return next((place for place in places if (store.top / place).exists()), usual)


def _overriding(text: str, end: str, paths: Mapping[str, Sequence[str]], file: str) -> Iterator[Problem]:
    last = text.count("\n", 0, text.index(end)) + 1
    rules = list(codeowners.rules(text))
    section = next((rule.section for rule in reversed(rules) if rule.number < last), "")
    samples = {path: f"{path}a.yaml" if path.endswith("/") else path for path in paths}
    for rule in rules:
        taken = (path for path, sample in samples.items() if rule.matches(sample))
        if rule.number > last and rule.section == section and (path := next(taken, None)):
            cause = f"the last match wins, so this rule takes {path} away from its owners"
            yield Problem(file, rule.number, cause, "Move the rule above the knowledge:owners block.")
