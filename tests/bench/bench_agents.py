"""Hooks as fresh processes, and MCP over standard input and output."""

import json
import time
from functools import partial
from statistics import median

import anyio

from knowledge_lake import Knowledge, config
from knowledge_lake.agents.status import agent_status
from knowledge_lake.agents.usage import usage
from knowledge_lake.search import model
from tests.agents.support import HOOK, over_stdio
from tests.bench.harness import Row, Timing
from tests.support import fact_file, git, write


def rows(bench):
    model.download()
    roots = {size: bench.copy(size) for size in bench.sizes}
    yield from _hooks(bench, roots)
    yield from _after_a_merge(bench, roots)
    yield from _at_work(bench, roots)
    yield from _with_a_lake(bench, roots)
    yield from anyio.run(_mcp, bench, min(max(bench.sizes), 10_000))


def _timed(bench, root, name, prompt=lambda run: "", call=lambda run: {}, **options):
    """The hook as `install` sets it up: it finds the store from the event's folder."""
    config.register(root)

    def event(run):
        fields = {"hook_event_name": name, "session_id": "bench", "cwd": str(root), "source": "startup"}
        return json.dumps(fields | {"prompt": prompt(run)} | call(run)).encode()

    timing = bench.process([HOOK], stdin=event, **{"runs": 21, **options})
    failure = agent_status(Knowledge.open(root).workspace).hook_failure  # A hook that fails also exits 0, and sooner.
    assert failure is None, failure
    return timing


def _ask(bench, roots, name="UserPromptSubmit", **options):
    return [_timed(bench, root, name, partial(bench.prose.question, size), **options) for size, root in roots.items()]


def _hooks(bench, roots):
    def essay(run):
        return " ".join(bench.prose.sentence(f"{run} {number}", 20) for number in range(100))

    yield bench.across("Prompt hook", _ask(bench, roots), 5, 30, beyond=8)
    for root in roots.values():
        assert usage(Knowledge.open(root).workspace).recall_hits.part, "no prompt recalled a fact"
    yield bench.across("Start hook", _ask(bench, roots, "SessionStart"), 5, 30, beyond=8)
    yield bench.across("Stop hook", _ask(bench, roots, "Stop"))
    essays = [_timed(bench, root, "UserPromptSubmit", essay, runs=11) for root in roots.values()]
    yield bench.across("Prompt hook, 2,000 words", essays, 12)


def _after_a_merge(bench, roots):
    for name, moment in (("UserPromptSubmit", "prompt"), ("SessionStart", "start")):

        def merge(root, run, moment=moment):
            bench.settle(root)
            for number in range(20):
                fact_id = f"{moment}-{run + 1}-{number}"
                write(root, fact_file(fact_id, json.dumps(bench.prose.sentence(fact_id))))
            git(root, "add", "facts")
            git(root, "commit", "--quiet", "-m", "Merge 20 facts")

        timings = []
        for size, root in roots.items():
            timings += _ask(bench, {size: root}, name, before=partial(merge, root), runs=5)
            bench.settle(root)
        yield bench.across(f"First {moment} hook after a merge of 20 facts", timings, 25)


def _at_work(bench, roots):
    """Each run is a new conversation, so that it has the same facts to give."""
    for root in roots.values():
        for number in range(200):
            body = f"`handle_{number}` needs `make part{number}`. {bench.prose.sentence(f'placed {number}')}"
            write(
                root,
                fact_file(
                    f"placed-{number}", json.dumps(body), f"paths: [{'src' if number % 2 else f'part{number}'}/**]\n"
                ),
            )
        git(root, "add", "facts")
        git(root, "commit", "--quiet", "-m", "Place 200 facts")
        bench.settle(root)
    code = "".join(f"def step_{line}(order):  # {bench.prose.sentence(line, 4)}\n" for line in range(300))
    calls = {
        "File hook": ("Read", {"file_path": "src/a.py"}, f"{code}handle_1(order)", 4.5),
        "File hook, with nothing to say": ("Read", {"file_path": "lib/a.py"}, code, 3.5),
        "Command hook": ("Bash", {"command": "cd src && make part1"}, "", 4.5),
        "Command hook, with nothing to say": ("Bash", {"command": "git status"}, "", 3.5),
    }
    for title, (tool, given, text, most) in calls.items():

        def call(run, title=title, fields={"tool_name": tool, "tool_input": given, "tool_response": text}):  # noqa: B006
            return fields | {"session_id": f"{title} {run}"}

        before = [_tokens(root) for root in roots.values()]
        yield bench.across(
            title, [_timed(bench, root, "PostToolUse", call=call) for root in roots.values()], most, 25, beyond=8
        )
        for root, tokens in zip(roots.values(), before, strict=True):
            assert (_tokens(root) == tokens) == ("nothing" in title), title


def _tokens(root):
    return sum(usage(Knowledge.open(root).workspace).tokens_by_moment.values())


def _with_a_lake(bench, roots):
    for root in roots.values():
        knowledge = Knowledge.open(root)
        for number in range(10):
            knowledge.lake.prefer("block", f"Project Nightjar{number}")
        knowledge.events.ingest_many({"type": "ci", "data": bench.prose.sentence(run)} for run in range(100))
        bench.settle(root)
    yield bench.across("Prompt hook, with 10 blocks", _ask(bench, roots), 5, 30, beyond=8)
    yield bench.across("Start hook, with 10 blocks and live events", _ask(bench, roots, "SessionStart"), 5, 30)


async def _mcp(bench, size):
    bare, seconds = [], []
    async with over_stdio("mcp", "--store", bench.copy(size)) as call:
        listed = len((await call.client.list_tools()).model_dump_json(by_alias=True, exclude_none=True).encode())
        for run in range(-3, 51):
            question, start = bench.prose.question(size, run), time.perf_counter()
            assert (await call("search_facts", query=question)).startswith("[f")
            seconds.append(time.perf_counter() - start)
            bare += [bench.process(["true"], runs=1).bare] if run % 5 == 0 else []
    timing = Timing(median(bare), median(seconds[3:]))
    return [
        timing.row(f"Warm MCP search with the model, round trip, {size:,} facts", 1),
        Row("MCP tool list", f"{listed:,} bytes", "< 6,000 bytes", listed < 6000),
    ]
