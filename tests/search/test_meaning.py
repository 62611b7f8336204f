"""The index with the real model."""

import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from knowledge_lake import database
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.search import model
from knowledge_lake.search.index import Entry
from knowledge_lake.search.vectors import remembered
from tests.search.samples import FACTS, found, index_of
from tests.support import PROJECT

pytestmark = pytest.mark.usefixtures("with_model")

MANY = {f"f{number}": f"Printer {number} jams." for number in range(600)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "odd name?#%" / "meaning.db"


@pytest.fixture
def index(path):
    index = index_of(FACTS, path)
    index.learn()
    return index


def python(code, path):
    start = "import os, pathlib, sys; from tests.search.samples import *; path = pathlib.Path(sys.argv[1])\n"
    return subprocess.run([sys.executable, "-c", start + code, path], cwd=PROJECT, capture_output=True, text=True)


def test_search_finds_a_fact_that_shares_no_word(index):
    assert found(index.search, "when do customers get billed?")[0] == "invoices"
    assert found(index.search, "when do customers get billed?", lexical=True) == []


def test_search_leaves_out_what_is_unrelated_or_not_allowed(index):
    assert found(index.search, "baroque harpsichord") == []
    assert "invoices" not in found(index.search, "invoices", allow=lambda ids: set(ids) - {"invoices"})


def test_search_by_meaning_looks_past_entries_that_are_not_allowed(index):
    index.update([Entry(id_, f"Customers are billed {id_}.", "") for id_ in MANY], [])
    index.learn()
    assert found(index.search, "charging for subscriptions monthly", allow=lambda ids: {"invoices"}) == ["invoices"]


def test_the_nearest_entry_is_found_among_new_ones_and_behind_a_filter(index):
    assert found(index.search, "puppy") == ["dogs"]  # The matrix is loaded, and will have to grow.
    index.update([Entry(id_, text, "") for id_, text in MANY.items()], [])
    index.learn()
    assert [hit.id for hit in index.nearest(["puppy"], limit=1, allow=set)[0]] == ["dogs"]
    assert [hit.id for hit in index.nearest(["Printer 599 jams."], limit=1, allow=set)[0]] == ["f599"]
    assert [hit.id for hit in index.nearest(["Printers jam."], limit=1, allow=lambda _: {"tax"})[0]] == ["tax"]


def test_only_the_last_texts_are_remembered_and_none_is_embedded_twice(monkeypatch):
    db, asked, embed = database.connect(None), [], model.embed
    monkeypatch.setattr(model, "embed", lambda texts: asked.extend(texts) or embed(texts))
    for texts in (["cat", "dog"], ["dog", "tax"], ["tax", "cat"]):
        vectors = remembered(db, {text.upper(): text for text in texts})
        assert all(vectors[text.upper()] @ embed([text])[0] > 0.95 for text in texts)
    assert asked == ["cat", "dog", "tax", "cat"]


def test_other_scripts_are_ranked_by_words(index):
    index.update([Entry("copies", "Копии хранятся на сервере.", ""), Entry("lunch", "Обед подают в полдень.", "")], [])
    index.learn()
    assert found(index.search, "сервер") == ["copies"]
    assert [hit.id for hit in index.nearest(["Копии удаляют."], limit=5, allow=set)[0]] == ["copies"]


def test_recall_uses_meaning_without_loading_the_model(index, path):
    code = (
        "print(found(index_of(FACTS, path).recall, 'what about puppies?'), {'numpy', 'onnxruntime'} & {*sys.modules})"
    )
    assert python(code, path).stdout == "['dogs'] set()\n"


def test_turning_the_model_off_also_ignores_what_was_learned(index, monkeypatch):
    monkeypatch.setenv("KNOWLEDGE_MODEL", "none")
    assert found(index.recall, "what about puppies?") == found(index.search, "puppy") == []


def test_a_new_entry_is_served_before_it_is_learned_and_is_all_that_is_learned_next(index):
    index.update([Entry("logs", "Logs are kept for 30 days.", "")], ["tax"])
    assert (
        found(index.search, "how long are logs kept?")[0] == found(index.recall, "how long are logs kept?")[0] == "logs"
    )
    [[hit]] = index.nearest(["We keep logs for thirty days."], limit=1, allow=set)
    assert (hit.id, hit.score > 0.8, index.missing()) == ("logs", True, 1)
    steps = []
    index.learn(lambda *step: steps.append(step))
    assert (steps, index.missing()) == ([(0, 1), (1, 1)], 0)
    assert found(index.search, "retention of diagnostic records")[0] == "logs"


def test_what_is_missing_stays_exact_through_any_changes(index):
    draw, texts, learned = random.Random(0), dict(FACTS), set(FACTS.values())
    for step in range(150):
        gone = draw.sample([*texts][-4:], draw.randint(0, 2))  # The last numbers are the ones that are used again.
        put = {f"f{draw.randrange(40)}": f"Printer {draw.randrange(200)} jams." for _ in range(draw.randint(1, 3))}
        index.update([Entry(id_, text, "") for id_, text in put.items()], gone)
        texts = {id_: text for id_, text in texts.items() if id_ not in gone and id_ not in put} | put
        assert index.missing() == sum(text not in learned for text in texts.values())
        if step < 60 and draw.random() < 0.3:
            index.learn()
            learned.update(texts.values())


def test_counting_what_is_missing_after_a_change_is_no_more_work_in_a_larger_index(path):
    def steps(texts):
        db, taken = sqlite3.connect(":memory:", isolation_level=None), []
        index = index_of(texts, path, db=db)
        index.learn()
        index.update([Entry("logs", "Logs are kept for 30 days.", "")], ["tax"])
        db.set_progress_handler(lambda: taken.append(1), 1)
        assert index.missing() == 1
        return len(taken)

    assert steps(FACTS) == steps(FACTS | MANY)


def test_views_share_meaning_but_serve_only_their_own_entries(index, path):
    past = index_of({"renamed": FACTS["dogs"]}, path)
    assert past.missing() == past.missing() == 0
    assert found(past.search, "puppy") == ["renamed"]
    assert "invoices" not in found(past.search, "invoices")


def test_a_killed_learner_keeps_what_it_finished(index, path):
    assert python(f"index_of({MANY}, path).learn(lambda done, _: done and os._exit(9))", path).returncode == 9
    index = index_of(MANY, path)
    assert 0 < index.missing() < len(MANY)
    index.learn()
    assert index.missing() == 0


def test_two_learners_at_once_both_finish(path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda texts: index_of(texts, path).learn(), [FACTS, FACTS | MANY]))
    assert index_of(FACTS | MANY, path).missing() == 0


def test_readers_go_on_while_the_file_is_being_written(index, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        index.update([], ["tax"])
        assert (found(index.recall, "what about puppies?"), index.missing()) == (["dogs"], 0)


@pytest.mark.parametrize("kept", [0, 100, 4096, 100_000])
@pytest.mark.parametrize("filled", [False, True])
def test_a_damaged_file_costs_only_meaning_and_is_learned_again(index, path, kept, filled):
    data = path.read_bytes()
    path.write_bytes(data[:kept] + random.Random(0).randbytes(len(data) - kept) * filled)
    assert found(index.recall, "I need to ship a hotfix") == ["hotfix"]
    assert index.missing() == len(FACTS)
    index.learn()
    assert found(index.recall, "what about puppies?") == ["dogs"]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(KnowledgeError, match=r"Cannot write .*file/meaning\.db"):
        index_of(FACTS, tmp_path / "file" / "meaning.db").learn()
