"""Writing facts, and which of them are served."""

import sqlite3
import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Knowledge, KnowledgeError, NotFound
from knowledge_lake.facts.rules import new_id
from knowledge_lake.text.typed import is_name
from tests.support import TOKEN, commit, configure, fact_file, git, ids


def everywhere(store, words):
    """What each way of reading serves."""
    found = [ids(store.facts.list()), ids(store.facts.search(words)), ids(store.facts.recall(words))]
    assert found[0] == sorted(found[1]) == sorted(found[2])
    assert sum(topic.facts for topic in store.facts.topics()) == len(found[0])
    assert store.bundle(query=words).text.count("\n- [") == len(found[0])
    return found[0]


def test_get_prints_frontmatter_then_the_body(cli):
    cli("add", "Retries reuse the key.", "--topic", "Billing", "--id", "retries", "--scope", "acme", "--source", "NO")
    assert cli("get", "retries").stdout == (
        "---\nid: retries\ntopic: billing\nscope: acme\nlearned_at: '2026-06-10'\nlast_verified_at: '2026-06-10'\n"
        "valid_until: null\ninvalidated_at: null\ninvalidation_reason: null\nconfidence: medium\nsource: 'NO'\n"
        "---\nRetries reuse the key.\n"
    )
    assert cli.json("get", "retries").items() >= {"id": "retries", "body": "Retries reuse the key."}.items()


def test_an_unknown_id_gets_a_suggestion(store):
    store.facts.add("Logs are kept 30 days.", topic="ops")
    with pytest.raises(NotFound, match="Did you mean logs-are-kept-30-days"):
        store.facts.get("logs-kept")


def test_an_invalidated_fact_keeps_its_file_and_is_never_served(store, cli):
    store.facts.add("Staging runs Postgres.", topic="db", id="db")
    assert everywhere(store, "staging postgres") == ["db"]
    cli("invalidate", "db", "--reason", "Moved: see PR #12")
    assert everywhere(store, "staging postgres") == []
    assert "status: invalidated" in cli("get", "db").stdout
    assert cli.json("list", "--all")[0]["invalidation_reason"] == "Moved: see PR #12"
    assert "already invalidated" in cli("invalidate", "db", "--reason", "Again", code=1).stderr
    assert "cannot be verified" in cli("verify", "db", code=1).stderr
    assert [each["subject"] for each in cli.json("history", "db")] == ["Invalidate db", "Add db"]


def test_validity_dates_and_supersession_follow_the_clock(store, monkeypatch):
    store.facts.add("Staging runs Postgres 15.", topic="db", id="old")
    store.facts.add(
        "Staging runs Postgres 16.",
        topic="db",
        id="new",
        supersedes="old",
        valid_from="2026-07-01",
        valid_until=date(2026, 7, 31),
    )
    for day, served in [("06-30", ["old"]), ("07-01", ["new"]), ("07-31", ["new"]), ("08-01", [])]:
        monkeypatch.setenv("KNOWLEDGE_NOW", f"2026-{day}T23:59:00")
        assert everywhere(store, "staging postgres") == served
    assert [fact.status for fact in store.facts.list(every=True)] == ["expired", "superseded"]


def test_a_stale_fact_is_served_marked_and_reading_does_not_verify_it(store, cli, monkeypatch):
    store.facts.add("Staging runs Postgres.", topic="db", id="db", confidence="low")
    head = git(store.root, "rev-parse", "HEAD")
    for day, stale in [("09-08", False), ("09-09", True), ("09-10", True)]:
        monkeypatch.setenv("KNOWLEDGE_NOW", f"2026-{day}")
        for command in ("recall", "search"), ("bundle", "--query"):
            text = cli(*(command if command[0] == "bundle" else command[:1]), "staging postgres").stdout
            assert ("stale, last verified 2026-06-10" in text, "low confidence" in text) == (stale, True)
    assert (git(store.root, "rev-parse", "HEAD"), git(store.root, "status", "--short")) == (head, "")
    assert (ids(cli.json("stale")), cli.json("stale", "--days", "100"), cli.json("status")["stale"]) == (["db"], [], 1)
    assert cli.json("verify", "db")["marks"] == ["low confidence"]
    assert cli.json("stale") == []


