"""Keeping a store true: trying to disprove its facts, gathering new ones, and naming who reviews them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowledge_lake.checks.mending import propose_mends
from knowledge_lake.checks.owners import Owners, owners
from knowledge_lake.checks.recording import Recorder, Swept
from knowledge_lake.checks.run import EXPIRED, CheckedFact, run_checks
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.facts.checks.reach import open_tree, page
from knowledge_lake.facts.checks.repos import Repos
from knowledge_lake.facts.checks.trees import Commit, Folder, Tree
from knowledge_lake.facts.checks.verdicts import Unread
from knowledge_lake.facts.drift.comparing import Compared
from knowledge_lake.facts.drift.finding import Drift
from knowledge_lake.facts.drift.noticing import notice
from knowledge_lake.facts.files import read_fact
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.reading import FactReader
from knowledge_lake.review.contents import fact_in
from knowledge_lake.store import documents
from knowledge_lake.store.layout import SETTINGS, kind_of
from knowledge_lake.text import one_line, secrets
from knowledge_lake.text.zones import zone_of
from knowledge_lake.workspace.conversations import logs
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.checks.gather.proposing import Gathered

_OFFLINE = "only `sweep` without --check reaches it"


class Upkeep:
    """All but `stale` are about this store alone, never a layer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def sweep(self, *, dry_run: bool = False) -> Swept:
        """Run the checks, record what holds, and propose to invalidate what is refuted or expired.

        Facts that have drifted are listed, and mended in a proposal of their own where git shows a rename.
        """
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
        drifts, swept = self._drift(Swept.of(findings), fetch=True)
        if dry_run:
            return swept
        swept = Recorder(workspace, swept, facts, trunk.commit).write()
        ended = {finding.id for finding in swept.refuted}
        mended, mend = propose_mends(workspace, {name: each for name, each in drifts.items() if name not in ended})
        return swept._replace(mended=mended, mend=mend)

    def drift(self) -> Swept:
        """Only compare the facts with the code, which brings the marks on served facts up to date."""
        return self._drift(Swept.of([]), fetch=bool(self._workspace.settings["agents"]["refresh_minutes"]))[1]

    def _drift(self, swept: Swept, *, fetch: bool) -> tuple[dict[str, list[Drift]], Swept]:
        found, notes = notice(self._workspace, fetch=fetch)
        drifts = {name: [drift for one in each for drift in one.drifts] for name, each in found.items()}
        drifted = [_finding(name, found[name]) for name in found if drifts[name]]
        return {each.id: drifts[each.id] for each in drifted}, swept._replace(drifted=drifted, notes=notes)

    def stale(self, topic: str | None = None, **wanted: Any) -> list[Fact]:
        """The stale and drifted facts of this store and its layers. Those that agents here were given most come first.

        Drift counts for more than age, and among equals the oldest is first.
        """
        facts = FactReader(self._workspace).stale(topic, **wanted)
        reads = Counter(name for _, log in logs(self._workspace) for record in log for name in record.get("ids", ()))
        return sorted(facts, key=lambda fact: -(reads[fact.id] + 0.1) * (3 if fact.drift else 1))

    def check(self, *, new: bool = False) -> Swept:
        """Test the work tree's facts against the work tree's files. Writes nothing, and needs no network or trunk.

        With `new`, a fact that was already refuted where this branch left the trunk is only noted.
        """
        if self._workspace.past_commit:
            raise KnowledgeError("--check reads the work tree. To test a past commit, use --dry-run.")
        store = self._workspace.store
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

        today = self._workspace.now().astimezone(zone_of(settings.data)).date()
        facts = _in_force(_facts_in(store.work_tree(["facts"])), today)
        swept = run(facts, Folder(store.top))
        if not (new and swept.refuted and (base := store.git.merge_base(self._workspace.trunk.commit, "HEAD"))):
            return swept
        failing = {each.id for each in swept.refuted}
        kept = [fact for fact in facts if fact.id in failing and _is_as_before(fact, store.read(base, fact.path))]
        # Each check by itself, so that one which fails already is no cover for another.
        alone = [fact._replace(id=f"{fact.id} {n}", checks=[it]) for fact in kept for n, it in enumerate(fact.checks)]
        now, then = ({it.id for it in run(alone, at).refuted} for at in (Folder(store.top), Commit(store.git, base)))
        old = {fact.id for fact in kept} - {name.split()[0] for name in now - then}
        notes = [f"Already refuted on the trunk: [{it.id}] {it.reason}" for it in swept.refuted if it.id in old]
        return swept._replace(refuted=[each for each in swept.refuted if each.id not in old], notes=notes)

    def gather(self, repo: str | Path = ".", *, each: bool = False, dry_run: bool = False) -> "Gathered":
        """Propose what a listed repository, a folder or a git URL says of itself: together, or `each` fact apart."""
        from knowledge_lake.checks.gather.proposing import gather

        return gather(self._workspace, str(repo), each=each, dry_run=dry_run)

    def owners(self, *, dry_run: bool = False) -> Owners:
        """Write the work tree's `owners` setting into CODEOWNERS, for you to commit along with it."""
        return owners(self._workspace.store, dry_run=dry_run)


def _finding(fact_id: str, found: Sequence[Compared]) -> CheckedFact:
    drifts = [(f"{each.repo}: " if each.repo else "", drift) for each in found for drift in each.drifts]
    reason = "; ".join(repo + drift.reason for repo, drift in drifts)
    places = (f"{each.file}{f':{each.line}' if each.line else ''} in {each.commit[:10]}" for _, each in drifts)
    return CheckedFact(
        fact_id, "drifted", *(one_line(secrets.mask(text), 1000) for text in (reason, "; ".join(dict.fromkeys(places))))
    )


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
    before = fact_in(fact.path, data)
    return bool(before and not before.invalidated_at and (before.body, before.checks) == (fact.body, fact.checks))


def _in_force(facts: Sequence[Fact], today: date) -> list[Fact]:
    begun = [fact for fact in facts if (fact.valid_from or today) <= today]
    replaced = {old for fact in begun if not fact.cancelled for old in fact.supersedes}
    live = (fact for fact in begun if not fact.invalidated_at and today <= (fact.valid_until or today))
    return [fact for fact in live if fact.id not in replaced]
