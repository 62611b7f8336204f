"""Rendering a bundle, and writing it to a file."""

from datetime import datetime
from functools import partial
from pathlib import Path

from knowledge_lake.bundles.fit import fit
from knowledge_lake.bundles.into import keep_block
from knowledge_lake.bundles.model import Bundle, Reason, Request, tokens
from knowledge_lake.bundles.variables import Variables
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.gathering import notice_drift
from knowledge_lake.files import write_atomically
from knowledge_lake.store.repository import Store
from knowledge_lake.templates.confined import confined
from knowledge_lake.templates.loading import ENDING, FOLDER, Templates, problem
from knowledge_lake.templates.sandbox import TooMuch
from knowledge_lake.workspace.workspace import Workspace

__all__ = ["Request", "bundle", "guarded", "names", "write_bundle"]
_SECONDS = 30


def names(workspace: Workspace) -> list[str]:
    return workspace.read(lambda catalog: Templates(catalog.documents("template")).names())


def bundle(workspace: Workspace, request: Request) -> Bundle:
    source = workspace.alone() if request.portable else workspace

    def rendered(catalog: Catalog) -> Bundle:
        if unreadable := [p for p in catalog.problems("template") if p.path == FOLDER + request.name + ENDING]:
            raise Invalid(unreadable)
        budget = catalog.settings["budget"] if request.budget is None else request.budget
        rendering = partial(Templates(catalog.documents("template")).render, request.name)
        text, left_out, reasons = fit(rendering, Variables(source, request).sources(), budget)
        return Bundle(request.name, text, tokens(text), left_out, catalog.commit, reasons)

    return source.read(rendered)


def guarded(workspace: Workspace, request: Request) -> Bundle:
    """`bundle`, in a process with limited memory at a commit whose templates are not the main branch's."""
    notice_drift(workspace, fully=request.portable)  # A written bundle is the same in every clone.
    store, commit = workspace.store, workspace.past_commit
    changed = store.changes(Workspace(store, layered=False).trunk.commit, commit, [FOLDER]) if commit else []
    if not changed:
        return bundle(workspace, request)
    try:
        made = confined(_SECONDS, _bundle_at, store.root, commit, workspace.now(), request)
    except TooMuch as error:
        raise Invalid([problem(changed[0].path, error)]) from None
    if isinstance(made, dict):
        raise Invalid(map(Problem._make, made["problems"])) if made["problems"] else KnowledgeError(made["error"])
    return Bundle(*made)._replace(explanation=[*map(Reason._make, made[-1])])


def _bundle_at(root: Path, commit: str, now: datetime, request: Request) -> Bundle | dict[str, object]:
    try:
        return bundle(Workspace(Store(root), clock=lambda: now, layered=False).at(commit), request)
    except KnowledgeError as error:
        return {"error": str(error), "problems": error.problems if isinstance(error, Invalid) else []}


def write_bundle(workspace: Workspace, request: Request, file: Path, *, as_block: bool) -> Bundle:
    rendered = guarded(workspace, request._replace(portable=True))
    if as_block:
        keep_block(file, request.name, rendered.text)
    else:
        write_atomically(file, rendered.text.encode())
    return rendered
