"""Fact files as people type and save them."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Invalid, config
from knowledge_lake.facts.files import draft, file_of, read_fact
from knowledge_lake.facts.model import Fact
from knowledge_lake.store import schemas
from knowledge_lake.store.yaml_reader import parse
from knowledge_lake.store.yaml_writer import edit
from knowledge_lake.text.dates import parse_date
from tests.support import commit, fact_file, git, ids, write

PATH = "facts/ops/logs.yaml"
CLEAN = (
    "id: logs\ntopic: ops\nlearned_at: 2026-06-10\nconfidence: high\nbody: |\n  Café logs are kept.\n  For 30 days.\n"
)
texts = st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from("\n\t #:'\"-|>"), max_size=60)


def read(data, path=PATH):
    return read_fact(path, data.encode() if isinstance(data, str) else data).data


def problems(data):
    with pytest.raises(Invalid) as raised:
        read(data)
    return raised.value.problems


@pytest.mark.parametrize("typed", ["NO", "1.10", "01234", "12:30", "yes", "0x1F", "1e3", "2026-01-01"])
def test_an_unquoted_value_stays_its_text_through_a_rewrite(store, typed):
    commit(store.root, fact_file("2026-01-05", "Logs are kept.", f"source: {typed}\n"))
    store.facts.verify("2026-01-05")
    fact = store.facts.get("2026-01-05")
    assert (fact.id, fact.source, fact.last_verified_at) == ("2026-01-05", typed, date(2026, 6, 10))


def test_verify_keeps_comments_and_changes_one_line(store):
    more = "# Asked on-call.\nlast_verified_at: 2026-06-01  # by hand\nevidence:\n  - runbook  # page 3\n"
    commit(store.root, fact_file("logs", "Logs are kept.", more))
    store.facts.verify("logs")
    assert git(store.root, "show", "--numstat", "--format=") == f"1\t1\t{PATH}"
    assert more.replace("2026-06-01", "'2026-06-10'") in (store.root / PATH).read_text()


@pytest.mark.parametrize(
    ("line", "cause", "mend"),
    [
        ("body: see PR #12 for why", "would be cut at '#12 for why'", "Quote"),
        ("body: use the # sign", "would be cut", "Quote"),
        ("source: #incidents", "would be cut", "Quote"),
        ('source: "a "b" c"', "not valid YAML", "single quotes"),
        ("body: *draft*", "not valid YAML", "single quotes"),
        ("body: *draft", "alias", "single quotes"),
        ("body: !important notice", "tag", "single quotes"),
        ("body: note: be careful", "not valid YAML", "single quotes"),
        ("body: {{ name }}", "meaning in YAML", "single quotes"),
        ("body: [draft]", "should be text", "single quotes"),
        ("source: 'never closed", "not valid YAML", "single quotes"),
        ("topic: ops", "given twice (first on line 2)", "Keep one"),
        ("Topic: ops", "given twice", "Keep one"),
        ("<<<<<<< HEAD", "merge-conflict marker", "delete the markers"),
        ("\tsource: x", "indented with a tab", "spaces"),
        ("```", "code fence", "Remove"),
        ("source:runbook", "no space after the colon", "name: value"),
        ("source:\u00a0runbook", "no-break space", "ordinary space"),
        ("valid_until: 06/10/2027", "ambiguous", "YYYY-MM-DD"),
        ("valid_until: 2026-02-30", "not a date", "YYYY-MM-DD"),
        ("valid_until: 2026-01-01", "before learned_at", "later date"),
        ("valid_untill: 2027-01-01", "not a known field", "Did you mean valid_until?"),
        ("confidence: certain", "cannot be 'certain'", "low, medium, high"),
        ("invalidation_reason: wrong", "no invalidated_at", "Set invalidated_at"),
        ('source: "\\e[31m"', "U+001B", "Remove"),
        ("source: \x07", "control character", "Remove"),
        ("extra: " + "[" * 20 + "]" * 20, "nested more than 16", "Flatten"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_line_is_named_with_its_cause_and_mend(line, cause, mend):
    rest = "" if line.startswith("body") else "body: Logs are kept.\n"
    (problem,) = problems(f"id: logs\ntopic: ops\nlearned_at: 2026-06-10\n{line}\n{rest}")
    assert (problem.path, problem.line) == (PATH, 4)
    assert cause in problem.cause
    assert mend in problem.mend


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("confidence: high", "Confidence: High  # sure"),
        CLEAN.replace("learned_at", "Learned At").replace("topic: ops", "topic: Ops"),
        CLEAN.rstrip(),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("body:", "source:\nevidence:\nbody:").replace("source:\n", ""),
        "".join(f"  {line}\n" for line in CLEAN.splitlines()),
        '{"id": "logs", "topic": "ops", "learned_at": "2026-06-10", "confidence": "high",\n'
        ' "body": "Café logs are kept.\\nFor 30 days."}',
        *(CLEAN.replace("2026-06-10", day) for day in ("2026/06/10", "10 June 2026", "June 10th, 2026", "2026-6-10")),
        *(CLEAN.replace("2026-06-10", day) for day in ("10-Jun-2026", "2026-06-10T09:30:00Z", "Wed, 10 Jun 2026")),
    ],
)
def test_a_file_saved_another_way_reads_and_edits_like_the_clean_one(saved):
    data = saved.encode() if isinstance(saved, str) else saved
    assert read(data) == read(CLEAN)
    changes = {"last_verified_at": "2026-07-01", "confidence": "low"}
    assert read(edit(data, changes)) == read(CLEAN) | changes


def test_an_edit_keeps_the_encoding_and_line_ends():
    saved = CLEAN.replace("\n", "\r\n").encode("utf-16")
    assert edit(saved, {"source": "x"}) == (CLEAN + "source: x\n").replace("\n", "\r\n").encode("utf-16")


def test_another_encoding_is_refused_by_name():
    (problem,) = problems(CLEAN.encode("cp1252"))
    assert (problem.line, problem.mend) == (6, "Save it as UTF-8.")


def test_a_bad_file_is_named_and_left_alone_while_the_others_are_served_and_written(store, cli):
    bad = fact_file("bad", "*draft*")
    commit(store.root, {**bad, "facts/ops/logs.yml": CLEAN})
    listed = cli("list", "--json")
    assert '"id": "logs"' in listed.stdout
    assert "facts/ops/bad.yaml:4:" in listed.stderr
    assert "facts/ops/bad.yaml:4:" in cli("verify", "bad", code=1).stderr
    assert "taken" in cli("add", "Other words.", "--topic", "ops", "--id", "bad", code=1).stderr
    cli("invalidate", "logs", "--reason", "No longer.")
    cli("add", "Builds are cached.", "--topic", "ci")
    assert ids(store.facts.list()) == ["builds-are-cached"]
    assert (store.root / "facts/ops/bad.yaml").read_text() == bad["facts/ops/bad.yaml"]


def test_validate_reports_every_problem_in_the_work_tree_in_one_run(store, cli):
    write(store.root, fact_file("twin", "One.") | fact_file("twin", "Two.", topic="ci"))
    write(store.root, fact_file("links", "Three.", "supersedes: nothing\n"))
    write(store.root, fact_file("a", "A.", "supersedes: b\n") | fact_file("b", "B.", "supersedes: a\n"))
    write(store.root, {"facts/ops/many.yaml": "id: many\nconfidence: sure\n", "facts/ops/notes.txt": "x"})
    write(store.root, {"facts/ci/logs.yaml": CLEAN, "facts/README.md": "Hello", "lake/source.yaml": "feeds: []"})
    (store.root / "facts/ops/link.yaml").symlink_to("twin.yaml")
    found = [(problem["path"], problem["line"]) for problem in cli.json("validate", code=1)]
    assert found == [
        ("facts/ci/logs.yaml", 2),
        ("facts/ci/twin.yaml", 1),
        ("facts/ops/a.yaml", 4),
        ("facts/ops/b.yaml", 4),
        ("facts/ops/link.yaml", 1),
        ("facts/ops/links.yaml", 4),
        *[("facts/ops/many.yaml", 1)] * 3,
        ("facts/ops/many.yaml", 2),
        ("facts/ops/notes.txt", 1),
        ("facts/ops/twin.yaml", 1),
        ("lake/source.yaml", 1),
    ]


def test_loosening_the_stores_copy_of_a_schema_changes_nothing(store, cli):
    commit(store.root, {"schemas/fact.schema.json": "{}", **fact_file("logs", "Logs.", "confidence: sure\n")})
    assert "confidence" in cli("validate", code=1).stdout


def test_an_oversized_file_is_refused(store):
    commit(store.root, fact_file("huge", "x" * (9 << 20)) | fact_file("long", "x" * 10_001))
    for found in (store.validate(), store.status().problems):
        assert [problem.cause for problem in found] == [
            "the file is larger than 8 MB",
            "body is longer than the limit of 10,000",
        ]


@pytest.mark.parametrize("file", sorted(config.SCHEMAS.glob("*.json")), ids=lambda file: file.name)
def test_every_field_of_every_schema_has_a_description(file):
    def undescribed(schema):
        for name, field in schema.get("properties", {}).items():
            yield from [] if field.get("description") else [name]
            yield from undescribed(field)
        yield from (name for inner in (schema.get("items"),) if inner for name in undescribed(inner))

    schema = schemas.load(file.name.removesuffix(".schema.json"))
    schemas.Draft202012Validator.check_schema(schema)
    assert list(undescribed(schema)) == []


@given(body=texts.filter(str.strip), source=texts.filter(bool), evidence=st.lists(texts, max_size=2))
def test_any_text_survives_being_written_and_read(body, source, evidence):
    fact = draft(
        {"id": "logs", "topic": "ops", "learned_at": "2026-06-10", "body": body, "source": source, "evidence": evidence}
    )
    assert (fact.body, fact.source) == (body.strip(), source)
    assert Fact.of(read(file_of(fact))).fields() == fact.fields()


@given(
    value=texts.filter(str.strip),
    field=st.sampled_from(["source", "body", "holder"]),
    source=st.sampled_from(["source: old\n", "source: old  # note\n", "source:\n", "source: >\n  old\n\n# note\n"]),
)
def test_an_edit_changes_only_its_field(value, field, source):
    before = CLEAN.replace("body:", f"{source}body:").encode()
    after = edit(before, {field: value})
    assert read(after) == read(before) | {field: value.strip() if field == "body" else value}
    assert (b"# note" in after) >= (b"# note" in before)


@given(
    st.lists(st.sampled_from([*"{}[]:,-?#&*!|>'\"%@`\t \n\r", "id", "body: ", "\n  ", "---", "é", "\ufeff", "\x85"]))
)
def test_no_input_crashes_the_reader(pieces):
    try:
        document = parse("".join(pieces).encode(), PATH)
    except Invalid as error:
        lines = [problem.line for problem in error.problems]
    else:
        lines = [document.problem(*fault).line for fault in schemas.conform("fact", document.data)[1]]
    assert lines
    assert min(lines) >= 1


@given(
    st.dates(date(1000, 1, 1)),
    st.sampled_from(["%Y/%m/%d", "%d %B %Y", "%b %d, %Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"]),
)
def test_a_date_is_read_as_itself_or_refused_as_ambiguous(day, spelling):
    if spelling[:2] != "%Y" and "%m" in spelling and day.day <= 12 and day.day != day.month:
        with pytest.raises(ValueError, match="ambiguous"):
            parse_date(day.strftime(spelling))
    else:
        assert parse_date(day.strftime(spelling)) == day
