import json
import os
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Knowledge, config
from knowledge_lake.agents.hooks.protocols import CAP
from knowledge_lake.agents.hooks.wording import recalled
from knowledge_lake.agents.status import agent_status
from knowledge_lake.facts.model import Fact
from knowledge_lake.files import locked
from tests.agents.support import ASK, HOOK, RETRIES, Hook, fill
from tests.support import TOKEN, Cli, commit, configure, fact_file, git


def failure(store):
    found = agent_status(store.workspace).hook_failure
    return found and found.error


def test_a_start_gives_the_session_bundle(hook, store):
    text = hook.start()
    assert text == store.bundle("session").text
    assert "billing (2)" in text
    assert "knowledge list --topic" in text
    assert hook.start("resume") is None
    assert hook.start("compact") == text


def test_the_kept_bundle_follows_the_trunk_and_the_calendar(hook, store, monkeypatch):
    hook.start()
    commit(store.root, fact_file("sale", "The sale is on.", "valid_until: 2026-06-10\n", topic="shop"))
    assert "shop (1)" in hook.start("resume")
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-11T00:00:01Z")
    assert "shop" not in hook.start()


def test_a_start_and_the_session_bundle_show_what_is_open_before_what_is_latest(hook, store):
    store.events.ingest("pager", "payouts are stuck", key="inc-7", state="open", severity="critical", at="2d")
    store.events.ingest_many({"type": "editor", "data": {"line": line}} for line in range(40))
    for text in (hook.start(), store.bundle("session").text):
        assert text.index('[2 days ago, open, critical] "pager"') < text.index('"editor"')
    store.events.ingest("pager", "payouts flow", key="inc-7", state="resolved")
    assert "stuck" not in hook.start()


def test_live_events_follow_the_kept_bundle_unless_they_are_blocked(hook, store):
    store.lake.prefer("block", "Nightjar")
    bundle = hook.start()
    store.events.ingest("slack", {"text": "staging is down"})
    store.events.ingest("slack", {"text": "Nightjar ships today"})
    added = hook.start().removeprefix(bundle)
    assert "staging is down" in added
    assert "Nightjar" not in added
    store.events.close()
    (store.workspace.local_dir / "events.db").write_text("damaged" * 1000)
    assert hook.start() == bundle


def test_a_fact_is_given_once_until_it_changes_or_is_forgotten(hook, store):
    assert hook.prompt().splitlines()[1:] == [f"- [retries] {RETRIES}"]
    assert hook.prompt() is None
    assert RETRIES in Hook(store.root, conversation="two").prompt()
    commit(store.root, fact_file("retries", RETRIES, "confidence: low\n", topic="billing"))
    assert "(low confidence)" in hook.prompt()
    hook.start("compact")
    assert RETRIES in hook.prompt()


@pytest.mark.parametrize("prompt", ["thanks, that works", "", '"', "\ud800 \0"])
def test_a_prompt_that_no_fact_bears_on_gets_nothing(hook, store, prompt):
    assert hook.prompt(prompt) is None
    assert failure(store) is None


def test_two_copies_of_the_hook_give_a_fact_once(hook):
    with ThreadPoolExecutor() as pool:
        assert sum(map(bool, pool.map(hook.prompt, [ASK] * 4))) == 1


def test_a_blocked_fact_is_withheld_and_a_bad_preference_withholds_all(hook, store):
    store.lake.prefer("block", "idempotency")
    assert hook.prompt() is None
    assert "Fridays" in hook.prompt("Is anything deployed on Fridays?")
    commit(store.root, {"lake/preferences/bad.yaml": "kind: [\n"})
    other = Hook(store.root, conversation="two")
    assert (other.start(), other.prompt("Is anything deployed on Fridays?")) == (None, None)
    assert "bad.yaml" in failure(store)


def test_facts_carry_their_marks_and_origin(hook, store, tmp_path):
    mine = Knowledge.init(tmp_path / "mine")
    mine.facts.add("Invoices are proofread before numbering.", topic="billing", id="mine", learned_at="2025-01-01")
    config.register(mine.root, personal=True)
    commit(store.root, fact_file("retries", RETRIES, "checks: [{path: gone.py}]\n", topic="billing"))
    assert re.search(r"\[retries\].*check failed.*from team", hook.prompt())
    assert re.search(r"\[mine\].*stale.*from mine", hook.prompt("Are invoices proofread before numbering?"))


