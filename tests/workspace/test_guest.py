"""The user's main branch is theirs: whatever it holds, retirements win and facts can be shared."""

import subprocess

import pytest

from knowledge_lake import Knowledge
from knowledge_lake.review import writing
from knowledge_lake.store.changes import Change
from knowledge_lake.sync.fetching import fetch
from tests.faults.child import obey_permissions
from tests.support import KNOWLEDGE, Cli, commit, configure, fact_file, git, ids
from tests.sync.team_model import attempt


@pytest.fixture
def store(tmp_path):
    """In a folder of a code repository, with the fact `logs`."""
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "code")
    commit(tmp_path / "code", {"app.py": "1"})
    store = Knowledge.init(tmp_path / "code/knowledge")
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    return store


@pytest.fixture
def pair(store, tmp_path):
    git(tmp_path, "clone", "--quiet", "--bare", "code", "remote.git")
    for name in ("one", "two"):
        git(tmp_path, "clone", "--quiet", "remote.git", name)
    return [Knowledge.open(tmp_path / name / "knowledge") for name in ("one", "two")]


def reword(clone, old, new):
    commit(clone.root, {"facts/ops/logs.yaml": (clone.root / "facts/ops/logs.yaml").read_text().replace(old, new)})


@pytest.mark.parametrize("keep", ["local", "remote"])
def test_an_invalidation_outlives_a_conflict_and_keep_settles_only_that_field(pair, keep):
    one, two = pair
    reword(one, "medium", "low")
    one.facts.invalidate("logs", reason="Wrong.")
    one.sync()
    reword(two, "medium", "high")
    reword(two, "scope: null", "scope: prod")
    git(two.root, "fetch", "--quiet")
    assert two.facts.list() == []
    assert "both sides changed confidence" in Cli(two.root)("sync", code=1).stderr
    two.sync(keep=keep)
    one.sync()
    fact = one.facts.get("logs")
    assert (fact.status, fact.scope, fact.confidence) == ("invalidated", "prod", "high" if keep == "local" else "low")


def test_an_invalidation_follows_a_fact_to_another_topic(pair):
    one, two = pair
    one.facts.invalidate("logs", reason="Wrong.")
    one.sync()
    moved = (two.root / "facts/ops/logs.yaml").read_text().replace("topic: ops", "topic: ci")
    commit(two.root, {"facts/ops/logs.yaml": None, "facts/ci/logs.yaml": moved})
    two.sync()
    assert (two.facts.get("logs").path, two.facts.list(), two.validate()) == ("facts/ci/logs.yaml", [], [])


@pytest.mark.parametrize("successor", [False, True])
def test_a_shared_retirement_is_not_undone_by_an_unpushed_revert(pair, successor):
    one, _ = pair
    if successor:
        one.facts.add("Logs are dropped.", topic="ops", id="new", supersedes=["logs"])
    else:
        one.facts.invalidate("logs", reason="Wrong.")
    one.sync()
    git(one.root, "revert", "--no-edit", "HEAD")
    assert "logs" not in ids(one.facts.list())


def test_the_index_is_kept_while_the_two_branches_move_apart_and_are_rebased(pair):
    one, two = pair
    two.facts.add("Builds are cached.", topic="ci", id="builds")
    index = two.workspace.index
    index.run(lambda: index.set_note("witness", True))
    for number in range(2):
        commit(two.root.parent, {"app.py": f"draft {number}"})
        one.facts.add(f"Service {number} is up.", topic="ops")
        one.sync()
        fetch(two.workspace)
        assert len(two.facts.list()) == 3 + number
    git(two.root, "pull", "--quiet", "--rebase")
    assert (len(two.facts.list()), index.run(lambda: index.note("witness"))) == (4, True)


