"""How many times the everyday commands start git. The ceilings are under half of what version 0.2.0 started."""

import json
import os
import subprocess

import pytest

from knowledge_lake.store.git import Git
from tests.support import KNOWLEDGE, commit, git, ids


def test_propose_approve_and_sync_start_few_processes(clones, tmp_path):
    one, two = clones(2)
    one.facts.add("Builds are cached.", topic="ci", id="builds")
    one.sync()
    trace = tmp_path / "trace.jsonl"

    def started(*words):
        """By us, since what git starts in turn depends on its version and on the remote."""
        trace.write_text("")
        environment = os.environ | {"GIT_TRACE2_EVENT": str(trace)}
        subprocess.run([KNOWLEDGE, "--store", one.root, *words], env=environment, check=True)
        events = map(json.loads, trace.read_text().splitlines())
        return [event["argv"] for event in events if event["event"] == "start" and "/" not in event["sid"]]

    assert 0 < len(started("propose", "The cache lasts five minutes.", "--topic", "ops", "--id", "ttl")) <= 15
    assert 0 < len(started("approve", "ttl")) <= 19
    assert 0 < len(started("sync")) <= 24
    two.facts.add("Deploys run on Tuesdays.", topic="ops", id="deploys")
    two.sync()
    one.facts.add("Logs are kept 30 days.", topic="logs", id="logs")
    assert 0 < len(started("sync")) <= 35
    two.sync()
    assert sorted(ids(two.facts.list())) == ["builds", "deploys", "logs", "ttl"]


@pytest.mark.parametrize("packed", [False, True])
def test_refs_that_are_read_from_their_files_are_as_git_says(store, tmp_path, packed):
    root = store.root
    git(root, "branch", "topic/café")
    git(root, "branch", "main-old")
    git(root, "tag", "-am", "Its id is followed by its commit's.", "refs/knowledge/waiting")
    git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/heads/main")
    git(root, "symbolic-ref", "refs/remotes/gone/HEAD", "refs/heads/gone")
    git(root, "worktree", "add", "--quiet", tmp_path / "linked")
    if packed:
        git(root, "pack-refs", "--all")
    commit(root, {"app.py": "1"})  # A loose ref now hides the packed one.
    present = ["refs/heads/main", "refs/heads/main-old", "refs/heads/topic/café", "refs/remotes/origin/HEAD"]
    absent = ["refs/heads/topic", "refs/heads/main/x", "refs/knowledge/waiting", "refs/remotes/gone/HEAD"]
    expected = {name: git(root, "rev-parse", name) for name in present}
    assert Git(root).tips(*present, *absent) == Git(tmp_path / "linked").tips(*present, *absent) == expected
    (root / ".git/refs/heads/main-old").write_text("")  # As a power cut may leave it.
    assert Git(root).tips("refs/heads/main-old") == {}
