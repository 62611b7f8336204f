"""Trying to disprove every fact."""

from collections.abc import Iterable, Sequence
from datetime import date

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
from knowledge_lake.workspace.workspace import Workspace

_OFFLINE = "only `sweep` without --check reaches it"


def sweep(workspace: Workspace, *, dry_run: bool) -> Swept:
    if not dry_run:
        workspace.refuse_past()
    store = workspace.store
    facts, trunk = workspace.read(lambda catalog: (catalog.having("checks", "valid_until"), workspace.trunk))
    repos = Repos(store, trunk.settings)

    def tree_of(name: str | None) -> Tree:
        if (place := repos.place(name)) is None:
            raise KnowledgeError(f"it is not under checks.repos in {SETTINGS}")
        return Commit(store.git, trunk.commit) if place == repos.own else open_tree(place, store.local_dir / "repos")

    served = [fact for fact in facts if fact.status == "active"]
    findings = run_checks(served, tree_of, lambda url: page(url, trunk.settings["checks"]["hosts"]))
    findings += [
        CheckedFact(old.id, EXPIRED, f"valid until {old.valid_until}") for old in facts if old.status == EXPIRED
    ]
    swept = Swept.of(findings)
    return swept if dry_run else Recorder(workspace, swept, facts, trunk.commit).write()


def check_work_tree(workspace: Workspace) -> Swept:
    if workspace.past_commit:
        raise KnowledgeError("--check reads the work tree. To test a past commit, use --dry-run.")
    store = workspace.store
    # The work tree's settings only say which names mean this repository; they open nothing else.
    committed = store.read("HEAD", SETTINGS) if store.left_out([SETTINGS]) else None
    repos = Repos(store, documents.read("settings", SETTINGS, committed or (store.root / SETTINGS).read_bytes()).data)

    def tree_of(name: str | None) -> Tree:
        if repos.place(name) != repos.own:
            raise KnowledgeError(_OFFLINE)
        return Folder(store.top)

    facts = _in_force(_facts_in(store.work_tree(["facts"])), workspace.today())
    return Swept.of(run_checks(facts, tree_of, lambda _: Unread(_OFFLINE)))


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