def test_500_topics_and_long_facts_stay_under_the_cap(hook, store):
    configure(store.root, "budget: 100000")
    files = {}
    for number in range(500):
        files |= fact_file(f"f{number}", f"Item {number}.", topic=f"подробное-название-темы-{number}")
    for number in range(8):
        files |= fact_file(f"long{number}", f"Zebra quotas reset at midnight, {number}. " + "é " * 900)
    commit(store.root, files)
    start, prompt = hook.start(), hook.prompt("When do zebra quotas reset, at midnight?")
    assert max(len(start.encode()), len(prompt.encode())) <= CAP
    assert "ops (9), billing (2)" in start
    assert "knowledge list --topic" in start
    assert re.search(r"- \[long\d\].*facts left out to fit: long.*Weaker matches", prompt, re.DOTALL)


@given(st.lists(st.tuples(st.text(min_size=1, max_size=5), st.integers(1, 4000)), max_size=12))
def test_every_fact_is_given_or_counted_within_the_cap(bodies):
    fields = {"topic": "t", "learned_at": "2026-01-01"}
    facts = [Fact.of({**fields, "id": f"{n:0160}", "body": text * times}) for n, (text, times) in enumerate(bodies)]
    text, kept = recalled(facts, CAP, more=True)
    assert len(text.encode()) <= CAP
    assert all(fact.entry() in text for fact in kept)
    assert len(kept) == len(facts) or f"({len(facts) - len(kept)} fact" in text


def test_nudges_come_at_intervals_are_capped_and_never_loop(hook, store):
    configure(store.root, "agents: {nudge_every: 2, max_nudges: 2}")
    nudged = []
    for _ in range(6):
        hook.prompt("go on")
        assert hook.stop(again=True) is None
        nudged.append(hook.stop())
    assert [bool(text) for text in nudged] == [False, True, False, True, False, False]
    assert "evidence" in nudged[1]


def test_a_conversation_at_its_cap_of_proposals_is_refused_and_not_nudged(hook, store, cli, monkeypatch):
    configure(store.root, "agents: {nudge_every: 1, max_proposals: 1}")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    cli("propose", "Logs are kept 90 days.", "--topic", "logs")
    assert "1 proposal a day" in cli("propose", "Backups are hourly.", "--topic", "ops", code=1).stderr
    assert hook.stop() is None
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-11T12:00:01Z")
    assert "at most 1 fact" in hook.stop()


@pytest.mark.parametrize(
    ("agent", "prompt", "stop"), [("codex", "UserPromptSubmit", "Stop"), ("gemini", "BeforeAgent", "AfterAgent")]
)
def test_codex_and_gemini_are_nudged_by_a_decision(hook, store, agent, prompt, stop):
    configure(store.root, "agents: {nudge_every: 1}")
    other = Hook(store.root, agent)
    assert RETRIES in other.context(prompt, prompt=ASK)
    assert other.send(stop)["decision"] == "block"
    other.start("resume")
    assert bool(other.context(prompt, prompt=ASK)) == (agent == "gemini")


def test_cursor_gets_facts_with_its_next_tool_result_and_only_once(hook, store):
    configure(store.root, "agents: {nudge_every: 1}")
    cursor, twin = Hook(store.root, "cursor"), Hook(store.root)
    cursor.common = twin.common = {"conversation_id": "c", "cursor_version": "3", "workspace_roots": [str(store.root)]}
    assert "billing (2)" in cursor.send("sessionStart")["additional_context"]
    assert twin.send("sessionStart") == {}
    for each in (cursor, twin):
        assert each.send("beforeSubmitPrompt", prompt=ASK, generation_id="g") == {"continue": True}
    assert RETRIES in cursor.send("postToolUse")["additional_context"]
    assert cursor.send("postToolUse") == {}
    cursor.send("preCompact")
    assert "billing (2)" in cursor.send("postToolUse")["additional_context"]
    assert cursor.send("stop", status="aborted") == cursor.send("stop", status="completed", loop_count=1) == {}
    assert "checkpoint" in cursor.send("stop", status="completed", loop_count=0)["followup_message"]


def test_tool_results_become_events_only_when_asked(hook, store):
    ran = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": {"stdout": f"3 failed {TOKEN}"}}
    hook.send("PostToolUse", **ran)
    assert store.events.count() == 0
    recording = Hook(store.root, "--events")
    assert recording.send("PostToolUse", **ran) is None
    recording.send("PostToolUse", tool_name="Read", tool_input={"file_path": "a.py"}, tool_response="private text")
    read, bash = store.events.recent()
    assert (read.type, read.data) == ("tool.read", {"file_path": "a.py"})
    assert "3 failed" in bash.text
    assert TOKEN not in bash.text


