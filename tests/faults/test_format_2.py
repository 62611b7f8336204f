"""A store and a journal of format 2 are opened whole."""

import sqlite3
from contextlib import closing

import pytest

from knowledge_lake import Events, KnowledgeError
from tests.faults.test_stored_format import fields, unpacked
from tests.support import PROJECT, ids

FORMAT_2 = PROJECT / "tests/fixtures/format-2"


@pytest.fixture
def old(tmp_path):
    return unpacked(tmp_path, FORMAT_2)


def test_the_facts_keep_their_places_and_pins(old):
    assert old.validate() == old.status().problems == []
    assert sorted(fields(old.facts.list(every=True), "body paths pinned source")) == [
        ("Amounts are whole cents.", ["billing/**", "!billing/reports/**"], False, None),
        ("Buttons come from the shared kit.", ["web/**"], False, "web/AGENTS.md"),
        ("Nothing is deployed on Fridays.", [], True, None),
        ("The ferry discount runs in June.", [], False, None),
    ]
    assert "cents" in ids(old.facts.list(path=old.root / "billing/pay.py"))
    assert "cents" not in ids(old.facts.list(path=old.root / "billing/reports/year.py"))


def test_days_are_those_of_its_time_zone(old, monkeypatch):
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-30T11:00:00Z")
    assert old.facts.get("discount").status == "active"
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-30T13:00:00Z")  # July in Auckland.
    assert old.facts.get("discount").status == "expired"


def test_an_imported_fact_still_follows_its_line(old):
    assert old.transfer.import_(old.root)[:4] == ([], [], [], 1)
    (old.root / "web/AGENTS.md").write_text("- Buttons come from the new shared kit.\n")
    assert old.transfer.import_(old.root, dry_run=True).superseded == ["buttons-come-9618"]


def test_review_goes_on_where_it_was_left(old):
    assert ids(old.proposals.pending()) == ["backups"]
    with pytest.raises(KnowledgeError, match="Never for billing"):
        old.proposals.propose("Staging may be skipped.", topic="ops", paths=["billing/**"])
    old.proposals.approve("backups")
    assert fields([old.facts.get("backups")], "body paths") == [("Backups run every night.", ["db/**"])]


def test_the_journal_keeps_its_threads_and_takes_more():
    with closing(sqlite3.connect("events.db")) as db:
        db.executescript((FORMAT_2 / "journal.sql").read_text(encoding="utf-8"))
    events = Events("events.db")
    assert sorted(fields(events.recent(), "id type data count state severity superseded")) == [
        (1, "ci", {"suite": "billing", "failed": 3}, 1, "open", "error", True),
        (2, "ci", {"suite": "billing", "failed": 0}, 1, "resolved", "error", False),
        (3, "alert", {"text": "шлюз is down"}, 2, "open", "critical", False),
    ]
    assert events.ingest_once("delivery-1", "alert", "delivered again") is None
    events.ingest("alert", {"text": "all is well"}, key="gateway", state="resolved")
    assert fields(events.recent(types="alert"), "state superseded") == [("resolved", False), ("open", True)]
