"""The GitLab pipeline that `init` writes, and installing the tool from a private source."""

import json
import os
import subprocess
import sys
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
import yaml

from knowledge_lake.files import locked
from tests.review.github import ROBOT
from tests.review.gitlab import GitLab
from tests.services.test_workflows import WITH_TOOL, shell
from tests.services.tools import ENVIRONMENT, TOOLS
from tests.support import Cli, commit, configure, fact_file, git

PACKAGE = "gitlab-ci-local@4.62.0"  # Later ones need a newer Node.js than 20.
ALL = ("--workflow", "review", "--workflow", "nightly", "--workflow", "site")


def jobs(top, source, branch):
    """Those that would run, once gitlab-ci-local has checked the files against GitLab's schema."""
    folder = TOOLS / PACKAGE
    TOOLS.mkdir(exist_ok=True)
    with locked(TOOLS / "npm.lock", wait=600):
        if not (program := folder / "node_modules/.bin/gitlab-ci-local").exists():
            subprocess.run(["npm", "install", "--no-audit", "--prefix", folder, PACKAGE], check=True, env=ENVIRONMENT)
    given = [f"--variable=CI_PIPELINE_SOURCE={source}", f"--variable=CI_COMMIT_BRANCH={branch}"]
    given.append(f"--variable=CI_COMMIT_REF_NAME={branch}")
    listed = subprocess.run([program, "--list-json", *given], cwd=top, capture_output=True, text=True)
    assert listed.returncode == 0, listed.stdout + listed.stderr
    found = json.loads(listed.stdout[listed.stdout.index("[\n") :])  # Warnings come first.
    return {job["name"] for job in found if job["when"] != "never"}


def test_a_project_keeps_its_own_pipeline_and_can_include_ours(tmp_path):
    top, own = tmp_path / "host", "unit:\n  script: [make test]\n"
    git(tmp_path, "init", "--quiet", "-b", "main", top)
    commit(top, {".gitlab-ci.yml": own})
    said = Cli(top)("init", top, *ALL).stdout
    assert ((top / ".gitlab-ci.yml").read_text(), (top / ".github").exists()) == (own, False)
    commit(top, {".gitlab-ci.yml": f"{own}include:\n{next(line for line in said.splitlines() if 'local:' in line)}\n"})
    assert jobs(top, "push", "feature") == {"unit", "knowledge-review"}
    assert jobs(top, "push", "main") - {"knowledge-review"} == {"unit", "knowledge-site"}  # It ignores `except`.


def test_a_store_that_moves_to_gitlab_gains_a_pipeline(store, cli):
    git(store.root, "remote", "add", "origin", "git@gitlab.com:acme/platform/memory.git")
    assert "Committed .gitlab-ci.yml" in cli("init", *ALL).stdout
    assert jobs(store.root, "merge_request_event", "feature") == {"knowledge-review"}
    assert jobs(store.root, "schedule", "main") - {"knowledge-review"} == {"knowledge-nightly", "knowledge-site"}


@pytest.fixture
def lab(store, cli, tmp_path):
    cli("init", "--forge", "gitlab", *ALL)
    commit(
        store.root,
        fact_file("ended", "The freeze lasts until spring.", "valid_until: 2026-06-02\n"),
    )
    configure(store.root, "protected: true")
    git(tmp_path, "clone", "--quiet", "--bare", store.root, "hub.git")
    with GitLab(tmp_path / "hub.git") as server:
        yield server
        server.shutdown()


def run_job(lab, folder, name, ref, **variables):
    """As a runner does: on a detached commit, with no branch fetched."""
    git(folder.parent, "init", "--quiet", folder)
    git(folder, "remote", "add", "origin", lab.url)
    git(folder, "fetch", "--quiet", "--refmap=", "origin", ref)
    git(folder, "checkout", "--quiet", "FETCH_HEAD")
    job = yaml.safe_load((folder / f".gitlab/knowledge-{name}.yml").read_text())[f"knowledge-{name}"]
    variables |= {"CI": "true", "CI_PROJECT_URL": lab.url.removesuffix(".git"), "CI_SERVER_HOST": "127.0.0.1"}
    variables["CI_SERVER_URL"] = lab.url.removesuffix(lab.repository)
    return shell(folder, "\n".join(["set -e", *job["before_script"], *job["script"]]), **WITH_TOOL, **variables)


def test_the_nightly_job_opens_a_merge_request_that_the_review_job_reports_on(lab, tmp_path):
    without = run_job(lab, tmp_path / "first", "nightly", "main")
    assert (bool(without.returncode), "KNOWLEDGE_PROPOSE_TOKEN" in without.stdout) == (True, True)
    nightly = run_job(lab, tmp_path / "second", "nightly", "main", KNOWLEDGE_PROPOSE_TOKEN=ROBOT)
    assert (nightly.returncode, len(lab.pulls)) == (0, 1), nightly.stdout
    assert ROBOT not in nightly.stdout + (tmp_path / "second/.git/config").read_text()
    review = run_job(lab, tmp_path / "third", "review", "refs/merge-requests/1/head")
    assert (review.returncode, "The freeze lasts" in review.stdout) == (0, True), review.stdout


def test_make_signs_in_to_a_private_source(store):
    heard = []

    class Private(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers.get("Authorization"))
            self.send_response(404 if heard[-1] else 401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Private) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        source = f"git+http://127.0.0.1:{server.server_port}/acme/tool@main"
        secret = {"KNOWLEDGE_SOURCE": source, "KNOWLEDGE_SOURCE_TOKEN": ROBOT}
        made = shell(store.root, f"make validate PYTHON={sys.executable}", PATH=os.defpath, **secret)
        server.shutdown()
    assert f"Basic {b64encode(f'x-access-token:{ROBOT}'.encode()).decode()}" in heard
    assert (ROBOT in made.stdout, "set the secret KNOWLEDGE_SOURCE_TOKEN" in made.stdout) == (False, True)
    secret["KNOWLEDGE_SOURCE"] = "git+ssh://git@example.com:22/acme/tool@main"
    planned = shell(store.root, "make --dry-run validate", PATH=os.defpath, **secret).stdout
    assert "'url.https://example.com/.insteadOf' GIT_CONFIG_VALUE_0='ssh://git@example.com:22/'" in planned
