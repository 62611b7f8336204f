"""Facts from a store and its layers together, with each dispute kept whole."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.checkouts import top_of

if TYPE_CHECKING:
    from knowledge_lake.facts.stores import OpenStore, T


def gather(workspace: "OpenStore", read: "Callable[[OpenStore, Catalog], list[Fact]]") -> list[Fact]:
    """Facts from each store, marked with their origin if there are several. No store hides another's facts."""
    answers = ask_each(workspace, read)
    if len(answers) == 1:
        return answers[0][2]
    found: dict[tuple[str, str], Fact] = {}
    for _, origin, facts in answers:
        for fact in facts:
            named = fact._replace(origin=origin, marks=[*fact.marks, f"from {origin}"])
            found.setdefault((fact.id, fact.body), named)
    return [*found.values()]


def notice_drift(workspace: "OpenStore", *, fully: bool = False) -> None:
    """Bring each store's marks up to date if its code has moved. That runs git, so hooks never call it."""
    if workspace.index.run(lambda: workspace.index.db.in_transaction):
        return  # Inside another read, whose view must stay as it is.

    def is_due(layer: "OpenStore", catalog: Catalog) -> bool:
        if layer.past_commit or not catalog.may_have_drifted:
            return False
        return fully or layer.index.note("same code") != catalog.commit

    for layer, _, due in ask_each(workspace, is_due):
        if due:
            from knowledge_lake.facts.drift.noticing import catch_up

            catch_up(layer, fully=fully)


def ask_each(workspace: "OpenStore", read: "Callable[[OpenStore, Catalog], T]") -> "list[tuple[OpenStore, str, T]]":
    """The answer of this store and then of each layer, with a name that tells that store from the others."""

    def answer(layer: "OpenStore", catalog: Catalog) -> "tuple[OpenStore, str, T]":
        return layer, catalog.settings["name"], read(layer, catalog)

    # Both for one look at the trunk.
    first, stack = workspace.read(lambda catalog: (answer(workspace, catalog), workspace.stack))
    answers = [first, *(layer.read(partial(answer, layer)) for layer in stack if layer is not workspace)]
    names = [name for _, name, _ in answers]
    return [
        (layer, name if names.count(name) == 1 else "/".join(layer.store.root.parts[-2:]), found)
        for layer, name, found in answers
    ]


def ranked(
    workspace: "OpenStore",
    rank: "Callable[[OpenStore, Catalog], list[Fact]]",
    checkout: Path | None,
    *,
    ask_git: bool = False,
) -> list[Fact]:
    """Each store's scored facts with their rivals, best first. Those that `checkout` outdates or refutes say so.

    A hook must not `ask_git` where a symbol has gone.
    """

    def best(layer: "OpenStore", catalog: Catalog) -> list[Fact]:
        facts = _with_rivals(rank(layer, catalog), catalog)
        if not checkout or layer.past_commit:
            return facts
        if any(fact.checks for fact in facts):
            from knowledge_lake.facts.checks.marks import marked

            facts = marked(facts, layer.store, catalog.settings, checkout, layer.index_dir / "verdicts")
        if any(_is_doubtful(fact, catalog, checkout) for fact in facts):
            from knowledge_lake.facts.drift import on_disk

            facts = on_disk.marked(facts, layer.store, catalog, checkout, ask_git=ask_git)
        return facts

    return sorted(gather(workspace, best), key=lambda fact: -fact.score)


def _is_doubtful(fact: Fact, catalog: Catalog, checkout: Path) -> bool:
    """False while the checkout has the fact's files as the trunk does, which spares most hooks a closer look."""
    files = catalog.db.execute("SELECT DISTINCT file, checksum FROM witnesses WHERE id = ?", [fact.id])
    try:
        for file, checksum in files:
            path = (top_of(checkout.resolve()) or checkout) / file
            if not path.exists() or (checksum is not None and zlib.crc32(path.read_bytes()) != checksum):
                return True
    except OSError:
        return True
    return any(mark.startswith(("drifted", "check failed")) for mark in fact.marks)


def _with_rivals(hits: list[Fact], catalog: Catalog) -> list[Fact]:
    """Each hit, and straight after it the other sides of its dispute, with its score."""
    facts: dict[str, Fact] = {}
    for hit in hits:
        sides = [hit]
        for side in sides:
            if side.id not in facts:
                facts[side.id] = side._replace(score=hit.score)
                sides += catalog.served(side.rivals) if side.rivals else []
    return [*facts.values()]


def sides_together(facts: Sequence[Fact]) -> list[list[Fact]]:
    """Ranked facts in the groups that must never be parted: the sides of one dispute, or a fact alone."""
    groups: list[list[Fact]] = []
    for fact in facts:
        if groups and any(side.origin == fact.origin and side.id in fact.rivals for side in groups[-1]):
            groups[-1].append(fact)
        else:
            groups.append([fact])
    return groups


def whole_disputes(facts: Sequence[Fact], limit: int) -> list[Fact]:
    """The best `limit` facts, with each dispute whole or left out. Only one that ranks first may exceed the limit."""
    kept: list[Fact] = []
    for group in sides_together(facts):
        if not kept or len(kept) + len(group) <= limit:
            kept += group
    return kept
