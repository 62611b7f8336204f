"""Nothing is posted twice, whatever fails and whoever else is running."""

import subprocess
import sys

import pytest

from knowledge_lake import KnowledgeError, Overtaken
from tests.support import TOKEN, git

TEXT = "Grafana adds alert previews, we hear.\n\nhttps://example.com/grafana-adds-alert-previews"
SENDS = {"bluesky": "createRecord", "x": "tweets"}


def start(knowledge):
    return subprocess.Popen([sys.executable, "-m", "poster", "--store", knowledge.root], stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("channel", SENDS)
def test_a_runner_that_is_killed_while_sending_is_not_repeated(
    channel, services, hub, runner, post, later, monkeypatch
):
    monkeypatch.setenv("POSTER_CHANNEL", channel)
    post(on=runner())
    hub.squash(1)
    services.faults[SENDS[channel]] = [lambda: process.kill() or "lost"]
    process = start(runner())
    assert process.wait() == -9
    fresh = runner("--single-branch")
    assert "another runner is sending it" in post(on=fresh)
    later(hours=1)
    assert ("may or may not" if channel == "x" else "published") in post(on=fresh, code=int(channel == "x"))
    assert services.posts(channel) == [TEXT]


def test_runners_that_start_together_post_once(services, hub, runner, post, monkeypatch):
    monkeypatch.setenv("POSTER_CHANNEL", "x")
    post(on=runner())
    hub.squash(1)
    statuses = [process.wait() for process in [start(clone) for clone in (runner(), runner())]]
    assert (services.tweets, statuses) == ([TEXT], [0, 0])


@pytest.mark.parametrize(
    ("fault", "answer", "posts", "status"),
    [
        ("slow", "posted", 1, "published"),
        (503, "retry", 1, "published"),
        ((201, "<html>"), "drop", 0, "rejected"),
        ((403, {"detail": "You are not allowed to create a Tweet with duplicate content."}), "drop", 0, "rejected"),
    ],
)
def test_a_person_is_asked_until_they_answer(fault, answer, posts, status, services, store, post, approved, later):
    name = approved("x")
    assert "not in doubt" in post("resolve", name, "retry", code=1)
    services.faults["tweets"] = [fault]
    for _ in range(2):
        assert f"resolve {name} posted" in post("--timeout", "1", code=1)
        later(days=1)
    post("resolve", name, answer)
    post()
    assert (len(services.tweets), store.lake.drafts()[0].status) == (posts, status)


def test_a_request_that_bluesky_takes_late_is_not_doubled(services, store, post, approved, later):
    approved("bluesky")
    services.faults = {"createRecord": ["lost"], "getRecord": [(400, {"error": "RecordNotFound"})]}
    assert "the next run tries again" in post(code=1)
    later(hours=1)
    post()
    assert (services.posts("bluesky"), store.lake.drafts()[0].status) == ([TEXT], "published")


def test_nothing_is_sent_if_the_intent_cannot_be_pushed(services, hub, runner, post):
    post(on=(knowledge := runner()))
    hub.squash(1)
    (hub.bare / "hooks/update").write_text('#!/bin/sh\ncase "$1" in */intents/*) exit 1;; esac\n')
    assert "push failed" in post(on=knowledge, code=1)
    assert services.records == {}


def test_one_article_in_two_feeds_is_drafted_once(services, store, post):
    link = "https://example.com/previews"
    services.items = [{"title": f"Grafana {word}", "link": link, "guid": word} for word in ("previews", "alerts")]
    post()
    assert "nothing fresh" in post()
    assert len(store.lake.drafts()) == 1


@pytest.mark.parametrize("shared", [True, False])
def test_only_one_of_two_equal_steps_is_taken(shared, store, clones):
    one, two = clones(2) if shared else (store, store)
    one.intents.start("job", "ready", owner="ops")
    with pytest.raises(Overtaken):
        two.intents.start("job", "ready", owner="ops")
    mine, theirs = one.intents.all()["job"], two.intents.all()["job"]
    taken = two.intents.advance(theirs, "running", host="a")
    with pytest.raises(Overtaken):
        one.intents.advance(mine, "running", host="a")
    assert one.intents.all() == {"job": taken}
    assert taken.details == {"owner": "ops", "host": "a"}


def test_intents_from_before_there_was_a_remote_still_count(store, tmp_path):
    store.intents.start("job", "ready")
    git(tmp_path, "init", "--quiet", "--bare", "new.git")
    git(store.root, "remote", "add", "origin", tmp_path / "new.git")
    git(store.root, "config", "fetch.prune", "true")
    done = store.intents.advance(store.intents.all()["job"], "done")
    assert git(tmp_path / "new.git", "rev-parse", "refs/knowledge/intents/job") == done.commit


def test_an_intent_refuses_secrets_and_bad_names(store):
    with pytest.raises(KnowledgeError, match="holds a secret"):
        store.intents.start("job", "ready", note=TOKEN)
    with pytest.raises(KnowledgeError, match="cannot name"):
        store.intents.start("../job", "ready")
    assert store.intents.all() == {}


def test_a_runner_that_dies_after_posting_leaves_the_lake_to_the_next(services, hub, runner, post):
    post(on=runner())
    hub.squash(1)
    (hook := hub.bare / "hooks/update").write_text('#!/bin/sh\ntest "$1" != refs/heads/knowledge-lake\n')
    post(on=runner(), code=1)
    hook.unlink()
    post(on=(shallow := runner("--depth=1")))
    assert (services.posts("bluesky"), shallow.lake.posts()[0].status) == ([TEXT], "published")
