"""Comparing the served facts with the code, and running their checks."""

from collections.abc import Mapping, Sequence
from datetime import date

from knowledge_lake.checks.run import EXPIRED, CheckedFact, Swept, run_checks
from knowledge_lake.facts.checks.reach import open_tree, page
from knowledge_lake.facts.checks.repos import Repos
from knowledge_lake.facts.checks.trees import Commit, Tree
from knowledge_lake.facts.drift.finding import MOVED, Compared
from knowledge_lake.facts.drift.moves import folders
from knowledge_lake.facts.drift.noticing import notice
from knowledge_lake.facts.model import Fact
from knowledge_lake.text import one_line, secrets
from knowledge_lake.workspace.workspace import Workspace


def sweep(workspace: Workspace, *, dry_run: bool) -> Swept:
    if not dry_run:
        workspace.refuse_past()
    facts, trunk = workspace.read(lambda catalog: (catalog.having("checks", "valid_until"), workspace.trunk))
    store, repos = workspace.store, Repos(workspace.store, trunk.settings)

    def tree_of(name: str | None) -> Tree:
        place = repos.required(name)
        return Commit(store.git, trunk.commit) if place == repos.own else open_tree(place, store.local_dir / "repos")

    served = [fact for fact in facts if fact.status == "active"]
    findings = run_checks(served, tree_of, lambda url: page(url, trunk.settings["checks"]["hosts"]))
    findings += [CheckedFact(it.id, EXPIRED, f"valid until {it.valid_until}") for it in facts if it.status == EXPIRED]
    compared, notes = notice(workspace, fetch=True)
    swept = _with_drift(Swept.of(findings), compared, notes)
    if dry_run:
        return swept
    if swept.drifted or swept.moved:
        from knowledge_lake.checks.mending import propose_mends

        swept = propose_mends(workspace, swept, compared)
    due = _due(swept, facts, workspace.today(), trunk.settings["checks"]["record_after_days"])
    if due or swept.refuted or swept.expired:
        from knowledge_lake.checks.recording import Recorder

        swept = Recorder(workspace, facts, trunk.commit).write(swept, due)
    return swept


def drift(workspace: Workspace) -> Swept:
    return _with_drift(Swept.of([]), *notice(workspace, fetch=bool(workspace.settings["agents"]["refresh_minutes"])))


def _due(swept: Swept, facts: Sequence[Fact], today: date, days: int) -> list[str]:
    """The facts to record as verified. A new date would hide a drift, and get in the way of a move's mend."""
    doubtful = {*(each.id for each in swept.drifted), *(name for move in swept.moved for name in move.facts)}
    sound = {*swept.holding} - doubtful
    return [fact.id for fact in facts if fact.id in sound and (today - fact.last_verified_at).days >= days]


def _with_drift(swept: Swept, compared: Mapping[str, Sequence[Compared]], notes: list[str]) -> Swept:
    drifted = [finding for name, each in compared.items() if (finding := _drifted(name, each))]
    moved = folders((one.repo, drift) for each in compared.values() for one in each for drift in one.drifts)
    return swept._replace(drifted=drifted, moved=moved, notes=notes)


def _drifted(fact_id: str, compared: Sequence[Compared]) -> CheckedFact | None:
    drifts = [(one.repo, drift) for one in compared for drift in one.drifts if drift.kind != MOVED]
    if not drifts:
        return None
    reasons = (f"{repo}: {drift.reason}" if repo else drift.reason for repo, drift in drifts)
    places = (f"{it.file}{f':{it.line}' if it.line else ''} in {it.commit[:10]}" for _, it in drifts)
    reason, evidence = (one_line(secrets.mask("; ".join(dict.fromkeys(texts))), 1000) for texts in (reasons, places))
    return CheckedFact(fact_id, "drifted", reason, evidence)
