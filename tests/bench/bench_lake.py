"""The lake after a year, and with --large after ten, of 200 mentions a day over 5,000 entities."""

import os
import random
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import accumulate

from knowledge_lake import Knowledge
from knowledge_lake.lake.log import log_files
from knowledge_lake.lake.model import digest, stamp
from knowledge_lake.store.yaml_writer import dump
from knowledge_lake.text import one_line, slug
from tests.bench.harness import Row
from tests.support import KNOWLEDGE, git

END = datetime(2036, 6, 10, 3, tzinfo=UTC)
MENTIONS, ENTITIES, TOPICS = 200, 5000, 1000
# By the mentions in an item. The log keeps each item's title, link and summary, so its size follows the items.
SHAPES = {4: "50 items a day with four mentions", 1: "200 items a day with one mention"}
TARGETS = {"bundle post": 35, "lake decay": 80}


def rows(bench):
    for per_item, shape in SHAPES.items():
        ratios = yield from _rows(bench, 1, per_item, f"a year of {shape}")
        if bench.large and per_item == 4:
            later = yield from _rows(bench, 10, per_item, f"ten years of {shape}")
            for name in TARGETS:
                growth = later[name] / ratios[name]
                yield Row(f"`{name}`, ten years against one", f"{growth:.2f} ×", "≤ 2 ×", growth <= 2)


def _rows(bench, years, per_item, label):
    """Returns each command's time as a multiple of a bare process's."""
    root = _lake(bench, years * 365, per_item)
    yield _size(root, label, 5 if years == 1 else None)
    start = time.process_time()
    Knowledge.open(root).lake.problems()
    yield Row(f"First index of the log, {label}", f"{time.process_time() - start:.1f} s of CPU")
    ratios = {}
    for name, timing in _timings(bench, root):
        yield timing.row(f"`{name}`, {label}", TARGETS.get(name) if years == 1 else None)
        ratios[name] = timing.seconds / timing.bare
    return ratios


def _timings(bench, root):
    def command(*words, hours=lambda run: 1):
        def argv(run):
            return ["env", f"KNOWLEDGE_NOW={END + timedelta(hours=hours(run))}", KNOWLEDGE, "--store", root, *words]

        return bench.process(argv, runs=7)

    yield "bundle post", command("bundle", "post", "--template", "tip")
    yield "check", command("check", bench.prose.sentence("draft"))
    commits = int(git(root, "rev-list", "--count", "HEAD"))
    yield "lake decay", command("lake", "decay", hours=lambda run: 24 * (run + 2))
    assert int(git(root, "rev-list", "--count", "HEAD")) == commits + 8, "each timed decay must commit"


def _size(root, label, target):
    megabytes = sum(file.stat().st_size for file in (root / ".git/objects/pack").iterdir()) / 1e6
    met = megabytes <= target if target else None
    return Row(f"Packed repository, {label}", f"{megabytes:.2f} MB", f"≤ {target} MB" if target else "", met)


def _lake(bench, days, per_item):
    """A store with a pull and a snapshot for each day, a persona, and blocks and boosts to apply."""
    knowledge = Knowledge.init(bench.scratch / f"lake-{days}-{per_item}")
    root, words = knowledge.root, bench.prose.words
    knowledge.lake.set_identity("guide", voice="Plain and curious.", interests=words[300:303])
    for number, word in enumerate(words[900:912]):
        knowledge.lake.prefer("block" if number > 1 else "boost", word)
    stream = []
    for number, (at, files) in enumerate(_days(bench.prose, days, per_item)):
        head = f"commit refs/heads/main\ncommitter Bench <bench@example.com> {int(at.timestamp())} +0000\n"
        message = bench.prose.sentence(at, 6 if number % 2 == 0 else 80).encode()
        stream += [head.encode(), b"data %d\n%s\n" % (len(message), message), b"" if number else b"from HEAD^0\n"]
        stream += [b"M 100644 inline %s\ndata %d\n%s\n" % (os.fsencode(k), len(v), v) for k, v in files.items()]
    subprocess.run(["git", "-C", root, "fast-import", "--quiet"], input=b"".join(stream), check=True)
    git(root, "reset", "--quiet", "--hard")
    git(root, "repack", "-adfq")  # Deltas as in a repository that grew by ordinary commits.
    return root


def _days(prose, days, per_item):
    draw = random.Random(5)
    names = [word.capitalize() for word in prose.words[3000 : 3000 + ENTITIES]]
    topics = [
        f"{one.capitalize()} {other}" for one, other in zip(prose.words[500:], prose.words[2000:3000], strict=False)
    ]
    # A few names are always in the news, and all of the rest turn up now and then.
    often = list(accumulate(1 / rank + 0.002 for rank in range(1, ENTITIES + 1)))
    scores = {"entities": Counter(), "topics": Counter()}
    for day in range(days):
        at = END - timedelta(days - day - 1)
        records = []
        for number in range(MENTIONS // per_item):
            mentioned = set()
            while len(mentioned) < per_item:
                mentioned.update(draw.choices(names, cum_weights=often))
            topic = draw.choices(topics, cum_weights=often[:TOPICS])[0]
            records.append(
                _item(prose, at, number, draw) | {"topic": topic, "entities": dict.fromkeys(sorted(mentioned), "other")}
            )
            scores["entities"].update(mentioned)
            scores["topics"][topic] += 1
        verdict = {"status": "published"} if day % 3 else {"status": "rejected", "reason": "too salesy"}
        post = {"id": digest(at), "at": stamp(at), "kind": "outcome", "template": "tip", "text": prose.sentence(at)}
        yield at, log_files([*records, post | verdict], at)
        snapshot = {"at": stamp(at), "basis": digest(day)}
        for current, counts in scores.items():
            top = {name: round(score, 3) for name, score in counts.most_common(50)}
            snapshot[current] = {"active": len(counts), "archived": day, "scores": top}
            scores[current] = Counter({name: score * 0.9 for name, score in counts.items() if score > 0.1})
        yield at, {f"lake/snapshots/{at.date()}-{digest(snapshot)[:12]}.yaml": dump(snapshot)}


def _item(prose, at, number, draw):
    title, source = prose.sentence((at, number), 9), prose.topics[number % 10]
    return {
        "id": digest(at, number),
        "at": stamp(at),
        "kind": "feed",
        "source": source,
        "text": title,
        "summary": one_line(prose.sentence((number, at), 40), 160),
        "url": f"https://{source}.example.com/{at:%Y/%m}/{slug(title)}",
        "published": stamp(at - timedelta(seconds=draw.randrange(86_400))),
    }
