"""`sweep` over facts that name code, as the repository grows."""

import os
from unittest.mock import patch

from knowledge_lake import Knowledge
from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.model import Fact, path_of
from tests.bench.bench_teams import save
from tests.bench.harness import Row
from tests.support import KNOWLEDGE, git

FACTS, ROUNDS = 1000, 20


def rows(bench):
    with patch.dict(os.environ, KNOWLEDGE_MODEL="none"):
        roots = [drifted_store(bench.scratch, files) for files in (5000, 20_000)]
        small, large = (bench.process([KNOWLEDGE, "--store", root, "sweep"], runs=3) for root in roots)
    yield small.row("`sweep` for drift, 1,000 facts and 5,000 files", 400, 200)
    growth = (large.seconds / large.bare) / (small.seconds / small.bare)
    yield Row("The same with four times the files, against that", f"{growth:.1f}", "≤ 4", growth <= 4)


def source(number, name="load", limit=50):
    """About 7 kB."""
    helpers = (
        f"def step_{number}_{each}(order):\n    return order.lines[{each}].total * rate\n\n" for each in range(100)
    )
    return {f"src/m{number % 50}/file{number}.py": f"LIMIT = {limit}\n\ndef {name}_{number}():\n" + "".join(helpers)}


def drifted_store(scratch, files):
    """Facts arrive in 20 commits. After each, a twentieth of the files is edited, and 5 of those facts drift."""
    root = Knowledge.init(scratch / f"drift-{files}").root
    git(root, "config", "gc.auto", "0")
    save(root, {path: text for number in range(files) for path, text in source(number).items()})
    for turn in range(ROUNDS):
        facts, edits = {}, {}
        for number in range(turn, FACTS, ROUNDS):
            body = f"`load_{number}` in file{number}.py stops at 50, unlike `example_{number}`."
            fields = {"id": f"f{number}", "topic": "api", "learned_at": "2026-01-01", "body": body}
            fields |= {"paths": [f"src/m{number % 50}/**"], "evidence": [f"{next(iter(source(number)))}:1"]}
            facts[path_of("api", f"f{number}")] = file_of(Fact.of(fields))
        save(root, facts)
        for number in range(turn, files, ROUNDS):
            edits |= {path: f"# Edited.\n{text}" for path, text in source(number).items()}
        edits |= source(turn, name="fetch") | source(turn + ROUNDS, limit=15) | source(turn + 2 * ROUNDS, limit=5)
        edits |= dict.fromkeys(source(turn + 3 * ROUNDS) | source(turn + 4 * ROUNDS))
        save(root, edits)
    git(root, "gc", "--quiet")
    assert len(Knowledge.open(root).upkeep.sweep().drifted) == 5 * ROUNDS
    return root
