"""`similar` on a real store, with and without the sentence model."""

import sys

import pytest

from knowledge_lake.facts.similarity.nearest import similar
from tests.support import commit, fact_file, ids

FACTS = {
    "retention": "Logs are kept 30 days.",
    "search": "The platform team owns search.",
    "invoices": "Invoices are numbered in sequence.",
    "holidays": "The office is closed on public holidays.",
}


@pytest.fixture(params=["words", "model"], autouse=True)
def filled(request, store):
    if request.param == "model":
        request.getfixturevalue("with_model")
    commit(store.root, {path: text for item in FACTS.items() for path, text in fact_file(*item).items()})


def relations(facts):
    return [(fact.id, fact.relation) for fact in facts]


@pytest.mark.parametrize("text", ["Logs are kept 90 days", "Logs are not kept"])
def test_a_correction_is_shown_as_a_conflict(store, text):
    assert relations(store.facts.similar(text)) == [("retention", "conflict")]


def test_a_second_thing_that_a_team_owns_is_only_related(store):
    assert relations(store.facts.similar("The platform team owns the build cache")) == [("search", "related")]


def test_each_text_gets_its_own_list_and_unrelated_facts_are_left_out(store):
    found = similar(store.workspace, ["Logs are retained thirty days", "Penguins eat fish", "", '"'])
    assert list(map(relations, found)) == [[("retention", "duplicate")], [], [], []]
    assert 0.5 < found[0][0].score <= 1
    assert similar(store.workspace, []) == []


def test_facts_that_are_not_served_are_left_out(store):
    store.facts.invalidate("retention", reason="The policy changed.")
    assert store.facts.similar("Logs are kept 30 days.") == []


def test_other_candidates_are_ranked_with_the_served_facts(store):
    fact = store.facts.get("retention")
    others = [fact._replace(id=f"printer-{floor}", body=f"The printer on floor {floor} jams.") for floor in range(50)]
    others.append(fact._replace(id="longer", body="Logs are kept 90 days.", status="proposed"))
    (found,) = similar(store.workspace, ["Logs are kept 90 days"], others=others)
    assert relations(found) == [("longer", "duplicate"), ("retention", "conflict")]
    assert found[0].status == "proposed"


def test_the_limit_drops_related_facts_before_a_conflict(store):
    commit(store.root, fact_file("nearer", "Logs are never kept on the build machines."))
    assert ids(store.facts.similar("Logs are never kept on the laptops or machines.", limit=1)) == ["retention"]


def test_the_command_prints_the_relation(cli):
    assert cli("similar", "Logs are kept 90 days").stdout == "conflict: [retention] Logs are kept 30 days.\n"
    assert cli.json("similar", "Logs are kept 90 days")[0]["relation"] == "conflict"


def test_judging_without_the_extra_gives_the_command_that_installs_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "knowledge-lake[judge]" in cli("similar", "Penguins eat fish", "--judge", code=1).stderr


def test_other_candidates_score_the_same_when_they_come_again(store):
    fact = store.facts.get("retention")
    others = [fact._replace(id=f"other-{days}", body=f"Logs are kept {days} days.") for days in (7, 60)]
    first, _, again = (similar(store.workspace, ["Logs are kept a week"], others=o) for o in (others, [fact], others))
    assert again == first
    assert len(first[0]) == 3
