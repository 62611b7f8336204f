"""Rendering a bundle, and writing it to a file."""

from functools import partial
from pathlib import Path

from knowledge_lake.bundles.fit import fit
from knowledge_lake.bundles.into import keep_block
from knowledge_lake.bundles.model import Bundle, tokens
from knowledge_lake.bundles.variables import Request, Variables
from knowledge_lake.errors import Invalid
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.files import write_atomically
from knowledge_lake.templates.loading import ENDING, FOLDER, Templates
from knowledge_lake.workspace.workspace import Workspace

__all__ = ["Request", "bundle", "names", "write_bundle"]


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


def _templates(catalog: Catalog) -> Templates:
    return Templates(catalog.documents("template"))
