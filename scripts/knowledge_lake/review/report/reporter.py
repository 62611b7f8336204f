"""Gathering what a reviewer needs to decide on proposals."""

import difflib
from collections.abc import Iterator, Sequence

from tqdm import tqdm

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.similarity.nearest import similar
from knowledge_lake.review.comparing import neighbours
from knowledge_lake.review.model import CLAIMS, Proposal
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.records import Verdicts
from knowledge_lake.review.report.bundles import Rendered, rendered, rendered_at
from knowledge_lake.review.report.findings import COMPARED, Finding, Report
from knowledge_lake.review.trial import Trial, held, trial
from knowledge_lake.store import commits
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import SETTINGS, kind_of
from knowledge_lake.store.repository import Store
from knowledge_lake.templates import loading
from knowledge_lake.templates.confined import confined
from knowledge_lake.templates.sandbox import TooMuch
from knowledge_lake.text import decode, secrets
from knowledge_lake.workspace.workspace import Workspace

_NEAREST = 5  # With the claim itself, and the old words of one that is rewritten.
_PLAIN: dict[str | None, str] = {"unsure": "conflict", "near": "related"}  # A report has the relations of `similar`.
_RENDER_SECONDS = 30  # For all the bundles of a proposal that changes a template.
_DIFFED = 50  # Files other than facts, per proposal.


def reports(
    workspace: Workspace, proposals: Sequence[Proposal], pending: Sequence[Proposal], *, judge: bool = False
) -> Iterator[Report]:
    """Each proposal against this store's trunk and the `pending` ones."""
    reporter = Reporter(workspace, proposals, pending, judge=judge)
    return map(reporter.report, tqdm(proposals, "Checking", unit="", delay=1, disable=None, leave=False))


class Reporter:
    """Compares all the claims at once, which is far cheaper than one by one; the rest is done when asked for."""

    def __init__(
        self, workspace: Workspace, proposals: Sequence[Proposal], pending: Sequence[Proposal], *, judge: bool = False
    ) -> None:
        self._workspace = workspace.alone()
        claims = list(dict.fromkeys((fact.body, *fact.paths) for fact in _claims(proposals)))
        texts, paths = [claim[0] for claim in claims], [claim[1:] for claim in claims]
        others = _claims([*pending, *proposals])
        found = (
            similar(self._workspace, texts, limit=_NEAREST, judge=judge, others=others, paths=paths) if texts else []
        )
        self._nearest = dict(zip(claims, found, strict=True))
        self._successors = [fact for fact in others if fact.supersedes]
        self._rejected = Verdicts(Queue(workspace), [])
        self._bundles_at: dict[str, Rendered] = {}

    def nearest(self, fact: Fact) -> list[Fact]:
        found = neighbours(fact, self._nearest.get((fact.body, *fact.paths), ()), self._successors)
        return [other._replace(relation=_PLAIN.get(other.relation, other.relation)) for other in found]

    def report(self, proposal: Proposal) -> Report:
        if not proposal.outside:
            return self._of_knowledge(proposal)
        from knowledge_lake.review.report.code import code_report

        code = code_report(self._workspace, Git(self._workspace.store.top), proposal.base, proposal.commit)
        report = self._of_knowledge(proposal) if proposal.files else Report(proposal, [], [], {}, {})
        return report._replace(code=code)

    def _of_knowledge(self, proposal: Proposal) -> Report:
        merged, store = trial(self._workspace, proposal), self._workspace.store
        findings = self._workspace.read(lambda catalog: sorted(self._findings(catalog, proposal, merged), key=_ease))
        upgrade = {SETTINGS} & merged.files.keys() - {*proposal.files}  # To the format that its facts need.
        others = [*upgrade, *(path for path in proposal.files if kind_of(path) != "fact")][:_DIFFED]
        diffs = {path: _file_diff(store, proposal, path) for path in others}
        if merged.problems or all(kind_of(path) == "draft" for path in merged.files):  # No bundle reads a draft.
            return Report(proposal, findings, merged.problems, diffs, {})
        problems, changed = self._bundle_changes(merged)
        return Report(proposal, findings, problems, diffs, changed)

    def _findings(self, catalog: Catalog, proposal: Proposal, merged: Trial) -> Iterator[Finding]:
        served = {fact.id: fact for fact in catalog.served(proposal.actions)}  # At once: a sweep has thousands.
        for fact in proposal.facts:
            action = proposal.actions[fact.id]
            before = None if action == "add" else served.get(fact.id) or held(catalog, fact.id)
            new_links = [name for name in fact.supersedes if not before or name not in before.supersedes]
            replaces = [old for name in new_links if (old := held(catalog, name))]
            if action not in CLAIMS:
                yield Finding(fact, action, before, replaces)
                continue
            verdict = self._rejected.on(fact)
            rejected = verdict.reason if verdict else None
            yield Finding(fact, action, before, replaces, self.nearest(fact), rejected, merged.lines.get(fact.path, 1))

    def _bundle_changes(self, merged: Trial) -> tuple[list[Problem], dict[str, str]]:
        """Why bundles that render now would not, and the diff of each that would change."""
        workspace, onto = self._workspace, merged.onto
        commit = commits.build(workspace.store, merged.files, "Trial merge", [onto], workspace.now(), throwaway=True)
        if onto not in self._bundles_at:
            self._bundles_at[onto] = rendered(workspace.at(onto))
        before = self._bundles_at[onto]
        if templates := [path for path in merged.files if kind_of(path) == "template"]:
            try:
                after = confined(_RENDER_SECONDS, rendered_at, workspace.store.root, commit, workspace.now())
            except TooMuch as error:
                return [loading.problem(min(templates), error)], {}
        else:
            after = rendered(workspace.at(commit))
        problems, changed = set[Problem](), {}
        for name in sorted({*before, *after}):
            old, new = before.get(name, ""), after.get(name, "")
            if isinstance(new, str):
                changed[name] = _diff(old if isinstance(old, str) else "", new)
            elif isinstance(old, str):
                problems.update(Problem(path or min(merged.files), *rest) for path, *rest in new)
        return sorted(problems), {name: diff for name, diff in changed.items() if diff}


def _claims(proposals: Sequence[Proposal]) -> list[Fact]:
    distinct = {proposal.commit: proposal for proposal in proposals}.values()
    return [fact for proposal in distinct for fact in proposal.claims()[:COMPARED]]


def _ease(finding: Finding) -> tuple[bool, ...]:
    return (
        not finding.related("conflict"),
        not finding.related("duplicate"),
        finding.action == "verify",
        not finding.fact.pinned,
    )


def _file_diff(store: Store, proposal: Proposal, path: str) -> str:
    # Enough lines around a change to see which setting it is under.
    return _diff(_text(store, proposal.base, path), _text(store, proposal.commit, path), context=3)


def _text(store: Store, commit: str, path: str) -> str:
    try:
        return secrets.mask(decode(store.read(commit, path) or b"", path))
    except Invalid:  # Reported among the problems.
        return ""


def _diff(old: str, new: str, context: int = 1) -> str:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=context, lineterm=""))[3:]
    return "\n".join("…" if line.startswith("@@") else line for line in lines).rstrip()