def test_both_branches_are_served_where_the_git_directory_is_read_only(pair):
    one, two = pair
    one.facts.invalidate("logs", reason="Wrong.")
    one.sync()
    commit(two.root, fact_file("builds", "Builds are cached."))
    git(two.root, "fetch", "--quiet")
    subprocess.run(["chmod", "-R", "a-w", two.root.parent], check=True)
    listed = subprocess.run([KNOWLEDGE, "list"], cwd=two.root, capture_output=True, preexec_fn=obey_permissions)
    subprocess.run(["chmod", "-R", "u+w", two.root.parent], check=True)
    assert listed.stdout == b"ops\n[builds] Builds are cached.\n", listed.stderr


@pytest.mark.parametrize("pull", ["--rebase", "--no-rebase"])
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_fact_is_shared_without_unpushed_code_and_git_carries_on(pair, tmp_path, pull, by_hand):
    one, two = pair
    commit(two.root.parent, {"draft.py": "1"})
    if by_hand:
        commit(two.root, fact_file("builds", "Builds are cached."))
    else:
        two.facts.add("Builds are cached.", topic="ops", id="builds")
    assert (two.sync().pushed, two.sync().pushed) == (3 if by_hand else 1, 0)  # The copy, common ground and a merge.
    assert git(two.root, "rev-list", "main..origin/main") == ""
    assert "draft.py" not in git(tmp_path / "remote.git", "log", "--name-only", "main")
    one.sync()
    one.facts.invalidate("builds", reason="Wrong.")
    one.sync()
    git(two.root, "pull", "--quiet", "--no-edit", pull)
    git(two.root, "push", "--quiet")
    assert ids(two.facts.list()) == ["logs"]


@pytest.mark.parametrize("keep", ["local", "remote"])
def test_a_conflict_behind_unpushed_code_is_settled_once_for_sync_and_for_git(pair, keep):
    one, two = pair
    reword(one, "medium", "low")
    one.sync()
    commit(two.root.parent, {"draft.py": "1"})
    reword(two, "medium", "high")
    Cli(two.root)("sync", code=1)
    two.sync(keep=keep)
    assert two.sync().pushed == 0
    git(two.root, "pull", "--quiet", "--no-edit", "--no-rebase")
    assert two.facts.get("logs").confidence == ("high" if keep == "local" else "low")


@pytest.mark.parametrize("pull", ["--rebase", "--no-rebase"])
def test_squashing_what_git_shows_as_unpushed_leaves_out_the_facts_that_were_pushed(pair, pull):
    one, two = pair
    commit(one.root.parent, {"app.py": "2"})
    git(one.root, "push", "--quiet")
    commit(two.root.parent, {"draft.py": "1"})
    two.facts.add("Builds are cached.", topic="ops", id="builds")
    two.sync()
    git(two.root, "reset", "--quiet", "--soft", "origin/main")
    git(two.root, "commit", "--quiet", "-m", "Squashed")
    assert attempt(two.root, "push", "--force-with-lease") is None
    one.sync()
    one.facts.invalidate("builds", reason="Wrong.")
    one.sync()
    git(two.root, "pull", "--quiet", "--no-edit", pull)
    assert ids(two.facts.list()) == ["logs"]


def test_pushed_code_is_not_taken_for_unpushed_after_commits_from_a_slow_clock(pair, monkeypatch):
    one, two = pair
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-06-11T12:00:00Z")  # A day after the clock of our own commits.
    commit(one.root.parent, {"app.py": "2"})
    git(one.root, "push", "--quiet")
    git(two.root, "pull", "--quiet")
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-09")
    for number in range(12):
        one.facts.add(f"Service {number} is up.", topic="ops")
    one.sync()
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-10")
    two.facts.add("Builds are cached.", topic="ops")
    assert two.sync().notes == ()
    assert git(two.root, "rev-parse", "main") == git(two.root, "rev-parse", "origin/main")


