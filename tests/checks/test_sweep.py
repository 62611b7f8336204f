"""`sweep`, and the mark that `recall` gives a fact whose check fails."""

import gzip
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from knowledge_lake import Knowledge
from tests.support import KNOWLEDGE, TOKEN, Cli, commit, configure, fact_file, git, ids, write

PORT = "The gateway listens on port 8443."
CHECK = "{path: api.yaml, contains: 'port: 8443'}"
MOVED = {"api.yaml": "name: api\nport: 9000\n"}
ASK = "which port does the gateway listen on?"


def checked(fact_id, check, body=PORT, more=""):
    return fact_file(fact_id, body, f"{more}checks: [{check}]\n")


@pytest.fixture
def cited(store):
    commit(store.root, {"api.yaml": "name: api\nport: 8443\n", **checked("port", CHECK, more="# Keep me.\n")})
    return store


def marks(knowledge, **options):
    (fact,) = knowledge.facts.recall(ASK, **options)
    return list(fact.marks)


def test_what_holds_is_recorded_in_one_commit_once_a_day(cited, cli):
    braces = "{id: flow, topic: ops, learned_at: 2026-06-01, body: It exists., checks: [{path: api.yaml}]}\n"
    before = commit(cited.root, {"facts/ops/flow.yaml": braces, **fact_file("bare", "Nothing tests this.")})
    assert "Recorded 2 verifications" in cli("sweep").output
    assert cli.json("sweep")["commit"] is None
    assert git(cited.root, "rev-parse", "HEAD~") == before
    assert git(cited.root, "diff", "--numstat", before, "facts/ops/port.yaml").startswith("1\t0")
    days = {fact.id: fact.last_verified_at.day for fact in cited.facts.list()}
    assert days == {"bare": 1, "flow": 10, "port": 10}
    assert cited.validate() == cited.proposals.pending() == []


@pytest.mark.parametrize(
    "line",
    [
        "last_verified_at: 2026-06-02\n",
        "last_verified_at: '2026-06-02'  # By Ana.\r\n",
        "Last Verified At: 2 June 2026\n",
        'Last Verified At: 2026-06-02\nsource: "A note that reads\nlast_verified_at: 2026-06-02"\n',
        "",
    ],
)
def test_what_a_sweep_records_is_what_the_file_then_says(cited, line):
    commit(cited.root, checked("port", CHECK, more=line))
    before = cited.facts.get("port").fields()
    assert cited.upkeep.sweep().recorded == ["port"]
    assert cited.facts.get("port").fields() == before | {"last_verified_at": "2026-06-10"}
    cited.workspace.forget()
    assert cited.facts.get("port").fields() == before | {"last_verified_at": "2026-06-10"}


def test_a_sweep_says_when_there_is_nothing_to_check(store, cli):
    commit(store.root, fact_file("bare", "Nothing tests this."))
    assert cli("sweep").stdout == "No fact has drifted.\nNo served fact has a check.\n"
    assert cli("sweep", "--check").stdout == "No served fact has a check.\n"
    commit(store.root, fact_file("freeze", "Deploys are frozen.", "valid_until: 2026-06-09\n"))
    assert "No served fact has a check; 1 expired." in cli("sweep").stdout


