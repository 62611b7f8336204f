"""Proposing the facts that a repository states about itself."""

import json
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.checks.gather import claims
from knowledge_lake.checks.gather.model import Candidate, Sources
from knowledge_lake.errors import Invalid, KnowledgeError, NotFound
from knowledge_lake.facts.catalog import Catalog, Where
from knowledge_lake.facts.checks.reach import open_tree
from knowledge_lake.facts.checks.repos import Repos, Repository, is_same
from knowledge_lake.facts.checks.trees import Commit
from knowledge_lake.facts.files import draft, file_of
from knowledge_lake.facts.model import GATHERED, Fact
from knowledge_lake.facts.rules import new_id
from knowledge_lake.review.branching import Taken
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.store.changes import Change
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.text import canonical, counted, one_line, slug
from knowledge_lake.workspace.workspace import Workspace


class Offer(NamedTuple):
    id: str
    where: str


class Gathered(NamedTuple):
    """The new `facts`, the proposals that hold them, and how many others were already known, pending or rejected."""

    repo: str
    facts: list[Fact]
    proposals: list[Offer]
    known: int
    notes: list[str]


def gather(workspace: Workspace, repo: str, *, each: bool, dry_run: bool) -> Gathered:
    proposals = Proposals(workspace)
    sources, field, notes = _open(workspace, repo)
    found = list(claims(sources))
    for reason in dict.fromkeys(sources.skipped.values()):
        notes.append(f"Skipped {', '.join(path for path, why in sources.skipped.items() if why == reason)}: {reason}.")
    if not dry_run and (outdated := proposals.refresh()):
        notes.append(outdated)
    with workspace.store.lock():  # Or two runs at once would both find nothing pending.
        known = workspace.read(lambda catalog: _alike(catalog, found))
        known += [fact for proposal in proposals.pending() for fact in proposal.facts]
        new = _new(found, known, field, proposals.known_among(claim.body for claim in found))
        facts, skipped = workspace.read(lambda catalog: _drafted(catalog, known, new, sources, field))
        batches = [[fact] for fact in facts] if each else [facts]
        queued = [proposals.queue(_change(batch, sources.name)) for batch in batches if batch and not dry_run]
    made = [proposals.deliver(proposal) for proposal in queued]
    notes += [*skipped, *dict.fromkeys(proposal.note for proposal in made if proposal.note)]
    return Gathered(sources.name, facts, [Offer(one.id, one.where) for one in made], len(found) - len(new), notes)


def _open(workspace: Workspace, repo: str) -> tuple[Sources, str | None, list[str]]:
    """The repository, the `repo` field of its facts, and what the user must still do for their checks to run."""
    store, trunk = workspace.store, workspace.trunk
    repos = Repos(store, trunk.settings)
    place = repos.place(repo) or _whole(Repository.of(repo, Path.cwd()))
    if isinstance(place.where, Path) and not any(place.where.glob("*")):
        raise NotFound(f"{place.where} is missing or empty. Give a folder, a git URL or a name under checks.repos.")
    if not place.branch and is_same(place.where, store.top):
        name = store.top.name if store.prefix else trunk.settings["name"]
        return Sources(Commit(store.git, trunk.commit), name), None, []
    same = (name for name, at in repos.listed.items() if is_same(at.where, place.where) and at.branch == place.branch)
    listed = repo if repo in repos.listed else next(same, None)
    name = listed or str(place.where).rstrip("/").replace(":", "/").rpartition("/")[2].removesuffix(".git")
    if not listed and repos.place(name):
        raise KnowledgeError(f"The name {name} already means another repository. List this one under checks.repos.")
    unlisted = f"Their checks stay unknown until {SETTINGS} lists {name} under checks.repos, with its folder or URL."
    return Sources(open_tree(place, store.local_dir / "repos"), name), name, [] if listed else [unlisted]


def _whole(place: Repository) -> Repository:
    """A tracked folder stands for its repository; an unpacked archive inside one stands for itself."""
    if isinstance(place.where, Path) and place.where.is_dir() and (top := top_of(place.where)):
        return place._replace(where=top) if Git(place.where).maybe("ls-files") else place
    return place


def _alike(catalog: Catalog, found: list[Candidate]) -> list[Fact]:
    """The facts, of any status, that a claim might repeat or replace."""
    topics = {claim.topic for claim in found}
    filed = (fact for topic in topics for fact in catalog.facts(Where(topic)))
    return [*catalog.having("checks"), *filed, *(fact for claim in found for fact in catalog.repeats(claim.body))]


def _new(found: list[Candidate], known: list[Fact], repo: str | None, decided: Container[str]) -> list[Candidate]:
    """A reviewer may have reworded a fact, so its checks identify it as well as its words."""
    words = {canonical(fact.body) for fact in known}
    tests = {_identity(fact.checks) for fact in known if fact.repo == repo}
    fresh = (claim for claim in found if claim.body not in decided and canonical(claim.body) not in words)
    return list({claim.body: claim for claim in fresh if _identity(claim.checks) not in tests}.values())


def _identity(checks: Sequence[object]) -> str:
    return json.dumps(checks, sort_keys=True)


def _drafted(
    catalog: Catalog, known: list[Fact], new: list[Candidate], sources: Sources, repo: str | None
) -> tuple[list[Fact], list[str]]:
    """The claims as facts, and why any was skipped."""
    used = {fact.id for fact in known}
    gathered = (fact for fact in known if (fact.provenance, fact.repo, fact.status) == (GATHERED, repo, "active"))
    earlier = {fact.source: fact.id for fact in gathered}
    facts, skipped = [], []
    for claim in new:
        source = f"{claim.path}: {claim.subject}" if claim.subject else claim.path
        fields = {
            "id": new_id(_name(claim, sources.name), Taken(catalog, used)),
            "topic": claim.topic,
            "learned_at": catalog.today,
            "confidence": "high",
            "source": source,
            "evidence": one_line(f"{sources.tree.cite(claim.path)}: {claim.quote}", 1000),
            "provenance": GATHERED,
            "repo": repo,
            "checks": claim.checks,
            "body": claim.body,
        }
        if source in earlier:
            fields["supersedes"] = earlier[source]
        try:
            facts.append(draft(fields))
        except Invalid as error:
            skipped.append(f"Skipped a fact from {claim.path}: {error.problems[0].cause}.")
        else:
            used.add(facts[-1].id)
    return facts, skipped


def _name(claim: Candidate, repo: str) -> str:
    file = Path(claim.path).stem if claim.topic in ("ci", "decisions") else ""
    words = dict.fromkeys(slug(f"{claim.topic} {file} {claim.subject}").split("-"))
    return slug(" ".join([repo, *words]))


def _change(facts: list[Fact], name: str) -> Change:
    files = {fact.path: file_of(fact) for fact in facts}
    if len(facts) == 1:
        return Change(f"Add {facts[0].id}\n\n{one_line(facts[0].body, 500)}", files, facts[0].id)
    return Change(f"Add {counted(len(facts), 'fact')} gathered from {name}", files, f"gather-{slug(name)}")