def test_nothing_of_ours_brings_in_code_or_moves_the_refs_that_git_relies_on(pair):
    one, two = pair
    commit(
        one.root.parent,
        {"app.py": "2"} | {f"knowledge/{path}": text for path, text in fact_file("new", "New.").items()},
    )
    git(one.root, "push", "--quiet")
    git(two.root, "reset", "--quiet")
    before = git(two.root, "rev-parse", "ORIG_HEAD", "origin/main")
    fetch(two.workspace)
    two.facts.add("Builds are cached.", topic="ops", id="builds")
    two.facts.invalidate("new", reason="Wrong.")
    assert git(two.root, "rev-parse", "ORIG_HEAD", "origin/main") == before
    assert "git pull" in two.sync().notes[0]
    own = git(two.root, "rev-parse", "main")  # Which is now pushed, and has nothing of the teammate's.
    assert git(two.root, "rev-parse", "ORIG_HEAD", "origin/main").split() == [before.split()[0], own]
    assert attempt(two.root, "push", "--force-with-lease") is None
    assert (two.root.parent / "app.py").read_text() == "1"
    git(two.root, "pull", "--quiet", "--ff-only")
    assert ids(two.facts.list()) == ["builds", "logs"]


@pytest.mark.parametrize("operation", ["merge", "cherry-pick", "rebase", "am", "bisect"])
def test_a_write_waits_aside_while_git_is_in_the_middle_of_something(pair, operation):
    one, two = pair
    top = two.root.parent
    git(top, "switch", "--quiet", "--create", "side")
    commit(top, {"app.py": "side"})
    patch = git(top, "format-patch", "-1", "-o", top.parent)
    git(top, "switch", "--quiet", "main")
    tip = commit(top, {"app.py": "main"})
    attempt(top, operation, {"am": patch, "bisect": "start"}.get(operation, "side"))
    state = git(top, "status")
    two.facts.invalidate("logs", reason="Wrong.")
    assert git(top, "status") == state
    git(top, operation, "reset" if operation == "bisect" else "--abort")
    assert (git(top, "rev-parse", "HEAD"), two.facts.list(), two.sync().pushed) == (tip, [], 1)
    one.sync()
    assert one.facts.list() == []


def test_skip_ci_is_never_put_on_top_of_unpushed_code(store, pair):
    files = {path: text.encode() for path, text in fact_file("new", "New.").items()}
    for clone in (store, pair[0]):
        commit(clone.root.parent, {"app.py": "2"})
        writing.write(clone.workspace, lambda _: (None, Change("Log [skip ci]", files)))
        assert "skip ci" not in git(clone.root, "log", "-1", "--format=%B")


def test_sync_names_a_fact_file_that_cannot_be_read(pair):
    one, _ = pair
    reword(one, "confidence", "confidense")
    assert "no clone can serve it until it is mended: facts/ops/logs.yaml" in one.sync().notes[0]


@pytest.mark.parametrize("first", [fetch, lambda workspace: Knowledge.open(workspace.store.root).sync()])
def test_clones_follow_a_renamed_default_branch(pair, tmp_path, first):
    one, two = pair
    two.facts.add("Builds are cached.", topic="ops", id="builds")
    git(tmp_path / "remote.git", "branch", "--move", "main", "trunk")
    git(tmp_path, "clone", "--quiet", "remote.git", "three")
    three = Knowledge.open(tmp_path / "three/knowledge")
    three.facts.invalidate("logs", reason="Wrong.")
    three.sync()
    first(two.workspace)
    assert ids(two.facts.list()) == ["builds"]
    two.sync()
    one.sync()
    assert (ids(one.facts.list()), git(tmp_path / "remote.git", "branch")) == (["builds"], "* trunk")


def test_a_branch_cannot_name_itself_the_trunk(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch=develop", "team")
    store = Knowledge.init(tmp_path / "team")
    git(store.root, "switch", "--quiet", "--create", "feature")
    configure(store.root, "trunk: feature")
    commit(store.root, fact_file("unseen", "Unreviewed."))
    assert store.facts.list() == []
