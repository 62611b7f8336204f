"""Only what a person approved goes out, and only as they saw it."""

import pytest

from tests.poster.fakes import CREDENTIALS
from tests.support import commit, git

DISCORD = ("--discord-channel", "7", "--approver", "500", "--approver", "501")


@pytest.fixture
def edited(store, drafted):
    """Approves a draft after a reviewer has rewritten its file."""

    def edit(content):
        drafted()
        (proposal,) = store.proposals.pending()
        git(store.root, "switch", "--quiet", proposal.branch)
        commit(store.root, {proposal.files[0]: content})
        git(store.root, "switch", "--quiet", "main")
        store.proposals.approve(proposal.id)
        return proposal

    return edit


def test_the_reviewers_wording_is_published_and_its_names_are_remembered(services, store, post, edited):
    edited("channel: Bluesky\r\ntext: |\r\n  Café ☕ runs on Kubernetes: https://example.com/a_(b).\r\n")
    post()
    (record,) = services.records.values()
    assert record["text"] == store.lake.posts()[0].text == "Café ☕ runs on Kubernetes: https://example.com/a_(b)."
    (facet,) = record["facets"]
    linked = record["text"].encode()[facet["index"]["byteStart"] : facet["index"]["byteEnd"]].decode()
    assert linked == facet["features"][0]["uri"] == "https://example.com/a_(b)"
    assert "Kubernetes" in store.lake.posts()[0].entities
    assert "Kubernetes" not in [entity.name for entity in store.lake.entities()]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("channel: bluesky\ntext: Buy crypto", "blocked term"),
        (f"channel: bluesky\ntext: {'ab ' * 101}", "2 characters too long"),
        ("channel: x\ntext: Hello", "approved for x"),
    ],
)
def test_approval_does_not_lift_the_checks(content, reason, services, store, post, edited):
    edited(content)
    store.lake.prefer("block", "crypto")
    post()
    assert reason in store.lake.drafts()[0].reason
    assert services.records == {}


def test_without_credentials_it_prints_and_a_revert_withdraws(services, store, post, edited, monkeypatch):
    proposal = edited("channel: bluesky\ntext: '::error::Hello'")
    with monkeypatch.context() as without:
        without.delenv("BLUESKY_HANDLE")
        assert "BLUESKY_HANDLE is missing" in post(code=1)
        without.delenv("BLUESKY_APP_PASSWORD")
        assert "this would be posted:\n  | ::error::Hello" in post()
    commit(store.root, {proposal.files[0]: None})
    assert "withdrawn after approval" in post()
    assert services.records == {}


def test_an_approval_in_the_unreviewed_log_counts_for_nothing(services, store, post, drafted):
    drafted()
    store.lake.outcome("approved", draft=store.lake.drafts()[0].draft, text="Nobody saw this.")
    assert "still waits" in post()
    assert services.records == {}


def test_a_pull_request_that_failed_to_open_is_opened_by_the_next_runner(hub, runner, post):
    hub.faults["POST /pulls"] = [(422, {})]
    post(on=runner(), code=1)
    assert hub.pulls == []
    assert "pull/1" in post(on=runner())
    assert len(hub.pulls) == 1


def test_deleting_the_branch_rejects_a_draft(clones, post, tmp_path):
    (one,) = clones(1)
    post(on=one)
    git(tmp_path / "remote.git", "branch", "-D", one.proposals.pending()[0].branch)
    assert "rejected: its branch was deleted" in post(on=one)


def test_dropping_a_draft_closes_its_pull_request(hub, runner, post):
    post(on=(knowledge := runner()))
    post("resolve", knowledge.lake.drafts()[0].draft, "drop", on=knowledge)
    assert ([pull["state"] for pull in hub.pulls], knowledge.proposals.pending()) == (["closed"], [])


def test_only_a_listed_approvers_reaction_counts_however_many_there_are(services, store, post):
    services.faults["messages"] = ["limited"]
    post(*DISCORD)
    services.react(1, "✅", *range(1, 250))
    services.react(1, "❌", 3)
    assert "still waits" in post(*DISCORD)
    services.react(1, "✅", 500)
    assert "left alone" in post()
    post(*DISCORD)
    (text,) = services.posts("bluesky")
    assert f"```\n{text}\n```" in services.messages["1"]["content"]
    assert services.messages["1"]["allowed_mentions"] == {"parse": []}
    assert store.proposals.pending() == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda services, _: services.react(1, "📢", 501, kind=1), "too promotional"),
        (lambda services, _: services.messages.update({"1": None}), "its message was deleted"),
        (lambda services, _: services.messages["1"].update(edited_timestamp="2026-06-10"), "its text changed"),
        (lambda _, lake: lake.outcome("approved", draft=lake.drafts()[0].draft, text="Other"), "its text changed"),
    ],
)
def test_an_approval_in_discord_is_void_if(change, reason, services, store, post, drafted, later):
    drafted(*DISCORD)
    services.react(1, "✅", 500)
    change(services, store.lake)
    later(hours=1)
    post(*DISCORD)
    assert store.lake.drafts()[0].reason.startswith(reason)
    assert services.records == {}


def test_a_doubt_is_raised_in_discord_once(services, post):
    post("--channel", "x", *DISCORD)
    services.react(1, "✅", 500)
    services.faults["tweets"] = ["lost"]
    for _ in range(2):
        post("--channel", "x", *DISCORD, code=1)
    assert ["may or may not" in message["content"] for message in services.messages.values()] == [False, True]


def test_a_credential_that_a_service_quotes_back_is_hidden(post, edited, monkeypatch):
    edited("channel: bluesky\ntext: Hello")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", f"{CREDENTIALS['BLUESKY_APP_PASSWORD']}-old")
    assert "Invalid: [hidden]" in post(code=1)


def test_a_draft_that_could_not_be_sent_for_a_week_is_not_sent(services, post, approved, later, monkeypatch):
    approved("bluesky")
    with monkeypatch.context() as without:
        without.delenv("BLUESKY_HANDLE")
        without.delenv("BLUESKY_APP_PASSWORD")
        assert "this would be posted" in post()
    later(days=8)
    assert "not sent within 7 days" in post()
    assert not services.records
