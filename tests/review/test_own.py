"""A proposer's own proposals, and proposals that stand in each other's way."""

import json

import pytest

from knowledge_lake.errors import Invalid, KnowledgeError
from tests.support import configure, ids, write


def test_an_agent_lists_corrects_and_withdraws_only_its_own_within_its_cap(cli, store, monkeypatch):
    configure(store.root, "agents: {max_proposals: 1}")
    store.facts.add("Backups are hourly.", topic="ops")
    theirs = store.proposals.propose("Deploys need two people.", topic="ops").id
    monkeypatch.setenv("KNOWLEDGE_CONVERSATION", "one")
    first = cli.json("propose", "Logs are kpet.", "--topic", "ops", "--evidence", "logs.tf")["id"]
    assert "repeats" in cli("amend", first, json.dumps({first: {"body": "Backups are hourly."}}), code=1).stderr
    new = cli.json("amend", first, json.dumps({first: {"body": "Logs are kept."}}))
    assert (new["id"], new["facts"][0]["evidence"]) == ("logs-are-kept", ["logs.tf"])
    assert ids(cli.json("pending", "--mine")) == ["logs-are-kept"]
    assert "1 proposal a day" in cli("propose", "Another.", "--topic", "ops", code=1).stderr
    assert "not your own" in cli("amend", theirs, json.dumps({theirs: {"body": "No."}}), code=1).stderr
    monkeypatch.setenv("KNOWLEDGE_CONVERSATION", "two")
    assert "not your own" in cli("withdraw", "logs-are-kept", code=1).stderr
    monkeypatch.setenv("KNOWLEDGE_CONVERSATION", "one")
    cli("withdraw", "logs-are-kept")
    assert store.proposals.verdict("logs-are-kept").status == "withdrawn"
    cli("propose", "Logs are kept.", "--topic", "ops")


def test_a_withdrawal_reaches_other_clones_and_is_no_rejection(clones):
    one, two = clones(2)
    proposal = one.proposals.propose("Logs are kept.", topic="ops")
    two.sync()
    assert ids(two.proposals.pending()) == [proposal.id]
    corrected = one.own_proposals.correct(proposal.id, evidence="logs.tf")
    two.sync()
    assert [(fact.id, fact.evidence) for each in two.proposals.pending() for fact in each.facts] == [
        (proposal.id, ["logs.tf"])
    ]
    one.own_proposals.withdraw(corrected.id)
    two.sync()
    assert not two.proposals.pending()
    assert two.proposals.propose("Logs are kept.", topic="ops").delivered


def test_two_successors_of_one_fact_conflict_and_the_second_is_refused(store):
    store.facts.add("Logs are kept 30 days.", topic="ops", id="old")
    first = store.proposals.propose("Retention is a quarter.", topic="ops", id="first", supersedes="old")
    second = store.proposals.propose("Nothing is ever deleted.", topic="logs", id="second", supersedes="old")
    assert second.conflicts == ["first"]
    store.proposals.approve(first.id)
    with pytest.raises(Invalid, match="already been superseded by first"):
        store.proposals.approve(second.id)
    store.facts.add("Retention is a year.", topic="ops", id="third", supersedes="first")
    with pytest.raises(KnowledgeError, match="already been superseded by third"):
        store.proposals.propose("Retention is a week.", topic="ops", supersedes="old")
    store.proposals.amend(second.id, {"second": {"supersedes": ["third"]}})
    store.proposals.approve(second.id)
    assert ids(store.facts.list()) == ["second"]


@pytest.mark.parametrize("decided", ["rejected", "served"])
def test_words_decided_for_one_scope_or_place_are_new_in_another(store, tmp_path, decided):
    for place in ({"scope": "eu"}, {"paths": "web/**"}):
        text = f"Use tabs by {next(iter(place))}."
        if decided == "served":
            store.facts.add(text, topic="style", **place)
        else:
            store.proposals.reject(store.proposals.propose(text, topic="style", **place).id, reason="Not there.")
    rows = "Use tabs by scope.,eu,\nUse tabs by scope.,us,\nUse tabs by paths.,,web/**\nUse tabs by paths.,,api/**\n"
    write(tmp_path, {"facts.csv": f"body,scope,paths\n{rows}"})
    found = store.transfer.import_(tmp_path / "facts.csv", dry_run=True).facts
    assert [(fact.scope, [*fact.paths]) for fact in found] == [("us", []), (None, ["api/**"])]
    store.proposals.propose("Use tabs by scope.", topic="style", scope="us")
    with pytest.raises(KnowledgeError, match=r"rejected|repeats"):
        store.proposals.propose("Use tabs by paths.", topic="style", paths="web/**")
