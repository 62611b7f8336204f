"""The poster at each limit that its manual states, just past it and far past it."""

import shlex
import subprocess
import sys
import time

import pytest

from knowledge_lake import KnowledgeError
from poster import models, web
from poster.channels import Bluesky, X
from poster.drafting import objections
from tests.faults.child import cap_memory_and_time

MOST = 4 << 20
DISCORD = ("--discord-channel", "7", "--approver", "500")


@pytest.fixture
def ask(services):
    """Calls a service that meets these faults."""

    def call(*faults, seconds=30):
        services.faults["answer"] = list(faults)
        return web.Service("It", f"{services.url}/model", seconds).call("GET", "/answer")

    return call


def capped(store, *args):
    command = [sys.executable, "-m", "poster", "--store", store.root, *args]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap_memory_and_time, timeout=120)


def test_an_answer_is_read_up_to_its_limit(ask):
    assert ask((200, "7".ljust(MOST))) == 7
    with pytest.raises(web.Unsure, match="larger than 4 MB"):
        ask((200, "7".ljust(MOST + 1)))


def test_a_commands_output_is_read_up_to_its_limit():
    def printing(size):
        return models.command(shlex.join(["head", "-c", str(size), "/dev/zero"]), 30)("A prompt")

    assert len(printing(MOST)) == MOST
    with pytest.raises(KnowledgeError, match="more than 4 MB"):
        printing(MOST + 1)


def test_a_model_that_never_stops_is_stopped_within_the_cap(services, store):
    services.faults["completions"] = ["endless"]
    for args in ((), ("--command", "yes", "--model-url", "", "--model", "")):
        done = capped(store, *args)
        assert (done.returncode, "than 4 MB" in done.stderr) == (1, True), done.stderr
    assert len(store.lake.fresh()) == 1


@pytest.mark.parametrize(("fault", "said"), [("trickle", "too slowly"), ((200, "[" * 10**6), "cannot be read")])
def test_an_answer_that_trickles_or_is_too_deep_leaves_the_outcome_in_doubt(ask, fault, said):
    with pytest.raises(web.Unsure, match=said):
        ask(fault, seconds=0.5)


@pytest.mark.parametrize(
    ("seconds", "waits"), [("60", [60, 60]), ("60.1", []), ("1e400", []), ("nan", [0, 0]), ("soon", [5, 5])]
)
def test_a_rate_limit_of_up_to_a_minute_is_tried_three_times(ask, monkeypatch, seconds, waits):
    monkeypatch.setattr(time, "sleep", (waited := []).append)
    with pytest.raises(web.Refused, match="429"):
        ask(*[(429, {}, {"retry-after": seconds})] * 3, (200, {}))
    assert waited == waits


def test_only_the_start_of_a_long_answer_is_checked(services, store, post):
    services.write = lambda _: "Previews are here. " + "https://a.b/(" * (MOST // 14)
    post("--attempts", "1")
    assert store.lake.drafts()[0].text.startswith("Previews are here.\n\n")


@pytest.mark.parametrize(("kind", "sign", "most"), [(Bluesky, "é", 300), (X, "a", 280), (X, "語", 140)])
def test_a_post_may_fill_its_network_and_no_more(store, services, kind, sign, most):
    channel = kind(services.url, 1)
    at, *past = (objections(store, sign * size, channel, None, "d") for size in (most, most + 1, 10_000))
    assert (at, ["too long" in problem for (problem,) in past]) == ([], [True, True])


@pytest.mark.parametrize(("length", "said"), [(200, "drafted"), (201, "nothing fresh"), (1900, "nothing fresh")])
def test_an_item_whose_link_leaves_too_little_room_is_passed_over(services, post, length, said):
    services.items = [{"title": "Grafana adds previews", "link": "https://example.com/".ljust(length - 2, "a")}]
    assert said in post()


@pytest.mark.parametrize(("option", "most"), [("--attempts", 10), ("--timeout", 60), ("--model-timeout", 86_400)])
def test_an_option_is_taken_up_to_its_limit(post, option, most):
    assert "No draft has the id" in post(option, str(most), "resolve", "x", "drop", code=1)
    for value in (most + 1, 10**400):
        assert option in post(option, str(value), code=2)


def test_a_sender_has_thirty_minutes(store, post, approved, later):
    name = approved("x")
    store.intents.advance(store.intents.all()[name], "sending", text="Hello")
    later(minutes=29, seconds=59)
    assert "another runner is sending it" in post()
    later(seconds=1)
    assert "may or may not" in post(code=1)


def test_a_list_of_reactions_that_never_moves_on_is_given_up(services, post, drafted):
    drafted(*DISCORD)
    services.react(1, "✅", 3)
    services.faults["✅"] = [(200, [{"id": "3"}])] * 50
    assert "cannot be read" in post(*DISCORD, code=1)
