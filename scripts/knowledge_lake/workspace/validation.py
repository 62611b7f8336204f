"""Every problem in a store's files, in one run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.files import read_fact
from knowledge_lake.facts.rules import check_together
from knowledge_lake.store import documents
from knowledge_lake.store.documents import not_secret
from knowledge_lake.store.formats import new_field
from knowledge_lake.store.lake_files import check_lake_file
from knowledge_lake.store.layout import KNOWLEDGE, SETTINGS, kind_of, stem
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.text import decode, secrets
from knowledge_lake.workspace.workspace import Workspace

_LAKE = "entities.yaml, topics.yaml, sources.yaml, preferences/, identity/, drafts/ and templates/"


def validate(workspace: Workspace) -> list[Problem]:
    """The problems in the work tree, or in the commit that the workspace is at."""
    store = workspace.store
    if workspace.pinned:
        return _check_files(store.contents(store.changes(None, workspace.pinned, KNOWLEDGE)))
    from knowledge_lake.checks.owners import drift
    from knowledge_lake.workspace.merging import unseen_words

    files = dict(store.work_tree(KNOWLEDGE))
    readable = {path: data for path, data in files.items() if isinstance(data, bytes)}
    merged = unseen_words(store, "HEAD", readable.get)
    return sorted({*_check_files(files.items()), *merged, *drift(store)})


def _check_files(files: Iterable[tuple[str, bytes | Problem | None]]) -> list[Problem]:
    """The problems in and among all the files of a store."""
    problems: list[Problem] = []
    facts: list[Document] = []
    ids, settings = set(), None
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


def check_file(
    path: str, data: bytes, facts: list[Document] | None = None, earlier: Callable[[], str] = str
) -> Iterator[Problem]:
    """The problems in one file. If it is a good fact, it is added to `facts`.

    A secret that its `earlier` text had is none of them: refusing it would only stop the fact from being retired.
    """
    try:
        kind = kind_of(path)
        if kind is None:
            if path.lower().endswith((".yaml", ".yml")) and "/." not in path:
                yield Problem(path, 1, "nothing reads a file at this path", f"The lake has {_LAKE}.")
            return
        text = decode(data, path)
        if found := secret_problems(path, text, earlier):
            yield from found  # Alone, since other messages quote the values that they are about.
        elif kind == "template":
            from knowledge_lake.templates.loading import check_template

            yield from check_template(path, text)
        elif kind == "fact":
            fact = read_fact(path, data)
            if facts is not None:
                facts.append(fact)
        else:
            check_lake_file(kind, path, data)
    except Invalid as error:
        yield from error.problems


def secret_problems(path: str, text: str, earlier: Callable[[], str]) -> list[Problem]:
    mend = "Leave it out, and revoke it if it was ever shared."
    if kind_of(path) == "fact":
        mend += " If it is none, a person can list that text under not_secret."
    found = secrets.find(text, earlier, not_secret(path, text))
    return [Problem(path, secret.line, f"this holds a secret ({secret.kind})", mend) for secret in found]