def test_the_settings_say_when_a_fact_is_stale(store):
    commit(store.root, fact_file("logs", "Logs are kept."))
    configure(store.root, "stale_after_days: 5")
    assert ids(store.facts.stale()) == ["logs"]


def test_an_open_store_counts_topics_anew_after_a_write_and_on_a_new_day(store, monkeypatch):
    store.facts.add("The freeze is on.", topic="ops", scope="acme", valid_until="2026-06-10")
    assert (store.facts.topics(), store.facts.topics(scope="other")) == ([("ops", 1)], [])
    store.facts.add("Logs are kept.", topic="ops")
    assert store.facts.topics() == [("ops", 2)]
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-11")
    assert store.facts.topics() == [("ops", 1)]
    assert (ids(store.facts.stale(days=0)), store.facts.stale(days=10**12)) == (["logs-are-kept"], [])


def test_a_second_verify_on_one_day_commits_nothing(store):
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    store.facts.verify("logs")
    assert len(store.facts.history("logs")) == 1


def test_only_an_exact_repeat_of_a_live_fact_is_refused(store):
    first = store.facts.add("Logs are kept 30 days.", topic="ops")
    with pytest.raises(KnowledgeError, match=f"repeats the fact {first.id}"):
        store.facts.add("logs are  kept 30 days", topic="other")
    store.facts.add("Logs are kept 90 days.", topic="ops")
    store.facts.add("Logs are kept 30 days.", topic="ops", scope="elsewhere", id="scoped")
    for name in (first.id, "scoped"):
        store.facts.invalidate(name, reason="Wrong.")
    assert store.facts.add("Logs are kept 30 days.", topic="ops").id == f"{first.id}-2"


