"""Timing against a bare interpreter, and stores to time on. Each bench_AREA.py has `rows(bench)`, which yields Rows."""

import json
import subprocess
import sys
import time
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

from knowledge_lake import Knowledge
from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.model import Fact, path_of
from tests.bench.prose import Prose
from tests.support import git, write

SIZES = (300, 10_000, 100_000)
GROWTH = 1.5  # From the smallest store to the largest, for what should cost the same in both.

# A child's peak memory starts from its parent's, so a small process does the starting.
_STARTER = """
import os, sys, time
def run(argv):
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawnp(argv[0], argv, os.environ, file_actions=quiet), 0)
    if status:
        sys.exit(f"{argv} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
bare = sorted(run([sys.executable, "-c", "pass"])[0] for _ in range(3))[1]
print([bare, *run(sys.argv[1:])])
"""


class Row(NamedTuple):
    measure: str
    result: str | list[str]  # A list has one for each size of store.
    target: str = ""
    met: bool | None = None


class Timing(NamedTuple):
    """Medians, in seconds, and the peak in megabytes."""

    bare: float
    seconds: float
    megabytes: float = 0

    def row(self, measure, times=None, megabytes=None):
        """The result beside a target of so many `times` bare, and of so many `megabytes`."""
        ratio = self.seconds / self.bare
        result = f"{ratio:.{2 if ratio < 2 else 1}f} × ({self.seconds * 1000:,.{1 if self.seconds < 0.02 else 0}f} ms)"
        result += f", {self.megabytes:.0f} MB" if self.megabytes else ""
        limits = [(ratio, times, "×"), (self.megabytes, megabytes, "MB")]
        target = ", ".join(f"≤ {limit:,} {unit}" for _, limit, unit in limits if limit)
        return Row(
            measure, result, target, all(value <= limit for value, limit, _ in limits if limit) if target else None
        )


def at_least(measure, value, target=None):
    return Row(measure, f"{value:.3f}", f"≥ {target:.2f}" if target else "", value >= target if target else None)


class Bench:
    def __init__(self, scratch, eval_dir, large, sizes=SIZES, stores=None, only=(), quick=False):
        self.scratch, self.eval_dir, self.large, self.sizes, self.only = scratch, eval_dir, large, sizes, only
        self.quick, self._stores = quick, stores or scratch
        self._copies, self._indexed = 0, set()

    @cached_property
    def prose(self):
        return Prose()

    def across(self, measure, timings, *limits, beyond=None, flat=False):
        """A timing for each size, beside `limits` that hold up to 10,000 facts, and times bare `beyond` that."""
        rows = [
            timing.row(measure, *(limits if size <= 10_000 else [beyond]))
            for size, timing in zip(self.sizes, timings, strict=True)
        ]
        targets, met = [*dict.fromkeys(row.target for row in rows)], [row.met for row in rows if row.target]
        if flat:
            growth = (timings[-1].seconds / timings[-1].bare) / (timings[0].seconds / timings[0].bare)
            targets.append(f"growth ≤ {GROWTH} (is {growth:.1f})")
            met.append(growth <= GROWTH)
        return Row(measure, [row.result for row in rows], "; ".join(filter(None, targets)), all(met) if met else None)

    def process(self, argv, *, stdin=b"", before=None, runs=11, cwd=None):
        """Time a fresh process. `argv` and `stdin` may be functions of the run's number; `before` runs untimed."""
        timings = []
        for run in range(-1 if runs > 3 else 0, runs):
            if before:
                before(run)
            words, data = (value(run) if callable(value) else value for value in (argv, stdin))
            command = [sys.executable, "-S", "-c", _STARTER, *map(str, words)]
            done = subprocess.run(command, input=data, capture_output=True, cwd=cwd)
            assert done.returncode == 0, done.stderr.decode()
            timings += [json.loads(done.stdout)] if run >= 0 else []
        bare, seconds, megabytes = zip(*timings, strict=True)
        return Timing(median(bare), median(seconds), max(megabytes))

    def call(self, function, runs=31):
        """Time a warm call of `function(run)` in this process."""
        seconds = []
        for run in range(-1, runs):
            start = time.perf_counter()
            function(run)
            seconds.append(time.perf_counter() - start)
        return Timing(self.process(["true"], runs=3).bare, median(seconds[1:]))

    def store(self, size):
        """A shared store of `size` facts in 100 topics, ids f0 and up, fully indexed. Change only a `copy`."""
        root = self._stores / f"store-{size}"
        if not root.exists():
            knowledge = Knowledge.init(root)
            today = knowledge.workspace.today()
            for number in range(size):
                topic = self.prose.topics[number % 100]
                fields = {
                    "id": f"f{number}",
                    "topic": topic,
                    "learned_at": str(today - timedelta(400 if number % 101 == 100 else 30)),  # A few are stale.
                    "body": self.prose.fact(size, number),
                }
                write(root, {path_of(topic, f"f{number}"): file_of(Fact.of(fields))})
            git(root, "config", "gc.auto", "0")
            git(root, "add", "facts")
            git(root, "commit", "-qm", "Add facts")
            git(root, "gc", "--quiet")
        if size not in self._indexed:  # A store that was kept may have an older version's index.
            self._indexed.add(size)
            knowledge = Knowledge.open(root)
            knowledge.index()
            knowledge.workspace.index.close()
        return root

    def copy(self, size):
        self._copies += 1
        root = self.scratch / f"copy-{self._copies}"
        subprocess.run(["cp", "-a", self.store(size), root], check=True)
        git(root, "status", "--short")  # Refreshes git's record of file times, as any use of a checkout does.
        return Path(root)

    def settle(self, root):
        """Wait for the background work that a write started, so that it does not fall in the next timing."""
        from knowledge_lake.files import locked

        with locked(Knowledge.open(root).workspace.local_dir / "index.lock"):
            pass
