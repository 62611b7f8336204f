"""Events. Here "bare" is one autocommitted insert of the same JSON into a SQLite WAL file with synchronous=NORMAL."""

import http.client
import json
import random
import re
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import quote

from knowledge_lake import Events
from tests.bench.harness import Row
from tests.events import workload
from tests.events.postgres import postgres_server
from tests.events.support import embeddings_server
from tests.support import PROJECT
from tests.web.support import serve_command

MILLION = 1_000_000


def rows(bench):
    yield from _on_disk(bench, 1000, query=12, after=15, megabytes=44)
    yield from _on_disk(bench, 100_000, query=100, after=100, megabytes=250)
    yield _planted()
    if bench.eval_dir:
        yield _on_call(json.loads((bench.eval_dir / "on-call.json").read_text()))
    yield from _http(bench)
    if bench.large:
        yield from _postgres(bench)
        yield from _vectors(bench, 1000)
        yield from _vectors(bench, 100_000)


def _job(bench, *arguments):
    """The timings and peak megabytes of a job in events_process.py."""
    with tempfile.NamedTemporaryFile(dir=bench.scratch) as result:
        command = [sys.executable, "-m", "tests.bench.events_process", result.name, *arguments]
        megabytes = bench.process(command, runs=1, cwd=PROJECT).megabytes
        return json.loads(Path(result.name).read_text()), megabytes


def _spread(seconds):
    return f"{median(seconds) * 1000:.3f} ms, 99th percentile {quantiles(seconds, n=100)[-1] * 1000:.2f} ms"


def _first(bench, measure, *arguments):
    timed, peak = _job(bench, "once", *arguments)
    first, second = (seconds * 1000 for seconds in timed["first"])
    return Row(measure, f"{first:,.0f} ms, then {second:,.0f} ms, {peak:,.0f} MB")


def _on_disk(bench, size, *, query, after, megabytes):
    folder = tempfile.mkdtemp(dir=bench.scratch)
    timed, peak = _job(bench, "on_disk", folder, size)
    measures = {
        "ingest": (f"Ingest at {size:,} events, pruning", 8),
        "query": (f"Query and summary at {size:,}", query),
        "after": (f"Query and summary at {size:,}, straight after a write", after),
    }
    for name, (measure, target) in measures.items():
        ratio = median(timed[name]) / median(timed["bare"])
        yield Row(measure, f"{ratio:.1f} × bare insert ({_spread(timed[name])})", f"≤ {target} ×", ratio <= target)
    yield _first(bench, f"A process's first query at {size:,}", f"{folder}/events.db")
    yield Row(f"Process memory at {size:,}", f"{peak:.0f} MB", f"≤ {megabytes} MB", peak <= megabytes)


def _planted():
    """All are up to two days old. A question has two of its event's six words, and a service that many events name."""
    rng, events = random.Random(3), Events(merge_seconds=0)
    planted = [(rng.choice(workload.SERVICES), rng.sample(workload.WORDS, 2)) for _ in range(100)]
    records = [
        {"type": "slack", "data": f"{service} {one} {workload.phrase(rng, 4)} {two}"} for service, (one, two) in planted
    ]
    records += workload.records(900)
    stored = events.ingest_many({**record, "at": timedelta(hours=rng.uniform(0, 48))} for record in records)
    found = [[hit.id for hit in events.query(f"any {two} or {one} in {name}?").events] for name, (one, two) in planted]
    pairs = list(zip(stored, found, strict=False))
    among, first = sum(event.id in ids for event, ids in pairs), sum(event.id == ids[0] for event, ids in pairs)
    return Row(
        "Planted events found among 1,000", f"{among} of 100 in the five shown, {first} first", "100", among == 100
    )


