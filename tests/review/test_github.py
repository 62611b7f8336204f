"""Proposals as pull requests, against a stand-in for GitHub."""

import pytest

from knowledge_lake import KnowledgeError
from knowledge_lake.review.forges.address import address_of, variables
from knowledge_lake.store.changes import Change
from tests.review.github import SECRET, GitHub
from tests.support import Cli, commit, configure, fact_file, git, ids

LOGS = "Logs are kept 90 days."


@pytest.fixture
def hub(store, tmp_path, monkeypatch):
    configure(store.root, "protected: true\nforge: {kind: github}")
    git(tmp_path, "clone", "--quiet", "--bare", store.root, "hub.git")
    monkeypatch.setenv("GITHUB_TOKEN", SECRET)
    with GitHub(tmp_path / "hub.git") as server:
        yield server
        server.shutdown()


def test_a_proposal_is_a_pull_request_that_another_clone_merges(hub, clone):
    one, two = clone("one"), clone("two")
    proposal = one.proposals.propose(LOGS, topic="logs", evidence="infra/logs.tf")
    assert proposal.where == hub.pulls[0]["html_url"]
    assert "infra/logs.tf" in hub.pulls[0]["body"]
    Cli(two.root)("approve", "1")
    assert ids(two.facts.list()) == [proposal.id]
    assert git(hub.bare, "branch", "--list", "proposal/*") == ""
    assert one.sync().notes == (f"{proposal.id} was approved: {proposal.where}",)
    assert one.proposals.verdict(proposal.id).status == "approved"


def test_closed_pull_requests_on_every_page_are_rejections_in_a_new_clone(hub, clone):
    one = clone("one")
    for number in (1, 2, 3):
        one.proposals.queue(
            Change("Add", {p: t.encode() for p, t in fact_file(f"f{number}", f"Claim {number}").items()})
        )
    one.sync()
    for number in (1, 2, 3):
        hub.close(number, "Not true.")
        git(hub.bare, "branch", "-D", hub.pulls[number - 1]["head"]["ref"])
    two = clone("two")
    with pytest.raises(KnowledgeError, match=r"rejected: Not true\."):
        two.proposals.propose("Claim 1", topic="ops")
    assert len(two.proposals.known_among(["Claim 1", "Claim 2", "Claim 3"])) == 3


@pytest.mark.parametrize("fault", [(502, {}), (0, {}), (403, {"retry-after": "3600"})], ids=["down", "lost", "limit"])
def test_a_pull_request_that_fails_to_open_is_opened_once_by_sync(hub, clone, fault):
    one = clone("one")
    hub.faults["POST /pulls"] = [fault]
    proposal = one.proposals.propose(LOGS, topic="logs")
    assert "Queued" in proposal.note
    assert SECRET not in proposal.note
    one.sync()
    one.sync()
    assert len(hub.pulls) == 1
    assert [each.number for each in one.proposals.pending()] == [1]


def test_a_short_rate_limit_is_waited_out(hub, clone):
    hub.faults["POST /pulls"] = [(429, {"retry-after": "0"})]
    assert clone("one").proposals.propose(LOGS, topic="logs").number == 1


def test_without_a_token_the_branch_is_pushed_and_the_pull_request_waits(hub, clone, monkeypatch):
    one = clone("one")
    with monkeypatch.context() as without:
        without.delenv("GITHUB_TOKEN")
        assert "Set GITHUB_TOKEN" in one.proposals.propose(LOGS, topic="logs").note
    assert git(hub.bare, "branch", "--list", "proposal/*")
    git(one.root, "config", "credential.helper", f"!f() {{ echo username=x; echo password={SECRET}; }}; f")
    monkeypatch.delenv("GITHUB_TOKEN")
    one.sync()
    assert len(hub.pulls) == 1


def test_a_rejection_made_while_the_forge_is_down_closes_the_pull_request_later(hub, clone):
    one = clone("one")
    proposal = one.proposals.propose(LOGS, topic="logs")
    hub.faults["GET /pulls"] = [(503, {})]
    assert "Queued" in one.proposals.reject(proposal.id, reason="Ask @team, see #1").note
    assert one.proposals.pending() == []
    one.sync()
    assert hub.pulls[0]["state"] == "closed"
    assert [each["body"] for each in hub.comments[1]] == ["Rejected: ` Ask @team, see #1 `"]


