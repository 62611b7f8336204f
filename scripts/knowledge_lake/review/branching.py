"""Making a proposal's branch, and adding to it."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.facts.files import draft, file_of
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.rules import new_id
from knowledge_lake.review.contents import CONFLICT, EDIT, TRAILER
from knowledge_lake.review.markup import defused
from knowledge_lake.review.model import Edits, Proposal
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.records import EndedIds, fact_ids
from knowledge_lake.store import commits
from knowledge_lake.store.changes import Change
from knowledge_lake.store.layout import FILE_LIMIT, KNOWLEDGE, kind_of, stem
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text import slug
from knowledge_lake.workspace.committing import commit_of
from knowledge_lake.workspace.unpushed import start_with
from knowledge_lake.workspace.workspace import Workspace

_BRANCHABLE = re.compile(r"(?!.*(\.\.|\.lock$|\.$))\w[\w.-]*")


def branch(queue: Queue, change: Change, conflicts: Sequence[str] = (), *, held: bool = False) -> Proposal:
    """Call it under the store's lock. The proposal's id is the change's name, numbered if that is taken."""
    workspace, name = queue.workspace, _free_name(queue, change)
    trailers = [f"{TRAILER}: {name}", *(f"{CONFLICT}: {fact_id}" for fact_id in conflicts)]
    message = "\n".join([defused(change.message.strip()), "", *trailers])
    commit = commit_of(workspace, change._replace(message=message), _starting_point(workspace, change))
    ref = (queue.refs.held if held else queue.refs.local) + name
    where = ref.removeprefix("refs/").removeprefix("heads/")
    proposal = queue.summaries.of([commit])[commit].proposal(name, commit, where)
    if not proposal.files:
        raise KnowledgeError(f"There is nothing to propose: {workspace.trunk.name} has all of it.")
    queue.git("update-ref", ref, commit, "")
    return proposal._replace(branch=queue.branches + name, held=held, ours=True)


def holds(store: Store, proposal: Proposal, change: Change) -> bool:
    """Whether a proposal makes exactly this change."""
    if proposal.outside or set(proposal.files) != set(change.files):
        return False
    names = (f"{proposal.commit}:{store.prefix}{path}" for path in change.files)
    return list(store.git.blobs(names, limit=FILE_LIMIT)) == list(change.files.values())


def with_edits(queue: Queue, proposal: Proposal, edits: Edits) -> Proposal:
    """The proposal as edited, in a commit that is on no branch yet."""
    if not proposal.branch or (proposal.number and not proposal.ours):
        raise KnowledgeError(f"{proposal.id} was written or changed by hand. Edit it there: {proposal.where}")
    used = fact_ids([each for each in queue.pending() if each.id != proposal.id])
    files = _edited_files(queue.workspace, proposal, edits, used)
    message = f"Edit {proposal.id} in review\n\n{EDIT}: {proposal.id}"
    commit = commit_of(queue.workspace, Change(message, files), proposal.commit)
    if proposal.held and proposal.ours:  # One commit, or what was taken out would still leave in its history.
        left = {entry.path: entry for entry in queue.store.changes(proposal.base, commit)}
        message = f"{proposal.title}\n\n{TRAILER}: {proposal.id}"
        commit = commits.build(queue.store, left, message, [proposal.base], proposal.created_at)
    return queue.summaries.of([commit])[commit].proposal(proposal.id, commit, proposal.where)


def keep_edits(queue: Queue, proposal: Proposal, edited: Proposal) -> Proposal:
    """Put them on its branch, and record what they leave out. Returns the proposal as it is now pending."""
    with queue.store.lock():
        # The edits of someone's own branch are kept beside it.
        queue.move(proposal._replace(held=proposal.held or not proposal.ours), edited.commit)
        queue.rejections.leave_out(proposal.claims_not_in(edited.facts))
        for now in queue.pending(proposal.id):
            return now
    raise NotFound(f"{proposal.id} is no longer pending.")


