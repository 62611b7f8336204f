"""Every test gets its own home folder, a fixed clock, no model and no git configuration."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from knowledge_lake import Knowledge
from tests.support import NOW, Cli, git

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

FOREIGN = ("KNOWLEDGE_", "GITHUB_", "GITEA_", "GH_", "GIT_AUTHOR", "GIT_COMMITTER")
FOREIGN += ("CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "POSTER_", "BLUESKY_", "DISCORD_", "X_API_", "X_ACCESS_")
FOREIGN += ("COPILOT_", "OPENCODE")
# Downloads are kept between tests and runs.
os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tmp_path, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(FOREIGN):
            monkeypatch.delenv(name)
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    (folder / ".gitconfig").write_text("[user]\nname = Maintainer\nemail = maintainer@example.com\n")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("KNOWLEDGE_NOW", NOW)
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("KNOWLEDGE_MODEL", "none")
    monkeypatch.setenv("KNOWLEDGE_NAMES_MODEL", "none")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def with_model(monkeypatch):
    """Use the real sentence model, downloading it the first time."""
    from knowledge_lake.search import model

    monkeypatch.delenv("KNOWLEDGE_MODEL")
    model.download()


@pytest.fixture
def store(tmp_path):
    """An empty store at the top of its own repository, with main checked out."""
    return Knowledge.init(tmp_path / "team")


@pytest.fixture
def cli(store):
    return Cli(store.root)


@pytest.fixture
def clones(store, tmp_path):
    """Makes clones of a bare remote that has `store`'s history: `one, two = clones(2)`."""

    def clone(count):
        git(tmp_path, "clone", "--quiet", "--bare", store.root, "remote.git")
        for number in range(count):
            git(tmp_path, "clone", "--quiet", "remote.git", f"clone-{number}")
        return [Knowledge.open(tmp_path / f"clone-{number}") for number in range(count)]

    return clone
