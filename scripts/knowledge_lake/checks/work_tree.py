"""Testing the work tree's facts against the work tree's files, as CI does."""

from collections.abc import Iterable, Sequence
from datetime import date

from knowledge_lake.checks.run import Swept, run_checks
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.facts.checks.repos import Repos
from knowledge_lake.facts.checks.trees import Commit, Folder, Tree
from knowledge_lake.facts.checks.verdicts import Unread
from knowledge_lake.facts.files import read_fact
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.versions import Version
from knowledge_lake.store import documents
from knowledge_lake.store.layout import SETTINGS, kind_of
from knowledge_lake.text.zones import zone_of
from knowledge_lake.workspace.workspace import Workspace

_OFFLINE = "only `sweep` without --check reaches it"


def check(workspace: Workspace, *, new: bool) -> Swept:
    if workspace.past_commit:
        raise KnowledgeError("--check reads the work tree. To test a past commit, use --dry-run.")
    store = workspace.store
    # The work tree's settings only say which names mean this repository; they open nothing else.
    committed = store.read("HEAD", SETTINGS) if store.left_out([SETTINGS]) else None
    settings = documents.read("settings", SETTINGS, committed or (store.root / SETTINGS).read_bytes())
    repos = Repos(store, settings.data)

    def run(facts: Sequence[Fact], tree: Tree) -> Swept:
        def tree_of(name: str | None) -> Tree:
            if repos.place(name) != repos.own:
                raise KnowledgeError(_OFFLINE)
            return tree

        return Swept.of(run_checks(facts, tree_of, lambda _: Unread(_OFFLINE)))

    today = workspace.now().astimezone(zone_of(settings.data)).date()
    facts = _in_force(_facts_in(store.work_tree(["facts"])), today)
    swept = run(facts, Folder(store.top))
    if not (new and swept.refuted and (base := store.git.merge_base(workspace.trunk.commit, "HEAD"))):
        return swept
    failing = {each.id for each in swept.refuted}
    kept = [fact for fact in facts if fact.id in failing and _is_as_before(fact, store.read(base, fact.path))]
    # Each check by itself, so that one which fails already is no cover for another.
    alone = [fact._replace(id=f"{fact.id} {n}", checks=[it]) for fact in kept for n, it in enumerate(fact.checks)]
    now, then = ({it.id for it in run(alone, at).refuted} for at in (Folder(store.top), Commit(store.git, base)))
    old = {fact.id for fact in kept} - {name.split()[0] for name in now - then}
    notes = [f"Already refuted on the main branch: [{it.id}] {it.reason}" for it in swept.refuted if it.id in old]
    return swept._replace(refuted=[each for each in swept.refuted if each.id not in old], notes=notes)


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


def _is_as_before(fact: Fact, data: bytes | None) -> bool:
    before = Version(fact.path, data).fact_if_valid() if data else None
    return bool(before and not before.invalidated_at and (before.body, before.checks) == (fact.body, fact.checks))


def _in_force(facts: Sequence[Fact], today: date) -> list[Fact]:
    begun = [fact for fact in facts if (fact.valid_from or today) <= today]
    replaced = {old for fact in begun if not fact.cancelled for old in fact.supersedes}
    live = (fact for fact in begun if not fact.invalidated_at and today <= (fact.valid_until or today))
    return [fact for fact in live if fact.id not in replaced]