class Taken:
    """The ids that are in any of these."""

    def __init__(self, *parts: Container[str]) -> None:
        self._parts = parts

    def __contains__(self, name: object) -> bool:
        return any(name in part for part in self._parts)


def _free_name(queue: Queue, change: Change) -> str:
    wanted = change.name or change.message.partition("\n")[0]
    start = wanted if _BRANCHABLE.fullmatch(wanted) else slug(wanted)[:60].strip("-") or "change"
    branches = {name.partition("/")[0] for folder in queue.refs.of_proposals() for name in queue.refs.under(folder)}
    taken = Taken(branches, EndedIds(queue))
    name, number = start, 1
    while name in taken:
        number += 1
        name = f"{start}-{number}"
    return name


def edited_facts(workspace: Workspace, proposal: Proposal, edits: Edits, used: set[str]) -> dict[str, Fact | None]:
    """What each edited fact would become, by its present id. Raises Invalid for a bad field."""
    facts = {fact.id: fact for fact in proposal.facts}
    if unknown := [fact_id for fact_id in edits if fact_id not in facts]:
        raise NotFound(f"{proposal.id} has no fact with the id {unknown[0]!r}.")
    edited: dict[str, Fact | None] = {}
    taken = used | set(facts)
    for fact_id, fields in edits.items():
        old = facts[fact_id]
        if fields is None:
            edited[fact_id] = None
        elif proposal.actions[old.id] == "add":
            new = edited[fact_id] = _redrafted(workspace, old, fields, taken - {old.id})
            taken.add(new.id)
        else:
            edited[fact_id] = draft({**old.fields(), **fields})
    return edited


def _edited_files(workspace: Workspace, proposal: Proposal, edits: Edits, used: set[str]) -> dict[str, bytes | None]:
    store, facts = workspace.store, {fact.id: fact for fact in proposal.facts}
    edited = edited_facts(workspace, proposal, edits, used)
    if sum(new is None for new in edited.values()) == len(proposal.files):
        raise KnowledgeError(f"That would leave nothing of {proposal.id}. Reject it instead.")
    files: dict[str, bytes | None] = {}
    for fact_id, new in edited.items():
        old = facts[fact_id]
        if new is None:
            files |= {path: store.read(proposal.base, path) for path in proposal.files if _is_of(path, old)}
        elif proposal.actions[fact_id] == "add":
            files |= {old.path: None, new.path: file_of(new)}
        else:
            data, typed = store.read(proposal.commit, old.path) or b"", new.fields()
            files[old.path] = edit(data, {name: typed.get(name) for name in edits[fact_id] or ()})
    return files


def _is_of(path: str, fact: Fact) -> bool:
    """A fact that moves to another topic has two files."""
    return kind_of(path) == "fact" and stem(path) == stem(fact.path)


def _redrafted(workspace: Workspace, old: Fact, fields: Mapping[str, Any], taken: set[str]) -> Fact:
    new = draft({**old.fields(), **fields})
    if new.body == old.body or old.id != new_id(old.body, ()):
        return new
    # An id that was made of the old words would mislead.
    free = workspace.read(lambda catalog: new_id(new.body, Taken(catalog, taken)))
    return draft(new.fields() | {"id": free})


def _starting_point(workspace: Workspace, change: Change) -> str:
    """The remote's tip, unless the change builds on unpushed work; it is then held back until that is pushed."""
    trunk, store = workspace.trunk, workspace.store
    if trunk.tracking is None or trunk.tracking == trunk.commit:
        return trunk.commit
    unpushed = {entry.path for entry in store.changes(trunk.tracking, trunk.commit, KNOWLEDGE)}
    links = [data for data in change.files.values() if data and (b"supersedes:" in data or b"disputes:" in data)]
    needed = {path for path in unpushed if path in change.files or any(stem(path).encode() in data for data in links)}
    return start_with(store, trunk, needed)
