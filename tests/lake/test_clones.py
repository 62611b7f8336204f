import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from knowledge_lake import Knowledge
from knowledge_lake.errors import KnowledgeError
from tests.lake.feeds import counts, pull
from tests.support import NOW, commit, configure, git

NAMES = ("PostgreSQL", "OpenBSD", "GraphQL")
BRANCH = "knowledge-lake"
_step = st.tuples(st.integers(0, 2), st.sets(st.integers(0, 8), min_size=1, max_size=5), st.booleans())


@pytest.mark.parametrize("protected", [False, True])
@settings(max_examples=2)
@example(steps=[(0, {0, 1, 2}, False), (1, {1, 2, 3}, False), (2, {0, 3, 4}, True), (0, {4, 5}, False)])
@given(steps=st.lists(_step, min_size=3, max_size=5))
def test_three_clones_that_pull_and_decay_apart_merge_with_exact_counts(tmp_path, protected, steps):
    folder, now, first_seen = Path(tempfile.mkdtemp(dir=tmp_path)), [datetime.fromisoformat(NOW)], {}
    configure(Knowledge.init(folder / "first").root, f"protected: {protected}")
    git(folder, "clone", "--bare", "first", "remote.git")
    for name in "abc":
        git(folder, "clone", "remote.git", name)
    clones = [Knowledge.open(folder / name, clock=lambda: now[0]) for name in "abc"]
    for clone, items, syncs in steps:
        pull(clones[clone], *(f"Part {item} on {NAMES[item % 3]}" for item in sorted(items)))
        first_seen = dict.fromkeys(items, now[0]) | first_seen
        clones[clone].lake.decay()
        if syncs:
            clones[clone].sync()
        now[0] += timedelta(hours=12)
    for clone in [*clones, *clones[:2]]:
        clone.sync()
    weights = {}
    for item, at in first_seen.items():
        weights.setdefault(NAMES[item % 3], []).append(0.9 ** ((now[0] - at) / timedelta(1)))
    for clone in clones:
        found = {entity.name: (entity.mentions, entity.score) for entity in clone.lake.entities()}
        assert found == {name: (len(each), pytest.approx(sum(each))) for name, each in weights.items()}
        assert clone.lake.topics() == clones[0].lake.topics()


@pytest.fixture
def protected(store):
    configure(store.root, "protected: true")


def test_with_a_protected_trunk_the_lake_goes_to_its_own_branch(protected, clones, tmp_path, travel):
    (one,) = clones(1)
    trunk = git(one.root, "rev-parse", "main")
    pull(one, "Tuning PostgreSQL")
    one.lake.decay()
    assert any(BRANCH in note for note in one.sync().notes)
    remote = tmp_path / "remote.git"
    assert git(remote, "rev-parse", "main") == git(one.root, "rev-parse", "main") == trunk
    assert git(remote, "ls-tree", "--name-only", f"{BRANCH}:lake").split() == ["log", "snapshots"]
    assert git(remote, "ls-tree", "--name-only", BRANCH) == "lake"
    assert all("[skip ci]" in line for line in git(remote, "log", "--format=%s", BRANCH).splitlines())
    assert git(one.root, "status", "--short") == ""
    git(tmp_path, "clone", "remote.git", "runner")
    runner = Knowledge.open(tmp_path / "runner")
    assert runner.lake.decay().commit is None
    travel(2)
    assert pull(runner, "Tuning PostgreSQL", "Leaving PostgreSQL").new == 1
    assert counts(Knowledge.open(runner.root, at="2026-06-11").lake.entities()) == {"PostgreSQL": 1}


def test_only_the_log_and_snapshots_are_read_from_the_lake_branch(protected, store, tmp_path):
    pull(store, "Tuning PostgreSQL")
    git(store.root, "worktree", "add", tmp_path / "side", BRANCH)
    unreviewed = {
        "lake/preferences/x.yaml": "{id: x, kind: style, text: Unreviewed.}",
        "lake/entities.yaml": "entities: [{name: Unreviewed, aliases: PostgreSQL}]",
    }
    commit(tmp_path / "side", unreviewed)
    text = store.bundle("post").text
    assert "PostgreSQL" in text
    assert "Unreviewed" not in text


def test_curation_on_a_protected_trunk_waits_for_review(protected, store):
    assert store.lake.set_identity("guide", voice="Plain.").proposal
    assert store.lake.merge("Grafana").proposal
    assert (store.lake.personas(), len(store.proposals.pending())) == ([], 2)


def test_a_purged_lake_branch_stops_sync_until_accepted_and_is_not_pushed_back(protected, clones, tmp_path):
    (one,) = clones(1)
    for title in ("Tuning PostgreSQL", "Leaked OpenBSD"):
        pull(one, title)
    one.sync()
    git(tmp_path / "remote.git", "update-ref", f"refs/heads/{BRANCH}", f"{BRANCH}~")
    pull(one, "Unshared GraphQL")
    with pytest.raises(KnowledgeError, match="--accept-rewrite"):
        one.sync()
    one.sync(accept_rewrite=True)
    assert counts(one.lake.entities()) == {"PostgreSQL": 1, "GraphQL": 1}
    assert "Leaked" not in git(tmp_path / "remote.git", "log", "-p", BRANCH)


def test_a_store_in_a_folder_has_a_branch_and_a_nightly_workflow_of_its_own(store):
    inner = Knowledge.init(store.root / "memory")
    configure(inner.root, "protected: true")
    pull(inner, "Tuning PostgreSQL")
    assert git(store.root, "ls-tree", "--name-only", f"{BRANCH}-memory") == "memory"
    assert (counts(inner.lake.entities()), store.lake.entities()) == ({"PostgreSQL": 1}, [])
    workflow = (store.root / ".github/workflows/knowledge-nightly-memory.yml").read_text()
    assert 'working-directory: "./memory/"' in workflow
    assert "run: make nightly" in workflow


def test_a_read_starts_no_git_until_the_lake_branch_moves(protected, store, monkeypatch):
    pull(store, "Tuning PostgreSQL")
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")
        assert counts(store.lake.entities()) == {"PostgreSQL": 1}
    git(store.root, "update-ref", "-d", f"refs/heads/{BRANCH}")
    assert store.lake.entities() == []
