import json
import sqlite3
import subprocess
from contextlib import closing
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Events, Knowledge
from knowledge_lake.events.engine import MAX_LIMIT
from knowledge_lake.events.streams import ingest_stream
from tests.support import KNOWLEDGE, Cli, configure, git

RECORDS = [{"type": "ci", "data": {"failed": 3}}, {"type": "chat", "data": {"text": "café is down"}}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def bare():
    """The command line where there is no store."""
    return Cli()


def stored(cli, *options):
    return [{"type": event["type"], "data": event["data"]} for event in cli.json("events", "recent", *options)][::-1]


def test_events_need_no_store(bare):
    assert bare("events", "ingest", "slack", "staging is down").stdout == "Stored event 1.\n"
    assert bare("events", "ingest", "slack", '{"text": "Staging is down!"}').stdout == "Merged into event 1.\n"
    bare("events", "ingest", "ci", '{"failed": 3}')
    assert bare("events", "query", "staging").stdout.splitlines()[1:] == [
        '- [just now, error] "slack" (2 times): "text: Staging is down!"'
    ]
    assert bare.json("events", "query", "", "--type", "ci")["events"][0]["data"] == {"failed": 3}
    assert bare.json("events", "clear", "--type", "ci") == {"deleted": 1}
    assert bare("events", "count").stdout == "1\n"


def test_help_gives_the_limit_that_a_query_has(bare):
    assert f"1<=x<={MAX_LIMIT}]" in bare("events", "query", "--help").stdout


def test_a_thread_is_given_by_options_or_in_each_line(bare):
    bare("events", "ingest", "pager", "stuck", "--key", "inc-7", "--state", "open", "--severity", "P1")
    bare("events", "ingest", input='{"type": "chat", "data": "flowing", "key": "inc-7", "state": "resolved"}')
    listed = [(event["state"], event["severity"], event["superseded"]) for event in bare.json("events", "recent")]
    assert listed == [("resolved", "critical", False), ("open", "critical", True)]
    assert "open or resolved" in bare("events", "ingest", "pager", "--state", "odd", code=1).stderr


def test_a_store_has_its_own_journal_outside_version_control(store, cli, bare):
    configure(store.root, "events:\n  max_events: 1")
    cli("events", "ingest", input=LINES)
    assert [event.type for event in Knowledge.open(store.root).events.recent()] == ["chat"]
    assert (stored(bare), git(store.root, "status", "--short", "--ignored")) == ([], "")


def test_a_named_journal_is_not_pruned_by_the_stores_default(cli, monkeypatch):
    Events("big.db", max_events=1500).ingest_many({"type": "n", "data": {"n": n}} for n in range(1100))
    cli("events", "ingest", "note", "hello", "--journal", "big.db")
    monkeypatch.setenv("KNOWLEDGE_EVENTS", "big.db")
    assert cli.json("events", "count") == {"count": 1101}


def test_a_named_store_that_is_missing_is_an_error(bare):
    assert "is not a store" in bare("--store", "nowhere", "events", "count", code=1).stderr


def test_an_untrusted_store_cannot_collect_the_embedding_key(store, cli, endpoint, monkeypatch):
    configure(store.root, f"events:\n  embedding: {endpoint.url}")
    cli("events", "ingest", "chat", "api broken")
    monkeypatch.setenv("KNOWLEDGE_EMBEDDING_KEY", "for-tests")
    assert "not trusted" in cli("events", "query", "outage", code=1).stderr
    assert not endpoint.requests
    Cli()("init", store.root)
    assert cli.json("events", "query", "outage")["matched"]


@pytest.mark.parametrize(
    "sent",
    [
        LINES.rstrip().encode(),
        ("\n" + LINES).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        json.dumps(RECORDS).encode(),
        json.dumps(RECORDS, indent=2).encode(),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    ],
    ids=["no last newline", "windows", "utf-16", "list", "indented list", "jq"],
)
def test_standard_input_takes_the_usual_forms_of_json(bare, sent):
    assert bare.json("events", "ingest", input=sent) == {"stored": 2, "refused": 0}
    assert stored(bare) == RECORDS


def test_a_bad_line_is_named_and_stops_no_other(bare):
    result = bare(
        "events",
        "ingest",
        input=b'{"type": \n{"data": {}}\n{"type": "a", "data": "caf\xe9"}\n' + LINES.encode(),
        code=1,
    )
    assert [line.split(": ")[0] for line in sorted(result.stderr.splitlines())] == ["stdin:1", "stdin:2", "stdin:3"]
    assert stored(bare) == RECORDS


def test_a_bad_item_of_a_list_is_named(bare):
    sent = json.dumps([*RECORDS, {"type": "ci", "relevance": "high"}], indent=2)
    assert "stdin:1: item 3 is not stored" in bare("events", "ingest", input=sent, code=1).stderr


def test_listed_events_can_be_moved_to_another_journal(bare):
    bare("events", "ingest", input=LINES)
    bare("events", "ingest", "--journal", "other.db", input=bare("events", "recent", "--all", "--json").stdout)
    assert sorted(stored(bare, "--journal", "other.db"), key=str) == sorted(RECORDS, key=str)


def test_lines_are_stored_as_they_arrive():
    with subprocess.Popen(
        [KNOWLEDGE, "events", "ingest", "--journal", "live.db"], stdin=-1, stdout=-1, stderr=-1
    ) as tail:
        for line in (LINES.encode() + b"oops\n", b"oops\n"):
            tail.stdin.write(line)
            tail.stdin.flush()
            assert b"not JSON" in tail.stderr.readline()
        assert Events("live.db").count() == 2


def test_with_a_type_each_line_is_data(bare):
    bare("events", "ingest", "log", "-", input='{\n[error] disk full\n{"level": "warn"}\n404\n')
    assert [record["data"] for record in stored(bare)] == [
        {"text": "{"},
        {"text": "[error] disk full"},
        {"level": "warn"},
        {"text": "404"},
    ]


def test_mistyped_json_is_not_stored_as_text(bare):
    assert "single quotes" in bare("events", "ingest", "ci", "{failed: 3}", code=2).stderr
    assert "is not a time" in bare("events", "clear", "--since", "soon", code=1).stderr


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), max_size=8), st.integers(1, 9))
def test_where_a_pipe_cuts_the_bytes_makes_no_difference(texts, size):
    class Trickle(BytesIO):
        def read1(self, _):
            return super().read1(size)

    events = Events(merge_seconds=0)
    lines = "\n".join(json.dumps({"type": "t", "data": text}, ensure_ascii=False) for text in texts)
    assert sum(ingest_stream(events, Trickle(lines.encode()), "pipe")) == len(texts)
    assert [event.data["text"] for event in events.recent()][::-1] == texts


@pytest.mark.parametrize("data", ["'{'", "'3'", "CAST(x'ff' AS TEXT)"])
def test_a_damaged_event_is_an_error_with_a_mend(tmp_path, data):
    journal = tmp_path / "events.db"
    Cli()("events", "ingest", "ci", "failed", "--journal", journal)
    with closing(sqlite3.connect(journal, isolation_level=None)) as db:
        db.execute(f"UPDATE knowledge_events SET data = {data}")
    said = Cli()("events", "recent", "--journal", journal, code=1).stderr
    assert "events clear" in said or "move this one away" in said


def test_a_tilde_that_names_no_user_is_an_ordinary_folder(tmp_path):
    Events("~no-such-user/events.db").ingest("note", "kept")
    assert (tmp_path / "~no-such-user/events.db").is_file()
