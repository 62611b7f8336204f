"""`sweep` over many facts, and what layers and checks add to `recall`."""

import json
import os
import subprocess
from statistics import median
from unittest.mock import patch

from knowledge_lake import Knowledge
from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.model import Fact, path_of
from tests.bench.harness import Row
from tests.support import KNOWLEDGE, git, write


def rows(bench):
    sweeps = [dict(sweep_timings(bench, size)) for size in bench.sizes]
    for name in sweeps[0]:
        yield bench.across(f"`sweep`, {name}", [timings[name] for timings in sweeps], 400)
    if 10_000 in bench.sizes:
        checked = [bench.scratch / "checked-10000", bench.store(10_000)]
        Knowledge.open(checked[0]).index()
        yield Row(
            "Prompt hook with file checks against none, 10,000 facts", f"{ratio(bench, 10_000, *checked, hook):.2f}"
        )
    tops = {size: layered(bench, size) for size in bench.sizes}
    for name, run in (("`recall`", recall), ("Prompt hook", hook)):
        ratios = [ratio(bench, size, top, bench.store(size), run) for size, top in tops.items()]
        yield Row(
            f"{name} on three stores against one", [f"{each:.2f}" for each in ratios], "≤ 1.5", max(ratios) <= 1.5
        )


def save(root, files):
    write(root, files)
    git(root, "add", "--all")
    git(root, "commit", "-qm", "Edit")


def source(size, number, changed=False):
    """One of the files, each of which five facts cite."""
    lines = (f"LIMIT_{each} = {each + changed}\n" + "# filler\n" * 40 for each in range(number, size, size // 5))
    return {f"src/m{number % 50}/file{number}.py": "".join(lines)}


def checked_store(bench, size):
    """Each fact cites its own line of one of the files."""
    root = Knowledge.init(bench.scratch / f"checked-{size}").root
    git(root, "config", "gc.auto", "0")
    files = {}
    for number in range(size):
        cited, topic = source(size, number % (size // 5)), bench.prose.topics[number % 100]
        check = {"path": next(iter(cited)), "contains": f"LIMIT_{number} = {number}"}
        fields = {"id": f"f{number}", "topic": topic, "learned_at": "2026-01-01", "checks": [check]}
        fact = Fact.of(fields | {"body": bench.prose.fact(size, number)})
        files |= cited | {path_of(topic, fact.id): file_of(fact)}
    save(root, files)
    git(root, "gc", "--quiet")
    Knowledge.open(root).facts.topics()
    return root


def sweep_timings(bench, size):
    """With no model, which a sweep does not use, so that nothing learns in the background meanwhile."""
    with patch.dict(os.environ, KNOWLEDGE_MODEL="none"):
        root, made = checked_store(bench, size), []
        sweep = [KNOWLEDGE, "--store", root, "sweep"]

        def count():
            made.append((int(git(root, "rev-list", "--count", "main")), len(Knowledge.open(root).proposals.pending())))

        def next_day(run):
            """Every fact is due again, and another one file in a hundred has changed."""
            os.environ["KNOWLEDGE_NOW"] = f"2026-02-0{run + 1}T12:00:00Z"
            some = max(size // 500, 1)
            for at in range(some):
                write(root, source(size, run * some + at, True))
            save(root, {})
            subprocess.run(["sync"], check=True)
            count()

        yield "only checking", bench.process([*sweep, "--check"], runs=1)
        yield "recording or refuting all", bench.process(sweep, before=next_day, runs=3 if size <= 10_000 else 1)
        count()
        assert [after - before for before, after in zip(*made[-2:], strict=True)] == [1, 1], "one commit, one proposal"
        yield "with nothing new", bench.process(sweep, runs=1)
        del os.environ["KNOWLEDGE_NOW"]
        save(root, {"knowledge.yaml": "protected: true\n"})
        Knowledge.open(root).facts.topics()
        yield "proposing all to a protected branch", bench.process(sweep, runs=1)


def layered(bench, size):
    top, *below = (bench.copy(size) for _ in range(3))
    save(top, {"knowledge.yaml": f"layers: [{', '.join(map(str, below))}]\n"})
    return top


def recall(bench, store, prompt):
    return bench.process([KNOWLEDGE, "--store", store, "recall", prompt], runs=1).seconds


def hook(bench, store, prompt):
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": os.urandom(4).hex(),
        "cwd": str(store),
        "prompt": prompt,
    }
    return bench.process([f"{KNOWLEDGE}-hook", "--store", store], stdin=json.dumps(event).encode(), runs=1).seconds


def ratio(bench, size, root, baseline, run):
    """The median ratio of whole processes, run in turn; the first pair only warms the index."""
    prompts = [bench.prose.question(size, number) for number in range(22)]
    return median([run(bench, root, prompt) / run(bench, baseline, prompt) for prompt in prompts][1:])