def _on_call(hour):
    """An event is right if the question's `answer`, a regular expression, matches its data as JSON."""
    events = Events(clock=lambda: datetime.fromisoformat(hour["now"]))
    events.ingest_many(hour["events"])
    right = [
        [bool(re.search(asked["answer"], json.dumps(event.data))) for event in events.query(asked["question"]).events]
        for asked in hour["questions"]
    ]
    among, first = sum(map(any, right)), sum(found[:1] == [True] for found in right)
    result = f"{among} of {len(right)} in the five shown, {first} first"
    return Row("An on-call hour's questions", result, "22, 16 first", among >= 22 and first >= 16)


def _http(bench, clients=4, each=750):
    def send(url, request, seed):
        rng, connection = random.Random(seed), http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)
        for _ in range(each):
            connection.request(*request(rng))
            reply = connection.getresponse()
            assert reply.status == 200, reply.read()
            reply.read()
        connection.close()

    requests = {
        "POST /ingest": lambda rng: ("POST", "/ingest", json.dumps(next(workload.records(1, rng.random()))).encode()),
        "GET /context": lambda rng: ("GET", f"/context?q={quote(workload.question(rng))}"),
    }
    with serve_command("--journal", bench.scratch / "served.db") as url, ThreadPoolExecutor(clients) as pool:
        for name, request in requests.items():
            start = time.perf_counter()
            list(pool.map(send, [url] * clients, [request] * clients, range(clients)))
            yield Row(f"{name}, {clients} clients", f"{clients * each / (time.perf_counter() - start):,.0f} a second")


def _postgres(bench):
    with postgres_server() as server, ThreadPoolExecutor(4) as pool:
        url, records, start = f"{server}/postgres", workload.records(MILLION), time.perf_counter()
        with Events(url, max_events=MILLION, merge_seconds=0) as events:
            for done in range(0, MILLION, 10_000):
                age = timedelta(hours=1, seconds=(MILLION - done) / 10)
                events.ingest_many({**record, "at": age} for record in islice(records, 10_000))
            yield Row("PostgreSQL: load a million events", f"{MILLION / (time.perf_counter() - start):,.0f} a second")
            writers = [timed for timed, _ in pool.map(lambda seed: _job(bench, "writer", url, seed), "abcd")]
            assert sum(event.count for event in events.recent(None, since="50m")) == 4 * 2100, "An event was lost."
        seconds, span = ([value for timed in writers for value in timed[name]] for name in ("ingest", "span"))
        rate = len(seconds) / (max(span) - min(span))
        yield Row("PostgreSQL at a million: four writers, pruning", f"{rate:,.0f} a second in all ({_spread(seconds)})")
        timed, _ = _job(bench, "reader", url)
        yield Row("PostgreSQL at a million: query straight after a write", _spread(timed["after"]))
        yield _first(bench, "PostgreSQL at a million: a process's first query", url)


def _vectors(bench, size):
    """Vectors of MiniLM's size come from a server on loopback, so that the journal is timed and no model is."""
    with postgres_server() as server, embeddings_server(_hashed) as endpoint:
        for name, journal in (("pgvector", f"{server}/postgres"), ("SQLite", bench.scratch / f"vectors-{size}.db")):
            with Events(journal, max_events=size, merge_seconds=0) as events:
                events.ingest_many({**record, "at": "1h"} for record in workload.records(size))
            timed, peak = _job(bench, "by_meaning", journal, endpoint.url)
            label = f"By meaning in {name} at {size:,}"
            yield Row(f"{label}: storing vectors", f"{size / timed['embed'][0]:,.0f} a second")
            yield Row(f"{label}: query after a write", f"{median(timed['after']) * 1000:,.1f} ms, {peak:,.0f} MB")
            yield _first(bench, f"{label}: a process's first query", journal, endpoint.url)


def _hashed(text):
    """Texts that share words are near each other."""
    vector = [0.01] * 384
    for word in re.findall("[a-z]+", text):
        vector[zlib.crc32(word.encode()) % 384] += 1
    return vector
