"""Every problem in a store's files, in one run."""

from collections.abc import Iterable
from contextlib import suppress

from knowledge_lake.checks.owners import drift
from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.rules import check_together
from knowledge_lake.store import documents
from knowledge_lake.store.formats import new_field
from knowledge_lake.store.layout import KNOWLEDGE, SETTINGS, kind_of, stem
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.text import decode_loosely
from knowledge_lake.workspace.merging import unseen_words
from knowledge_lake.workspace.validation import check_file
from knowledge_lake.workspace.workspace import Workspace


def validate(workspace: Workspace) -> list[Problem]:
    """The problems in the work tree, or in the commit that the workspace is at."""
    store = workspace.store
    if workspace.past_commit:
        return _check_files(store.contents(store.changes(None, workspace.past_commit, KNOWLEDGE)))

    files = dict(store.work_tree(KNOWLEDGE))
    readable = {path: data for path, data in files.items() if isinstance(data, bytes)}
    merged = unseen_words(store, "HEAD", readable.get)
    return sorted({*_check_files(files.items()), *merged, *drift(store)})


def _check_files(files: Iterable[tuple[str, bytes | Problem | None]]) -> list[Problem]:
    """The problems in and among all the files of a store."""
    problems: list[Problem] = []
    facts: list[Document] = []
    ids, settings = set(), None
    files = [*files]
    if templates := {path: data for path, data in files if kind_of(path) == "template" and isinstance(data, bytes)}:
        from knowledge_lake.templates.loading import compile_together

        compile_together({path: decode_loosely(data) for path, data in templates.items()})
    for path, data in files:
        if kind_of(path) == "fact":
            ids.add(stem(path))
        if isinstance(data, bytes):
            problems += check_file(path, data, facts)
            if path == SETTINGS:
                with suppress(Invalid):
                    settings = documents.read("settings", path, data)
        elif data and kind_of(path):
            problems.append(data)
    if settings and settings.data["format"] < 2:
        for file in (settings, *facts):
            if field := new_field(file.data):
                cause = f"{field} needs format 2, or else older versions leave this file out"
                problems.append(file.problem((field,), cause, f"Set `format: 2` in {SETTINGS}."))
    return sorted({*problems, *check_together(facts, ids)})
