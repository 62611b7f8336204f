"""The workflows and make targets that `init` writes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from knowledge_lake import Knowledge
from knowledge_lake.workspace.init import WORKFLOWS, init
from tests.services.tools import ENVIRONMENT, conda_bin
from tests.support import KNOWLEDGE, PROJECT, commit, fact_file, git

WITH_TOOL = {"PATH": f"{Path(KNOWLEDGE).parent}{os.pathsep}{os.defpath}"}


@pytest.fixture(params=["", "a project", "docs/team memory", "beside a Makefile"])
def repository(request, tmp_path):
    top = tmp_path / "host"
    git(tmp_path, "init", "--quiet", "-b", "main", top)
    beside = request.param == "beside a Makefile"
    if request.param:
        commit(top, {"docs/Makefile" if beside else "README.md": "all:\n\tfalse\n"})
    folder = {"beside a Makefile": "docs", "a project": ""}.get(request.param, request.param)
    return top, Knowledge.open(init(top / folder, workflows=WORKFLOWS).store)


def workflows(top):
    return {file.name: yaml.safe_load(file.read_text()) for file in (top / ".github/workflows").iterdir()}


def shell(folder, command, **environment):
    how = {"cwd": folder, "env": os.environ | environment, "text": True}
    return subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **how)


def test_every_workflow_passes_actionlint_with_least_privilege(repository):
    top, _ = repository
    linted = subprocess.run([conda_bin("actionlint") / "actionlint"], cwd=top, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
    for name, workflow in workflows(top).items():
        assert "pull_request_target" not in workflow[True], name  # YAML 1.1 reads `on` as true.
        for job in workflow["jobs"].values():
            granted = job.get("permissions", workflow.get("permissions"))
            assert isinstance(granted, dict), name
            assert "pull_request" not in workflow[True] or "write" not in granted.values(), name
            for line in (line for step in job["steps"] for line in step.get("run", "").splitlines()):
                assert re.fullmatch(r"(make|git config user\.\w+) [^|;&$]*", line), name


def test_the_review_workflows_command_passes_a_good_branch_and_fails_a_bad_one(repository):
    top, store = repository
    (job,) = next(flow for name, flow in workflows(top).items() if "review" in name)["jobs"].values()
    folder, command = top / job["defaults"]["run"]["working-directory"], job["steps"][-1]["run"]
    git(top, "switch", "--quiet", "-c", "typed")
    commit(store.root, fact_file("good", "Logs are kept 90 days."))
    good = shell(folder, command, **WITH_TOOL, GITHUB_ACTIONS="true")
    assert (good.returncode, "Logs are kept 90 days." in good.stdout) == (0, True), good.stdout
    commit(store.root, fact_file("bad", "see PR #12"))
    bad = shell(folder, command, **WITH_TOOL, GITHUB_ACTIONS="true")
    assert bad.returncode
    assert f"::error file={store.workspace.store.prefix}facts/ops/bad.yaml,line=4::" in bad.stdout


def test_the_review_workflow_can_be_required_and_reports_on_code_in_a_merge_queue(repository):
    top, store = repository
    flow = next(flow for name, flow in workflows(top).items() if "review" in name)
    assert flow[True] == {"pull_request": None, "merge_group": None}
    (job,) = flow["jobs"].values()
    folder, command = top / job["defaults"]["run"]["working-directory"], job["steps"][-1]["run"]
    commit(top, {"app.py": "PORT = 80\ndef fetch_user(): ...\n"})
    store.facts.add("Call `fetch_user`.", topic="api")
    store.facts.add("The port is 80.", topic="api", checks=[{"path": "app.py", "line": "PORT = 80"}])
    git(top, "switch", "--quiet", "--detach")
    for name, port, said in (
        ("one", 80, "::warning file=app.py,line=2::"),
        ("two", 81, "::error file=app.py,line=1::"),
    ):
        queue = git(top, "rev-parse", "HEAD")  # The second is merged onto the first, which the trunk lacks yet.
        git(top, "switch", "--quiet", "-c", name)
        commit(top, {"app.py": f"PORT = {port}\ndef load_user(): ...\n"})
        git(top, "switch", "--quiet", "--detach", queue)
        git(top, "merge", "--quiet", "--no-ff", "--no-edit", name)
        done = shell(folder, command, **WITH_TOOL, GITHUB_ACTIONS="true")
        assert (bool(done.returncode), said in done.stdout) == (port == 81, True), done.stdout


def test_make_lists_every_target(store):
    targets = re.search(r"^\.PHONY: (.*)", (store.root / "Makefile").read_text(), re.MULTILINE)[1].split()
    assert re.findall(r"make (\S+)", shell(store.root, "make").stdout) == targets


def test_make_says_what_to_do_when_the_tool_came_from_another_machines_folder(store):
    made = shell(store.root, "make validate", PATH=os.defpath, KNOWLEDGE_SOURCE="file:///no/such/folder")
    assert (made.returncode, "Set KNOWLEDGE_SOURCE" in made.stdout) == (2, True)


def test_make_installs_the_tool_from_a_pinned_git_url(store, tmp_path):
    source = tmp_path / "source"
    for folder in ("scripts", "schemas"):
        shutil.copytree(PROJECT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    git(tmp_path, "init", "--quiet", source)
    git(source, "add", ".")
    git(source, "commit", "--quiet", "-m", "Copy")
    pinned = commit(source, {name: (PROJECT / name).read_text() for name in ("pyproject.toml", "README.md")})
    url = f"git+{source.as_uri()}@{pinned}"
    python = Path(KNOWLEDGE).with_name("python")
    made = shell(
        store.root, f"make validate PYTHON={python}", PATH=os.defpath, HOME=ENVIRONMENT["HOME"], KNOWLEDGE_SOURCE=url
    )
    assert "No problems." in made.stdout
    assert git(store.root, "status", "--short") == ""
    shell(tmp_path, f"{store.root}/build/venv/bin/knowledge init second")
    assert f"{source}@{pinned}" in (tmp_path / "second" / "Makefile").read_text()
