"""The problems in one file of a store."""

from collections.abc import Callable, Iterator

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.files import read_fact
from knowledge_lake.store.documents import not_secret, read
from knowledge_lake.store.lake_files import read_log
from knowledge_lake.store.lake_identity import Identity
from knowledge_lake.store.layout import kind_of
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.text import decode, secrets

_LAKE = "entities.yaml, topics.yaml, sources.yaml, preferences/, identity/, drafts/ and templates/"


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
        elif kind == "log":
            read_log(path, data)
        elif kind == "identity":
            Identity.of(read(kind, path, data).data, path)
        else:
            read(kind, path, data)
    except Invalid as error:
        yield from error.problems


def secret_problems(path: str, text: str, earlier: Callable[[], str]) -> list[Problem]:
    mend = "Leave it out, and revoke it if it was ever shared."
    if kind_of(path) == "fact":
        mend += " If it is none, a person can list that text under not_secret."
    found = secrets.find(text, earlier, not_secret(path, text))
    return [Problem(path, secret.line, f"this holds a secret ({secret.kind})", mend) for secret in found]
