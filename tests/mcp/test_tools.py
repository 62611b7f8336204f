"""The server as its own process, through the SDK's client."""

import json
import re

import anyio
import pytest

from knowledge_lake import config
from knowledge_lake.agents.usage import usage
from knowledge_lake.mcp.tools import PAGE
from knowledge_lake.web.app import create_app
from tests.agents.support import ASK, RETRIES, fill, over_stdio
from tests.support import TOKEN, commit, configure, fact_file, git, ids
from tests.web.support import served

pytestmark = pytest.mark.anyio


@pytest.fixture
async def call(store):
    fill(store)
    async with over_stdio("mcp", "--store", store.root) as tools:
        yield tools


def named(text):
    return re.findall(r"^\[(.+?)\] ", text, re.MULTILINE)


async def test_one_scenario_gives_one_result_through_cli_python_mcp_and_http(call, store, cli):
    await call("propose_fact", text="A charge is retried three times.", topic="billing", evidence="retry.py:12")
    assert named(await call("list_facts", topic="billing")) == ["invoices", "retries"]
    (proposal,) = store.proposals.pending()
    cli("approve", proposal.id)
    store.facts.invalidate("invoices", reason="Gaps are allowed now.")
    store.lake.prefer("block", "synergy")

    with served(create_app(store.events, store)) as http:

        async def agree(python, command, tool, arguments, route, **query):
            lines = "\n".join(fact.line() for fact in python)
            assert cli(*command).stdout.strip() == await call(tool, **arguments) == lines
            assert http.get(route, params=query).json() == cli.json(*command)
            return ids(python)

        search = await agree(store.facts.search(ASK), ["search", ASK], "search_facts", {"query": ASK}, "/search", q=ASK)
        assert search == ["retries", proposal.id]
        topic = {"topic": "billing"}
        listed = await agree(
            store.facts.list("billing"), ["list", "--topic=billing"], "list_facts", topic, "/facts", **topic
        )
        assert listed == sorted(search)
        assert cli("get", "retries").stdout == await call("get_fact", id="retries")
        assert http.get("/facts/retries").json() == cli.json("get", "retries")
        assert await call("list_topics") == "billing (2)\nops (1)"
        assert http.get("/topics").json() == cli.json("topics") == [each._asdict() for each in store.facts.topics()]

        cli("events", "ingest", "ci", '{"failed": 3}')
        store.events.ingest("editor", {"file": "retry.py"})
        await call("ingest_event", type="slack", data={"text": "staging is down"})
        http.post("/ingest", json={"type": "deploy", "data": {"to": "staging"}})
        summary = store.events.query("is staging down?").summary
        assert "staging is down" in summary.splitlines()[1]
        assert await call("query_context", query="is staging down?") == summary
        assert cli.json("events", "query", "is staging down?")["summary"] == summary
        assert http.get("/context", params={"q": "is staging down?"}).json()["summary"] == summary

        bundle = store.bundle("session", query=ASK).text
        assert RETRIES in bundle
        assert cli("bundle", "session", "-q", ASK).stdout == await call("get_bundle", query=ASK) == bundle
        assert http.get("/bundles/session", params={"q": ASK}).json()["text"] == bundle

    assert len((await call("get_recent")).splitlines()) == 5
    assert await call("clear_context") == "Deleted 4 events."
    assert store.events.count() == 0


async def test_the_list_is_short_and_no_tool_changes_a_reviewed_file(call, store):
    listed = await call.client.list_tools()
    assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) < 6000
    assert not {"check_draft", "record_outcome"} & {tool.name for tool in listed.tools}
    store.lake.follow("http://127.0.0.1/feed.xml")
    listed = await call.client.list_tools()
    writes = {
        "propose_fact": {"text": "Backups are hourly.", "topic": "ops", "evidence": "cron", "supersedes": "freeze"},
        "propose_invalidation": {"id": "retries", "reason": "Keys are gone."},
        "amend_proposal": {"id": "backups-are-hourly", "text": "Backups are daily."},
        "withdraw_proposal": {"id": "backups-are-daily"},
        "record_outcome": {"status": "generated", "text": "Our new dashboard is out.", "template": "launch"},
        "ingest_event": {"type": "ci", "data": {}},
        "clear_context": {},
    }
    assert {tool.name for tool in listed.tools if not tool.annotations.read_only_hint} == {*writes}
    before = git(store.root, "rev-parse", "main")
    for name, arguments in writes.items():
        await call(name, **arguments)
        if name == "amend_proposal":
            assert len(store.proposals.pending()) == 2
            assert "[backups-are-daily] Backups are daily." in await call("list_proposals")
    assert git(store.root, "rev-parse", "main") == before
    assert await call("list_proposals") == "[invalidate-retries] invalidate retries: Keys are gone."
    theirs = store.proposals.propose("Deploys need two people.", topic="ops")
    assert "not your own" in await call("withdraw_proposal", id=theirs.id, fails=True)


