"""From a file on disk or a command to a store's facts."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.gathering import ranked
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.relevance.ranking import IsHere, Judged, Work, judge
from knowledge_lake.store.checkouts import shared_git_dir, top_of
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Settings
from knowledge_lake.text import LOOKED_AT, start_of

if TYPE_CHECKING:
    from knowledge_lake.facts.stores import OpenStore

_FILES_PER_CALL = 5


def at_work(
    workspace: "OpenStore",
    folder: Path,
    files: Sequence[str],
    work: Work,
    *,
    bar: float,
    command: str = "",
    failure: str = "",
) -> list[Fact]:
    """The facts that score at least `bar` for the files or for a command that was run in `folder`, best first."""

    def rank(layer: "OpenStore", catalog: Catalog) -> list[Fact]:
        judged = [each for file in files[:_FILES_PER_CALL] for each in for_file(layer.store, catalog, Path(file), work)]
        judged += _for_command(layer.store, catalog, folder, command, failure) if command else []
        scores = {each.id: each.score for each in sorted(judged) if each.score >= bar}
        facts = [fact._replace(score=scores[fact.id]) for fact in catalog.served(scores)] if scores else []
        return sorted(facts, key=lambda fact: -fact.score)

    return ranked(workspace, rank, folder)


def for_file(store: Store, catalog: Catalog, file: Path, work: Work) -> list[Judged]:
    """The facts that apply to a file or name it or its code, best first. Without a `work.text`, the file is read."""
    file = file.absolute().parent.resolve() / file.name
    top = top_of(file.parent)
    if top is None or file.is_relative_to(store.root / "facts"):
        return []
    text = start_of(file) if work.text is None else work.text[:LOOKED_AT]
    name = file.relative_to(top).as_posix().encode(errors="replace").decode()
    return judge(catalog, name, work._replace(text=text), _is_here(top, store, catalog))


def _for_command(store: Store, catalog: Catalog, folder: Path, command: str, failure: str) -> list[Judged]:
    """The facts that name a command that was run in `folder`, or the error that it ended with."""
    from knowledge_lake.facts.relevance import commands

    folder = folder.resolve()
    top = top_of(folder) or folder
    inside = "".join(f"{part}/" for part in folder.relative_to(top).parts)
    return commands.judge(catalog, inside, command, failure, _is_here(top, store, catalog))


def _is_here(top: Path, store: Store, catalog: Catalog) -> IsHere:
    return cache(lambda repo: is_about(repo, top, store, catalog.settings))


def is_about(repo: str | None, top: Path, store: Store, settings: Settings) -> bool:
    """Whether a fact with this `repo` is about the checkout at `top`. In a store of its own, none means any."""
    if repo is None and (not store.prefix or top == store.top or shared_git_dir(top) == store.git_dir):
        return True
    from knowledge_lake.facts.checks.repos import Repos, is_called, is_same

    place = Repos(store, settings).place(repo)
    return is_same(top, place.where) if place else is_called(top, repo or "")
