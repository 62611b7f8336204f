"""What is written, by whom, and how long it may be."""

import ast
import shlex
import sys
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import knowledge_lake
from knowledge_lake import Performance
from poster.channels import facets
from poster.drafting import choose_template
from poster.lengths import bluesky_room, x_room
from tests.poster.fakes import CREDENTIALS
from tests.support import PROJECT

FAMILY = "👨‍👩‍👧‍👦"


@pytest.fixture
def command(monkeypatch):
    monkeypatch.delenv("POSTER_MODEL_URL")
    monkeypatch.delenv("POSTER_MODEL")
    return lambda code: ("--command", shlex.join([sys.executable, "-c", f"import os, sys; {code}"]))


def test_the_poster_uses_only_the_public_api():
    sources = [file.read_text() for file in PROJECT.glob("scripts/poster/*.py")]
    imports = [node for text in sources for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom)]
    ours = [node for node in imports if node.module.startswith("knowledge_lake")]
    assert {node.module for node in ours} == {"knowledge_lake"}
    assert {name.name for node in ours for name in node.names} <= set(knowledge_lake.__all__)
    assert not any(".workspace" in text or "import knowledge_lake" in text for text in sources)


def test_each_objection_goes_back_to_the_model(services, store, post):
    answers = [None, "word " * 80, "See https://example.com/other", CREDENTIALS["X_API_KEY"], "a\u202eb"]
    answers += ["Grafana adds alert previews!", "Cut short \ufffd"]
    answers += ['<think>Hm.</think>\n"Previews are here. https://example.com/grafana-adds-alert-previews"']
    services.write = lambda _: answers.pop(0)
    post("--attempts", "8")
    expected = ["is empty", "too long", "link of its own", "holds a credential", "control characters", "only repeats"]
    expected += ["broken"]
    assert all(words in prompt for words, prompt in zip(expected, services.prompts[1:], strict=True))
    assert store.lake.drafts()[0].text == "Previews are here.\n\nhttps://example.com/grafana-adds-alert-previews"


def test_only_the_last_attempt_is_cut_to_whole_sentences(services, store, post):
    services.write = lambda _: f'"Version 1.2 is out. Try it! It is {"very " * 60}good.'
    post()
    assert len(services.prompts) == 3
    assert store.lake.drafts()[0].text.startswith("Version 1.2 is out. Try it!\n\nhttps://")


def test_it_gives_an_item_up_after_its_attempts(services, store, post):
    store.lake.prefer("block", "synergy", channel="bluesky")
    services.write = lambda _: "What synergy!"
    assert "gave up" in post()
    assert "nothing fresh" in post()
    assert (len(services.prompts), store.proposals.pending(), store.lake.drafts()[0].text) == (3, [], None)


def test_giving_up_on_a_repeat_is_not_held_against_the_template(services, store, post):
    store.lake.outcome("published", template="old", text="Previews are here.", persona="other", channel="bluesky")
    services.write = lambda _: "Previews are here."
    assert "gave up. It nearly repeats" in post("--persona", store.lake.set_identity("guide", voice="Plain.").persona)
    assert [(row.drafts, row.rejected) for row in store.lake.performance()] == [(1, 0), (1, 0)]


def test_personas_take_turns_until_enough_drafts_wait(services, store, post, later):
    services.items = ["Grafana adds previews", "PostgreSQL vacuum explained", "Redis forks again", "Rust gets faster"]
    for persona in ("guide", "sceptic"):
        store.lake.set_identity(persona, voice=f"That of a {persona}.")
    for _ in range(3):
        post()
        later(hours=1)
    assert "no new draft, with 3 still open" in post()
    assert [draft.persona for draft in store.lake.drafts()] == ["guide", "sceptic", "guide"]
    assert "That of a sceptic." in services.prompts[1]


def test_a_command_gets_the_prompt_and_no_credential(store, post, command):
    post(*command("print('Grafana' in sys.stdin.read(), 'X_API_KEY' in os.environ)"))
    assert store.lake.drafts()[0].text.startswith("True False\n")


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "GITLAB_TOKEN", "KNOWLEDGE_FORGE_TOKEN", "KNOWLEDGE_SOURCE_TOKEN"])
def test_a_command_gets_no_token_of_the_store(store, post, command, monkeypatch, name):
    monkeypatch.setenv(name, "a-token-of-the-tests")
    post(*command(f"print('{name}' in os.environ)"))
    assert store.lake.drafts()[0].text.startswith("False\n")


def test_templates_in_a_variable_are_one_to_a_line(services, store, post, monkeypatch):
    monkeypatch.setenv("POSTER_TEMPLATE", "plain=Be very plain.\ndry=Be very dry.\n")
    post()
    assert f"Be very {store.lake.drafts()[0].template}." in services.prompts[0]


def test_a_failing_command_uses_no_item_up(store, post, command):
    assert "status 1. Out of memory" in post(*command("sys.exit('Out of memory')"), code=1)
    assert "took over 0.1 seconds" in post(*command("import time; time.sleep(60)"), "--model-timeout", "0.1", code=1)
    assert "cannot be run" in post("--command", "./absent", code=1)
    assert len(store.lake.fresh()) == 1


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["--template", "tip"], 2, "NAME=INSTRUCTION"),
        (["--command", "cat"], 2, "either --command"),
        (["--discord-channel", "7"], 1, "--approver"),
        (["--persona", "nobody"], 1, "no snapshot of nobody"),
        (["resolve", "x-1", "drop"], 1, "No draft has the id"),
    ],
)
def test_wrong_use_is_explained(args, code, words, post):
    assert words in post(*args, code=code)


def test_the_best_template_is_chosen_most_and_every_one_sometimes():
    rows = [Performance("good", approval_rate=0.8, weight=10), Performance("bad", approval_rate=0.2, weight=5)]
    luck = Random(1)
    chosen = Counter(choose_template(["bad", "good", "new"], rows, luck) for _ in range(2000))
    assert chosen["good"] > chosen["new"] > chosen["bad"] > 0


@pytest.mark.parametrize(
    ("text", "bluesky", "x"),
    [
        ("Hello", 5, 5),
        ("cafe\u0301", 4, 4),
        ("日本語", 3, 6),
        ("“a” — …", 7, 8),
        (f"{FAMILY}🇳🇴👍🏽❤️1️⃣", 5, 10),
        ("©1", 2, 2),
        (f"(https://example.com/{'a' * 50}).", 73, 26),
        ("See example.com", 15, 27),
    ],
)
def test_each_network_counts_in_its_own_way(text, bluesky, x):
    assert (300 - bluesky_room(text), 280 - x_room(text)) == (bluesky, x)


def test_bluesky_also_counts_bytes():
    assert bluesky_room(FAMILY * 120) == 0 > bluesky_room(FAMILY * 121)


@given(st.text(st.characters(codec="utf-8")), st.sampled_from(["", ".", "!)", " and 日本語"]))
def test_a_facet_covers_its_link_in_bytes(before, after):
    text = f"{before} https://example.com/é?a=1{after}"
    index = facets(text)[-1]["index"]
    assert text.encode()[index["byteStart"] : index["byteEnd"]].decode() == "https://example.com/é?a=1"