def test_a_store_that_was_only_come_across_is_not_read(store, cli):
    fill(store)
    assert Hook(store.root).prompt() is None
    assert re.search(r"Hook failed .* not trusted", cli("status").stdout)
    assert RETRIES in Hook("/", "--store", store.root).prompt()


def test_a_project_without_a_store_is_no_failure(store, tmp_path):
    assert Hook(tmp_path).start() is None
    assert failure(store) is None


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"\xff\xfe{", b"[" * 100_000, b'{"hook_event_name": "UserPromptSubmit", "prompt": 7, "cwd": "team"}'],
    ids=["empty", "list", "binary", "deep", "mistyped"],
)
def test_bad_input_exits_0_and_is_kept_for_status(hook, store, data):
    assert hook.raw(data) == b""
    assert "event" in failure(store)


def test_a_bad_argument_or_a_missing_git_exits_0(hook, store, monkeypatch):
    assert Hook(store.root, "--nonsense").prompt() is None
    assert "--nonsense" in failure(store)
    monkeypatch.setenv("PATH", "")
    assert hook.prompt() is None
    assert "git is not on PATH" in failure(store)


def test_a_damaged_index_or_log_is_survived(hook, store):
    hook.prompt()
    store.workspace.index.close()
    for file in [*store.workspace.index_dir.glob("*.db*"), *store.workspace.local_dir.glob("usage/*")]:
        file.write_bytes(b'{"kind": "\xff torn' * 100)
    assert RETRIES in hook.prompt()
    assert hook.prompt() is None


def test_a_log_that_cannot_be_written_costs_only_memory_and_nudges(hook, store, monkeypatch):
    configure(store.root, "agents: {nudge_every: 1}")
    monkeypatch.setenv("KNOWLEDGE_AGENT_PID", "1")
    store.workspace.local_dir.mkdir(parents=True, exist_ok=True)
    (store.workspace.local_dir / "usage").write_text("in the way")
    (store.workspace.local_dir / "hook-ran").symlink_to("nowhere/at/all")
    assert "billing (2)" in hook.start()
    assert RETRIES in hook.prompt()
    assert RETRIES in hook.prompt()
    assert (hook.stop(), failure(store)) == (None, None)


def test_it_gives_up_on_a_busy_index_and_has_it_finished_in_the_background(hook, store):
    hook.start()
    commit(store.root, fact_file("new", "Backups are hourly."))
    hurried = (
        "import knowledge_lake.agents.hooks as h, knowledge_lake.agents.hooks.run as r; r.PATIENCE = 0.5; h.main()"
    )
    hook.command = [sys.executable, "-c", hurried]
    with closing(sqlite3.connect(store.workspace.index.path)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert hook.prompt() is None
        db.rollback()
        with locked(store.workspace.local_dir / "index.lock"):
            assert db.execute("SELECT 1 FROM facts WHERE id = 'new'").fetchone()
    assert "gave up" in failure(store)


def test_a_stale_clone_is_fetched_in_the_background_and_nothing_else_is_touched(store, clones):
    ours, theirs = clones(2)
    fill(theirs)
    theirs.sync()
    head, hook = git(ours.root, "rev-parse", "HEAD"), Hook(ours.root, "--store", ours.root)
    hook.start()
    with locked(ours.workspace.local_dir / "fetch.lock"):
        assert RETRIES in hook.prompt()
    assert (git(ours.root, "rev-parse", "HEAD"), git(ours.root, "status", "--short")) == (head, "")

    git(theirs.root, "push", "--quiet", "--force", "origin", f"{head}:main")
    Cli(ours.root)("fetch", code=1)
    assert len(ours.facts.list()) == 3
    assert "main on origin was rewritten" in agent_status(ours.workspace).fetch_failure


def test_claude_codes_shell_finds_the_command(hook, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(tmp_path / "env.sh"))
    hook.start()
    script = "PATH=/nowhere; . ./env.sh; command -v knowledge-hook"
    assert subprocess.check_output(["sh", "-c", script], text=True).strip() == HOOK


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "Stop"])
def test_the_hook_imports_nothing_heavy(hook, store, event):
    store.lake.prefer("block", "Nightjar")
    hook.start()
    data = json.dumps({**hook.common, "hook_event_name": event, "prompt": ASK})
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    trace = subprocess.run([HOOK], input=data, env=environment, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"click", "yaml", "jinja2", "hashlib", "numpy", "git", "jsonschema", "dataclasses"}
