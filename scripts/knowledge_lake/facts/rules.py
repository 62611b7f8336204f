"""What makes a fact valid beyond its schema, alone and among others."""

import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import count

from knowledge_lake.errors import Problem
from knowledge_lake.facts.model import path_of
from knowledge_lake.store.layout import stem
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.text import canonical, slug
from knowledge_lake.text.typed import as_name

_ID_LENGTH = 48


def check_fact(fact: Document) -> Iterator[Problem]:
    data = fact.data
    home = f"Change one of them, or move the file to {path_of(data['topic'], data['id'])}."
    if as_name(stem(fact.path)) != data["id"]:
        yield fact.problem(("id",), f"id is {data['id']}, which is not the file's name", home)
    if as_name(fact.path.rpartition("/")[0]) != f"facts/{data['topic']}":
        yield fact.problem(("topic",), f"topic is {data['topic']}, which is not the file's folder", home)
    start = "valid_from" if data.get("valid_from") else "learned_at"
    if data.get("valid_until") and data["valid_until"] < data[start]:
        mend = "Choose a later date, or null if the fact never expires."
        yield fact.problem(("valid_until",), f"valid_until is before {start} ({data[start]})", mend)
    if data.get("invalidation_reason") and not data.get("invalidated_at"):
        mend = "Set invalidated_at to the day it was found wrong, or remove the reason."
        yield fact.problem(("invalidation_reason",), "there is an invalidation_reason but no invalidated_at", mend)
    for link in ("supersedes", "disputes"):
        if data["id"] in data.get(link, ()):
            yield fact.problem((link,), f"the fact {link} itself", "Name the other fact.")


def check_links(fact: Document, known: Container[str]) -> Iterator[Problem]:
    for link in ("supersedes", "disputes"):
        for target in fact.data.get(link, ()):
            if target not in known:
                cause = f"{link} names {target}, and there is no such fact"
                yield fact.problem((link,), cause, "Find its id with `knowledge search`.")


def check_together(facts: Sequence[Document], known: Container[str]) -> Iterator[Problem]:
    """`known` also has the ids of files that could not be read, which are reported on their own."""
    by_id = defaultdict(list)
    for fact in facts:
        by_id[fact.data["id"]].append(fact)
    for fact in facts:
        yield from check_links(fact, known)
        if others := [twin.path for twin in by_id[fact.data["id"]] if twin is not fact]:
            yield fact.problem(("id",), *shared_id(others[0]))
        for target in fact.data.get("supersedes", ()):
            if any(fact.data["id"] in other.data.get("supersedes", ()) for other in by_id.get(target, ())):
                cause = f"this and {target} supersede each other, so neither is served"
                yield fact.problem(("supersedes",), cause, "Remove `supersedes` from the older one.")


def shared_id(other: str) -> tuple[str, str]:
    return f"{other} has the same id, so neither is served", "Give one of them another id and file name."


def new_id(body: str, taken: Container[str]) -> str:
    """A readable id, which two clones give to two texts only if they read alike."""
    words = slug(body)
    if len(words) > _ID_LENGTH or not body.isascii() or not words or any(sign in body for sign in "+#<>=!%$"):
        start = words if len(words) <= _ID_LENGTH - 7 else words[: _ID_LENGTH - 6].rpartition("-")[0]
        words = f"{start or 'fact'}-{zlib.crc32(canonical(body).encode(errors='replace')) >> 8:06x}"
    return next(name for number in count(1) if (name := words if number == 1 else f"{words}-{number}") not in taken)
