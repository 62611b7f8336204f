"""Writers that race, die, or meet a damaged disk."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from knowledge_lake import Knowledge, KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.review import writing
from tests.support import KNOWLEDGE, Cli, commit, fact_file, git, ids, write

# Writes until it is killed, naming each write once it is acknowledged.
WRITER = """
import itertools, sys
from knowledge_lake import Knowledge
facts = Knowledge.open(sys.argv[1]).facts
for number in itertools.count():
    name = facts.add(f"Writer {sys.argv[2]} made fact {number}.", topic="ops").id
    print(name, flush=True)
"""


def test_eight_writers_at_once_lose_nothing(store):
    def add_three(writer):
        for number in range(3):
            command = [KNOWLEDGE, "add", f"Writer {writer} says {number}.", "--topic", "ops", "--store", store.root]
            subprocess.run(command, check=True, capture_output=True)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_three, range(8)))
    assert len(store.facts.list()) == len(list((store.root / "facts/ops").iterdir())) == 24
    assert git(store.root, "status", "--short") == ""


def test_threads_may_share_one_open_store(store):
    def write_and_read(number):
        added = store.facts.add(f"Service {number} is up.", topic="ops")
        return store.facts.get(added.id).body

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write_and_read, range(16))) == [f"Service {number} is up." for number in range(16)]


def test_a_killed_writer_loses_no_acknowledged_fact_and_leaves_the_users_work_alone(store):
    commit(store.root, {"staged.txt": "0", "unstaged.txt": "0"})
    write(store.root, {"staged.txt": "1", "unstaged.txt": "1", "new.txt": "1"})
    git(store.root, "add", "staged.txt")
    work, acknowledged, chance = git(store.root, "status", "--short"), set(), random.Random(1)
    for attempt in range(12):
        command = [sys.executable, "-c", WRITER, store.root, str(attempt)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as writer:
            acknowledged.add(writer.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.08))
            os.killpg(writer.pid, signal.SIGKILL)
            acknowledged.update(writer.stdout.read().split())
        with store.workspace.store.lock():  # Held until a fast-forward that was under way has ended.
            assert git(store.root, "status", "--short") == work
        assert acknowledged <= set(ids(store.facts.list()))
    git(store.root, "fsck", "--strict")


def test_a_commit_by_the_user_during_a_write_is_kept(store):
    from knowledge_lake.store.changes import Change

    seen = []

    def plan(catalog):
        if not seen:
            commit(store.root, fact_file("theirs", "Theirs."))
        seen.append(catalog.commit)
        return None, Change("Ours", {path: text.encode() for path, text in fact_file("ours", "Ours.").items()})

    writing.write(store.workspace, plan)
    assert (ids(store.facts.list()), len(set(seen))) == (["ours", "theirs"], 2)


def test_a_stale_git_lock_is_named_and_left_for_the_user(store):
    (store.root / ".git/index.lock").touch()
    with pytest.raises(KnowledgeError, match=r"(?s)Nothing was written.*index\.lock.*remove the file"):
        store.facts.add("Logs are kept.", topic="ops")
    (store.root / ".git/index.lock").unlink()
    assert store.facts.add("Logs are kept.", topic="ops").id == "logs-are-kept"


def drop_a_table(file):
    with sqlite3.connect(file) as db:
        db.execute("DROP TABLE links")
    db.close()


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"not a database" * 500),
        lambda file: file.write_bytes(file.read_bytes()[:8192]),
        lambda file: file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xa5")),
        lambda file: file.write_bytes(file.read_bytes().replace(b'"body": "', b'"body"!!"')),
        drop_a_table,
    ],
)
def test_a_damaged_index_is_rebuilt(store, damage):
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    store.workspace.index.close()
    damage(store.workspace.index.path)
    assert ids(Knowledge.open(store.root).facts.recall("are logs kept?")) == ["logs"]


def test_reads_work_where_no_index_can_be_written(store):
    commit(store.root, fact_file("logs", "Logs are kept."))
    store.workspace.local_dir.mkdir(parents=True, exist_ok=True)
    store.workspace.index_dir.touch()  # Permissions would not stop root.
    assert ids(Knowledge.open(store.root).facts.recall("are logs kept?")) == ["logs"]


def test_the_index_follows_a_rewritten_history(store):
    for name in ("one", "two"):
        store.facts.add(f"Fact {name}.", topic="ops", id=name)
    git(store.root, "reset", "--quiet", "--hard", "HEAD~1")
    git(store.root, "reflog", "expire", "--expire=now", "--all")
    git(store.root, "gc", "--quiet", "--prune=now")
    assert ids(store.facts.list()) == ["one"]


def test_an_index_kept_up_step_by_step_serves_what_a_fresh_one_does(store):
    chance, present = random.Random(2), set()
    for step in range(25):
        name, topic = chance.choice("abcd"), chance.choice(["ops", "ci"])
        more = chance.choice(["", "", "confidence: sure\n", "invalidated_at: 2026-06-02\n", "supersedes: a\n"])
        ((path, text),) = fact_file(name, f"Logs step {step}.", more, topic).items()
        gone = path in present and chance.random() < 0.5
        present = present - {path} if gone else present | {path}
        commit(store.root, {path: None if gone else text})
        kept = store.facts.list(every=True), store.facts.search("logs step"), store.status().problems
        if step % 3 == 0:
            fresh = Knowledge.open(store.root)
            fresh.workspace.index.path = None
            assert (fresh.facts.list(every=True), fresh.facts.search("logs step"), fresh.status().problems) == kept


def test_a_clock_that_jumps_back_takes_nothing_back(store, monkeypatch):
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    monkeypatch.setenv("KNOWLEDGE_NOW", "2020-01-01")
    assert str(store.facts.verify("logs").last_verified_at) == "2026-06-10"
    assert ids(store.facts.list()) == ["logs"]
    store.facts.invalidate("logs", reason="Wrong.")
    assert store.facts.list() == []


def test_without_the_model_ranking_is_lexical_and_says_so(store, monkeypatch, tmp_path):
    monkeypatch.setenv("KNOWLEDGE_MODEL", str(tmp_path / "absent"))
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    assert ids(store.facts.search("logs")) == ["logs"]
    assert "There is no model in" in Cli(store.root)("index").stderr
    assert "lexical" in Cli(store.root)("status").stdout


def test_a_write_gets_its_meaning_in_the_background(with_model, store):
    store.facts.add("Logs are kept.", topic="ops")
    with locked(store.workspace.local_dir / "index.lock"):
        assert (store.status().ranking, store.status().without_meaning) == ("meaning", 0)


def test_a_new_index_replaces_those_of_earlier_versions_only(store):
    folder = store.workspace.index_dir
    write(folder, {"catalog-1.db": "old", "catalog-1.db-wal": "old", "catalog-99.db": "newer"})
    store.facts.topics()
    assert {file.name for file in folder.glob("catalog-*.db")} == {store.workspace.index.path.name, "catalog-99.db"}
    assert not (folder / "catalog-1.db-wal").exists()
