"""Each feature, through each interface that has it, at each size of store."""

import os
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from tests.bench import interfaces
from tests.bench.scenes import Scenes


class Feature(NamedTuple):
    """How each interface is asked. The names in the calls are those of `Scenes.inputs`."""

    name: str
    cli: str
    python: str
    mcp: str = ""
    http: str = ""
    target: tuple = ()  # For the command line, up to 10,000 facts: times bare, and megabytes.
    flat: bool = False  # It reads one thing, so it should not grow with the store.
    scene: str = "team"
    runs: int = 9
    env: tuple = ()


quick = partial(Feature, target=(8, 50))
one = partial(Feature, flat=True)
job = partial(Feature, runs=1)

FEATURES = [
    quick("get", "get $id", "facts.get(id)", "get_fact id=$id", "/facts/$id", flat=True),
    quick("list --topic", "list --topic $topic", "facts.list(topic)", "list_facts topic=$topic", "/facts?topic=$topic"),
    quick("topics", "topics", "facts.topics()", "list_topics", "/topics"),
    quick("recall", "recall $question", "facts.recall(question)", "", "/recall?q=$question"),
    Feature(
        "recall --path",
        "recall --path src/a.py",
        "facts.recall(path='src/a.py')",
        http="/recall?q=&path=src/a.py",
        scene="placed",
    ),
    Feature("recall --explain", "recall $question --explain", "facts.explain(question)"),
    Feature(
        "list --path",
        "list --path src/a.py",
        "facts.list(path='src/a.py')",
        "list_facts path=src/a.py",
        "/facts?path=src/a.py",
        scene="placed",
    ),
    Feature("render", "render agents", "render('agents')", scene="placed", runs=5),
    Feature(
        "search",
        "search $question",
        "facts.search(question)",
        "search_facts query=$question",
        "/search?q=$question",
        target=(35,),
    ),
    Feature("similar", "similar $text", "facts.similar(text)"),
    Feature(
        "bundle session",
        "bundle session --query $question",
        "bundle(query=question)",
        "get_bundle query=$question",
        "/bundles/session?q=$question",
        target=(15,),
    ),
    Feature("bundle post", "bundle post", "bundle('post')", "get_bundle name=post", "/bundles/post"),
    one("check", "check $text", "check(text)", "check_draft text=$text"),
    one("history", "history $id", "facts.history(id)"),
    one("get --at", "get $id --at HEAD~1", "open(store.root, at='HEAD~1').facts.get(id)", runs=5),
    Feature("stale", "stale", "facts.stale()", runs=5),
    Feature("pending", "pending", "proposals.pending()", target=(30,), flat=True),
    Feature("status", "status", "status()", runs=5),
    Feature("usage", "usage", "usage()", runs=5),
    one("lake show", "lake show entities", "lake.entities()"),
    one("events query", "events query $text", "events.query(text)", "query_context query=$text", "/context?q=$text"),
    Feature(
        "events ingest",
        """events ingest ci '{"text": "$text"}'""",
        "events.ingest('ci', {'text': text})",
        """ingest_event type=ci 'data={"text": "$text"}'""",
        '/ingest {"type": "ci", "data": {"text": "$text"}}',
    ),
    Feature("add", "add $text --topic $topic", "facts.add(text, topic=topic)", target=(50,)),
    Feature("add, on another branch", "add $text --topic $topic", "facts.add(text, topic=topic)", scene="branch"),
    Feature("verify", "verify $victim", "facts.verify(victim)"),
    Feature("edit", "edit $victim --text $text", "facts.edit(victim, text=text)"),
    Feature("move", "move --topic $group --to moved", "facts.move(group, to='moved')", scene="placed"),
    Feature("invalidate", "invalidate $victim --reason Wrong.", "facts.invalidate(victim, reason='Wrong.')"),
    Feature(
        "propose",
        "propose $text --topic $topic",
        "proposals.propose(text, topic=topic)",
        "propose_fact text=$text topic=$topic evidence=Seen.",
        target=(70,),
    ),
    Feature(
        "propose-invalidation",
        "propose-invalidation $victim --reason Wrong.",
        "proposals.propose_invalidation(victim, reason='Wrong.')",
        "propose_invalidation id=$victim reason=Wrong.",
    ),
    Feature("report", "report $proposal_id", "proposals.report(proposal_id)", runs=5),
    Feature("approve", "approve $proposal_id", "proposals.approve(proposal_id)"),
    Feature("reject", "reject $proposal_id --reason Wrong.", "proposals.reject(proposal_id, reason='Wrong.')"),
    Feature(
        "withdraw",
        "withdraw $own",
        "own_proposals.withdraw(own)",
        "withdraw_proposal id=$own",
        scene="proposed",
        env=(("KNOWLEDGE_CONVERSATION", "bench"),),
    ),
    Feature("sync of one fact", "sync", "sync()", scene="clone", runs=5),
    Feature("lake observe", "lake observe $text --entity $word", "lake.observe(text, entities=[word])"),
    Feature(
        "lake outcome",
        "lake outcome published --template tip --text $text",
        "lake.outcome('published', template='tip', text=text)",
        "record_outcome status=published template=tip text=$text",
    ),
    Feature("lake prefer", "lake prefer boost $word", "lake.prefer('boost', word)"),
    Feature("gather", "gather $project --dry-run", "upkeep.gather(project, dry_run=True)", runs=5),
    job("validate", "validate", "validate()"),
    job("export", "export", "transfer.export()"),
    job("site", "site --out $out", "site(out)", target=(1000,), scene="branch"),
    job(
        "import, by words",
        "import $records",
        "transfer.import_(records)",
        scene="empty",
        env=(("KNOWLEDGE_MODEL", "none"),),
    ),
    job("import .", "import .", "transfer.import_('.')", scene="instructed"),
    job("first index, by words", "topics", "facts.topics()", target=(250,), scene="unindexed"),
    job("first index, with meaning", "index", "index()", scene="unindexed"),
]


def rows(bench):
    if unknown := {*bench.only} - {feature.name for feature in FEATURES}:
        raise SystemExit(f"No such feature: {', '.join(unknown)}")
    scenes = {size: Scenes(bench, size) for size in bench.sizes}
    for feature in FEATURES:
        if feature.name not in bench.only and (bench.only or (bench.quick and feature.runs == 1)):
            continue
        ways = {
            "CLI": (feature.cli, partial(interfaces.fresh, bench)),
            "Python": (feature.python, partial(interfaces.warm, bench, interfaces.python)),
            "MCP": (feature.mcp, partial(interfaces.warm, bench, interfaces.mcp)),
            "HTTP": (feature.http, partial(interfaces.warm, bench, interfaces.served)),
        }
        for way, (template, timer) in ways.items():
            if template and (way == "CLI" or not bench.quick):
                timings = [_time(bench, feature, scenes[size], template, timer) for size in bench.sizes]
                target = feature.target if way == "CLI" else ()
                yield bench.across(f"`{feature.name}`, {way}", timings, *target, flat=feature.flat)


def _time(bench, feature, scenes, template, timer):
    root, prepare = getattr(scenes, feature.scene)()

    def inputs(_):
        bench.settle(root)
        prepare()
        bench.settle(root)
        return scenes.inputs(template)

    with patch.dict(os.environ, feature.env):
        timing = timer(root, template, inputs, min(feature.runs, 5) if bench.quick else feature.runs)
    bench.settle(root)
    return timing
