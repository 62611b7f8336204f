"""Keeping a store true: trying to disprove its facts, gathering new ones, and naming who reviews them."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from knowledge_lake.checks.owners import Owners, owners
from knowledge_lake.checks.reach import open_tree, page
from knowledge_lake.checks.recording import Recorder, Swept
from knowledge_lake.checks.run import EXPIRED, CheckedFact, run_checks
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.facts.checks.repos import Repos
from knowledge_lake.facts.checks.trees import Commit, Folder, Tree
from knowledge_lake.facts.checks.verdicts import Unread
from knowledge_lake.facts.files import read_fact
from knowledge_lake.facts.model import Fact
from knowledge_lake.store import documents
from knowledge_lake.store.layout import SETTINGS, kind_of
from knowledge_lake.text.zones import zone_of
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.checks.gather.proposing import Gathered

_OFFLINE = "only `sweep` without --check reaches it"


class Upkeep:
    """Each of these is about this store alone, never a layer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def sweep(self, *, dry_run: bool = False) -> Swept:
        """Run the checks, record what holds, and propose to invalidate what is refuted or expired."""
        workspace, store = self._workspace, self._workspace.store
        if not dry_run:
            workspace.refuse_past()
        facts, trunk = workspace.read(lambda catalog: (catalog.having("checks", "valid_until"), workspace.trunk))
        repos = Repos(store, trunk.settings)

        def tree_of(name: str | None) -> Tree:
            if (place := repos.place(name)) is None:
                raise KnowledgeError(f"it is not under checks.repos in {SETTINGS}")
            if place == repos.own:
                return Commit(store.git, trunk.commit)
            return open_tree(place, store.local_dir / "repos")

        served = [fact for fact in facts if fact.status == "active"]
        findings = run_checks(served, tree_of, lambda url: page(url, trunk.settings["checks"]["hosts"]))
        findings += [
            CheckedFact(old.id, EXPIRED, f"valid until {old.valid_until}") for old in facts if old.status == EXPIRED
        ]
        swept = Swept.of(findings)
        return swept if dry_run else Recorder(workspace, swept, facts, trunk.commit).write()

    def check(self) -> Swept:
        """Test the work tree's facts against the work tree's files. Writes nothing, and needs no network or trunk."""
        if self._workspace.past_commit:
            raise KnowledgeError("--check reads the work tree. To test a past commit, use --dry-run.")
        store = self._workspace.store
        # The work tree's settings only say which names mean this repository; they open nothing else.
        committed = store.read("HEAD", SETTINGS) if store.left_out([SETTINGS]) else None
        settings = documents.read("settings", SETTINGS, committed or (store.root / SETTINGS).read_bytes())
        repos = Repos(store, settings.data)

        def tree_of(name: str | None) -> Tree:
            if repos.place(name) != repos.own:
                raise KnowledgeError(_OFFLINE)
            return Folder(store.top)

        today = self._workspace.now().astimezone(zone_of(settings.data)).date()
        facts = _in_force(_facts_in(store.work_tree(["facts"])), today)
        return Swept.of(run_checks(facts, tree_of, lambda _: Unread(_OFFLINE)))

    def gather(self, repo: str | Path = ".", *, each: bool = False, dry_run: bool = False) -> "Gathered":
        """Propose what a listed repository, a folder or a git URL says of itself: together, or `each` fact apart."""
        from knowledge_lake.checks.gather.proposing import gather

        return gather(self._workspace, str(repo), each=each, dry_run=dry_run)

    def owners(self, *, dry_run: bool = False) -> Owners:
        """Write the work tree's `owners` setting into CODEOWNERS, for you to commit along with it."""
        return owners(self._workspace.store, dry_run=dry_run)


def _facts_in(files: Iterable[tuple[str, bytes | Problem]]) -> list[Fact]:
    """Raises Invalid, since a fact that cannot be read might be one that fails."""
    facts, problems = [], []
    for path, data in files:
        if not kind_of(path):
            continue
        if isinstance(data, Problem):
            problems.append(data)
            continue
        try:
            facts.append(Fact.of(read_fact(path, data).data, path=path))
        except Invalid as error:
            problems += error.problems
    if problems:
        raise Invalid(problems)
    return facts


def _in_force(facts: Sequence[Fact], today: date) -> list[Fact]:
    begun = [fact for fact in facts if (fact.valid_from or today) <= today]
    replaced = {old for fact in begun if not fact.cancelled for old in fact.supersedes}
    live = (fact for fact in begun if not fact.invalidated_at and today <= (fact.valid_until or today))
    return [fact for fact in live if fact.id not in replaced]
