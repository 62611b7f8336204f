"""Keeping what the index knows of drift up to date, and recording that someone looked."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts import tables
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.diffs import logged
from knowledge_lake.facts.drift.baselines import VERIFIED_COMMIT, not_code
from knowledge_lake.facts.drift.comparing import compare
from knowledge_lake.facts.drift.finding import MOVED, Compared
from knowledge_lake.facts.drift.moves import after_moves
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.stores import OpenStore
from knowledge_lake.store.layout import is_store_file
from knowledge_lake.store.repository import Store
from knowledge_lake.text import one_line, secrets


def notice(layer: OpenStore, *, fetch: bool = False) -> tuple[dict[str, list[Compared]], list[str]]:
    """Compare every served fact with the code, and keep the result for those who are served."""

    def look(catalog: Catalog) -> tuple[Catalog, list[Fact], dict[str, str]]:
        has_code = catalog.settings["checks"]["repos"] or _has_code(layer.store, catalog.commit)
        facts = catalog.tied() if has_code else []
        return catalog, facts, tables.bases(catalog.db, [fact.id for fact in facts])

    catalog, facts, bases = layer.read(look)
    found, notes = compare(layer.store, catalog.commit, catalog.settings, facts, fetch=fetch)
    rows = [(fact.id, bases[fact.id], *_kept(fact, found[fact.id])) for fact in facts if fact.id in found]
    seen = [(name, one.repo, *witness) for name, each in found.items() for one in each for witness in one.witnesses]

    def keep() -> None:
        with layer.index.transaction("IMMEDIATE"):
            tables.keep_drift(layer.index.db, rows, seen)
            layer.index.set_note("compared", catalog.commit)

    layer.index.run(keep)
    return found, notes


def catch_up(layer: OpenStore, *, fully: bool = False) -> None:
    """`notice`, if the code has moved since; with `fully`, also if only facts have. Never fails."""
    with suppress(KnowledgeError):
        old, new = layer.read(lambda catalog: (catalog.compared, catalog.commit))
        if fully or not old or _brings_drift(layer.store, old, new):
            notice(layer)
        else:  # Only facts have changed, and the next read need not ask git again.
            layer.index.run(lambda: layer.index.set_note("same code", new))


def _brings_drift(store: Store, old: str, new: str) -> bool:
    """Whether the code changed, or a fact came that names the commit at which it last held."""
    changes = (_code(store), [f"-G{VERIFIED_COMMIT}", "--", "facts"])
    return any(store.git.maybe("diff-tree", "-r", "--quiet", old, new, *each) is None for each in changes)


def _code(store: Store) -> list[str]:
    return ["--", ":/", *(f":(top,exclude,literal){path}" for path in not_code(store))]


def _has_code(store: Store, commit: str) -> bool:
    """False for a repository that never held more than `init` made."""
    edits = chain(*logged(store.git, "-2", commit, *_code(store)).values())
    return not all(is_store_file(edit.path, store.prefix, not edit.old) for edit in edits)


def _kept(fact: Fact, found: Sequence[Compared]) -> tuple[str, bool, str | None]:
    """How it drifted, in few words, since agents are given them; whether its code is unchanged; and its moved paths."""
    drifts = [drift for each in found for drift in each.drifts]
    reasons = [one_line(secrets.mask(drift.reason), 160) for drift in drifts if drift.kind != MOVED]
    more = [f"and {len(reasons) - 2} more"] if reasons[2:] else []
    unchanged = {each.unchanged for each in found if each.unchanged or each.witnesses or each.drifts} == {True}
    paths = [after_moves(pattern, drifts) for pattern in fact.paths]
    moved = None if paths == [*fact.paths] else json.dumps([*fact.paths, *paths])
    return ", ".join(reasons[:2] + more), unchanged, moved


def verification(store: Store, catalog: Catalog, facts: Sequence[Fact]) -> dict[str, dict[str, object]]:
    """The fields to set in each fact that someone has just found true. A day cannot tell two commits apart."""
    doubtful = [fact for fact in facts if fact.drift or fact.last_verified_at >= catalog.today]
    found, _ = compare(store, catalog.commit, catalog.settings, doubtful, fetch=False) if doubtful else ({}, [])
    fields: dict[str, dict[str, object]] = {}
    for fact in facts:
        fields[fact.id] = {"last_verified_at": str(catalog.today)} if fact.last_verified_at < catalog.today else {}
        if commits := [one.commit for one in found.get(fact.id, ()) for drift in one.drifts if drift.kind != MOVED]:
            fields[fact.id]["extra"] = {**(fact.extra or {}), VERIFIED_COMMIT: commits[0]}
    return fields
