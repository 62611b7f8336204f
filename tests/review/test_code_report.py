"""What `report` says of changes to the code."""

import os
import subprocess
from pathlib import Path

import pytest

from knowledge_lake import Knowledge
from tests.support import KNOWLEDGE, Cli, commit, configure, fact_file, git, write

CLIENT = "import os\n\nTIMEOUT = 50\n\n\ndef fetch_user(user_id):\n    return os.environ[user_id]\n"
CODE = {"api/client.py": CLIENT, "api/old.py": "pass\n", "gateway.yaml": "host: a\nport: 8443\n", "web/a.ts": "1\n"}
FACTS = {
    **fact_file("fetch", "Load users with `fetch_user`."),
    **fact_file("timeout", "Calls give up after 50 s.", "evidence: [api/client.py:3]\n"),
    **fact_file("old", "Never import api/old.py."),
    **fact_file("port", "The gateway is on 8443.", "checks: [{path: gateway.yaml, contains: 'port: 8443'}]\n"),
    **fact_file("api", "Handlers are thin.", "paths: [api/**]\n"),
    **fact_file("web", "Pages are static.", "paths: [web/**]\n"),
}
RENAMED = {"api/client.py": "# Users.\n" + CLIENT.replace("fetch_user", "load_user")}


@pytest.fixture
def top(tmp_path, monkeypatch):
    """A project with a store in a folder, on a branch of its own."""
    git(tmp_path, "init", "--quiet", "-b", "main", "shop")
    top = tmp_path / "shop"
    commit(top, CODE)
    commit(Knowledge.init(top).root, FACTS)
    git(top, "switch", "--quiet", "-c", "work")
    monkeypatch.chdir(top)
    return top


def listed(touches):
    return [(each["fact"]["id"], each["file"], each["line"]) for each in touches]


def test_a_code_branch_lists_what_it_outdates_and_apart_from_that_what_applies(top):
    commit(top, {"api/client.py": RENAMED["api/client.py"].replace("50", "15"), "api/old.py": None})
    (report,) = Cli().json("report")
    assert listed(report["code"]["outdated"]) == [
        ("fetch", "api/client.py", 7),
        ("old", "api/old.py", 0),
        ("timeout", "api/client.py", 4),
    ]
    assert listed(report["code"]["applying"]) == [("api", "api/client.py", 1)]
    for form in ([], ["--markdown"]):
        text = Cli()("report", *form).stdout
        assert "The change to 2 files of code outdates 3 facts." in text
        assert text.index("`fetch_user` is now `load_user`") < text.index("Handlers are thin.")
        assert "Pages are static." not in text


def test_a_folder_that_moves_is_one_line_and_outdates_no_fact_that_only_applies_there(top):
    commit(top, {"web/a.ts": None, "site/a.ts": CODE["web/a.ts"]})
    for form in ([], ["--markdown"]):
        text = Cli()("report", *form).stdout
        assert "outdates no fact." in text
        assert text.count("web moved to site") == 1


def test_a_refuted_check_fails_but_only_the_branch_that_refutes_it(top):
    commit(top, {"gateway.yaml": "host: a\nport: 9000\n"})
    assert listed(Cli().json("report", code=1)[0]["code"]["refuted"]) == [("port", "gateway.yaml", 2)]
    git(top, "branch", "--force", "main")
    commit(top, {"gateway.yaml": "host: b\nport: 9000\n"})
    assert "outdates no fact" in Cli()("report").stdout


@pytest.mark.parametrize(
    ("mend", "outdated"),
    [
        (fact_file("fetch", "Load users with `load_user`."), []),
        (fact_file("load", "Call `load_user`, once `fetch_user`.", "supersedes: [fetch]\n"), []),
        (
            fact_file("fetch", "Load users with `fetch_user`.", "invalidated_at: 2026-06-10\ninvalidation_reason: X\n"),
            [],
        ),
        (fact_file("fetch", "Load users with `fetch_user`.", "last_verified_at: 2026-06-10\n"), []),
        (fact_file("fetch", "Always load users with `fetch_user`."), ["fetch"]),
    ],
)
def test_a_fact_that_the_branch_mends_is_not_flagged(top, mend, outdated):
    commit(top, RENAMED)
    commit(top / "knowledge", mend)
    (report,) = Knowledge.open().proposals.report()
    assert ([each.fact.id for each in report.code.outdated], report.problems) == (outdated, [])