def test_an_agents_sweep_says_that_its_verifications_await_review(cited, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    cli("propose", "Tests may be skipped.", "--topic", "ops")
    assert "await review at proposal/sweep-2026-06-10" in cli("sweep").stderr
    assert cited.facts.get("port").last_verified_at.day == 1


def test_a_recent_verification_can_be_left_alone(cited):
    configure(cited.root, "checks: {record_after_days: 30}")
    swept = cited.upkeep.sweep()
    assert (swept.holding, swept.commit) == (["port"], None)


def test_a_changed_line_is_marked_then_proposed_once_with_its_evidence(cited, cli):
    assert marks(cited) == []
    write(cited.root, MOVED)
    assert 'api.yaml does not contain "port: 8443"' in cli("recall", ASK).output
    assert cited.upkeep.sweep(dry_run=True).holding == ["port"], "an edit is no evidence until it is on the trunk"
    changed = commit(cited.root, MOVED)
    assert cited.upkeep.sweep().proposed == ["port"]
    commit(cited.root, {"api.yaml": "port: 9001\n"})
    assert "Not proposed again" in cli("sweep").output
    (proposal,) = cited.proposals.pending()
    assert ids(cited.facts.list()) == ["port"]
    cited.proposals.approve(proposal.id)
    fact = cited.facts.get("port")
    assert fact.invalidation_reason == 'Check failed: api.yaml does not contain "port: 8443"'
    assert fact.evidence == [f"Refuted by api.yaml at {changed[:10]}, line 2 reads: port: 9000"]
    assert "# Keep me." in (cited.root / fact.path).read_text()
    assert cited.upkeep.sweep()[:4] == ([], [], [], [])


def test_a_rejected_invalidation_comes_back_only_for_another_reason(cited):
    commit(cited.root, MOVED)
    cited.proposals.reject(cited.upkeep.sweep().proposal, reason="It moves back tomorrow.")
    commit(cited.root, {"api.yaml": "\n\nport: 9000\n"})
    assert cited.upkeep.sweep().proposal is None
    commit(cited.root, {"api.yaml": None})
    assert cited.upkeep.sweep().proposed == ["port"]


def test_refuted_and_expired_facts_share_one_proposal_even_from_two_sweeps_at_once(cited):
    commit(cited.root, MOVED | fact_file("freeze", "Deploys are frozen.", "valid_until: 2026-06-09\n"))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: Knowledge.open(cited.root).upkeep.sweep(), range(2)))
    (proposal,) = cited.proposals.pending()
    assert proposal.actions == {"port": "invalidate", "freeze": "invalidate"}


def test_a_protected_trunk_gets_one_proposal_in_all_and_no_other_clone_repeats_it(cited, clones, monkeypatch):
    commit(cited.root, checked("gone", "{path: gone.txt}", "There is a file."))
    tip = configure(cited.root, "protected: true")
    one, two = clones(2)
    one.upkeep.sweep()
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-11")
    assert two.upkeep.sweep().proposal is None
    assert [each.actions for each in two.proposals.pending()] == [{"gone": "invalidate", "port": "verify"}]
    assert git(one.root, "rev-parse", "main") == tip


def test_a_secret_in_the_changed_line_is_masked(cited, cli):
    commit(cited.root, {"api.yaml": f"port: {TOKEN}\n"})
    output = cli("sweep").output
    assert "Proposed invalidate-port" in output
    assert TOKEN not in output + git(cited.root, "show", "proposal/invalidate-port")


@pytest.mark.parametrize("where", ["../api", "file://{api}", "../bare.git"])
def test_another_repository_is_read_at_its_default_branch_and_refutes_nothing_once_gone(store, repo, tmp_path, where):
    api = repo("api", {"api.yaml": "port: 8443"})
    git(tmp_path, "clone", "--quiet", "--bare", "api", "bare.git")
    configure(store.root, f"checks: {{repos: {{api: '{where.format(api=api)}'}}}}")
    commit(store.root, checked("port", CHECK, more="repo: api\n") | checked("old", "{repo: api, path: old}", "Old."))
    swept = store.upkeep.sweep(dry_run=True)
    assert (swept.holding, ids(swept.refuted)) == (["port"], ["old"])
    for folder in (api, tmp_path / "bare.git"):
        shutil.rmtree(folder)
    assert ids(store.upkeep.sweep().unknown) == ["old", "port"]
    api.mkdir()
    assert ids(store.upkeep.sweep().unknown) == ["old", "port"]
    assert store.proposals.pending() == marks(store) == []


def test_a_feature_branch_refutes_nothing_unless_the_settings_name_it(store, repo):
    api = repo("api", {"api.yaml": "port: 8443"})
    git(api, "switch", "--quiet", "-c", "next")
    commit(api, MOVED)
    commit(store.root, checked("port", CHECK, more="repo: api\n"))
    for place, state in (("../api", "holding"), ("../api#next", "refuted"), ("../api#none", "unknown")):
        configure(store.root, f"checks: {{repos: {{api: '{place}'}}}}")
        assert getattr(store.upkeep.sweep(dry_run=True), state)