def test_scope_repo_and_topic_filter_every_read(store, cli):
    store.facts.add("Deploys need approval.", topic="ops", id="one", scope="acme", repo="api")
    store.facts.add("Deploys need a ticket.", topic="ci", id="two", scope="other", repo="web")
    for option, value in ("--scope", "acme"), ("--repo", "api"), ("--topic", "Ops"):
        for command in ("list",), ("search", "deploys"), ("recall", "do deploys need approval or a ticket?"):
            assert ids(cli.json(*command, option, value)) == ["one"]
    assert cli.json("topics", "--scope", "other") == [{"name": "ci", "facts": 1}]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["x", "--topic", "../up"], "topic cannot be"),
        (["x", "--topic", ".git"], "topic cannot be"),
        (["x", "--topic", "ops", "--id", "a/b"], "id cannot be"),
        (["x", "--topic", "ops", "--id", "a.lock"], "id cannot be"),
        (["  ", "--topic", "ops"], "body is empty"),
        (["x" * 10_001, "--topic", "ops"], "limit of 10,000"),
        (["x", "--topic", "ops", "--supersedes", "ghost"], "no such fact"),
        (["x", "--topic", "ops", "--valid-until", "soon"], "not a date"),
        ([f"The token is {TOKEN}", "--topic", "ops"], "holds a secret"),
        (["x", "--topic", "ops", "--evidence", f"export T={TOKEN}"], "holds a secret"),
        (["x", "--topic", "ops", "--valid-until", TOKEN], "holds a secret"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_fact_writes_no_git_object(store, cli, arguments, said):
    objects = git(store.root, "count-objects", "-v")
    output = cli("add", *arguments, code=1).output
    assert said in output
    assert TOKEN[4:].lower() not in output.lower()
    assert git(store.root, "count-objects", "-v") == objects


def test_a_secret_in_a_reason_is_refused(store):
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    with pytest.raises(KnowledgeError, match="holds a secret"):
        store.facts.invalidate("logs", reason=f"Leaked {TOKEN}")


@pytest.mark.parametrize(
    ("words", "found"),
    [("数据库", "zh"), ("резервные", "ru"), ("cafe", "fr"), ("auth.ts", "ts"), ("c++", "cpp"), ('"c++" OR (', "cpp")],
)
def test_any_script_or_symbol_can_be_searched_for(store, cli, words, found):
    bodies = {"zh": "生产数据库每天晚上备份。", "ru": "Резервные копии хранятся месяц.", "fr": "The café closes early."}
    bodies |= {"ts": "Tokens are checked in auth.ts.", "cpp": "The engine is written in C++.", "c": "Drivers are in C."}
    commit(store.root, {path: text for name, body in bodies.items() for path, text in fact_file(name, body).items()})
    assert ids(cli.json("search", words))[0] == found
    assert cli.json("search", '"') == []


def test_text_can_come_from_standard_input(cli):
    assert (
        cli.json("add", "-", "--topic", "журнал", input="Line one.\r\nLine two.\r\n")["body"] == "Line one.\nLine two."
    )
    assert cli.json("topics") == [{"name": "журнал", "facts": 1}]


def test_history_follows_a_fact_to_another_topic(store):
    commit(store.root, fact_file("logs", "Logs are kept."), "First")
    commit(store.root, {"facts/ops/logs.yaml": None, **fact_file("logs", "Logs are kept.", topic="ci")}, "Move")
    assert [each.subject for each in store.facts.history("logs")] == ["Move", "First"]


def test_at_reads_a_revision_or_what_was_served_on_a_day(store, cli, monkeypatch):
    store.facts.add("Staging runs Postgres.", topic="db", id="db", valid_until="2026-06-20")
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-15")
    store.facts.invalidate("db", reason="Moved.")
    assert ids(cli.json("recall", "staging postgres", "--at", "main~1")) == ["db"]
    monkeypatch.setenv("KNOWLEDGE_NOW", "2027-01-01")
    assert ids(cli.json("--at", "14 June 2026", "list")) == ["db"]
    assert cli.json("list", "--at", "2026-06-15") == cli.json("list") == []
    assert "as of 2020-01-01" in cli("list", "--at", "2020-01-01", code=1).stderr
    assert "not a revision" in cli("list", "--at", "--output=x", code=1).stderr
    with pytest.raises(KnowledgeError, match="past cannot be changed"):
        Knowledge.open(store.root, at="main~1").facts.add("New.", topic="db")


def test_a_past_store_frees_its_index_as_soon_as_it_is_dropped(store):
    past = Knowledge.open(store.root, at="main")
    assert past.facts.list() == []
    db = past.workspace.index.db
    del past
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        db.execute("SELECT 1")


@pytest.mark.parametrize("command", [["topics"], ["list"], ["recall", "logs kept"]])
def test_a_warm_read_imports_nothing_heavy(store, command):
    store.facts.add("Logs are kept.", topic="ops")
    run = [sys.executable, "-X", "importtime", "-m", "knowledge_lake", "--store", store.root, *command]
    imported = {line.split()[-1] for line in subprocess.run(run, capture_output=True, text=True).stderr.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"git", "yaml", "jsonschema", "jinja2", "numpy", "onnxruntime", "tqdm"}


@given(st.text(min_size=1))
def test_any_text_gets_a_safe_id_that_is_not_taken(body):
    first = new_id(body, ())
    assert is_name(first)
    assert new_id(body, {first}) == f"{first}-2"


def test_a_reason_keeps_the_dots_that_end_it(store):
    fact = store.facts.add("Logs are kept.", topic="ops")
    store.facts.invalidate(fact.id, reason="Not in Paris, Oslo, ...")
    assert store.facts.get(fact.id).invalidation_reason == "Not in Paris, Oslo, ..."


@pytest.mark.parametrize("time", ["9999-12-31", "9999-12-31T23:59-09:00", "0001-01-01", "1969-12-31"])
def test_a_clock_set_to_the_ends_of_the_calendar_is_refused(cli, monkeypatch, time):
    monkeypatch.setenv("KNOWLEDGE_NOW", time)
    for command in (("events", "query", "today"), ("add", "Logs are kept.", "--topic", "ops")):
        assert "from 1970 to 2999" in cli(*command, code=1).stderr
