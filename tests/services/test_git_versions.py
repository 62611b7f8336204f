"""The oldest git that is supported, and a recent one with each way of keeping refs."""

import os

import pytest

from knowledge_lake import Knowledge, KnowledgeError
from tests.agents.support import Hook
from tests.services.tools import conda_bin
from tests.support import Cli, commit, git, ids


@pytest.fixture(params=[("2.31.0", "files"), ("2.56.0", "files"), ("2.56.0", "reftable")], ids="-".join, autouse=True)
def refs(request, monkeypatch, tmp_path):
    version, refs = request.param
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(conda_bin(f"git={version}") / "git")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", refs)
    assert git(tmp_path, "version") == f"git version {version}"
    return refs


def test_two_clones_write_review_and_follow_a_rewrite(clones, refs):
    one, two = clones(2)
    assert (one.root / ".git/reftable").is_dir() == (refs == "reftable")
    Cli()("init", two.root)
    one.facts.add("Logs are kept 30 days.", topic="ops", id="logs")
    two.facts.add("Builds are cached.", topic="ci", id="builds")
    one.proposals.propose("Stripe webhooks can arrive out of order.", topic="billing", id="webhooks")
    one.proposals.propose("Printers jam on humid days.", topic="office", id="printers")
    one.sync()
    two.sync()
    assert two.proposals.report("webhooks")[0].problems == []
    two.proposals.approve("webhooks")
    two.proposals.reject("printers", reason="Trivia.")
    assert "[webhooks]" in Hook(two.root).prompt("Can Stripe webhooks arrive out of order?")
    two.sync()
    one.sync()
    assert ids(one.facts.list()) == ["webhooks", "builds", "logs"]
    assert (one.proposals.pending(), one.proposals.verdict("printers").reason) == ([], "Trivia.")
    assert "webhooks" not in ids(Knowledge.open(one.root, at="main~1").facts.list())
    assert (one.validate(), one.status().unserved, len(one.facts.history("logs"))) == ([], [], 1)

    git(two.root, "push", "--quiet", "--force", "origin", "main~1:main")
    with pytest.raises(KnowledgeError, match="was rewritten"):
        one.sync()
    one.sync(accept_rewrite=True)
    assert ids(one.facts.list()) == ["builds", "logs"]


def test_sync_moves_origin_main_to_no_commit_that_the_user_lacks(clones):
    one, two = clones(2)
    commit(one.root, {"app.py": "1"})
    git(one.root, "push", "--quiet")
    git(two.root, "reset", "--quiet")
    undo = git(two.root, "rev-parse", "ORIG_HEAD")
    two.facts.add("Logs are kept.", topic="ops")
    own = git(two.root, "rev-parse", "main")
    assert two.sync().pushed == 2
    assert git(two.root, "rev-parse", "origin/main", "ORIG_HEAD").split() == [own, undo]


def test_a_stale_lock_on_the_trunk_is_named_and_nothing_is_left_half_done(store, refs):
    lock = store.root / ".git" / {"files": "refs/heads/main.lock", "reftable": "reftable/tables.list.lock"}[refs]
    lock.touch()
    with pytest.raises(KnowledgeError, match=f"{lock}.*remove the file"):
        store.facts.add("Logs are kept.", topic="ops")
    assert git(store.root, "status", "--short") == ""
    lock.unlink()
    assert store.facts.add("Logs are kept.", topic="ops").id == "logs-are-kept"