def test_only_the_trunks_settings_open_a_repository_or_host(store, repo, sites):
    repo("api", MOVED)
    files = checked("port", CHECK, more="repo: api\n") | checked("page", f"{{url: '{sites[0].url}/'}}", "A page.")
    commit(store.root, files | checked("sideways", "{repo: ../api, path: none}", "Elsewhere."))
    git(store.root, "switch", "--quiet", "-c", "widen")
    configure(store.root, f"checks: {{repos: {{api: ../api}}, hosts: ['{sites[0].host}']}}")
    assert len(store.upkeep.sweep().unknown) == len(store.upkeep.check().unknown) == 3
    assert sites[0].asked == marks(store) == []


def test_pages_are_read_only_from_listed_hosts_and_refute_nothing_once_gone(store, sites):
    listed, unlisted = sites
    unlisted.pages["/"] = "other"
    listed.pages = {
        "/same": "café limit: 100",
        "/changed": "café limit: 50",
        "/latin": (200, {"Content-Type": "text/html; charset=iso-8859-1"}, "café limit: 100".encode("latin-1")),
        "/moved": (302, {"Location": "/same"}, b""),
        "/away": (302, {"Location": unlisted.url}, b""),
        "/circle": (302, {"Location": "/circle"}, b""),
        "/down": (503, {}, b"down"),
        "/cut": (200, {"Content-Length": 99}, b"caf"),
        "/huge": (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (9 << 20))),
    }
    urls = {path[1:]: listed.url + path for path in (*listed.pages, "/missing")}
    urls |= {"unlisted": unlisted.url, "disguised": f"http://{listed.host}@{unlisted.host}/"}
    files = (checked(name, f"{{url: '{url}', contains: 'café limit: 100'}}", name) for name, url in urls.items())
    commit(store.root, {path: text for file in files for path, text in file.items()})
    configure(store.root, f"checks: {{hosts: ['{listed.host}']}}")
    swept = store.upkeep.sweep(dry_run=True)
    assert (swept.holding, ids(swept.refuted)) == (["latin", "moved", "same"], ["changed"])
    assert unlisted.asked == []
    listed.stop()
    assert len(store.upkeep.sweep().unknown) == len(urls)


def test_check_fails_on_the_work_tree_writes_nothing_and_needs_no_trunk(cited, cli):
    git(cited.root, "switch", "--quiet", "--detach")
    git(cited.root, "branch", "--quiet", "-D", "main")
    assert "1 fact held" in cli("sweep", "--check").output
    write(cited.root, MOVED)
    assert "line 2 reads: port: 9000" in cli("sweep", "--check", code=1).output
    write(cited.root, checked("new-port", "{path: api.yaml, key: port, equals: 9000}", "9000.", "supersedes: port\n"))
    assert cli.json("sweep", "--check")["holding"] == ["new-port"]
    write(cited.root, {"facts/ops/bad.yaml": "id: ["})
    assert "facts/ops/bad.yaml:" in cli("sweep", "--check", code=1).output
    assert git(cited.root, "for-each-ref") == ""


def test_paths_start_at_the_repositorys_top_for_a_store_in_a_folder(repo):
    top = repo("api", {"api.yaml": "port: 8443"})
    knowledge = Knowledge.init(top / "memory")
    commit(knowledge.root, checked("port", CHECK))
    assert knowledge.upkeep.sweep().recorded == knowledge.upkeep.check().holding == ["port"]
    commit(top, MOVED)
    assert marks(knowledge)
    assert knowledge.upkeep.sweep().proposed == ["port"]


def test_recall_reads_the_current_worktree_or_clone_but_no_unrelated_repository(cited, repo, tmp_path, monkeypatch):
    git(cited.root, "worktree", "add", "--quiet", "-b", "next", tmp_path / "worktree")
    git(tmp_path, "clone", "--quiet", cited.root, "clone")
    for name in ("worktree", "clone"):
        write(tmp_path / name, MOVED | {"src/a": ""})
        assert "check failed in this checkout" in marks(cited, checkout=tmp_path / name / "src")[0]
    assert marks(cited, checkout=repo("unrelated", MOVED)) == marks(cited) == []
    monkeypatch.chdir(tmp_path / "clone")
    assert marks(cited)
    assert marks(cited, lexical=True) == marks(Knowledge.open(cited.root, at="main")) == []
    assert "check failed" in cited.bundle(query=ASK).text
    assert "check failed" not in cited.write_bundle("session", tmp_path / "out.md", query=ASK).text