def test_what_the_trunk_did_meanwhile_is_not_the_branchs_doing(top):
    commit(top, {"web/a.ts": "2\n"})
    git(top, "switch", "--quiet", "main")
    commit(top, RENAMED | {"web/a.ts": "3\n"})  # A conflict in code is the forge's to report.
    code = Cli().json("report", "work")[0]["code"]
    assert (code["outdated"], listed(code["applying"])) == ([], [("web", "web/a.ts", 1)])


def test_cited_lines_are_followed_from_where_they_were_when_cited(top):
    commit(top, {"api/client.py": f"# One\n# Two\n{CLIENT}"})
    git(top, "branch", "--force", "main")
    commit(top, {"api/client.py": f"# One\n# Two\n{CLIENT.replace('50', '15')}"})
    assert listed(Cli().json("report")[0]["code"]["outdated"]) == [("timeout", "api/client.py", 5)]


def test_annotations_are_on_the_lines_and_no_more_than_a_step_shows(top, monkeypatch, tmp_path):
    for number in range(12):
        write(top / "knowledge", fact_file(f"z{number}", f"Rule {number} needs `fetch_user`."))
    git(top, "add", ".")
    git(top, "commit", "--quiet", "-m", "More")
    git(top, "branch", "--force", "main")
    commit(top, RENAMED | {"api/old.py": None})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    warnings = [line for line in Cli()("report").stdout.splitlines() if line.startswith("::warning")]
    assert warnings[0].startswith("::warning file=api/client.py,line=7::`fetch_user` is now `load_user`. Outdates")
    assert warnings[1].startswith("::warning file=knowledge/facts/ops/old.yaml,line=1::`api/old.py` is gone")
    assert warnings[9:] == ["::warning::5 more are in the job's summary and log."]
    assert (tmp_path / "summary").read_text().count("Outdates") == 14


def test_a_git_hook_sees_just_what_is_being_committed(top):
    write(top, {".git/hooks/pre-commit": "#!/bin/sh\nknowledge report --staged\n"})
    (top / ".git/hooks/pre-commit").chmod(0o755)
    write(top, RENAMED | {"gateway.yaml": "port: 9000\n"})
    environment = os.environ | {"PATH": f"{Path(KNOWLEDGE).parent}{os.pathsep}{os.environ['PATH']}"}

    def committed(*what):
        done = subprocess.run(
            ["git", "commit", "-qm", "Change", *what], env=environment, capture_output=True, text=True
        )
        return done.returncode, [line.split()[:2] for line in done.stderr.splitlines() if "[" in line]

    assert Cli()("report", "--staged").stdout == ""
    assert committed("api") == (0, [["Outdates", "[fetch]"]])
    assert committed("--all") == (1, [["Refutes", "[port]"]])
    for port, outcome in {"9001": (1, [["Refutes", "[port]"]]), "9000": (0, [])}.items():
        write(top / "knowledge", {path: text.replace("8443", port) for path, text in FACTS.items()})
        assert committed("--all") == outcome


def test_staged_code_is_compared_with_a_store_in_another_repository(top, store):
    configure(store.root, "checks: {repos: {shop: ../shop}}")
    commit(
        store.root,
        fact_file("ours", "Call `fetch_user`.", "repo: shop\n") | fact_file("theirs", "See `fetch_user`.", "repo: x\n"),
    )
    git(top, "rm", "-rq", "knowledge")
    write(top, RENAMED)
    git(top, "add", ".")
    assert [each.fact.id for each in store.proposals.report_staged(top).outdated] == ["ours"]
