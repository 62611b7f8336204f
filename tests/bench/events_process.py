"""The parts of the events benchmark that need a process of their own. Each writes its result to a JSON file."""

import json
import random
import sqlite3
import sys
import time
from collections import defaultdict
from pathlib import Path

from knowledge_lake import Events
from tests.events import workload


class Timer(defaultdict):
    def __init__(self):
        super().__init__(list)

    def __call__(self, name, function, *arguments):
        start = time.perf_counter()
        function(*arguments)
        self[name].append(time.perf_counter() - start)


def on_disk(folder, size):
    """Fills a journal one event at a time, then times each operation in turns with a bare insert."""
    rng, timed = random.Random(1), Timer()
    events = Events(Path(folder, "events.db"), max_events=int(size))
    bare = sqlite3.connect(Path(folder, "bare.db"), isolation_level=None)
    bare.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; CREATE TABLE t (id INTEGER PRIMARY KEY, j)")
    while events.count() < int(size):
        events.ingest(*workload.event(rng))

    def ask(question):
        return events.query(question).summary

    ask("deploy")
    for _ in range(30):
        sent, asked = [workload.event(rng) for _ in range(50)], [workload.question(rng) for _ in range(100)]
        for event in sent:
            timed("bare", bare.execute, "INSERT INTO t (j) VALUES (?)", (json.dumps(event),))
        for event in sent:
            timed("ingest", events.ingest, *event)
        for question in asked[:50]:
            timed("query", ask, question)
        for question in asked[50:]:
            events.ingest(*workload.event(rng))
            timed("after", ask, question)
    return timed


def writer(url, seed):
    """One of several writers: a hundred events to warm up, then two thousand."""
    rng, timed, events = random.Random(seed), Timer(), Events(url)
    for _ in range(100):
        events.ingest(*workload.event(rng))
    timed["span"].append(time.time())
    for _ in range(2000):
        timed("ingest", events.ingest, *workload.event(rng))
    timed["span"].append(time.time())
    return timed


def reader(url):
    rng, timed, events = random.Random(2), Timer(), Events(url)
    events.query("deploy")
    for _ in range(200):
        events.ingest(*workload.event(rng))
        timed("after", events.query, workload.question(rng))
    return timed


def once(journal, embedding="tfidf"):
    """A process's first two questions. The second builds the index."""
    rng, timed, events = random.Random(2), Timer(), Events(journal, embedding=embedding)
    for _ in range(2):
        timed("first", events.query, workload.question(rng))
    return timed


def by_meaning(journal, embedding):
    """The first question embeds every event."""
    rng, timed, events = random.Random(2), Timer(), Events(journal, embedding=embedding)
    timed("embed", events.query, "deploy")
    for _ in range(30):
        events.ingest(*workload.event(rng))
        timed("after", events.query, workload.question(rng))
    return timed


if __name__ == "__main__":
    result, job, *arguments = sys.argv[1:]
    Path(result).write_text(json.dumps(globals()[job](*arguments)))