def test_recall_knows_a_listed_repository_by_its_remote(store, repo):
    api = repo("api", MOVED)
    configure(store.root, "checks: {repos: {api: 'https://git.example.com/acme/api'}}")
    commit(store.root, checked("port", CHECK, more="repo: api\n"))
    assert marks(store, checkout=api) == []
    git(api, "remote", "add", "origin", "git@git.example.com:acme/api.git")
    assert marks(store, checkout=api)


def test_recall_loads_checks_only_for_a_hit_that_has_some_and_a_parser_only_for_a_changed_file(cited):
    keyed = checked("port", "{path: api.yaml, key: port, equals: 8443}")
    commit(cited.root, keyed | fact_file("logs", "Logs are kept for thirty days."))

    def loaded(prompt):
        code = f"import sys, knowledge_lake as k; assert k.Knowledge.open('team').facts.recall({prompt!r}); "
        return subprocess.check_output([sys.executable, "-c", code + "print(*sys.modules)"], text=True).split()

    assert marks(cited) == []
    assert "knowledge_lake.facts.checks" not in loaded("how long are logs kept?")
    assert {"knowledge_lake.facts.checks", "yaml", "httpx2"} & {*loaded(ASK)} == {"knowledge_lake.facts.checks"}
    write(cited.root, MOVED)
    assert marks(cited) == marks(cited) != []


def test_the_past_can_be_tested_but_not_changed(cited):
    commit(cited.root, MOVED)
    past = Cli(cited.root)
    assert past.json("sweep", "--at", "main~", "--dry-run")["holding"] == ["port"]
    assert "The past cannot be changed" in past("sweep", "--at", "main~", code=1).output


def test_a_folder_that_the_system_refuses_is_unknown_and_stops_nothing(cited):
    configure(cited.root, f"checks: {{repos: {{api: ../{'x' * 300}}}}}")
    commit(cited.root, checked("other", CHECK, "Elsewhere.", "repo: api\n"))
    swept = cited.upkeep.sweep()
    assert (swept.recorded, ids(swept.unknown)) == (["port"], ["other"])


def test_verifications_alone_are_proposed_only_once_a_fact_is_half_way_to_stale(cited):
    configure(cited.root, "protected: true\nstale_after_days: 20")
    assert cited.upkeep.sweep().proposal is None
    configure(cited.root, "protected: true\nstale_after_days: 18")
    assert cited.upkeep.sweep().recorded == ["port"]
    assert [each.actions for each in cited.proposals.pending()] == [{"port": "verify"}]


def test_one_wrong_invalidation_or_overtaken_verification_does_not_cost_the_rest_of_a_sweep(cited, cli):
    files = checked("gone", "{path: gone.txt}", "There is a file.") | checked("typo", "{path: aip.yaml}", "It exists.")
    commit(cited.root, files)
    configure(cited.root, "protected: true")
    proposal = cited.upkeep.sweep().proposal
    commit(cited.root, checked("port", CHECK, "The gateway is on 8443.", "# Keep me.\n"))
    assert "--without port" in cli("approve", proposal, code=1).stderr
    cli("approve", proposal, "--without", "typo", "--without", "port")
    assert [(fact.id, fact.last_verified_at.day) for fact in cited.facts.list()] == [("port", 1), ("typo", 1)]
    assert cited.upkeep.sweep().proposed == ["typo"]


def test_a_branch_answers_only_for_what_it_refutes(cited, cli):
    commit(cited.root, MOVED | checked("name", f"{CHECK}, {{path: api.yaml, contains: 'name: api'}}", "It is api."))
    git(cited.root, "switch", "--quiet", "--create", "work")
    commit(cited.root, {"other.py": "1\n"})
    cli("sweep", "--check", code=1)
    assert "Already refuted on the main branch: [port]" in cli("sweep", "--check", "--new").stderr
    made = subprocess.run(["make", "checks", f"KNOWLEDGE={KNOWLEDGE}"], cwd=cited.root, capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    commit(cited.root, {"api.yaml": "name: shop\nport: 9000\n"} | checked("added", CHECK, "It never held."))
    assert sorted(ids(cli.json("sweep", "--check", "--new", code=1)["refuted"])) == ["added", "name"]
