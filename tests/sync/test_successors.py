"""Two clones that each replace one fact."""

import pytest

from tests.support import Cli, commit, fact_file
from tests.sync.test_sync import settle

OLD = "supersedes: old\n"


def marks(knowledge):
    return {fact.id: list(fact.marks) for fact in knowledge.facts.list()}


@pytest.fixture
def old(store):
    commit(store.root, fact_file("old", "Logs are kept 30 days."))
    return store


def test_rival_successors_are_served_as_a_dispute_until_one_ends(old, clones):
    one, two = clones(2)
    for clone, name, days in ((one, "short", 7), (two, "long", 90)):
        commit(clone.root, fact_file(name, f"Logs are kept {days} days.", OLD))
    settle(one, two)
    assert marks(one) == marks(two) == {"short": ["disputed by long"], "long": ["disputed by short"]}
    assert "disputed by long" in Cli(two.root)("recall", "How many days are logs kept?").stdout
    one.facts.move("ops", to="logs")
    one.facts.add("Logs are kept 5 days.", topic="logs", id="shorter", supersedes="short")
    one.workspace.forget()
    assert marks(one) == {"shorter": ["disputed by long"], "long": ["disputed by shorter"]}
    one.facts.invalidate("long", reason="Wrong.")
    assert marks(one) == {"shorter": []}


def test_a_fact_that_is_split_in_one_change_is_no_dispute(old):
    commit(old.root, fact_file("audit", "Audit logs are kept.", OLD) | fact_file("debug", "Debug logs are not.", OLD))
    old.facts.add("Debug logs are kept a day.", topic="ops", id="day", supersedes="debug")
    assert marks(old) == {"audit": [], "day": []}


def test_successors_for_different_places_or_of_each_other_are_no_rivals(old):
    commit(old.root, fact_file("web", "Logs are kept 7 days.", f"{OLD}paths: [web/**]\n"))
    commit(old.root, fact_file("api", "Logs are kept 9 days.", f"{OLD}paths: [api/**]\n"))
    assert marks(old) == {"web": [], "api": []}
    commit(old.root, fact_file("all", "Logs are kept 8 days.", "supersedes: [old, web, api]\n"))
    assert marks(old) == {"all": []}
