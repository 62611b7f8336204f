import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Knowledge
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake import ledger, tables
from tests.lake.feeds import counts
from tests.support import KNOWLEDGE, commit, configure, git


def mention(store, name):
    return store.lake.observe(f"about {name.lower()}", entities=[name], topic="Tools")


@pytest.mark.parametrize("runs_a_day", [0, 1, 2])
def test_a_mention_fades_with_time_however_often_decay_runs(store, travel, runs_a_day):
    mention(store, "Grafana")
    for run in range(10 * runs_a_day):
        travel(run / runs_a_day)
        store.lake.decay()
    travel(10)
    assert store.lake.entities()[0].score == pytest.approx(0.9**10)


def test_a_faded_entity_is_archived_and_a_mention_revives_it(store, cli, travel):
    mention(store, "Grafana")
    travel(22)
    assert cli.json("lake", "show", "entities") == []
    assert [entity["archived"] for entity in cli.json("lake", "show", "entities", "--all")] == [True]
    mention(store, "Grafana")
    (entity,) = store.lake.entities()
    assert (entity.score, entity.mentions) == (pytest.approx(1 + 0.9**22), 2)
    assert (entity.last_seen - entity.first_seen).days == 22


def test_decay_is_one_commit_that_says_what_moved(store, cli, travel):
    mention(store, "Grafana")
    travel(15)
    mention(store, "Debian")
    store.lake.decay()
    travel(25)
    mention(store, "Nginx")
    before = git(store.root, "rev-parse", "HEAD")
    cli("lake", "decay")
    assert git(store.root, "log", "--format=%B", f"{before}..").splitlines() == [
        "Decay 2026-07-05: 2 rose, 1 fell, 1 archived [skip ci]",
        "",
        "Entities that rose: Nginx (0.00 to 1.00)",
        "Entities that fell: Debian (1.00 to 0.35)",
        "Entities archived: Grafana (0.21 to 0.07)",
        "Topics that rose: Tools (1.21 to 1.42)",
    ]
    snapshot = (store.root / git(store.root, "diff", "--name-only", before)).read_text()
    assert "active: 2\n  archived: 1\n  scores:\n    Nginx: 1.0\n    Debian: 0.349\n" in snapshot
    assert store.validate() == []


def test_a_second_decay_that_day_commits_only_if_something_is_new(store, travel):
    assert store.lake.decay().commit is None
    mention(store, "Grafana")
    assert store.lake.decay().commit
    travel(0.25)
    assert store.lake.decay().commit is None
    mention(store, "Debian")
    assert store.lake.decay().commit


def test_a_minute_of_decay_is_not_told_as_a_fall(store, travel):
    mention(store, "Grafana")
    store.lake.decay()
    travel(1 / 1440)
    mention(store, "Debian")
    moves = store.lake.decay().entities
    assert ([move.name for move in moves.rose], moves.fell) == (["Debian"], [])


def test_settings_apply_to_what_is_already_logged(store, travel):
    mention(store, "Grafana")
    travel(1)
    mention(store, "Grafana")
    configure(store.root, "lake: {decay: 0.5, mention: 4, archive_below: 2}")
    assert store.lake.entities()[0].score == 6
    travel(3)
    assert store.lake.entities() == []


def test_a_clock_that_ran_ahead_raises_no_score(store, travel):
    travel(5)
    mention(store, "Grafana")
    travel(0)
    assert store.lake.entities()[0].score == 1


def test_the_past_can_be_read_and_not_written(store, travel):
    mention(store, "Grafana")
    travel(2)
    mention(store, "Grafana")
    assert [score for _, score in store.lake.history("entities", "grafana", days=3)] == [0, 1, 0.9, 1.81]
    assert store.lake.moves("entities", days=1).rose == [("Grafana", 0.9, 1.81)]
    past = Knowledge.open(store.root, at="2026-06-11")
    assert counts(past.lake.entities()) == {"Grafana": 1}
    with pytest.raises(KnowledgeError, match="past"):
        mention(past, "Debian")
    assert counts(store.lake.entities()) == {"Grafana": 2}


def test_a_bad_log_file_is_named_and_the_rest_still_count(store, cli):
    mention(store, "Grafana")
    path = "lake/log/2026-02/30-bad.yaml"
    commit(store.root, {path: "records:\n- id: a\n  kind: note\n  at: 2026-02-30T00:00:00Z\n"})
    result = cli("lake", "show", "entities")
    assert "Grafana" in result.stdout
    assert f"{path}:4" in result.stderr
    commit(store.root, {path: None})
    assert store.lake.problems() == []


def test_concurrent_writers_and_readers_lose_no_mention(store):
    def work(number):
        own = Knowledge.open(store.root)
        own.lake.observe(f"note {number}", entities=["Grafana"])
        return own.lake.entities()[0].mentions

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(6))) == 6
    assert store.validate() == []


def test_a_damaged_index_is_rebuilt(store):
    mention(store, "Grafana")
    for file in store.workspace.index_dir.glob("lake-*"):
        file.unlink()
    (store.workspace.index_dir / tables.FILE).write_bytes(b"junk" * 2000)
    assert counts(Knowledge.open(store.root).lake.entities()) == {"Grafana": 1}


_record = st.fixed_dictionaries(
    {
        "id": st.sampled_from("abcd"),
        "at": st.sampled_from([f"2026-06-0{day}T00:00:00Z" for day in (1, 2, 9)]),
        "kind": st.just("note"),
        "entities": st.dictionaries(st.sampled_from(["X", "x", "Y", "Z"]), st.just("other")),
    }
)


@given(st.lists(st.lists(_record, max_size=4), min_size=1, max_size=5), st.data())
def test_totals_depend_on_the_files_and_not_on_the_order_they_came_and_went_in(files, data):
    def totals(*steps):
        db = sqlite3.connect(":memory:")
        ledger.create(db)
        tables = ledger.Ledger(db, 0.9)
        for step in steps:
            tables.apply(*step)
        return sorted(tables.totals("entities")), tables.latest()

    named = [(str(number), records) for number, records in enumerate(files)]
    one_by_one = [([file], ()) for file in data.draw(st.permutations(named))]
    assert totals(*one_by_one, ([], {"0"})) == totals((named[1:], ()))


def test_a_command_leaves_no_write_ahead_log_for_the_next_to_read(store):
    mention(store, "Grafana")
    git(store.root.parent, "clone", "--quiet", store.root, "fresh")
    subprocess.run([KNOWLEDGE, "--store", "fresh", "lake", "show", "entities"], check=True, capture_output=True)
    assert [file.name for file in Knowledge.open("fresh").workspace.index_dir.glob("lake-*")] == [tables.FILE]
