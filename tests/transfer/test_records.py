"""Importing and exporting."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Invalid, Knowledge, Problem
from knowledge_lake.transfer import data, notes, tables
from knowledge_lake.transfer.records import Passed
from tests.support import TOKEN, Cli, git, ids, write


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def proposed(store, tmp_path, files, source):
    """Import what nobody reviewed: it is one proposal, unseen until approved, and importing it again adds nothing."""
    write(tmp_path, files)
    before = store.facts.list(every=True)
    done = store.transfer.import_(source)
    (proposal,) = store.proposals.pending()
    assert store.status().pending == 1
    assert ids(store.facts.list(every=True)) == sorted({*ids(before), *done.added})
    assert store.transfer.import_(source)[:3] == ([], [], [])
    store.proposals.approve(proposal.id)
    assert store.transfer.import_(source)[:3] == ([], [], [])
    return {fact.body: fact for fact in store.facts.list(every=True)}


@pytest.mark.parametrize("form", ["jsonl", "markdown"])
def test_an_export_imports_whole_as_one_commit_and_only_once(store, cli, form):
    store.facts.add("Old.", topic="ops", id="old", source="NO", extra={"ticket": "01234", "tags": ["a", "b"]})
    store.facts.add("---\n# New 🎉\n\n  indented", topic="ci", id="new", supersedes="old", evidence=["see #12"])
    store.facts.add("Twice.", topic="ops", checks=[{"path": "a.txt", "contains": "x"}], valid_until="2027-01-01")
    store.facts.invalidate("twice", reason="Wrong.")
    store.facts.add("Twice.", topic="ops", holder="platform", repo="api", scope="acme", confidence="low")
    out = "out.jsonl" if form == "jsonl" else "out"
    cli("export", "--format", form, "--out", out)
    other = Knowledge.init("other")
    assert len(Cli(other.root).json("import", out)["added"]) == 4
    assert Cli(other.root)("export").stdout == cli("export").stdout
    assert Cli(other.root).json("import", out).items() >= {"added": [], "skipped": 4}.items()
    assert git(other.root, "rev-list", "--count", "HEAD") == "2"


def test_records_need_only_text_and_keep_their_other_fields(store, tmp_path):
    text = '{"id": 1.10, "Text": "Logs are kept.", "date": "8 May 2023", "owner": {"team": "ops"}}\n\n{"body": "Two."}'
    write(tmp_path, {"in.jsonl": text.replace("\n", "\r\n").encode("utf-16")})
    assert store.transfer.import_("in.jsonl", topic="notes").added == ["1.10", "two"]
    fact = store.facts.get("1.10")
    assert (fact.topic, str(fact.learned_at), fact.extra) == ("notes", "2023-05-08", {"owner": {"team": "ops"}})


def test_a_bad_import_names_every_line_and_writes_nothing(store, tmp_path):
    store.facts.add("Taken.", topic="ops", id="taken")
    records = [{"body": "Good."}, {"topic": "ops"}, {"body": "x", "date": "06/10/2026"}, {"id": "taken", "body": "y"}]
    records += [{"body": f"Use {TOKEN}"}, {"body": "z", "supersedes": "ghost"}]
    write(tmp_path, {"in.jsonl": lines(*records) + '{"body": oops}\n{"body": "a", "body": "b"}\n{"body": "w"}\n7\n'})
    objects = git(store.root, "count-objects")
    with pytest.raises(Invalid) as raised:
        store.transfer.import_("in.jsonl")
    assert [problem.line for problem in raised.value.problems] == [2, 3, 4, 5, 6, 7, 8, 10]
    assert TOKEN not in str(raised.value)
    assert git(store.root, "count-objects") == objects


def test_only_the_first_hundred_problems_are_looked_for(store, tmp_path):
    for text in ("{}\n", "{oops}\n"):
        for count, last in ((100, "in.jsonl:100"), (101, "more than these 100"), (100_000, "more than these 100")):
            write(tmp_path, {"in.jsonl": text * count})
            with pytest.raises(Invalid) as raised:
                store.transfer.import_("in.jsonl")
            assert last in str(raised.value.problems[-1])


def test_deep_json_is_refused(store, tmp_path):
    for depth in (50, 900, 100_000):
        write(tmp_path, {"in.json": '{"body": "x", "more": ' + "[" * depth + "1" + "]" * depth + "}"})
        with pytest.raises(Invalid, match=r"nested|depth"):
            store.transfer.import_("in.json")


def test_the_knowledge_skills_folder_with_its_queue(store, tmp_path):
    head = "---\nid: {}\ntopic: ops\nlearned_at: 2026-01-05\nrecorded_at: 2026-01-06T10:00:00Z\n{}\n---\n{}\n".format
    files = {
        "skill/a.md": head("a", "valid_to: 2027-01-01\nevidence: a quote", "Live."),
        "skill/b.md": head("b", "epistemic_status: refuted", "Refuted."),
        "skill/pending/c.yml": "id: c\ntext: Candidate.\ntopic: ops\nproposed_at: 2026-02-01\nprovenance: inferred\n",
        "skill/pending/rejected/d.yml": "id: d\ntext: Rejected.\ntopic: ops\n",
    }
    facts = proposed(store, tmp_path, files, "skill")
    statuses = {body: fact.status for body, fact in facts.items()}
    assert statuses == {"Live.": "active", "Refuted.": "invalidated", "Candidate.": "active"}
    assert (str(facts["Live."].valid_until), facts["Live."].evidence) == ("2026-12-31", ["a quote"])
    assert facts["Live."].extra == {"recorded_at": "2026-01-06T10:00:00Z"}


def test_basic_memory_notes(store, tmp_path):
    note = """---\ntitle: Search Service\ntype: note\npermalink: search-service\ntags: [infra]\n---\n
