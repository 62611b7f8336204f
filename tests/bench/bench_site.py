"""Building the site, and searching it in a browser."""

import shutil
import time

from knowledge_lake import Knowledge
from knowledge_lake.facts.files import file_of
from knowledge_lake.store import commits
from tests.bench.harness import Row, Timing
from tests.site.browsing import chromium, search, served, visiting
from tests.support import KNOWLEDGE, configure, git


def rows(bench):
    size = 10_000
    at = f"{size:,} facts in 100 topics"
    out = yield from _build(bench, bench.store(size), at, True)
    yield _first_search(bench, out, bench.prose.fact(size, 77), at)
    full = _filled(bench, size)
    yield from _build(bench, full, f"{at}, each with a source, evidence and an edit link", True)
    yield from _build(bench, full, f"{at}, all public", False, "--public")


def _build(bench, root, at, has_target, *flags):
    out = bench.scratch / "site"
    shutil.rmtree(out, ignore_errors=True)
    timing = bench.process([KNOWLEDGE, "site", "--out", out, *flags], cwd=root, runs=1)
    yield timing.row(f"`{' '.join(['site', *flags])}`, {at}", 1000 if has_target else None)
    megabytes = sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6
    yield Row("Its size on disk", f"{megabytes:.1f} MB", *(("≤ 40 MB", megabytes <= 40) if has_target else ()))
    return out


def _filled(bench, size):
    root = bench.copy(size)
    workspace = Knowledge.open(root).workspace
    files = {}
    for fact in Knowledge.open(root).facts.list():
        evidence = [bench.prose.sentence(fact.id), f"https://example.com/incidents/{fact.id}"]
        files[fact.path] = file_of(fact._replace(scope="public", source=f"incident {fact.id}", evidence=evidence))
    git(root, "merge", "--quiet", commits.build(workspace.store, files, "Add evidence", ["main^0"], workspace.now()))
    configure(root, "site: {public_scopes: public}")
    git(root, "remote", "add", "origin", "git@github.com:example/team-memory.git")
    Knowledge.open(root).facts.topics()
    return root


def _first_search(bench, out, body, at):
    measure = f"From opening a page to a search result, {at}"
    if not shutil.which("chromium"):
        return Row(measure, "Not measured: it needs `chromium` on the PATH")
    with chromium() as browser, served(out) as url, visiting(browser, url) as (page, _):
        start = time.perf_counter()
        page.goto("index.html")
        search(page, max(body.rstrip(".").split(), key=len), timeout=120_000)
        seconds = time.perf_counter() - start
    return Timing(bench.process(["true"], runs=3).bare, seconds).row(measure)
