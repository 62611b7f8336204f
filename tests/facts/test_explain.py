"""`recall --explain`."""

import pytest


@pytest.fixture
def facts(store):
    store.facts.add("Stripe webhooks are retried for a day.", topic="billing", id="old")
    store.facts.add("Stripe webhooks are retried for three days.", topic="billing", id="new", supersedes="old")
    store.facts.add("Retry a flaky test once, then quarantine it.", topic="tests", id="flaky", paths=["tests/**"])
    return store.facts


def test_says_why_each_near_fact_came_or_did_not(facts):
    new, old, flaky = facts.explain("how long are stripe webhooks retried?")
    assert [(each.fact.id, each.given) for each in (new, old, flaky)] == [
        ("new", True),
        ("old", False),
        ("flaky", False),
    ]
    assert "“stripe”, “webhooks”" in new.why
    assert "times the evidence needed" in new.why
    assert old.why == "bears on the prompt, but is superseded"
    assert "“retried” (common here or in any project)" in flaky.why
    assert "% of the evidence needed" in flaky.why


def test_names_the_filter_that_kept_a_fact_out(facts):
    (flaky,) = facts.explain("quarantine this flaky one", path="web/a.ts")
    assert (flaky.given, flaky.why) == (False, "bears on the prompt, but is not for the path that was asked for")


def test_tells_of_a_files_facts(facts):
    (flaky,) = facts.explain(path="tests/test_a.py")
    assert flaky.given
    assert "applies to this file" in flaky.why


def test_tells_of_the_other_side_of_a_dispute(facts):
    facts.add("Nothing is sent twice.", topic="billing", id="rival", disputes="new")
    given = {each.fact.id: each.why for each in facts.explain("are stripe webhooks retried?") if each.given}
    assert given["rival"] == "a dispute comes whole, so with new"


def test_the_command_agrees_with_recall(facts, cli):
    near = cli.json("recall", "stripe webhooks are retried", "--explain")
    assert [each["fact"] for each in near if each["given"]] == cli.json("recall", "stripe webhooks are retried")
    assert cli("recall", "stripe webhooks are retried", "--explain").stdout.startswith("Given\n  [new] Stripe")
    assert "No fact shares a word" in cli("recall", "bonjour", "--explain").stderr
