"""Every address that the poster knows is set to a fake's."""

import json
import os
import shlex
import shutil
from datetime import datetime, timedelta
from itertools import count

import pytest
from click.testing import CliRunner

from knowledge_lake import Knowledge
from poster.__main__ import main
from tests.poster.fakes import CREDENTIALS, Services
from tests.review.github import SECRET, GitHub
from tests.support import configure, git, write


@pytest.fixture(scope="session")
def server():
    with Services() as server:
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def services(server, home, monkeypatch):
    server.reset()
    server.items = ["Grafana adds alert previews"]
    urls = {f"POSTER_{name.upper()}_URL": f"{server.url}/{name}" for name in ("bluesky", "x", "discord", "model")}
    for name, value in {**CREDENTIALS, **urls, "POSTER_MODEL": "small"}.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("saved")


@pytest.fixture
def once(saved, services, tmp_path):
    """Takes a step that many tests start with only once; the others get a copy of the store and of Discord after it."""
    root = tmp_path / "team"

    def take(name, step):
        if not (saved / name).exists():
            step()
            (root / ".git/messages.json").write_text(json.dumps(services.messages))
            shutil.copytree(root, saved / name)
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(saved / name, root)
        services.messages = json.loads((root / ".git/messages.json").read_text())
        git(root, "update-index", "--refresh")

    return take


@pytest.fixture
def store(once, services, tmp_path):
    once("empty", lambda: Knowledge.init(tmp_path / "team").lake.follow(f"{services.url}/feed"))
    return Knowledge.open(tmp_path / "team")


@pytest.fixture
def drafted(once, post):
    """The first run on the empty store, before anything else has read it."""
    return lambda *args: once(" ".join(["run", os.environ.get("POSTER_CHANNEL", ""), *args]), lambda: post(*args))


@pytest.fixture
def post(store):
    """One run, which must end with `code`, unless that is None, and print no credential."""

    def run(*args, code=0, on=store):
        result = CliRunner().invoke(main, ["--store", str(on.root), *args], catch_exceptions=False)
        assert code in (None, result.exit_code), result.output
        assert "of-the-tests" not in result.output
        return result.output

    return run


@pytest.fixture
def later(monkeypatch):
    def move(**span):
        now = datetime.fromisoformat(os.environ["KNOWLEDGE_NOW"]) + timedelta(**span)
        monkeypatch.setenv("KNOWLEDGE_NOW", now.isoformat())

    return move


@pytest.fixture
def hub(store, tmp_path, monkeypatch):
    """GitHub, with a trunk that takes no push. Scores fade fast enough for a topic to be archived in a fortnight."""
    bare = tmp_path / "acme/memory.git"
    git(tmp_path, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", bare)
    # The SSH remote's command runs here, in far fewer processes than git over HTTP takes.
    monkeypatch.setenv("GIT_SSH_COMMAND", f'cd {shlex.quote(str(tmp_path))} && eval "exec $2" #')
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setenv("GITHUB_TOKEN", SECRET)
    with GitHub(bare) as server:
        forge = f"forge: {{kind: github, url: 'http://127.0.0.1:{server.server_port}'}}"
        configure(store.root, f"protected: true\n{forge}\nlake: {{hint_after: 2, decay: 0.6}}")
        git(store.root, "push", "--quiet", bare, "main")
        write(bare, {"hooks/update": '#!/bin/sh\ntest "$1" != refs/heads/main\n'})
        (bare / "hooks/update").chmod(0o755)
        yield server
        server.shutdown()


@pytest.fixture
def runner(hub, tmp_path):
    """Makes a clone that knows nothing but what the remote has."""
    numbers = count()

    def clone(*options):
        git(tmp_path, "clone", "--quiet", *options, "git@127.0.0.1:acme/memory.git", name := f"runner-{next(numbers)}")
        return Knowledge.open(tmp_path / name)

    return clone


@pytest.fixture
def approved(store, drafted, monkeypatch):
    def approve(channel):
        monkeypatch.setenv("POSTER_CHANNEL", channel)
        drafted()
        return store.proposals.approve(store.proposals.pending()[0].id).id

    return approve
