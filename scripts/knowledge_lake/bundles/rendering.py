"""Rendering a bundle, and writing it to a file."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from knowledge_lake import config
from knowledge_lake.bundles.fit import fit
from knowledge_lake.bundles.into import keep_block
from knowledge_lake.bundles.model import Bundle, tokens
from knowledge_lake.bundles.render import Rendered, render
from knowledge_lake.bundles.rule_files import READERS
from knowledge_lake.bundles.variables import Request, Variables
from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.relevance.loaded import Loaded
from knowledge_lake.files import write_atomically
from knowledge_lake.lake.preferring import unblocked
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.templates.loading import ENDING, FOLDER, Templates
from knowledge_lake.workspace.workspace import Workspace

__all__ = ["Request", "bundle", "names", "render_rules", "write_bundle"]


def names(workspace: Workspace) -> list[str]:
    return workspace.read(_templates).names()


def bundle(workspace: Workspace, request: Request) -> Bundle:
    source = workspace.alone() if request.portable else workspace

    def rendered(catalog: Catalog) -> Bundle:
        if unreadable := [p for p in catalog.problems("template") if p.path == FOLDER + request.name + ENDING]:
            raise Invalid(unreadable)
        budget = catalog.settings["budget"] if request.budget is None else request.budget
        rendering = partial(_templates(catalog).render, request.name)
        text, left_out, reasons = fit(rendering, Variables(source, request).sources(), budget)
        return Bundle(request.name, text, tokens(text), left_out, catalog.commit, reasons)

    return source.read(rendered)


def write_bundle(workspace: Workspace, request: Request, file: Path, *, as_block: bool) -> Bundle:
    rendered = bundle(workspace, request._replace(portable=True))
    if as_block:
        keep_block(file, request.name, rendered.text)
    else:
        write_atomically(file, rendered.text.encode())
    return rendered


def render_rules(
    workspace: Workspace, folder: Path, readers: Sequence[str], repo: str | None, budget: int, check: bool
) -> Rendered:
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
    facts = source.read(lambda catalog: unblocked(source, catalog.facts()))

    def finder(text: str) -> Callable[[str], bool]:
        return Loaded("", top, seen=text).has

    return render(source.store, facts, top, readers or READERS, repo=repo, budget=budget, check=check, finder=finder)


def _templates(catalog: Catalog) -> Templates:
    return Templates(catalog.documents("template"))