async def test_a_proposal_keeps_all_that_it_is_given_or_is_refused(call, store):
    fact = {"text": "Invoices and retries live in one module.", "topic": "billing", "evidence": "pay/main.py"}
    assert "no argument path." in await call("propose_fact", **fact, path="pay/**", fails=True)
    assert "contain" in await call("propose_fact", **fact, checks=[{"path": "a", "contain": "b"}], fails=True)
    assert "no argument topics" in await call("search_facts", query=ASK, topics="ops", fails=True)
    assert store.proposals.pending() == []
    more = {"paths": ["pay/**"], "pinned": True, "scope": "payments", "supersedes": ["invoices", "retries"]}
    more["checks"] = [{"path": "pay/main.py", "contains": "def retry"}]
    await call("propose_fact", **fact, **more)
    (proposal,) = store.proposals.pending()
    store.proposals.approve(proposal.id)
    assert json.loads(json.dumps(store.facts.get(proposal.id).fields(), default=str)).items() >= more.items()


async def test_facts_are_read_by_where_they_apply(store):
    commit(store.root, fact_file("pay", "Amounts are in cents.", "paths: [pay/**]\n"))
    commit(store.root, fact_file("web", "Amounts are in euros.", "paths: [web/**]\n"))
    async with over_stdio("mcp", "--store", store.root, "--project", store.root) as call:
        assert named(await call("list_facts", path="pay/main.py")) == ["pay"]
        assert named(await call("search_facts", query="amounts", path="web/app.ts")) == ["web"]
        assert re.findall("cents|euros", await call("get_bundle", query="amounts", path="pay/main.py")) == ["cents"]


async def test_a_fact_that_is_not_active_is_explained_and_not_served(call, store):
    reasons = {
        "invalidated_at: 2026-06-02\ninvalidation_reason: Moved.\n": "invalidated on 2026-06-02 (Moved.)",
        "valid_until: 2026-06-09\n": "expired after 2026-06-09",
        "valid_from: 2026-07-01\n": "only from 2026-07-01",
    }
    for fields, reason in reasons.items():
        commit(store.root, fact_file("port", "The port is 8443.", fields))
        said = await call("get_fact", id="port", fails=True)
        assert reason in said
        assert "8443" not in said
    store.facts.add("Fridays are fine.", topic="ops", supersedes="freeze")
    assert "superseded" in await call("get_fact", id="freeze", fails=True)
    assert "Did you mean retries?" in await call("get_fact", id="retry", fails=True)


async def test_proposals_are_screened_and_capped_even_when_made_at_once(call, store):
    configure(store.root, "agents: {max_proposals: 2}")
    fact = {"topic": "ops", "evidence": "runbook.md"}
    assert "retries" in await call("propose_fact", text=RETRIES, **fact, fails=True)
    assert TOKEN not in await call("propose_fact", text=f"The token is {TOKEN}.", **fact, fails=True)
    assert "evidence is empty" in await call("propose_fact", text="A guess.", topic="ops", evidence=" ", fails=True)
    async with anyio.create_task_group() as group:
        for number in range(4):
            group.start_soon(call.client.call_tool, "propose_fact", {"text": f"Shard {number} is cold.", **fact})
    assert len(store.proposals.pending()) == usage(store.workspace).proposals["pending"] == 2
    assert "2 proposals a day" in await call("propose_invalidation", id="freeze", reason="Lifted.", fails=True)


async def test_drafts_are_checked_against_blocks_and_recorded_posts(call, store):
    store.lake.prefer("block", "synergy")
    post = "Our new dashboard shows every deploy of the week on one page."
    assert "synergy" in await call("check_draft", text="So many Synergies!")
    assert await call("check_draft", text=post) == "No objections."
    await call("record_outcome", status="published", template="launch", text=post)
    assert "nearly repeats" in await call("check_draft", text=post)


async def test_a_long_topic_comes_in_pages_that_miss_nothing(call, store):
    commit(store.root, {k: v for n in range(60) for k, v in fact_file(f"f{n}", "word " * 200, topic="long").items()})
    first = await call("list_facts", topic="long")
    rest = await call("list_facts", topic="long", offset=int(re.search(r"offset=(\d+)", first)[1]))
    assert len(first) < PAGE + 100
    assert named(first) + named(rest) == ids(store.facts.list("long"))
    await call("get_fact", id="f1")
    assert usage(store.workspace).fetched_after_listing == (1, 1, 1.0)


async def test_an_untrusted_store_is_refused_until_it_is_trusted_but_events_work(store):
    fill(store)
    async with over_stdio("mcp", "--project", store.root) as call:
        assert "not trusted" in await call("list_topics", fails=True)
        await call("ingest_event", type="ci", data={"failed": 3})
        assert "failed: 3" in await call("get_recent")
        assert store.events.count() == 0
        config.register(store.root)
        assert "billing" in await call("list_topics")
