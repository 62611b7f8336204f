"""The facts that a change to the code refutes, outdates, or is subject to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter
from pathlib import Path

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts import places
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.checks.repos import repo_of
from knowledge_lake.facts.checks.trees import Commit
from knowledge_lake.facts.checks.verdicts import REFUTED, Check, Content
from knowledge_lake.facts.drift.baselines import baselines, claim, not_code
from knowledge_lake.facts.drift.comparing import MainLine
from knowledge_lake.facts.drift.finding import MOVED, Drift, drifts
from knowledge_lake.facts.drift.moves import folders
from knowledge_lake.facts.drift.ties import citations
from knowledge_lake.facts.drift.uncommitted import staged_commit
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.relevance.ranking import BAR, IsHere, Work, judge
from knowledge_lake.facts.relevance.work import is_about
from knowledge_lake.review.contents import fact_in
from knowledge_lake.review.report.diffs import Diff, diffs
from knowledge_lake.review.report.findings import CodeReport, Touch
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import FILE_LIMIT, kind_of, stem
from knowledge_lake.text import LOOKED_AT
from knowledge_lake.workspace.workspace import Workspace

_RANKED = 200  # Files whose changed lines decide which facts come first.


def staged(workspace: Workspace, folder: Path) -> CodeReport:
    """What the next commit in `folder` would do."""
    if (top := top_of(folder.resolve())) is None:
        raise KnowledgeError(f"{folder} is in no git repository, so nothing is staged.")
    git, commit = staged_commit(top)
    base = git.commit_of("HEAD")
    return code_report(workspace, git, base, commit) if base else CodeReport(0)


def code_report(workspace: Workspace, git: Git, base: str, head: str) -> CodeReport:
    """Only what happens between two commits counts. `git` runs at the top of their repository."""
    store, trunk = workspace.store, workspace.trunk
    is_here = cache(lambda repo: is_about(repo, git.folder, store, trunk.settings))
    fork = git.merge_base(trunk.commit, base)  # None in a repository of code alone.
    skip = not_code(store) if fork else []
    changed = diffs(git, base, head, skip)
    if not changed:
        return CodeReport(0)
    served, scores = workspace.read(lambda catalog: (catalog.facts(), _scores(catalog, changed, is_here)))
    before, after = (_edited(served, git, store.prefix, fork, commit) for commit in (base, head))
    here = {fact.id: fact for fact in after if is_here(fact.repo)}
    checks = [(fact, each) for fact in after for each in fact.checks if "path" in each and is_here(repo_of(fact, each))]
    refuted = {each.fact.id: each for each in _refuted(git, checks, before, base, head, changed)}
    pairs = [(old, here[old.id]) for old in before if old.id in here and old.id not in refuted]
    cited_at = _cited_at(workspace, git, [old for old, _ in pairs if old.origin], base, own=bool(fork))
    found = _drifts(git, pairs, cited_at, base, head, skip)
    outdated = [_placed(here[drift.id], drift, changed) for drift in found if drift.kind != MOVED]
    moved = [str(move) for move in folders((None, drift) for drift in found)]
    listed = {*refuted, *(each.fact.id for each in outdated)}
    others = (fact for name, fact in here.items() if name not in listed)
    return CodeReport(len(changed), [*refuted.values()], outdated, _applying(others, scores, changed), moved)


def _edited(served: Sequence[Fact], git: Git, prefix: str, fork: str | None, commit: str) -> list[Fact]:
    """The trunk's facts, as a branch that left it at `fork` has them."""
    facts = {fact.id: fact for fact in served}
    listed = git("diff-tree", "-r", "-z", "--name-only", fork, commit, "--", f":(literal){prefix}facts") if fork else ""
    paths = [path.removeprefix(prefix) for path in listed.split("\0") if kind_of(path.removeprefix(prefix)) == "fact"]
    replaced: set[str] = set()
    blobs = git.blobs((f"{commit}:{prefix}{path}" for path in paths), limit=FILE_LIMIT)
    for path, data in zip(paths, blobs, strict=True):
        if fact := fact_in(path, data if isinstance(data, bytes) else None):
            facts[stem(path)] = fact._replace(path=path)
            replaced.update(fact.supersedes)
    return [fact for fact in facts.values() if not fact.invalidated_at and fact.id not in replaced]