def test_pull_requests_written_by_hand_are_pending_if_they_touch_knowledge(hub, clone):
    one, two = clone("one"), clone("two")
    for branch, files in (("facts", fact_file("by-hand", "Typed by hand")), ("code", {"app.py": "pass\n"})):
        git(one.root, "switch", "--quiet", "-c", branch, "main")
        commit(one.root, files)
        git(one.root, "push", "--quiet", "origin", branch)
        hub.open(branch)
    assert ids(Cli(two.root).json("pending")) == ["pr-1"]
    two.proposals.approve("pr-1")
    assert ids(two.facts.list()) == ["by-hand"]
    assert git(hub.bare, "branch", "--list", "facts")


def test_a_large_batch_is_one_pull_request_with_a_body_that_fits(hub, clone):
    files = {p: t.encode() for n in range(60) for p, t in fact_file(f"f{n}", f"w{n}x " * 300).items()}
    assert clone("one").proposals.submit("Import @team's notes, fixes #1", files, "notes").number == 1
    assert "did not fit" in hub.pulls[0]["body"]
    assert not {"@team's", "#1"} & set(hub.pulls[0]["title"].split())


@pytest.mark.parametrize(
    ("remote", "api"),
    [
        ("git@github.com:acme/memory.git", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/acme/memory", "https://api.github.com"),
        ("https://user:password@github.com/acme/memory.git/", "https://api.github.com"),
        ("https://git.example.com:8443/forge/acme/memory.git", "https://git.example.com:8443/forge/api/v3"),
    ],
)
def test_the_forge_is_read_from_the_remote(remote, api):
    assert (address_of(remote).api("github"), address_of(remote).repository) == (api, "acme/memory")


@pytest.mark.parametrize("remote", ["/srv/acme/memory.git", "../memory", "file:///srv/acme/memory.git", "host:memory"])
def test_a_path_has_no_forge(remote):
    assert address_of(remote) is None


def test_settings_cannot_send_a_token_to_another_host():
    for home in ("https://elsewhere.example", "http://git.example.com"):
        with pytest.raises(KnowledgeError, match="gets no token"):
            address_of("git@git.example.com:acme/memory.git", home)
    assert address_of("git@git.example.com:acme/memory.git", "https://git.example.com:3000").home.endswith(":3000")
    assert variables("github", "elsewhere.example") == ["KNOWLEDGE_FORGE_TOKEN"]


def test_rejecting_a_proposal_that_was_edited_here_closes_its_pull_request(hub, clone):
    one = clone("one")
    proposal = one.proposals.propose(LOGS, topic="logs")
    one.proposals.amend(proposal.id, {proposal.id: {"body": "Logs are kept 60 days."}})
    one.proposals.reject(proposal.id, reason="Neither is true.")
    assert (hub.pulls[0]["state"], one.proposals.pending()) == ("closed", [])


def test_a_branch_whose_clone_is_gone_gets_its_pull_request_from_any_other(hub, clone):
    hub.faults["POST /pulls"] = [(502, {})]
    proposal = clone("runner").proposals.propose(LOGS, topic="logs")
    other = clone("other")
    assert other.sync().notes == (f"{proposal.id}: {hub.pulls[0]['html_url']}",)
    assert (other.sync().notes, len(hub.pulls)) == ((), 1)


def test_a_merge_that_the_forge_refuses_names_the_pull_request(hub, clone):
    one = clone("one")
    proposal = one.proposals.propose(LOGS, topic="logs")
    hub.faults["PUT /pulls/1/merge"] = [(405, {})]
    assert proposal.where in Cli(one.root)("approve", proposal.id, code=1).stderr


def test_a_pull_request_that_caught_up_keeps_its_author_and_a_queued_rejection(hub, clone, monkeypatch):
    one, two, nightly = clone("one"), clone("two"), clone("nightly")
    for feed in ("one.xml", "two.xml"):
        one.lake.follow(feed)
    two.proposals.approve("1")
    hub.faults["PATCH /pulls/2"] = [(403, {})]
    assert "Queued" in two.proposals.reject("2", reason="Spam.").note
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Nightly")
    assert "Merged main into" in " ".join(nightly.sync().notes)
    assert [each.author for each in nightly.proposals.pending()] == ["Maintainer"]
    two.sync()
    nightly.sync()
    assert (hub.pulls[1]["state"], two.proposals.pending(), nightly.proposals.pending()) == ("closed", [], [])


def test_after_githubs_squash_history_asks_who_merged_once(hub, clone, monkeypatch):
    one = clone("one")
    one.proposals.propose("Logs are kept 90 days.", topic="logs", id="logs")
    hub.pulls[0]["title"] += " (#1)"
    with monkeypatch.context() as github:
        github.setenv("GIT_COMMITTER_EMAIL", "noreply@github.com")
        hub.squash(1)
    one.sync()
    for merger in ("lead", "never-asked"):
        hub.pulls[0]["merged_by"] = {"login": merger}
        assert "approved by lead" in Cli(one.root)("history", "logs").stdout
