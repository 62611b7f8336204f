"""Clones that exchange the trunk through a plain git remote."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from knowledge_lake import Invalid, Knowledge, KnowledgeError
from knowledge_lake.store.changes import Change
from tests.support import TOKEN, Cli, commit, configure, fact_file, git, ids, write


def settle(*clones):
    for clone in (*clones, *clones):
        clone.sync()
    assert len({git(clone.root, "rev-parse", "HEAD") for clone in clones}) == 1
    for clone in clones:
        assert (clone.validate(), git(clone.root, "status", "--short")) == ([], "")


def test_every_write_of_two_clones_is_there_after_syncing(clones):
    one, two = clones(2)
    first = one.facts.add("Logs are kept.", topic="ops")
    one.facts.invalidate(first.id, reason="Wrong.")
    one.facts.add("Logs are kept.", topic="ops")
    two.facts.add("Logs are kept.", topic="ops", source="runbook")
    two.facts.add("Builds are cached.", topic="ci")
    assert Cli(one.root).json("sync").items() >= {"pulled": 0, "pushed": 3}.items()
    settle(one, two)
    assert ids(one.facts.list()) == ["builds-are-cached", "logs-are-kept-2"]
    assert (one.facts.get(first.id).status, one.facts.get(first.id).source) == ("invalidated", "runbook")


def test_clones_that_sync_at_once_all_get_through(clones):
    many = clones(4)
    for number, clone in enumerate(many):
        clone.facts.add(f"Service {number} is up.", topic="ops")
    with ThreadPoolExecutor() as pool:
        list(pool.map(Knowledge.sync, many))
    settle(*many)
    assert len(many[0].facts.list()) == 4


def test_two_verifications_and_an_invalidation_of_one_fact_merge(store, clones, monkeypatch):
    commit(store.root, fact_file("logs", "Logs are kept.", "# A note.\n"))
    one, two = clones(2)
    one.facts.verify("logs")
    one.facts.invalidate("logs", reason="Wrong.")
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-12")
    two.facts.verify("logs")
    settle(two, one)
    fact = two.facts.get("logs")
    assert (str(fact.last_verified_at), fact.invalidation_reason) == ("2026-06-12", "Wrong.")
    assert "# A note." in (two.root / fact.path).read_text()


@pytest.mark.parametrize(("keep", "body"), [("local", "Second."), ("remote", "First.")])
@pytest.mark.parametrize("topic", ["ops", "ci"])
def test_a_conflict_stops_the_sync_until_a_side_is_chosen(clones, keep, body, topic):
    one, two = clones(2)
    one.facts.add("First.", topic="ops", id="same")
    one.sync()
    two.facts.add("Second.", topic=topic, id="same")
    with pytest.raises(Invalid, match=r"same\.yaml.*--keep local"):
        two.sync()
    assert "Second." in git(two.root, "show", f"main:facts/{topic}/same.yaml")
    two.sync(keep=keep)
    settle(one, two)
    assert one.facts.get("same").body == body


def test_a_verification_does_not_carry_over_to_rewritten_words(store, clones):
    commit(store.root, fact_file("logs", "Kept 30 days.", "last_verified_at: 2026-06-01\nsource: a\nscope: b\n"))
    one, two = clones(2)
    commit(one.root, fact_file("logs", "Kept 90 days.", "last_verified_at: 2026-06-01\nsource: a\nscope: b\n"))
    one.sync()
    two.facts.verify("logs")
    with pytest.raises(Invalid, match="verified this fact while the other rewrote it"):
        two.sync()


@pytest.mark.parametrize("fetched", [False, True])
@pytest.mark.parametrize("amend", [False, True])
def test_a_force_pushed_trunk_stops_the_sync_until_it_is_accepted(clones, tmp_path, fetched, amend):
    one, two = clones(2)
    one.facts.add("Logs are kept.", topic="ops", id="kept")
    one.facts.add("Zanzibar is the code name.", topic="ops", id="leak")
    one.sync()
    git(two.root, "pull", "--quiet")
    two.facts.add("Builds are cached.", topic="ops", id="unpushed")
    leak = git(one.root, "rev-parse", "HEAD")
    git(one.root, "reset", "--quiet", "--hard", "HEAD~1")
    if amend:
        git(one.root, "commit", "--quiet", "--amend", "-m", "Rewritten")
    git(one.root, "push", "--quiet", "--force")
    if fetched:
        git(two.root, "fetch", "--quiet")
    if not fetched:
        assert "was rewritten. `knowledge sync`" in Cli(two.root)("fetch", code=1).stderr
    for _ in range(2):
        assert "--accept-rewrite" in Cli(two.root)("sync", code=1).stderr
    assert ids(two.facts.list()) == ["kept", "leak", "unpushed"]
    Cli(two.root)("sync", "--accept-rewrite")
    assert ids(two.facts.list()) == ["kept", "unpushed"]
    assert leak not in git(tmp_path / "remote.git", "rev-list", "--all")
    files = [file for file in two.workspace.local_dir.rglob("*") if file.is_file()]
    assert not any(b"zanzibar" in file.read_bytes().lower() for file in files)
    settle(one, two)


def test_unpushed_code_on_a_purged_commit_is_moved_as_sync_says_and_brings_nothing_back(clones, tmp_path):
    one, two = clones(2)
    one.facts.add("Zanzibar is the code name.", topic="ops", id="leak")
    one.sync()
    two.sync()
    commit(two.root, {"app.py": "1"})
    two.facts.add("Builds are cached.", topic="ops", id="unpushed")
    git(one.root, "push", "--quiet", "--force", "origin", "main~1:main")
    said = Cli(two.root)("sync", "--accept-rewrite", code=1).stderr
    git(two.root, *said.partition("again: git ")[2].split())
    two.sync(accept_rewrite=True)
    git(two.root, "pull", "--quiet", "--rebase")
    git(two.root, "push", "--quiet")
    assert (ids(two.facts.list()), (two.root / "app.py").read_text()) == (["unpushed"], "1")
    assert "Zanzibar" not in git(tmp_path / "remote.git", "log", "--all", "--patch")


def test_sync_pushes_no_commit_that_touches_the_hosts_files(clones, tmp_path):
    (clone,) = clones(1)
    before = git(tmp_path / "remote.git", "rev-parse", "main")
    commit(clone.root, {"app.py": "unfinished"})
    commit(clone.root, {"app.py": None})
    clone.facts.add("Logs are kept.", topic="ops")
    assert clone.sync().pushed == 1
    assert (
        git(tmp_path / "remote.git", "log", "--format=", "--name-only", f"{before}..main")
        == "facts/ops/logs-are-kept.yaml"
    )


def test_sync_publishes_none_of_the_users_tags(clones, tmp_path):
    (clone,) = clones(1)
    git(clone.root, "config", "push.followTags", "true")
    git(clone.root, "tag", "--message", "Not announced yet", "v2")
    clone.facts.add("Logs are kept.", topic="ops")
    assert clone.sync().pushed == 1
    assert git(tmp_path / "remote.git", "tag") == ""


@pytest.mark.parametrize("folder", [".", "memory"])
def test_the_first_sync_fills_an_empty_remote(tmp_path, folder):
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "remote.git")
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "code")
    store = Knowledge.init(tmp_path / "code" / folder)
    with pytest.raises(KnowledgeError, match="git remote add origin"):
        store.sync()
    git(store.root, "remote", "add", "origin", "../remote.git")
    store.facts.add("Logs are kept.", topic="ops")
    assert store.sync().pushed == 2
    assert git(tmp_path / "remote.git", "rev-parse", "main") == git(store.root, "rev-parse", "main")


def test_an_unreachable_remote_loses_nothing(clones, tmp_path):
    (clone,) = clones(1)
    clone.facts.add("Logs are kept.", topic="ops")
    (tmp_path / "remote.git").rename(tmp_path / "away")
    assert "git fetch failed" in Cli(clone.root)("sync", code=1).stderr
    assert clone.status().unpushed == 1
    (tmp_path / "away").rename(tmp_path / "remote.git")
    assert clone.sync().pushed == 1


def test_the_commit_that_turns_protection_on_is_pushed_and_later_ones_are_named(clones):
    one, two = clones(2)
    one.facts.add("Logs are kept.", topic="ops", id="logs")
    configure(one.root, "protected: true")
    assert one.sync().pushed == 2
    two.facts.add("Builds are cached.", topic="ops", id="late")
    (note,) = two.sync().notes
    assert "1 commit here will not be pushed" in note
    assert (ids(two.facts.list()), two.status().unpushed) == (["logs"], 1)


def test_a_remote_that_refuses_the_trunk_is_explained_and_still_gets_the_proposals(clones, tmp_path):
    (clone,) = clones(1)
    hook = tmp_path / "remote.git/hooks/update"
    hook.write_text('#!/bin/sh\ntest "$1" != refs/heads/main\n')
    hook.chmod(0o755)
    clone.facts.add("Logs are kept.", topic="ops")
    clone.proposals.queue(Change("offer", {path: text.encode() for path, text in fact_file("new", "New.").items()}))
    assert "commit `protected: true`" in Cli(clone.root)("sync", code=1).stderr
    assert "proposal/offer" in git(tmp_path / "remote.git", "branch")


def test_status_says_when_the_users_branch_lacks_what_is_served(clones):
    one, two = clones(2)
    one.facts.add("Logs are kept.", topic="ops")
    one.sync()
    two.facts.add("Builds are cached.", topic="ops")
    git(two.root, "fetch", "--quiet")
    assert "1 commit of the remote's, served but not pulled" in Cli(two.root)("status").stdout


def test_sync_fetches_the_mend_for_settings_that_stop_everything_else(clones):
    one, two = clones(2)
    configure(one.root, "stale_after_day: 3")
    git(one.root, "push", "--quiet")
    git(two.root, "pull", "--quiet")
    assert "Did you mean stale_after_days" in Cli(two.root)("sync", code=1).stderr
    configure(one.root, "stale_after_days: 3")
    git(one.root, "push", "--quiet")
    settle(two, one)


def test_bad_settings_do_not_let_a_fetch_follow_a_force_push(clones):
    one, two = clones(2)
    one.facts.add("Logs are kept.", topic="ops")
    broken = configure(one.root, "stale_after_day: 3")
    git(one.root, "push", "--quiet")
    git(two.root, "pull", "--quiet")
    git(one.root, "reset", "--quiet", "--hard", "HEAD~2")
    git(one.root, "push", "--quiet", "--force")
    Cli(two.root)("fetch", code=1)
    assert git(two.root, "rev-parse", "origin/main") == broken


def test_sync_finds_a_secret_that_only_a_merge_brought_in(clones):
    (clone,) = clones(1)
    git(clone.root, "switch", "--quiet", "--create", "side")
    commit(clone.root, fact_file("logs", "Logs are kept."))
    git(clone.root, "switch", "--quiet", "main")
    git(clone.root, "merge", "--quiet", "--no-ff", "--no-commit", "side")
    write(clone.root, fact_file("logs", f"Use {TOKEN}"))
    git(clone.root, "commit", "--quiet", "--all", "--no-edit")
    commit(clone.root, fact_file("logs", "Logs are kept."))
    assert "facts/ops/logs.yaml:4: this holds a secret" in Cli(clone.root)("sync", code=1).stderr


def test_sync_does_not_spread_a_secret_in_a_commit_message(clones, tmp_path):
    (clone,) = clones(1)
    mine = commit(clone.root, fact_file("logs", "Logs are kept."), f"Add a fact\n\nChecked with {TOKEN}")
    clone.facts.add("Builds are cached.", topic="ci")
    said = Cli(clone.root)("sync", code=1).stderr
    assert f"the message of commit {mine[:10]}:3: this holds a secret" in said
    assert TOKEN not in said
    assert git(tmp_path / "remote.git", "rev-parse", "main") == git(clone.root, "rev-parse", "HEAD~2")


@pytest.mark.parametrize(
    "files",
    [{"lake/preferences/x.yaml": "kind: blok\n"}, fact_file("leak", f"Use {TOKEN}"), {"facts/README.md": TOKEN}],
)
def test_sync_does_not_spread_a_hand_committed_secret_or_bad_preference(clones, tmp_path, files):
    (clone,) = clones(1)
    mine = commit(clone.root, files)
    assert next(iter(files)) in Cli(clone.root)("sync", code=1).stderr
    assert git(tmp_path / "remote.git", "rev-parse", "main") != mine


def test_init_in_a_clone_that_checked_nothing_out_makes_no_second_store(store, tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=master", "remote.git")
    git(store.root, "remote", "add", "origin", tmp_path / "remote.git")
    store.sync()
    assert git(store.root, "rev-parse", "--abbrev-ref", "@{upstream}") == "origin/main"
    git(tmp_path, "clone", "--quiet", "remote.git", "clone")
    assert "origin/main already has this store" in Cli()("init", "clone", code=1).stderr


def test_commits_that_reached_a_protected_trunk_squashed_stop_being_held(store, clones):
    configure(store.root, "protected: true")
    one, forge = clones(2)
    commit(one.root, fact_file("logs", "Logs are kept."))
    commit(forge.root, fact_file("logs", "Logs are kept.") | fact_file("other", "Other."), "Squashed")
    git(forge.root, "push", "--quiet")
    assert (one.sync(), one.sync()) == ((1, 0, ()), (0, 0, ()))
    settle(one, forge)


@pytest.mark.parametrize("folder", [".", "memory"])
@pytest.mark.parametrize(("encoding", "reverted"), [("utf-8", True), ("utf-16", False)])
def test_sync_finds_a_secret_that_was_reverted_or_saved_as_utf_16(tmp_path, folder, encoding, reverted):
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "remote.git")
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "code")
    store = Knowledge.init(tmp_path / "code" / folder)
    git(store.root, "remote", "add", "origin", tmp_path / "remote.git")
    store.sync()
    clean = git(store.root, "rev-parse", "HEAD")
    commit(store.root, {path: text.encode(encoding) for path, text in fact_file("leak", f"Use {TOKEN}").items()})
    if reverted:
        git(store.root, "revert", "--no-edit", "HEAD")
    with pytest.raises(KnowledgeError, match=r"\nfacts/ops/leak\.yaml:4: this holds a secret"):
        store.sync()
    assert git(tmp_path / "remote.git", "rev-parse", "main") == clean
    git(store.root, "reset", "--quiet", "--hard", clean)
    store.facts.add("Logs are kept.", topic="ops")
    assert store.sync().pushed == 1


def test_a_bad_preference_that_a_later_commit_mends_does_not_stop_the_sync(clones):
    (clone,) = clones(1)
    commit(clone.root, {"lake/preferences/x.yaml": "kind: blok\n"})
    commit(clone.root, {"lake/preferences/x.yaml": None})
    assert clone.sync().pushed == 2


def test_a_store_that_is_opened_in_the_past_pushes_nothing(clones):
    (clone,) = clones(1)
    clone.facts.add("Logs are kept.", topic="ops")
    assert "Leave out --at" in Cli(clone.root)("sync", "--at", "HEAD~1", code=1).stderr
    assert clone.status().unpushed == 1


def test_a_fact_whose_secret_is_already_shared_can_be_retired_but_given_no_other(store, clones):
    commit(store.root, fact_file("one", f"Use {TOKEN}") | fact_file("two", f"Or {TOKEN}"))
    (clone,) = clones(1)
    clone.facts.invalidate("one", reason="It holds a token.")
    proposal = clone.proposals.propose_invalidation("two", reason="It holds a token.")
    assert (proposal.actions, proposal.delivered) == ({"two": "invalidate"}, True)
    clone.proposals.approve(proposal.id)
    assert (clone.sync().pushed, clone.facts.list(), len(clone.validate())) == (3, [], 2)
    commit(clone.root, fact_file("one", f"Use {TOKEN[:-1]}Q"))
    assert "holds a secret" in Cli(clone.root)("sync", code=1).stderr
