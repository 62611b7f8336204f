"""Personal and team stores read together, and disputes."""

import pytest

from knowledge_lake import Knowledge
from knowledge_lake.errors import NotFound
from tests.support import Cli, commit, configure, fact_file, git, ids

MINE = "I deploy billing from my zeppelin laptop."
OURS = "The payments team deploys billing on Tuesdays."
ASK = "who deploys billing?"


@pytest.fixture
def here(store, tmp_path, monkeypatch):
    """The command line of someone who has a personal store, and whose current folder is the team's."""
    Cli()("init", tmp_path / "mine", "--personal")
    monkeypatch.chdir(store.root)
    return Cli()


def test_a_personal_fact_is_recalled_with_its_origin_and_never_leaves_its_store(here, store, tmp_path):
    assert "in mine" in here("add", MINE, "--topic", "billing", "--personal", "--check", "{path: none}").output
    assert "in team" in here("add", OURS, "--topic", "billing").output
    lines = sorted(here("recall", ASK).output.splitlines())
    assert [line.rpartition("from ")[2] for line in lines] == ["mine)", "team)"]
    assert "from mine" in store.bundle(query=ASK).text
    proposal = here.json("propose", MINE.replace("I deploy", "Nobody deploys").replace("zeppelin ", ""), "--topic", "x")
    here("bundle", "session", "--query", ASK, "--into", "AGENTS.md")
    shared = [here("report", proposal["id"]).output, (store.root / "AGENTS.md").read_text(), here("sweep").output]
    shared += [here("export").output, git(store.root, "log", "--all", "--patch")]
    assert OURS in shared[1]
    assert not [text for text in shared if "zeppelin" in text]
    assert Knowledge.open(tmp_path / "mine").proposals.pending() == []
    assert ids(Knowledge.open(store.root, layers=False).facts.list()) == [store.facts.list()[1].id]


def test_a_personal_store_inside_a_team_checkout_is_a_repository_of_its_own(store):
    Cli()("init", store.root / "mine", "--personal")
    Cli()("add", MINE, "--topic", "billing", "--personal")
    assert "zeppelin" not in git(store.root, "log", "--all", "--patch")


def test_a_personal_fact_does_not_hide_a_team_fact_with_its_id(here, store):
    here("add", MINE, "--topic", "billing", "--id", "deploys", "--personal")
    here("add", OURS, "--topic", "billing", "--id", "deploys")
    for found in (store.facts.recall(ASK), store.facts.list()):
        assert {fact.origin: fact.body for fact in found} == {"mine": MINE, "team": OURS}
    fact = store.facts.get("deploys")
    assert (fact.body, fact.marks) == (OURS, ["mine:deploys has the same id"])
    assert store.facts.get("mine:deploys").body == MINE
    assert len(store.facts.history("mine:deploys")) == 1
    with pytest.raises(NotFound, match="Use one of: team, mine"):
        store.facts.get("theirs:deploys")


def test_a_fact_that_two_stores_share_is_served_once(here, store):
    for role in ((), ("--personal",)):
        here("add", OURS, "--topic", "billing", *role)
    assert [fact.origin for fact in store.facts.list()] == ["team"]


def test_a_write_never_reaches_a_layer(here, store):
    here("add", MINE, "--topic", "billing", "--id", "laptop", "--personal")
    here("invalidate", "laptop", "--reason", "Sold.", code=1)
    assert ids(store.facts.list()) == ["laptop"]
    here("invalidate", "laptop", "--reason", "Sold.", "--personal")
    assert store.facts.list() == []


def test_layers_with_one_name_are_told_apart_and_an_absent_one_is_skipped(store, tmp_path):
    for name in ("api", "web"):
        Knowledge.init(tmp_path / name / "memory").facts.add(f"The {name} team deploys billing.", topic="billing")
    configure(store.root, "layers: [../api/memory, ../web/memory, ../security]")
    assert {fact.origin for fact in store.facts.recall(ASK)} == {"api/memory", "web/memory"}
    assert store.facts.topics() == [("billing", 2)]
    assert "security is not there" in Cli(store.root)("status").output


@pytest.fixture
def disputed(store):
    store.facts.add("Flaky tests are retried twice.", topic="ci", id="retry", holder="web")
    store.facts.add("A red build is never rerun.", topic="builds", id="never", holder="platform", disputes="retry")
    return store


def test_whoever_gets_one_side_of_a_dispute_gets_both_attributed(disputed):
    for limit in (1, 5):
        assert [fact.line() for fact in disputed.facts.recall("are flaky tests retried?", limit=limit)] == [
            "[retry] Flaky tests are retried twice. (held by web; disputed by never)",
            "[never] A red build is never rerun. (held by platform; disputed by retry)",
        ]
    assert ids(disputed.facts.search("flaky tests", topic="ci")) == ["retry", "never"]


def test_no_limit_cuts_a_dispute(disputed):
    disputed.facts.add("Quarantine comes first.", topic="qa", id="third", holder="quality", disputes="never")
    for number in range(4):
        commit(disputed.root, fact_file(f"f{number}", f"Flaky tests are retried nightly in zone {number}."))
    for limit in range(1, 9):
        found = ids(disputed.facts.search("flaky tests retried nightly", limit=limit))
        assert len(found) <= limit
        assert len({"retry", "never", "third"} & {*found}) == (3 if limit >= 7 else 0)


def test_a_dispute_ends_when_one_side_is_invalidated(disputed):
    disputed.facts.invalidate("never", reason="Platform agreed to retries.")
    assert [fact.marks for fact in disputed.facts.recall("are flaky tests retried?")] == [[]]
