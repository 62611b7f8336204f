"""How well `search` and `recall` rank and stay silent, and what the text index costs."""

import json
import random
import re
import sqlite3
import sysconfig
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from knowledge_lake import Knowledge
from knowledge_lake.search.index import Entry, TextIndex
from tests.bench.harness import Row, at_least

# For recall: how often it gives a relevant fact, and how often it is silent on everyday prompts.
TARGETS = {"LoCoMo": (0.68, 0.90), "engineering": (0.75, 0.75)}


class Case(NamedTuple):
    knowledge: Knowledge
    queries: list[dict]


def rows(bench):
    if bench.eval_dir:
        everyday = json.loads((bench.eval_dir / "everyday-prompts.json").read_text())
        files = {
            "LoCoMo": sorted(bench.eval_dir.glob("locomo/*.json")),
            "engineering": [bench.eval_dir / "engineering.json"],
        }
        for name, paths in files.items():
            yield from quality(name, [imported(bench, path) for path in paths], everyday)
        yield crowded(bench, everyday)
    yield from speed(bench)


def imported(bench, path, extra=()):
    """A store of the file's facts and some `extra` texts, with its clock on the facts' last day."""
    data = json.loads(path.read_text())
    last = datetime.fromisoformat(max(fact["date"] for fact in data["facts"])).replace(tzinfo=UTC)
    data["facts"] += [{"id": f"extra-{n}", "date": str(last.date()), "text": text} for n, text in enumerate(extra)]
    knowledge = Knowledge.init(bench.scratch / f"search-{path.stem}-{len(extra)}", clock=lambda: last)
    records = ({"id": f["id"], "topic": "notes", "learned_at": f["date"], "body": f["text"]} for f in data["facts"])
    source = bench.scratch / "search.jsonl"
    source.write_text("\n".join(map(json.dumps, records)))
    knowledge.transfer.import_(source)
    knowledge.index()
    return Case(knowledge, data["queries"])


def quality(name, cases, everyday):
    def hits(ask):
        return mean(
            any(fact.id in query["relevant"] for fact in ask(case.knowledge.facts, query["query"]))
            for case in cases
            for query in case.queries
        )

    def recall(facts, text, **options):
        return facts.recall(text, **options)

    def padded(facts, text):
        before, after = random.Random(text).sample(everyday, 2)
        return facts.recall(" ".join(part if part[-1] in ".?" else f"{part}." for part in (before, text, after)))

    def silence(**options):
        return mean(not case.knowledge.facts.recall(text, **options) for case in cases for text in everyday)

    yield at_least(f"`search` hit@1, {name}", hits(lambda facts, text: facts.search(text, limit=1)))
    hit5 = hits(lambda facts, text: facts.search(text, limit=5))
    yield at_least(f"`search` hit@5, {name}", hit5, 0.81 if name == "LoCoMo" else None)
    (speaks, silent), alone = TARGETS[name], hits(recall)
    yield at_least(f"`recall` gives a relevant fact, {name}", alone, speaks)
    yield at_least(f"`recall` is silent on everyday prompts, {name}", silence(), silent)
    yield at_least(f"Hits between two unrelated sentences, over hits alone, {name}", hits(padded) / alone, 0.90)
    lexical = f"{hits(partial(recall, lexical=True)):.3f} / {silence(lexical=True):.3f}"
    yield Row(f"`recall` with no model, relevant / silent, {name}", lexical)


def crowded(bench, everyday):
    """The hardest store for `recall`: many of its facts are about just what the everyday prompts ask."""
    extra = docstrings()
    knowledge, queries = imported(bench, bench.eval_dir / "engineering.json", extra)
    found = mean(any(fact.id in each["relevant"] for fact in knowledge.facts.recall(each["query"])) for each in queries)
    silent = mean(not knowledge.facts.recall(text) for text in everyday)
    return Row(
        f"`recall`, relevant / silent, engineering among {len(extra):,} docstrings", f"{found:.3f} / {silent:.3f}"
    )


def docstrings():
    """The opening paragraphs of those in Python's own library."""
    files = (file for file in Path(sysconfig.get_path("stdlib")).rglob("*.py") if "site-packages" not in file.parts)
    opening = re.compile(r':\n\s+r?"""\s*([A-Z][^"]{30,300}?)(?:\n\s*\n|""")')
    texts = {" ".join(text.split()) for file in files for text in opening.findall(file.read_text("latin-1"))}
    return sorted(text for text in texts if text.isascii())


def speed(bench):
    """The text index alone, without git or the catalog."""
    entries = [Entry(f"f{number}", bench.prose.fact(10_000, number), "notes 1 June 2026") for number in range(10_000)]
    path = bench.scratch / "search-meaning.db"

    def build(_):
        index = TextIndex(sqlite3.connect(":memory:"), path)
        index.create()
        index.update(entries, [])
        return index

    yield bench.call(build, runs=3).row("Indexing the words of 10,000 texts")
    index = Knowledge.open(bench.store(10_000)).workspace.text()
    questions = [bench.prose.question(10_000, run) for run in range(32)]
    for name, rank in {"recall": index.recall, "search": index.search}.items():
        timing = bench.call(lambda run, rank=rank: rank(questions[run], limit=5, allow=set))
        yield timing.row(f"`{name}` in the text index, warm, 10,000 facts")
    prompts = [" ".join(bench.prose.sentence((run, part), 20) for part in range(100)) for run in range(8)]
    yield bench.call(lambda run: index.recall(prompts[run], allow=set), runs=7).row("`recall` of 2,000 words, likewise")