## Observations\n- [port] Listens on 9200 #network\n- [ ] upgrade it\n
## Relations\n- depends_on [[Index Builder]]\n"""
    facts = proposed(store, tmp_path, {"notes/search.md": note}, "notes")
    assert facts.keys() == {"Search Service: Listens on 9200 #network", "Search Service depends on Index Builder."}
    fact = facts["Search Service: Listens on 9200 #network"]
    assert (fact.topic, fact.extra["kind"], fact.extra["tags"]) == ("search-service", "port", ["infra"])


def test_claudes_auto_memory(store, tmp_path):
    files = {
        "memory/MEMORY.md": "- [Tests](tests.md) — how to run them\n- Releases go out on Tuesdays\n",
        "memory/tests.md": "---\nname: tests\ndescription: How\nmetadata:\n  type: feedback\n---\nRun make test.\n",
    }
    facts = proposed(store, tmp_path, files, "memory")
    assert facts.keys() == {"Run make test.", "Releases go out on Tuesdays"}
    assert (facts["Run make test."].topic, facts["Run make test."].extra["description"]) == ("feedback", "How")


def test_mem0_and_the_mcp_memory_server(store, tmp_path):
    memory = {"id": "7c1", "memory": "Prefers tabs", "created_at": "2026-03-01T10:00:00-07:00", "user_id": "ops"}
    graph = [{"type": "entity", "name": "Billing", "entityType": "service", "observations": ["Runs on Java"]}]
    graph += [{"type": "relation", "from": "Billing", "to": "Ledger", "relationType": "writes_to"}]
    files = {"in/mem0.json": json.dumps({"results": [memory]}, indent=2), "in/memory.json": lines(*graph)}
    facts = proposed(store, tmp_path, files, "in")
    assert facts.keys() == {"Prefers tabs", "Billing: Runs on Java", "Billing writes to Ledger."}
    assert facts["Prefers tabs"].extra == {"mem0_id": "7c1", "created_at": memory["created_at"], "user_id": "ops"}


def test_a_spreadsheet_with_a_title_semicolons_and_empty_rows(store, tmp_path):
    text = 'Team facts;;\r\n;;\r\nTopic;Fact;Owner\r\nOps;"Logs; kept\r\n30 days";on-call\r\n;;\r\n'
    (fact,) = proposed(store, tmp_path, {"facts.CSV": text.encode("utf-8-sig")}, "facts.CSV").values()
    assert (fact.topic, fact.body, fact.extra) == ("ops", "Logs; kept\n30 days", {"owner": "on-call"})


def test_the_user_may_say_what_was_reviewed(store, cli, tmp_path):
    write(tmp_path, {"a.csv": "body\nOne.\n", "b.jsonl": lines({"body": "Two."})})
    assert cli.json("import", "a.csv", "--reviewed")["added"] == ["one"]
    assert cli.json("import", "b.jsonl", "--propose")["proposed"] == ["two"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [("a,b\n1,2\n", 1, "no column"), ("topic,body\nops,One, two\n", 2, "more cells"), ('body\nok\n"open\n', 3, "CSV")],
)
def test_a_bad_table_is_named(text, line, cause):
    (problem,) = (found for found in tables.read_table("t.csv", text) if isinstance(found, Problem))
    assert (problem.line, cause in problem.cause) == (line, True)


