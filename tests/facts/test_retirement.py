"""When a fact stops being served: by its successor, whatever becomes of that, and by the clock."""

import os
import subprocess

import pytest

from knowledge_lake import Knowledge
from tests.support import KNOWLEDGE, commit, configure, fact_file, git, ids, write

PATH = "facts/ops/monday.yaml"
GOOD = fact_file("monday", "Deploys go out on Mondays.", "supersedes: [friday]\n")[PATH]
TYPOS = [
    GOOD + "note: see wiki\n",
    GOOD.replace("supersedes", "supercedes"),
    GOOD.replace("[friday]", "[friday"),
    GOOD.replace("supersedes: [friday]", "supersedes:\n\t- 'friday'").replace("\n", "\r\n"),
    f"<<<<<<< HEAD\n{GOOD}=======\n>>>>>>> theirs\n",
    GOOD.replace("Mondays", "Mondays \xe9").encode("latin-1"),
]


@pytest.fixture
def friday(store):
    commit(store.root, fact_file("friday", "Deploys go out on Fridays.") | fact_file("wiki", "There is a wiki."))
    return store


@pytest.mark.parametrize("broken", TYPOS)
def test_a_successor_that_was_never_readable_still_supersedes(friday, broken):
    commit(friday.root, {PATH: broken})
    assert ids(friday.facts.list()) == ["wiki"]


@pytest.mark.parametrize("broken", [TYPOS[0], "", GOOD[:20], b"\xff\x00\x81"])
def test_a_broken_successor_brings_nothing_back_in_any_clone(friday, tmp_path, broken):
    commit(friday.root, {PATH: GOOD})
    assert ids(friday.facts.list()) == ["monday", "wiki"]
    commit(friday.root, {PATH: "id: ["})
    commit(friday.root, {PATH: broken})
    git(tmp_path, "clone", "-q", friday.root, "fresh")
    assert ids(friday.facts.list()) == ids(Knowledge.open(tmp_path / "fresh").facts.list()) == ["wiki"]
    commit(friday.root, {PATH: GOOD.replace("supersedes: [friday]\n", "")})
    assert ids(friday.facts.list()) == ["friday", "monday", "wiki"]


def test_a_broken_successor_does_not_act_before_its_day(friday):
    commit(friday.root, {PATH: TYPOS[0] + "valid_from: 2026-07-01\n"})
    assert ids(friday.facts.list()) == ["friday", "wiki"]


@pytest.mark.parametrize(("day", "served"), [("2026-06-30", ["friday", "wiki"]), ("2026-07-01", ["wiki"])])
def test_only_a_successor_that_reached_its_day_retires_a_fact(friday, monkeypatch, day, served):
    commit(friday.root, {PATH: GOOD + f"valid_from: 2026-07-01\ninvalidated_at: {day}\n"})
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-07-02T12:00:00Z")
    assert ids(friday.facts.list()) == served


@pytest.mark.parametrize("here", ["UTC", "America/Los_Angeles"])
def test_a_facts_days_are_those_of_the_stores_zone_on_any_machine(store, here):
    configure(store.root, "format: 2\ntimezone: America/Los_Angeles")
    commit(store.root, fact_file("freeze", "The freeze is on.", "valid_until: 2026-06-10\n"))
    for moment, served in (("2026-06-10T23:59-07:00", True), ("2026-06-11T00:01-07:00", False)):
        env = os.environ | {"TZ": here, "KNOWLEDGE_NOW": moment}
        assert (b"[freeze]" in subprocess.check_output([KNOWLEDGE, "list"], cwd=store.root, env=env)) is served


def test_an_unknown_zone_is_refused(store):
    write(store.root, {"knowledge.yaml": "format: 2\ntimezone: Pacific\n"})
    assert [(problem.line, problem.cause) for problem in store.validate()] == [(2, "timezone cannot be 'Pacific'")]
