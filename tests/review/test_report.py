"""The report, as a person, a forge and a CI runner each read it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown import markdown

from knowledge_lake import Knowledge, config
from knowledge_lake.review.markup import code, quoted, unquoted
from knowledge_lake.text import one_line
from tests.support import TOKEN, Cli, commit, fact_file, git, write

HOSTILE = "# <script>x</script> {{ 7*7 }} @team closes #1 `` [skip ci]\n::error::forged\n```\n## Heading"
DATES = "last_verified_at: 2026-06-0{}\nsource: a\nscope: b\nholder: c\n".format


def branch(root, name, files):
    git(root, "switch", "--quiet", "-c", name, "main")
    commit(root, files)
    git(root, "switch", "--quiet", "main")


def as_ci(root, name):
    """Check out a detached merge of a branch into the trunk, as a forge's runner does."""
    git(root, "switch", "--quiet", "--detach", "main")
    git(root, "merge", "--quiet", "--no-ff", "-m", "Merge", name)


def test_a_report_has_evidence_rivals_and_the_change_to_bundles(store, cli):
    store.facts.add("Logs are kept 30 days.", topic="logs")
    store.proposals.propose("Logs are kept 60 days.", topic="logs")
    proposal = store.proposals.propose("Logs are kept 90 days.", topic="logs", evidence="infra/logs.tf")
    (report,) = store.proposals.report(proposal.id)
    rivals = {fact.id: fact.status for fact in report.findings[0].related("conflict")}
    assert rivals == {"logs-are-kept-30-days": "active", "logs-are-kept-60-days": "proposed"}
    assert "+logs (2)" in report.bundles["session"]
    assert "infra/logs.tf" in cli("report", proposal.id).stdout
    assert len(cli.json("report")) == 2


def test_a_report_holds_nothing_personal(store, cli, tmp_path):
    personal = Knowledge.init(tmp_path / "mine")
    personal.facts.add("Logs are kept 7 days.", topic="private")
    config.register(personal.root, personal=True)
    printed = cli("propose", "Logs are kept 90 days.", "--topic", "logs").stdout + cli("report", "--markdown").stdout
    assert not re.search("7.days|private", printed)


def test_a_verification_merged_with_a_rewrite_is_caught(store, cli):
    commit(store.root, fact_file("port", "The port is 80", DATES(1)))
    branch(store.root, "rewrite", fact_file("port", "The port is 443", DATES(1)))
    commit(store.root, fact_file("port", "The port is 80", DATES(9)))
    as_ci(store.root, "rewrite")
    for command in ("report", "validate"):
        assert "verified this fact while the other rewrote it" in cli(command, code=1).stdout
    write(store.root, fact_file("port", "The port is 443", DATES(1)))
    cli("validate")


def test_it_is_also_caught_when_the_branch_merged_the_trunk_first(store, cli):
    commit(store.root, fact_file("port", "The port is 80", DATES(1)))
    branch(store.root, "rewrite", fact_file("port", "The port is 443", DATES(1)))
    commit(store.root, fact_file("port", "The port is 80", DATES(9)))
    git(store.root, "switch", "--quiet", "rewrite")
    git(store.root, "merge", "--quiet", "-m", "Update", "main")
    commit(store.root, fact_file("other", "Later work"))
    assert "port.yaml:4: one side verified" in cli("report", code=1).stdout


def test_one_id_under_two_topics_is_caught(store, cli):
    branch(store.root, "other", fact_file("port", "The port is 443", topic="web"))
    commit(store.root, fact_file("port", "The port is 80"))
    as_ci(store.root, "other")
    for command in ("report", "validate"):
        assert "facts/ops/port.yaml" in cli(command, code=1).stdout


def test_in_actions_lines_are_annotated_from_the_repositorys_top(tmp_path, monkeypatch):
    git(tmp_path, "init", "--quiet", "-b", "main", "host")
    store = Knowledge.init(tmp_path / "host" / "memory")
    store.facts.add("Logs are kept 30 days.", topic="logs")
    files = fact_file("bad", "Fine", "confidence: 100%\n") | fact_file("logs", "Logs are kept 90 days.")
    branch(store.root, "typed", files | fact_file("key", TOKEN))
    as_ci(store.root, "typed")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    log, summary = Cli(store.root)("report", code=1).stdout, (tmp_path / "summary.md").read_text()
    assert re.search(r"^::error file=memory/facts/ops/bad.yaml,line=4::.*100%25", log, re.MULTILINE)
    assert "\n::warning file=memory/facts/ops/logs.yaml,line=4::Conflicts with [logs-are-kept-30-days]" in log
    assert "2 problems, 1 conflict" in summary
    assert TOKEN not in log + summary


