"""A proposal merged on trial, and checked without reading the files that it leaves alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError, Problem
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.edits import repeated, successors
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.rules import check_together
from knowledge_lake.review.contents import is_knowledge
from knowledge_lake.review.model import Proposal
from knowledge_lake.store.layout import kind_of, stem
from knowledge_lake.store.repository import Store, TreeFile
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.text.typed import as_name
from knowledge_lake.workspace.merging import merge, unseen_words
from knowledge_lake.workspace.validation import check_file
from knowledge_lake.workspace.workspace import Workspace

Contents = Mapping[str, bytes | Problem | None]


class Trial(NamedTuple):
    """What to write over the trunk's commit, `onto`, and what would be wrong then."""

    onto: str
    files: dict[str, bytes | TreeFile | None]
    problems: list[Problem]
    lines: dict[str, int]  # Where the text starts in each good fact's file.


def trial(workspace: Workspace, proposal: Proposal) -> Trial:
    return workspace.read(lambda catalog: _trial(workspace, catalog, proposal))


def _trial(workspace: Workspace, catalog: Catalog, proposal: Proposal) -> Trial:
    store = workspace.store
    merged = merge(store, proposal.base, proposal.commit, catalog.commit)
    problems = [conflict._replace(mend=_mend(conflict.path)) for conflict in merged.conflicts]
    contents = _knowledge_among(store, merged.files)
    facts: list[Document] = []
    for path, data in contents.items():
        if isinstance(data, Problem):
            problems.append(data)
        elif data is not None:
            problems += check_file(path, data, facts, partial(store.text_at, catalog.commit, path))
    problems += _beside_catalog(catalog, contents, facts)
    merges = "" if proposal.single else store.git("rev-list", "--merges", proposal.commit, f"^{proposal.base}")
    for commit in merges.split():
        problems += unseen_words(store, commit, lambda path: store.read(proposal.commit, path))
    lines = {fact.path: fact.problem(("body",), "", "").line for fact in facts}
    return Trial(catalog.commit, merged.files, sorted(set(problems)), lines)


def _mend(path: str) -> str:
    if kind_of(path) == "fact":  # Once rejected, it could not be proposed again.
        return f"Merge the main branch into its branch, or approve the rest with --without {stem(path)}."
    return "Merge the main branch into its branch, or reject it and propose it anew."


def _knowledge_among(store: Store, files: Mapping[str, bytes | TreeFile | None]) -> Contents:
    contents = dict(store.contents([entry for entry in files.values() if isinstance(entry, TreeFile)]))
    contents |= {path: data for path, data in files.items() if isinstance(data, bytes)}
    return {path: data for path, data in contents.items() if is_knowledge(store, store.prefix + path)}


def _beside_catalog(catalog: Catalog, contents: Contents, facts: Sequence[Document]) -> Iterator[Problem]:
    """What would be wrong between these files, whose good facts are `facts`, and those that the trunk has."""
    paths = [path for path in contents if kind_of(path) == "fact"]
    written = {stem(path) for path in paths if contents[path] is not None}
    for path in paths:
        if stem(path) not in written and held(catalog, stem(path)):
            yield Problem(path, 1, "this deletes a fact", f"Keep the file, and run: knowledge invalidate {stem(path)}")

    linked = {name for fact in facts for link in ("supersedes", "disputes") for name in fact.data.get(link, ())}
    found = (held(catalog, name) for name in written | linked)
    neighbours = [Document(fact.path, fact.fields(), {}) for fact in found if fact and fact.path not in contents]
    known = written | {name for name in linked if name in catalog}
    yield from (problem for problem in check_together([*facts, *neighbours], known) if problem.path in contents)

    yield from _too_late(catalog, facts)
    yield from _past_owners(catalog, contents, facts)
    for fact in facts:
        new = fact.data["id"] not in catalog and not fact.data.get("invalidated_at")
        if new and (old := repeated(catalog, Fact.of(fact.data))) and old.path not in contents:
            yield fact.problem(("body",), f"this repeats the fact {old.id}", "Reject it, or leave it out.")


def _too_late(catalog: Catalog, facts: Sequence[Document]) -> Iterator[Problem]:
    """Two successors of one fact would both be served."""
    leaving = {name for fact in facts for name in fact.data.get("supersedes", ())}
    leaving |= {fact.data["id"] for fact in facts if fact.data.get("invalidated_at")}
    for fact in facts:
        for name in _newly_superseded(catalog, fact):
            rivals = (each for each in successors(catalog, Fact.of(fact.data), name) if each.id not in leaving)
            if rival := next(rivals, None):
                cause = f"{name} has already been superseded by {rival.id}"
                yield fact.problem(("supersedes",), cause, f"Reject this, or have it supersede {rival.id}.")


def _newly_superseded(catalog: Catalog, fact: Document) -> set[str]:
    names = set(fact.data.get("supersedes", ()))
    before = held(catalog, fact.data["id"]) if names else None
    return names - set(before.supersedes if before else ())


def _past_owners(catalog: Catalog, contents: Contents, facts: Sequence[Document]) -> Iterator[Problem]:
    """A forge asks the owners of the files that change, and retiring a fact by a successor changes none of theirs."""
    owners = {
        as_name(topic): [who] if isinstance(who, str) else who for topic, who in catalog.settings["owners"].items()
    }
    asked = [set(owners.get(path.split("/")[1], ())) for path in contents if kind_of(path) == "fact"]
    for fact in facts:
        for name in _newly_superseded(catalog, fact):
            old = held(catalog, name)
            if old and owners.get(old.topic) and not any(each and each <= set(owners[old.topic]) for each in asked):
                cause = f"this retires {old.id}, but the owners of {old.topic} would not be asked"
                yield fact.problem(("supersedes",), cause, f"File it under the topic {old.topic}.")


def held(catalog: Catalog, fact_id: str) -> Fact | None:
    try:
        return catalog.get(fact_id) if fact_id in catalog else None
    except KnowledgeError:  # Its file is bad, which is not this proposal's doing.
        return None
