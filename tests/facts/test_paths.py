"""`--path` on the commands that read."""

import pytest


@pytest.fixture
def placed(store, monkeypatch):
    store.facts.add("The Stripe client is generated.", topic="web", id="web", paths=["web/src/**"])
    store.facts.add("Stripe webhooks are verified in the gateway.", topic="api", id="api", paths=["api/**"])
    store.facts.add("Dogs are welcome in the office.", topic="office", id="anywhere")
    (store.root / "web/src").mkdir(parents=True)
    monkeypatch.chdir(store.root / "web")
    return store


@pytest.mark.parametrize("typed", ["src/a.ts", "./src/a.ts", "../web/src/a.ts", "src", "src/", ".", "{top}/web/src/a"])
def test_a_path_is_taken_from_the_top_however_it_is_typed(placed, typed):
    assert [fact.id for fact in placed.facts.list(path=typed.format(top=placed.root))] == ["anywhere", "web"]


def test_the_top_has_every_fact(placed):
    assert len(placed.facts.list(path="..")) == 3


def test_outside_any_checkout_a_path_is_read_as_from_the_top(placed, monkeypatch):
    monkeypatch.chdir(placed.root.parent)
    assert [fact.id for fact in placed.facts.list(path="api/main.py")] == ["api", "anywhere"]


@pytest.mark.parametrize("command", [["list"], ["search", "stripe"], ["recall", "the stripe client and webhooks"]])
def test_commands_leave_out_what_applies_elsewhere(placed, cli, command):
    shown = cli(*command, "--path", str(placed.root / "web/src/a.ts")).stdout
    assert "[web]" in shown
    assert "[api]" not in shown


def test_recall_of_a_file_alone_gives_what_reading_it_brings(placed, cli):
    (placed.root / "web/src/a.ts").write_text("export const a = 1\n")
    assert [fact["id"] for fact in cli.json("recall", "--path", "src/a.ts")] == ["web"]
    assert [fact.id for fact in placed.facts.recall(path="src")] == ["web"]
    assert placed.facts.recall(path="src/a.ts", topic="api") == []


def test_recall_gives_the_prompts_facts_before_the_files(placed):
    assert [fact.id for fact in placed.facts.recall("are dogs welcome?", path="src/a.ts")] == ["anywhere", "web"]


def test_recall_needs_a_prompt_or_a_path(cli):
    assert "Give a prompt, or --path" in cli("recall", code=2).output
