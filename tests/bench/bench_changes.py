"""`report` on a branch that changes code, and `audit`, in a repository of 5,000 files."""

import os
from unittest.mock import patch

from knowledge_lake import Knowledge
from knowledge_lake.transfer.audit import audit
from tests.bench.bench_drift import FACTS, drifted_store, source
from tests.bench.bench_teams import save
from tests.support import KNOWLEDGE, git

FILES, CHANGED = 5000, 20


def rows(bench):
    with patch.dict(os.environ, KNOWLEDGE_MODEL="none"):
        root = drifted_store(bench.scratch / "changes", FILES)
        save(root, {"AGENTS.md": "".join(f"- Call `load_{each}` in file{each}.py.\n" for each in range(FACTS))})
        git(root, "switch", "--quiet", "--create", "work")
        renamed = (source(number, name="fetch") for number in range(FACTS - CHANGED, FACTS))
        save(root, {path: text for file in renamed for path, text in file.items()})
        assert len(Knowledge.open(root).proposals.report()[0].code.outdated) == len(audit(root).gone) == CHANGED
        report = bench.process([KNOWLEDGE, "report"], runs=3, cwd=root)
        audited = bench.process([KNOWLEDGE, "audit"], runs=3, cwd=root)
        knowledge = Knowledge.open(root)
        calls = {
            "report": knowledge.proposals.report,
            "audit": lambda: audit(root),
            "sweep --drift": knowledge.upkeep.drift,
        }
        warm = {
            name: bench.call(lambda _, call=call: call(), runs=1) for name, call in calls.items() if not bench.quick
        }
    yield report.row("`report` on 20 changed files of 5,000, with 1,000 facts", 400, 200)
    yield audited.row("`audit` of 1,000 lines over 5,000 files", 400, 200)
    yield from (timing.row(f"`{name}` there, Python") for name, timing in warm.items())
