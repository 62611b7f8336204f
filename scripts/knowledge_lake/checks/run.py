"""Running the checks of many facts, reading each file and page once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.checks.repos import repo_of
from knowledge_lake.facts.checks.trees import Tree
from knowledge_lake.facts.checks.verdicts import HOLDS, REFUTED, UNKNOWN, Check, CheckResult, Content, Found
from knowledge_lake.facts.drift.moves import Move
from knowledge_lake.facts.model import Fact
from knowledge_lake.text import one_line, secrets

# The checks of each path or URL, with the ids of their facts.
Cited = dict[str, list[tuple[str, Check]]]
EXPIRED = "expired"
_AT_ONCE = 8


class CheckedFact(NamedTuple):
    """A fact holds, or is unknown, refuted or expired. `reason` stays the same from run to run; `evidence` may not."""

    id: str
    state: str
    reason: str = ""
    evidence: str = ""


class Swept(NamedTuple):
    """`recorded` and `proposed` are the ids that this run verified, and offered for invalidation."""

    holding: list[str]
    refuted: list[CheckedFact]
    expired: list[CheckedFact]
    unknown: list[CheckedFact]
    recorded: Sequence[str] = ()
    proposed: Sequence[str] = ()
    commit: str | None = None
    proposal: str | None = None  # Its id.
    where: str | None = None
    notes: Sequence[str] = ()
    drifted: Sequence[CheckedFact] = ()
    mended: Sequence[str] = ()  # The ids of those that `mend`, a proposal, changes after a rename.
    mend: str | None = None
    moved: Sequence[Move] = ()

    @classmethod
    def of(cls, findings: Sequence[CheckedFact]) -> "Swept":
        def having(state: str) -> list[CheckedFact]:
            return [finding for finding in findings if finding.state == state]

        return cls([finding.id for finding in having(HOLDS)], having(REFUTED), having(EXPIRED), having(UNKNOWN))


def run_checks(
    facts: Sequence[Fact], tree_of: Callable[[str | None], Tree], page: Callable[[str], Found]
) -> list[CheckedFact]:
    """A finding for each fact that has checks. `tree_of` raises KnowledgeError for a repository out of reach."""
    repos: dict[str | None, Cited] = defaultdict(lambda: defaultdict(list))
    urls: Cited = defaultdict(list)
    for fact in facts:
        for check in fact.checks:
            cited = urls[check["url"]] if "url" in check else repos[repo_of(fact, check)][check["path"]]
            cited.append((fact.id, check))

    def in_page(url: str) -> list[tuple[str, CheckResult]]:
        content = Content(url, page(url))
        return [(fact_id, content.judge(check)) for fact_id, check in urls[url]]

    def in_repo(name: str | None) -> list[tuple[str, CheckResult]]:
        try:
            return list(_in_tree(tree_of(name), name, repos[name]))
        except (KnowledgeError, OSError) as error:
            unknown = CheckResult(UNKNOWN, f"{name}: {error}" if name else str(error))
            return [(fact_id, unknown) for cited in repos[name].values() for fact_id, _ in cited]

    verdicts = defaultdict(list)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for batch in chain(pool.map(in_repo, repos), pool.map(in_page, urls)):
            for fact_id, verdict in batch:
                verdicts[fact_id].append(verdict)
    return [_finding(fact.id, verdicts[fact.id]) for fact in facts if fact.checks]


def _in_tree(tree: Tree, name: str | None, cited: Cited) -> Iterator[tuple[str, CheckResult]]:
    for path, found in zip(cited, tree.read(list(cited)), strict=True):
        content = Content(path, found)
        for fact_id, check in cited[path]:
            state, detail, seen = content.judge(check)
            if state == REFUTED:
                seen = ", ".join(filter(None, (tree.cite(path), seen)))
            yield fact_id, CheckResult(state, f"{name}: {detail}" if name else detail, seen)


def _finding(fact_id: str, verdicts: Sequence[CheckResult]) -> CheckedFact:
    """One refuted check refutes a fact, and it holds only if all do."""
    verdict = max(verdicts, key=lambda each: (HOLDS, UNKNOWN, REFUTED).index(each.state))
    if verdict.state == HOLDS:
        return CheckedFact(fact_id, HOLDS)
    # Masked before it is cut, since half a token would not be recognised.
    reason, evidence = (one_line(secrets.mask(text[:10_000]), 500) for text in (verdict.detail, verdict.seen))
    return CheckedFact(fact_id, verdict.state, reason, evidence)
