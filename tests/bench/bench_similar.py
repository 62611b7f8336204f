"""How well and how fast `similar` tells duplicates from conflicts, and what scanning for secrets costs."""

import json
import sys
from importlib.util import find_spec

from knowledge_lake import Knowledge
from knowledge_lake.facts.similarity.nearest import similar
from knowledge_lake.text.secrets import mask
from tests.bench.harness import Row, at_least
from tests.support import KNOWLEDGE, fact_file, git, write

# Recall and precision, by whether the judge is used.
TARGETS = {
    False: {"duplicate": (None, None), "conflict": (0.70, 0.80)},
    True: {"duplicate": (0.90, 0.95), "conflict": (0.85, 0.85)},
}


def rows(bench):
    if bench.eval_dir:
        yield from quality(bench, json.loads((bench.eval_dir / "pairs.json").read_text()))
    root = bench.store(10_000)
    texts = [bench.prose.fact(10_000, number) + " Not any more." for number in range(32)]
    workspace = Knowledge.open(root).workspace
    yield bench.process([KNOWLEDGE, "--store", root, "similar", texts[0]], runs=5).row("`similar`, 10,000 facts")
    yield bench.call(lambda run: similar(workspace, [texts[run]])).row("`similar` in a running process, 10,000 facts")
    lines = [text[:150].ljust(150) for text in texts]
    seconds = bench.call(lambda _: [mask(line) for line in lines]).seconds / len(lines)
    yield Row("Masking 150 clean characters", f"{seconds * 1e6:.1f} µs")
    scan = "from knowledge_lake.text.secrets import find; find('Zx81Qw7Lm2Vb9Nc4Rt6Y')"
    yield bench.process([sys.executable, "-c", scan], runs=5).row("Scanning a random-looking string, fresh process")


def quality(bench, pairs):
    """Every `a` is a fact of one store, and each `b` is asked about. A pair's verdict is the relation of its `a`."""
    knowledge = Knowledge.init(bench.scratch / "pairs")
    for number, body in enumerate(dict.fromkeys(pair["a"] for pair in pairs)):
        write(knowledge.root, fact_file(f"f{number}", json.dumps(body)))
    git(knowledge.root, "add", "facts")
    git(knowledge.root, "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Add facts")
    for judge in (False, True) if find_spec("torch") else (False,):
        found = similar(knowledge.workspace, [pair["b"] for pair in pairs], judge=judge)
        yield from scores(pairs, found, judge)


def scores(pairs, found, judge):
    mode = "with `judge`" if judge else "by default"
    verdicts, near, strays = [], [], 0
    for pair, facts in zip(pairs, found, strict=True):
        twins = [fact for fact in facts if fact.body.strip() == pair["a"]]
        verdicts.append((pair["label"], twins[0].relation if twins else None))
        near += [any(twin in facts[:3] for twin in twins)] if pair["label"] != "distinct" else []
        strays += sum(fact.relation != "related" and fact not in twins for fact in facts)
    yield at_least(f"Twin among the three nearest, {mode}", sum(near) / len(near), 0.95)
    labels, said = zip(*verdicts, strict=True)
    for relation, (recall, precision) in TARGETS[judge].items():
        right = verdicts.count((relation, relation))
        yield at_least(f"Recall of {relation}s, {mode}", right / labels.count(relation), recall)
        if relation in said:
            yield at_least(f"Precision of {relation}s, {mode}", right / said.count(relation), precision)
    mistaken = verdicts.count(("conflict", "duplicate"))
    yield Row(f"Conflicts called duplicates, {mode}", str(mistaken), "0", not mistaken)
    yield Row(f"Other facts (not labelled) called duplicates or conflicts, {mode}", f"{strays} for {len(pairs)} texts")
