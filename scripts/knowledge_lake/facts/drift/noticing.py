"""Keeping what the index knows of drift up to date, and recording that someone looked."""

from collections.abc import Sequence
from contextlib import suppress

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts import tables
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.drift.baselines import VERIFIED_COMMIT, not_code
from knowledge_lake.facts.drift.comparing import Compared, compare
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.stores import OpenStore
from knowledge_lake.store.layout import is_store_file
from knowledge_lake.store.repository import Store
from knowledge_lake.text import one_line, secrets


def notice(layer: OpenStore, *, fetch: bool = False) -> tuple[dict[str, list[Compared]], list[str]]:
    """Compare every served fact with the code, and keep the result for those who are served."""

    def look(catalog: Catalog) -> tuple[Catalog, list[Fact], dict[str, str]]:
        if not (catalog.settings["checks"]["repos"] or _has_code(layer.store, catalog.commit)):
            return catalog, [], {}
        return catalog, catalog.tied(), dict(catalog.db.execute(f"SELECT id, {tables.BASIS} FROM facts"))

    catalog, facts, bases = layer.read(look)
    found, notes = compare(layer.store, catalog.commit, catalog.settings, facts, fetch=fetch)
    rows = [(name, bases[name], summary(each), _unchanged(each)) for name, each in found.items()]
    seen = [(name, one.repo, *witness) for name, each in found.items() for one in each for witness in one.witnesses]

    def keep() -> None:
        with layer.index.transaction("IMMEDIATE"):
            db = layer.index.db
            db.execute("DELETE FROM drift")
            db.execute("DELETE FROM witnesses")
            db.executemany("INSERT INTO drift VALUES (?, ?, ?, ?)", rows)
            db.executemany("INSERT INTO witnesses VALUES (?, ?, ?, ?, ?, ?, ?)", seen)
            tables.forget_drift(db, found)  # Of facts that were verified meanwhile.
            layer.index.set_note("compared", catalog.commit)

    layer.index.run(keep)
    return found, notes


def catch_up(layer: OpenStore, *, fully: bool = False) -> None:
    """`notice`, if the code has moved since; with `fully`, also if only facts have. Never fails."""
    with suppress(KnowledgeError):
        old, new = layer.read(lambda catalog: (catalog.compared, catalog.commit))
        if fully or not old or layer.store.git.maybe("diff-tree", "--quiet", old, new, *_code(layer.store)) is None:
            notice(layer)
        else:  # Only facts have changed, and the next read need not ask git again.
            layer.index.run(lambda: layer.index.set_note("same code", new))


def _code(store: Store) -> list[str]:
    return ["-r", "--", ":/", *(f":(top,exclude,literal){path}" for path in not_code(store))]


def _has_code(store: Store, commit: str) -> bool:
    """False for a repository that never held more than `init` made."""
    plain = ("--format=", "--name-status", "--no-renames", "--no-relative", "--no-show-signature", "--root", "-z")
    fields = store.git("log", "-2", *plain, commit, *_code(store)).split("\0")
    changes = zip(fields[::2], fields[1::2], strict=False)
    return not all(is_store_file(path, store.prefix, status.strip() == "A") for status, path in changes)


def summary(found: Sequence[Compared]) -> str:
    """Short, since agents are given it with the fact."""
    reasons = [drift.reason for each in found for drift in each.drifts]
    more = f", and {len(reasons) - 2} more" if reasons[2:] else ""
    return ", ".join(one_line(secrets.mask(reason), 160) for reason in reasons[:2]) + more


def _unchanged(found: Sequence[Compared]) -> bool:
    return {each.unchanged for each in found if each.unchanged or each.witnesses or each.drifts} == {True}


def verification(store: Store, catalog: Catalog, facts: Sequence[Fact]) -> dict[str, dict[str, object]]:
    """The fields to set in each fact that someone has just found true. A day cannot tell two commits apart."""
    doubtful = [fact for fact in facts if fact.drift or fact.last_verified_at >= catalog.today]
    found, _ = compare(store, catalog.commit, catalog.settings, doubtful, fetch=False) if doubtful else ({}, [])
    fields: dict[str, dict[str, object]] = {}
    for fact in facts:
        fields[fact.id] = {"last_verified_at": str(catalog.today)} if fact.last_verified_at < catalog.today else {}
        if commit := next((each.commit for each in found.get(fact.id, ()) if each.drifts), None):
            fields[fact.id]["extra"] = {**(fact.extra or {}), VERIFIED_COMMIT: commit}
    return fields