def _refuted(
    git: Git,
    checks: Sequence[tuple[Fact, Check]],
    before: Sequence[Fact],
    base: str,
    head: str,
    changed: Mapping[str, Diff],
) -> Iterator[Touch]:
    """A check that failed already is not this change's doing."""
    had = {fact.id: fact.checks for fact in before}
    paths = list({check["path"] for _, check in checks})
    if not paths:
        return
    old, new = (dict(zip(paths, map(Content, paths, Commit(git, at).read(paths)), strict=True)) for at in (base, head))
    for fact, check in checks:
        path = check["path"]
        result = new[path].judge(check)
        if result.state == REFUTED and (check not in had.get(fact.id, ()) or old[path].judge(check).state != REFUTED):
            text = check.get("contains") or check.get("line") or check.get("lacks") or check.get("key", "")
            diff = changed.get(path, Diff(path))
            yield Touch(fact, result.detail, diff.path, diff.line_with(re.split(r"[.\n]", str(text))[-1]))


def _cited_at(workspace: Workspace, git: Git, served: Sequence[Fact], base: str, *, own: bool) -> dict[str, str]:
    """The commit that each fact's line numbers count in."""
    if not (citing := [fact for fact in served if citations(fact.evidence)]):
        return {}
    trunk = workspace.trunk.commit
    line, since = MainLine(git, trunk if own else base, own=own), baselines(workspace.store, trunk, citing)
    return {fact.id: line.claims(fact, since[fact.id])[0].cited_at for fact in citing}


def _drifts(
    git: Git, pairs: Sequence[tuple[Fact, Fact]], cited_at: Mapping[str, str], base: str, head: str, skip: Sequence[str]
) -> list[Drift]:
    """`pairs` has each fact before and after. One that is edited is outdated only by a name that both versions have."""
    pairs = [(old, new) for old, new in pairs if old.last_verified_at >= new.last_verified_at]
    edited = {new.id: new for old, new in pairs if old is not new and old.fields() != new.fields()}
    claims = [claim(old, base, cited_at.get(old.id, "")) for old, _ in pairs]
    claims += [claim(new, base)._replace(id=f"+{new.id}") for new in edited.values()]
    found = drifts(git, claims, head, skip=skip)
    kept = {(drift.id[1:], drift.name) for drift in found if drift.id[0] == "+" and drift.kind != "lines"}
    return [each for each in found if each.id[0] != "+" and (each.id not in edited or (each.id, each.name) in kept)]


def _placed(fact: Fact, drift: Drift, changed: Mapping[str, Diff]) -> Touch:
    # The file may have been renamed earlier on the branch.
    diff = changed.get(drift.file) or next(
        (each for each in changed.values() if each.path == drift.file), Diff(drift.file)
    )
    line = diff.line_with(drift.name.rpartition(" ")[2]) if drift.kind == "symbol" else diff.line_of(drift.line)
    return Touch(fact, drift.reason, diff.path, line)


def _scores(catalog: Catalog, changed: Mapping[str, Diff], is_here: IsHere) -> dict[str, tuple[float, str]]:
    """Each fact's best score and its file, as when an agent edits that file."""
    scores: dict[str, tuple[float, str]] = {}
    for path, diff in sorted(changed.items(), key=lambda pair: pair[1].deleted)[:_RANKED]:
        text = "\n".join(hunk.text for hunk in diff.hunks)[:LOOKED_AT]
        for each in judge(catalog, path, Work(text, edited=True), is_here):
            if diff.deleted and each.id in scores:
                continue
            scores[each.id] = max(scores.get(each.id, (0, "")), (each.score, path), key=itemgetter(0))
    return scores


def _applying(
    facts: Iterator[Fact], scores: Mapping[str, tuple[float, str]], changed: Mapping[str, Diff]
) -> list[Touch]:
    files = {file: old for old, diff in changed.items() for file in (old, diff.path)}

    @cache
    def file_in(paths: tuple[str, ...]) -> str | None:
        return next((old for file, old in files.items() if places.applies(paths, file)), None)

    found = []
    for fact in facts:
        score, path = scores.get(fact.id, (0, ""))
        if file := path if score >= BAR else file_in((*fact.paths,)) if fact.paths else None:
            found.append(Touch(fact._replace(score=score), "", changed[file].path, changed[file].line_of(0)))
    return sorted(found, key=lambda each: -each.fact.score)
