"""Code that outdates a fact: in a pull request on a real Gitea, and under the real pre-commit tool."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from knowledge_lake import Knowledge
from tests.services.gitea import running
from tests.services.tools import conda_bin
from tests.support import KNOWLEDGE, PROJECT, Cli, commit, fact_file, git, write

RENAMED = {"app.py": "import os\ndef load_user(): ...\n"}


@pytest.fixture
def top(tmp_path):
    git(tmp_path, "init", "--quiet", "-b", "main", "shop")
    commit(tmp_path / "shop", {"app.py": "import os\ndef fetch_user(): ...\n"})
    commit(Knowledge.init(tmp_path / "shop").root, fact_file("users", "Call `fetch_user`."))
    return tmp_path / "shop"


def test_a_code_pull_request_is_warned_of_until_it_mends_the_fact(top, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")  # Gitea's runner sets it too.
    with running("author") as gitea:
        repo = gitea.call("author", "POST", "/user/repos", name="shop")["full_name"]
        helper = f"!f() {{ echo username=author; echo password={gitea.tokens['author']}; }}; f"
        git(top, "config", "credential.helper", helper)
        git(top, "remote", "add", "origin", f"{gitea.url}/{repo}.git")
        git(top, "switch", "--quiet", "-c", "rename")
        commit(top, RENAMED)
        git(top, "push", "--quiet", "origin", "main", "rename")
        while gitea.call("author", "GET", f"/repos/{repo}")["empty"]:
            time.sleep(0.1)
        gitea.call("author", "POST", f"/repos/{repo}/pulls", title="Rename", base="main", head="rename")
        runner = tmp_path / "runner"
        git(tmp_path, "clone", "--quiet", "--branch=main", f"{gitea.url}/{repo}.git", runner)

        def checked():
            pushed = git(top, "rev-parse", "HEAD")
            while git(runner, "rev-parse", "HEAD") != pushed:  # The forge moves its ref a moment after the push.
                git(runner, "fetch", "--quiet", "origin", "refs/pull/1/head")
                git(runner, "switch", "--quiet", "--detach", "FETCH_HEAD")
            return Cli(runner)("report").stdout

        assert "::warning file=app.py,line=2::`fetch_user` is now `load_user`. Outdates [users]" in checked()
        commit(top / "knowledge", fact_file("users", "Call `load_user`."))
        git(top, "push", "--quiet", "origin", "rename")
        assert "::warning" not in checked()
        gitea.call("author", "POST", f"/repos/{repo}/pulls/1/merge", Do="merge")
        git(runner, "switch", "--quiet", "main")
        git(runner, "pull", "--quiet")
    assert Cli(runner).json("sweep", "--dry-run")["drifted"] == []


def test_pre_commit_installs_the_hook_and_shows_its_warning(top):
    hooks = f"repos: [{{repo: '{PROJECT}', rev: '{git(PROJECT, 'rev-parse', 'HEAD')}', hooks: [{{id: knowledge}}]}}]\n"
    commit(top, {".pre-commit-config.yaml": hooks})
    environment = os.environ | {"PATH": f"{Path(KNOWLEDGE).parent}{os.pathsep}{os.environ['PATH']}"}
    how = {"cwd": top, "env": environment, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    subprocess.run([conda_bin("pre-commit") / "pre-commit", "install"], check=True, **how)
    write(top, {"app.py": None})
    done = subprocess.run(["git", "commit", "-am", "Drop"], **how)
    assert (done.returncode, "`fetch_user` is gone" in done.stdout) == (0, True), done.stdout
