"""What earlier releases wrote is opened whole, and what later ones write is refused by name."""

import sqlite3
from contextlib import closing

import pytest

from knowledge_lake import Events, Knowledge, KnowledgeError
from knowledge_lake.store.layout import kind_of
from knowledge_lake.text import plain
from tests.support import PROJECT, Cli, configure, git, ids

FORMAT_1 = PROJECT / "tests/fixtures/format-1"


def unpacked(tmp_path, fixture):
    git(tmp_path, "init", "--quiet", "--initial-branch=unborn", "harbour")
    git("harbour", "fetch", "--quiet", fixture / "store.bundle", "refs/*:refs/*")
    git("harbour", "switch", "--quiet", "main")
    return Knowledge.open("harbour")


@pytest.fixture
def old(tmp_path):
    return unpacked(tmp_path, FORMAT_1)


@pytest.fixture
def journal(tmp_path):
    with closing(sqlite3.connect("events.db")) as db:
        db.executescript((FORMAT_1 / "journal.sql").read_text(encoding="utf-8"))
    return tmp_path / "events.db"


def fields(items, names):
    return [tuple(plain(getattr(item, name)) for name in names.split()) for item in items]


def test_every_kind_of_file_is_valid(old):
    kinds = "settings fact preference identity draft log snapshot template entities topics sources"
    assert set(map(kind_of, git(old.root, "ls-files").splitlines())) >= set(kinds.split())
    Cli(old.root)("validate")
    assert old.status().problems == old.lake.problems() == []


def test_the_facts_are_whole(old):
    assert sorted(fields(old.facts.list(every=True), "id status invalidation_reason")) == [
        ("gateway-port", "active", None),
        ("invoice-day", "invalidated", "They go out daily."),
        ("old-port", "superseded", None),
        ("proxy-port", "active", None),
        ("refunds", "active", None),
    ]
    expected = {
        "topic": "ops",
        "scope": "public",
        "learned_at": "2026-05-01",
        "last_verified_at": "2026-06-01",
        "valid_from": "2026-05-02",
        "valid_until": "2027-01-31",
        "confidence": "high",
        "source": "1.10",
        "evidence": ["gateway.yaml"],
        "provenance": "the platform team's review",
        "repo": "harbour",
        "holder": "platform",
        "supersedes": ["old-port"],
        "disputes": ["proxy-port"],
        "checks": [{"path": "gateway.yaml", "key": "port", "equals": "8443"}],
        "extra": {"ticket": "OPS-7"},
        "body": "The gateway listens on port 8443.\nШлюз, 网关.",
    }
    fact = plain(old.facts.get("gateway-port"))
    assert {name: fact[name] for name in expected} == expected


def test_the_settings_and_templates_are_whole(old):
    settings = old.workspace.settings
    assert (settings["stale_after_days"], settings["budget"]) == (60, 3000)
    assert (settings["owners"], settings["forge"]["kind"]) == ({"ops": ["@harbour/platform"]}, "git")
    assert (settings["checks"]["repos"], settings["events"]["distil"]) == ({"billing": "../billing"}, ["deploy"])
    assert (settings["agents"]["facts_per_prompt"], settings["site"]["public_scopes"]) == (4, ["public"])
    assert old.bundle("brief").text == "- ops\n- billing\n"


def test_review_goes_on_where_it_was_left(old):
    assert ids(old.proposals.pending()) == ["backups"]
    assert old.proposals.verdict("refunds").status == "approved"
    with pytest.raises(KnowledgeError, match="Never for billing"):
        old.proposals.propose("Staging may be skipped.", topic="ops")
    old.proposals.approve("backups")
    assert old.facts.get("backups").body == "Backups run every night."
    assert old.drafts.decision("d1")[:3] == ("approved", "Vacuum early, vacuum often.", "bluesky")
    assert fields(old.intents.all().values(), "name state details") == [("d1", "sent", {"channel": "bluesky"})]


def test_the_lake_is_whole(old, monkeypatch):
    lake = old.lake
    assert sorted(fields(lake.preferences(), "kind text weight persona channel valid_until")) == [
        ("block", "synergy", 2, None, None, None),
        ("boost", "databases", 3, None, None, "2026-12-31"),
        ("style", "Short sentences.", 2, "guide", "bluesky", None),
    ]
    assert fields([lake.identity()], "persona voice interests") == [("guide", "Plain and curious.", ["databases"])]
    assert fields(lake.sources(), "name url") == [("news", "feed.xml")]
    assert sorted(fields(lake.items(), "kind text url")) == [
        ("feed", "Teams move queues to Postgres", "https://news.example.com/queues"),
        ("note", "Customers ask about PostgreSQL vacuum", None),
    ]
    assert fields(lake.performance(), "template published rejected approval_rate") == [("tip", 1, 1, 0.5)]
    # The item and the snapshot are still recognised, so neither is written again.
    tip = git(old.root, "rev-parse", "main")
    lake.pull()
    lake.decay()
    assert git(old.root, "rev-parse", "main") == tip
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-11T12:00:00Z")
    assert fields(lake.entities(), "name kind aliases mentions score") == [("PostgreSQL", "tool", ["Postgres"], 2, 1)]
    assert fields(lake.topics(), "name mentions score") == [("Databases", 2, 1)]  # The post is no mention.
    assert [post.topic is not None for post in lake.posts()] == [True]


def test_the_journal_is_whole_and_takes_more(journal):
    events = Events(journal)
    assert fields(events.recent(), "id type data count relevance at") == [
        (6, "github.push", {"repo": {"name": "шлюз"}}, 1, 1, "2026-06-10T12:00:00+00:00"),
        (4, "slack", {"text": "staging is down"}, 2, 2, "2026-06-10T12:00:00+00:00"),
        (3, "ci", {"suite": "billing", "failed": 3}, 1, 1, "2026-06-10T11:00:00+00:00"),
    ]
    assert ids(events.query("failing billing suites").events) == [3]
    events.ingest_once("delivery-1", "github.push", "delivered again")
    events.ingest("slack", {"text": "staging is down"}, relevance=2)
    assert (events.count(), fields(events.recent(1), "id count")) == (3, [(4, 3)])
    assert fields(Events(journal).recent(types="ci"), "state severity superseded") == [("open", "error", False)]
    events.ingest("ci", {"suite": "billing", "failed": 0})
    assert fields(events.recent(types="ci"), "state superseded") == [("resolved", False), ("open", True)]


@pytest.mark.parametrize("words", ["list", "pending", "approve backups", "verify refunds", "lake decay", "index"])
def test_a_newer_store_is_refused_and_left_as_it_is(old, words):
    old.facts.list()
    configure(old.root, "format: 3\nshards: 4")
    refs = git(old.root, "for-each-ref")
    said = Cli(old.root)(*words.split(), code=1).stderr
    assert "this store has format 3" in said
    assert "Upgrade Knowledge Lake" in said
    assert git(old.root, "for-each-ref") == refs


def test_a_newer_journal_is_refused_and_left_as_it_is(journal):
    with closing(sqlite3.connect(journal)) as db:
        db.execute(f"PRAGMA application_id = {int.from_bytes(b'KLE3')}")
    before = journal.read_bytes()
    with pytest.raises(KnowledgeError, match=r"format 3.*Upgrade Knowledge Lake"):
        Events(journal).ingest("ci", "passed")
    assert journal.read_bytes() == before
