"""Asking the forge who approved a fact, where git's history does not say."""

import pytest

from tests.review.github import SECRET, GitHub
from tests.support import Cli, configure, git


@pytest.fixture
def hub(store, tmp_path, monkeypatch):
    configure(store.root, "protected: true\nforge: {kind: github}")
    git(tmp_path, "clone", "--quiet", "--bare", store.root, "hub.git")
    monkeypatch.setenv("GITHUB_TOKEN", SECRET)
    with GitHub(tmp_path / "hub.git") as server:
        yield server
        server.shutdown()


def test_after_githubs_squash_history_asks_who_merged_once(hub, clone, monkeypatch):
    one = clone("one")
    one.proposals.propose("Logs are kept 90 days.", topic="logs", id="logs")
    hub.pulls[0]["title"] += " (#1)"
    with monkeypatch.context() as github:
        github.setenv("GIT_COMMITTER_EMAIL", "noreply@github.com")
        hub.squash(1)
    one.sync()
    for merger in ("lead", "never-asked"):
        hub.pulls[0]["merged_by"] = {"login": merger}
        assert "approved by lead" in Cli(one.root)("history", "logs").stdout