def test_peoples_words_stay_text(store, cli):
    proposal = store.proposals.propose(HOSTILE, topic="ops", id="hostile", evidence=HOSTILE, source="@team")
    html = markdown(cli("report", "--markdown").stdout, extensions=["fenced_code"])
    outside_code = re.sub("<code.*?</code>", "", html, flags=re.DOTALL)
    assert "@team" in html
    assert not re.search("script|@team|closes|Heading|forged", outside_code)
    assert not re.search(r"^\s*(::|#)", cli("report").stdout + cli("pending").stdout, re.MULTILINE)
    assert not re.search(r"@team|#1|\[skip ci", git(store.root, "log", "-1", "--format=%B", proposal.commit))


def test_a_template_that_would_break_a_bundle_is_a_problem(store, cli):
    branch(store.root, "template", {"lake/templates/session.md.j2": "{{ 1 // 0 }}\n"})
    assert "session" in cli.json("report", "template", code=1)[0]["problems"][0]["path"]


@pytest.mark.parametrize("name", ["nothing", "--help ", "../x"])
def test_an_unknown_name_is_refused(cli, name):
    assert "No proposal has the id" in cli("report", "--", name, code=1).stderr


@given(st.text("`@#<> \n\\*a", min_size=1).filter(str.strip))
def test_no_text_ends_its_own_code_span(text):
    fence, _, rest = code(text).partition(" ")
    assert rest == f"{one_line(text)} {fence}"
    assert fence not in one_line(text)
    assert unquoted(quoted(text)) == one_line(text)


def test_a_changed_file_is_shown_with_its_nesting(store, cli):
    branch(store.root, "widen", {"knowledge.yaml": "checks:\n  hosts:\n    - wiki.example.com\n"})
    assert "  | +checks:\n  | +  hosts:\n  | +    - wiki.example.com" in cli("report", "widen").stdout


def test_a_verification_is_reported_with_its_dates(store, cli):
    commit(store.root, fact_file("port", "The port is 80", DATES(1)))
    branch(store.root, "verify", fact_file("port", "The port is 80", DATES(9)))
    assert "last_verified_at: 2026-06-01 → 2026-06-09" in cli("report", "verify").stdout


def test_lists_and_checks_are_shown_as_they_are_typed(store, cli):
    commit(store.root, fact_file("port", "The port is 80"))
    branch(store.root, "edit", fact_file("port", "The port is 80", "evidence: [A, B]\nchecks: [{path: a.txt}]\n"))
    text = cli("report", "edit").stdout
    assert "evidence: none → A, B" in text
    assert "checks: none → {path: a.txt}" in text


def test_a_report_says_how_many_changed_files_it_does_not_show(store, cli):
    branch(store.root, "many", {f"lake/templates/_part{number}.md.j2": "Text\n" for number in range(52)})
    assert "The changes to 2 files are not shown." in cli("report", "many").stdout


def test_a_trial_merge_can_never_reach_the_index_that_is_served(store):
    proposal = store.proposals.propose("Logs are kept 90 days.", topic="logs")
    trial = store.workspace.at(proposal.commit)
    assert trial.read(lambda catalog: proposal.id in catalog)
    trial.index.db.commit()
    assert store.facts.list() == []
    trial.index.close()
    assert store.proposals.report(proposal.id)[0].bundles
    store.facts.add("Builds are cached.", topic="ci")
    assert [fact.topic for fact in store.facts.list()] == ["ci"]


def test_two_successors_of_one_fact_conflict_however_they_read(store, cli):
    old = store.facts.add("Logs are kept 30 days.", topic="ops")
    for text in ("Nothing is ever deleted.", "Ask the auditors."):
        store.proposals.propose(text, topic="ops", supersedes=[old.id])
    assert cli("report").stdout.count("Conflicts with pending") == 2
