"""Editing, moving, verifying and invalidating facts in place, several at a time."""

import pytest

from knowledge_lake.store.yaml_writer import edit
from tests.support import commit, configure, fact_file, git, ids


@pytest.fixture(autouse=True)
def facts(store):
    files = fact_file("logs", "Logs are kpet 30 days.  # Asked for by legal.", "# Ask Ana.\nsource: AGENTS.md:3\n")
    files |= fact_file("api", "The client is generated.", "paths: [web/**]\nsource: AGENTS.md.bak\n")
    files |= fact_file("gone", "Deploys are manual.", "invalidated_at: 2026-06-02\n")
    files |= fact_file("pay", "Refunds take a day.", "scope: public\n", topic="billing")
    commit(store.root, files | {"knowledge.yaml": "format: 2\nname: team\n"})


def count(store):
    return int(git(store.root, "rev-list", "--count", "main"))


def test_an_edit_keeps_comments_and_only_new_text_is_verified_today(cli, store):
    assert cli.json("edit", "logs", "--pin", "--path", "ops/**")["last_verified_at"] == "2026-06-01"
    cli("edit", "logs", "--text", "Logs are kept 30 days.", "--anywhere", "--no-pin")
    fact, text = store.facts.get("logs"), (store.root / "facts/ops/logs.yaml").read_text()
    assert (fact.body, [*fact.paths], fact.pinned) == ("Logs are kept 30 days.", [], False)
    assert str(fact.last_verified_at) == "2026-06-10"
    assert "# Ask Ana." in text
    assert "# Asked for by legal." in text
    assert "would then repeat the fact logs" in cli("edit", "api", "--text", fact.body, code=1).stderr
    assert "is invalidated" in cli("edit", "gone", "--text", "Other.", code=1).stderr
    assert "one text" in cli("edit", "--in-topic", "ops", "--text", "Other.", code=1).stderr


def test_comments_inside_a_replaced_value_go_above_it():
    old = b"paths:\n  # Why.\n  - 'a#b'  # First.\n  - c\nbody: | # Short.\n  # Text\n"
    assert edit(old, {"paths": ["d"], "body": "New"}) == b"# Why.\n# First.\npaths:\n- d\n# Short.\nbody: New\n"


def test_a_selection_takes_only_what_it_names_and_a_dry_run_writes_nothing(cli, store):
    before = count(store)
    for selection, wanted in {
        "--topic=ops": ["api", "logs"],
        "--path=web/": ["api"],
        "--source=AGENTS.md": ["logs"],
    }.items():
        assert ids(cli.json("invalidate", selection, "--reason", "No.", "--dry-run")) == wanted
    for wrong in ([], ["--topic="], ["--path= "], ["logs", "--topic=ops"]):
        cli("invalidate", *wrong, "--reason", "No.", code=2)
    cli("verify", "--topic", "absent", code=1)
    cli("verify", "logs", "gone", code=1)
    assert count(store) == before
    assert "Verified 3 facts" in cli("verify", "logs", "api", "pay", "team:logs").stdout
    assert "Nothing to verify" in cli("verify", "--topic", "ops").stdout
    assert count(store) == before + 1


@pytest.mark.parametrize(("to", "owners"), [("infra", ["@ana"]), ("billing", ["@ana", "@bo"])])
def test_a_moved_topic_keeps_its_history_owners_and_scopes(cli, store, to, owners):
    configure(
        store.root, "format: 2\nowners:\n  ops: ['@ana']  # On call.\n  billing: '@bo'\nsite: {public_scopes: public}"
    )
    before = count(store)
    assert "knowledge owners" in cli("move", "--topic", "ops", "--to", to).stderr
    assert count(store) == before + 1
    assert not (store.root / "facts/ops").exists()
    assert {fact.id: fact.scope for fact in store.facts.list(to, every=True) if fact.id != "pay"} == dict.fromkeys(
        ("api", "gone", "logs")
    )
    assert store.workspace.settings["owners"][to] == owners
    assert "ops" not in store.workspace.settings["owners"]
    assert "# On call." in (store.root / "knowledge.yaml").read_text()
    assert [each.subject for each in store.facts.history("logs")] == [f"Move 3 facts from ops to {to}", "Edit by hand"]
    assert str(store.facts.get("logs").last_verified_at) == "2026-06-01"


def test_on_a_protected_trunk_a_move_is_one_proposal_of_edits(cli, store):
    configure(store.root, "format: 2\nprotected: true")
    assert "awaits review" in cli("move", "--topic", "ops", "--to", "infra").stdout
    (proposal,) = store.proposals.pending()
    assert proposal.actions == dict.fromkeys(("api", "gone", "logs"), "edit")
    store.proposals.approve(proposal.id)
    assert ids(store.facts.list("infra")) == ["api", "logs"]


def test_a_move_merges_with_what_another_clone_did_meanwhile(clones):
    one, two = clones(2)
    two.facts.invalidate("api", reason="It is written by hand now.")
    proposal = two.proposals.propose_invalidation("logs", reason="They are not.")
    two.sync()
    one.facts.move("ops", to="infra")
    one.sync()
    assert ids(one.facts.list("infra")) == ["logs"]
    one.proposals.approve(proposal.id)
    assert (ids(one.facts.list()), one.validate()) == (["pay"], [])


def test_a_fact_itself_may_stand_for_its_id(store):
    fact = store.facts.add("Builds are cached.", topic="ci", id="builds")
    assert store.facts.edit(fact, pinned=True).pinned
    assert store.facts.verify(fact).id == "builds"
    assert store.facts.invalidate(fact, reason="No more.").status == "invalidated"
