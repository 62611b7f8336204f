"""A store inside a project that has files of its own."""

import subprocess
import sys

import pytest

from knowledge_lake import Knowledge
from tests.support import Cli, commit, git, ids

run = Cli()


@pytest.fixture
def project(tmp_path, monkeypatch):
    git(tmp_path, "init", "-q", "-b", "main", "shop")
    commit(tmp_path / "shop", {"src/app.py": "1\n", "schemas/order.json": "{}\n"})
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


def outside(project):
    added = git(project, "diff", "--name-only", git(project, "rev-list", "--max-parents=0", "HEAD")).split()
    return [path.removeprefix(".github/workflows/") for path in added if not path.startswith("knowledge/")]


def test_only_the_pointer_and_the_review_workflow_go_outside_the_stores_folder(project, monkeypatch):
    assert "knowledge import ." in run("init").stdout
    assert outside(project) == ["knowledge-review.yml", "knowledge.yaml"]
    monkeypatch.chdir(project / "src")
    assert run("add", "Deploys go out on Fridays.", "--topic", "ops", "--id", "day").stdout == "Added day in shop.\n"
    run("validate")
    assert "Trusted" in run("init", project).stdout
    run("init", project, "--workflow", "nightly")
    assert outside(project) == ["knowledge-nightly.yml", "knowledge-review.yml", "knowledge.yaml"]
    assert git(project, "status", "--short") == ""


def test_a_workflow_that_init_wrote_is_not_called_your_own(project):
    run("init")
    said = run("init", "--workflow", "review").stdout
    assert ("knowledge-review.yml is already there." in said, "your own" in said) == (True, False)


def test_a_projects_own_knowledge_folder_is_left_alone(project):
    commit(project, {"knowledge/__init__.py": ""})
    assert Knowledge.init(project).root == Knowledge.open(project).root == project / "team-knowledge"


def test_following_the_pointer_loads_no_yaml_parser(project):
    run("init")
    code = "import sys; from knowledge_lake.store.locate import locate; print(locate().name, 'yaml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "knowledge False\n"


@pytest.mark.parametrize("patterns", [["src"], ["--no-cone", "/src/"]])
def test_a_sparse_checkout_without_the_store_is_served_and_written_to(project, patterns):
    run("init")
    run("add", "Deploys go out on Fridays.", "--topic", "ops", "--id", "day")
    git(project, "sparse-checkout", "set", *patterns)
    assert not (project / "knowledge").exists()
    run("add", "Logs are kept 30 days.", "--topic", "ops", "--id", "logs")
    assert ids(run.json("list")) == ["day", "logs"]
    assert "Trusted" in run("init").stdout
    run("validate")
    assert "Not served" not in run("status").stdout


@pytest.mark.parametrize("kept", [["src"], ["--no-cone", "/src/", "knowledge.yaml"]])
def test_checks_run_on_the_facts_that_a_sparse_checkout_leaves_out(project, kept):
    run("init")
    fields = "id: one\ntopic: ops\nlearned_at: 2026-01-01\nbody: The app says 1.\n"
    commit(project, {"knowledge/facts/ops/one.yaml": fields + "checks:\n- path: src/app.py\n  contains: '1'\n"})
    git(project, "sparse-checkout", "set", *kept)
    run("sweep", "--check")
    (project / "src/app.py").write_text("2\n")
    assert "one" in run("sweep", "--check", code=1).stdout


def test_owners_names_what_a_sparse_checkout_must_add(project):
    run("init")
    commit(project, {".github/CODEOWNERS": "* @ana\n"})
    git(project, "sparse-checkout", "set", "src")
    for folder in (".github", "knowledge"):
        assert f"git sparse-checkout add {folder}" in run("owners", code=1).stderr
        run("validate")
        git(project, "sparse-checkout", "add", folder)
    run("owners")


@pytest.mark.parametrize(
    "pointer", ["# Ours.\rstore: knowledge\r", "store:\xa0knowledge\n", "Store:\xa0'knowledge'\xa0"]
)
def test_a_pointer_is_followed_however_it_was_saved(project, pointer):
    run("init")
    (project / "knowledge.yaml").write_bytes(pointer.encode())
    assert Knowledge.open(project).root == project / "knowledge"


@pytest.mark.parametrize(("zone", "recorded"), [("Australia/Sydney", "Australia/Sydney"), ("CET-1", "UTC")])
def test_init_records_the_time_zone(project, monkeypatch, zone, recorded):
    monkeypatch.setenv("TZ", zone)
    assert Knowledge.init(project).workspace.settings["timezone"] == recorded