@given(st.lists(st.text('ab,;\t|"\n ', min_size=1).map(str.strip).filter(bool), max_size=5), st.sampled_from(",;\t|"))
def test_any_cell_survives_any_separator(bodies, separator):
    csv.writer(table := io.StringIO(), delimiter=separator).writerows([("topic", "body"), *(("x", b) for b in bodies)])
    assert [record.fields["body"] for record in tables.read_table("t.csv", table.getvalue())] == bodies


def test_a_table_pasted_with_its_code_fence():
    records = tables.read_table("t.csv", "```csv\nbody,topic\nOne.,ops\n```\n")
    assert [record.fields["body"] for record in records] == ["One."]


@given(
    st.lists(
        st.sampled_from([*'{}[]":,-#*\n\r\t ', "---\n", "title: t\n", "id: i\n", "- ", "body", "[[a]]", "```", "1"])
    ),
    st.sampled_from([data.read_json, data.read_yaml, notes.read_markdown, tables.read_table]),
)
def test_no_text_crashes_a_reader(pieces, reader):
    try:
        found = list(reader("file", "".join(pieces)))
    except Invalid as error:
        found = error.problems
    assert all(each.path == "file" for each in found if not isinstance(each, Passed))


@pytest.mark.parametrize(("folder", "proposals"), [("pending", 1), ("pending/rejected", 0)])
def test_a_queue_imported_from_inside_its_folder_is_still_unreviewed(store, tmp_path, monkeypatch, folder, proposals):
    write(tmp_path / folder, {"guess.yaml": "id: guess\ntopic: ops\nbody: Logs may be kept.\n"})
    monkeypatch.chdir(tmp_path / folder)
    done = store.transfer.import_(".")
    assert (done.added, len(done.proposed)) == ([], proposals)


def test_a_fact_is_not_committed_with_a_link_to_one_that_is_only_proposed(store, tmp_path):
    files = {"new.yaml": "id: new\nbody: New.\ndisputes: guess\n", "pending/guess.yaml": "id: guess\nbody: Guess.\n"}
    write(tmp_path / "notes", files)
    with pytest.raises(Invalid, match="names guess, which would only be proposed"):
        store.transfer.import_("notes")
    assert store.transfer.import_("notes", reviewed=False).proposed == ["new", "guess"]
    assert store.validate() == []


def test_a_fact_that_its_source_has_since_invalidated_is_not_skipped_in_silence(store, tmp_path):
    source = Knowledge.init("source")
    source.facts.add("Logs are kept.", topic="ops", id="readme")
    write(tmp_path, {"code/knowledge.yaml": "store: ../source\n"})
    assert store.transfer.import_("code").added == ["readme"]
    source.facts.invalidate("readme", reason="Wrong.")
    with pytest.raises(Invalid, match="knowledge invalidate readme"):
        store.transfer.import_("code")


def test_other_tools_memories_keep_their_words_and_their_subjects(store, tmp_path):
    people = {"Al": ["Usually remote", None], "Ally": ["Usually remote", "Ally likes tea"]}
    files = {
        "in/graph.jsonl": lines(*({"type": "entity", "name": n, "observations": o} for n, o in people.items())),
        "in/memory.md": "---\nname: Retry\ndescription: Tracking PR #12 and its fix\n---\n",
        "in/note.md": "---\ntitle: Cache\npermalink: cache\n---\nIt is warm.\n\n- [/] rewrite it\n- [>] drop it\n",
    }
    expected = {"Al: Usually remote", "Ally: Usually remote", "Ally likes tea", "Tracking PR #12 and its fix"}
    assert proposed(store, tmp_path, files, "in").keys() == expected | {"Cache: It is warm."}
    assert [each.line for each in store.transfer.import_("in").passed] == [1, 7, 8]


@pytest.mark.parametrize("other", [{"paths": ["api/**"]}, {"paths": []}, {"scope": "acme"}, {"repo": "shop"}])
def test_a_known_id_and_text_for_another_place_is_named(store, cli, tmp_path, other):
    record = {"id": "logs", "topic": "ops", "body": "Logs are kept.", "paths": ["web/**"]}
    store.facts.add(record["body"], id="logs", topic="ops", paths=record["paths"])
    write(tmp_path, {"in.jsonl": lines(record, record | other)})
    said = cli("import", "in.jsonl").stdout
    assert "Skipped 1 already there" in said
    assert f"already there with other `{next(iter(other))}`" in said
    assert "in.jsonl:2" in said
