"""Two users and a protected trunk on a real Gitea."""

import re
import subprocess
import time
from typing import NamedTuple

import pytest

from knowledge_lake import Knowledge, KnowledgeError
from knowledge_lake.review.forges.gitea import Gitea
from tests.services.gitea import running
from tests.support import Cli, commit, configure, fact_file, git, ids

LOGS = "Logs are kept 90 days."


class Team(NamedTuple):
    author: Knowledge
    reviewer: Knowledge
    repo: str

    def api(self, gitea, method, path, **body):
        return gitea.call("reviewer", method, f"/repos/{self.repo}{path}", **body)


@pytest.fixture(scope="module")
def gitea():
    with running("author", "reviewer") as server:
        yield server


@pytest.fixture
def team(gitea, store, tmp_path):
    """The forge is not named in the settings, and each user's token is in a credential helper."""
    repo = gitea.call("reviewer", "POST", "/user/repos", name=tmp_path.name, private=True)["full_name"]
    configure(store.root, "protected: true")
    clones = []
    for user in ("reviewer", "author"):
        helper = f"credential.helper=!f() {{ echo username={user}; echo password={gitea.tokens[user]}; }}; f"
        if not clones:
            git(store.root, "-c", helper, "push", "--quiet", f"{gitea.url}/{repo}.git", "main")
            gitea.call(user, "PUT", f"/repos/{repo}/collaborators/author", permission="write")
            gitea.call(user, "POST", f"/repos/{repo}/branch_protections", rule_name="main", required_approvals=1)
            while gitea.call(user, "GET", f"/repos/{repo}")["empty"]:  # Until then it answers 404 about pull requests.
                time.sleep(0.1)
        git(tmp_path, "clone", "--quiet", "-c", helper, f"{gitea.url}/{repo}.git", user)
        clones.insert(0, Knowledge.open(tmp_path / user))
    return Team(*clones, repo)


def test_a_fact_is_proposed_merged_and_recalled_in_the_other_clone(gitea, team):
    author, reviewer = Cli(team.author.root), Cli(team.reviewer.root)
    proposal = author.json("propose", LOGS, "--topic", "logs", "--evidence", "infra/logs.tf")
    assert proposal["where"] == f"{gitea.url}/{team.repo}/pulls/1"
    assert "approvals" in author("approve", proposal["id"], code=1).stderr
    assert proposal["where"] in reviewer("pending").stdout
    reviewer("approve", proposal["id"])
    assert author.json("recall", "how many days are logs kept?") == []
    author("sync")
    assert ids(author.json("recall", "how many days are logs kept?")) == [proposal["id"]]
    assert author.json("pending") == reviewer.json("pending") == []
    assert [branch["name"] for branch in team.api(gitea, "GET", "/branches")] == ["main"]


def test_merging_and_closing_on_the_forge_count_after_a_sync(gitea, team):
    added = team.author.facts.add("Deploys are frozen on Fridays.", topic="deploys")
    closed = team.author.proposals.propose(LOGS, topic="logs")
    team.author.lake.prefer("block", "crypto")
    assert (added.status, team.author.facts.list()) == ("proposed", [])
    team.api(gitea, "POST", "/pulls/1/reviews", event="APPROVED")
    team.api(gitea, "POST", "/pulls/1/merge", Do="squash", delete_branch_after_merge=True)
    team.api(gitea, "POST", "/issues/2/comments", body="Only in staging.")
    team.api(gitea, "PATCH", "/pulls/2", state="closed")
    team.api(gitea, "DELETE", f"/branches/{closed.branch}")
    for clone in (team.reviewer, team.author):
        clone.sync()
        assert ids(clone.facts.list()) == [added.id]
        assert [each.number for each in clone.proposals.pending()] == [3]
        with pytest.raises(KnowledgeError, match="rejected: Only in staging"):
            clone.proposals.propose(LOGS, topic="logs")
    assert team.author.facts.invalidate(added.id, reason="Lifted.").proposal.endswith("/pulls/4")


def test_a_rejection_closes_the_pull_request(gitea, team):
    proposal = team.author.proposals.propose(LOGS, topic="logs")
    assert team.reviewer.proposals.reject(proposal.id, reason="Only in staging.").note is None
    assert team.api(gitea, "GET", "/pulls/1")["state"] == "closed"
    team.author.sync()
    assert team.author.proposals.verdict(proposal.id).reason == "Only in staging."


def test_nothing_is_lost_while_the_forge_is_down(gitea, team):
    gitea.stop()
    try:
        assert "Queued" in team.author.proposals.propose(LOGS, topic="logs").note
        team.author.facts.add("Deploys are frozen on Fridays.", topic="deploys")
        Cli(team.author.root)("sync", code=1)
        assert len(Cli(team.author.root).json("pending")) == 2
    finally:
        gitea.start()
    team.author.sync()
    assert team.author.sync().notes == ()
    assert team.api(gitea, "GET", "")["open_pr_counter"] == 2


def test_only_the_commit_that_was_shown_is_merged(gitea, team):
    proposal = team.author.proposals.propose(LOGS, topic="logs")
    Cli(team.reviewer.root)("pending")
    git(team.author.root, "fetch", "--quiet")
    git(team.author.root, "switch", "--quiet", proposal.branch)
    commit(team.author.root, fact_file("unseen", "Nobody read this"))
    git(team.author.root, "push", "--quiet")
    assert "changed since it was shown" in Cli(team.reviewer.root)("approve", proposal.id, code=1).stderr
    # Even if the push comes after every check of ours, the forge itself refuses.
    team.api(gitea, "POST", "/pulls/1/reviews", event="APPROVED")
    forge = Gitea(f"{gitea.url}/api/v1", team.repo, "main", gitea.tokens["reviewer"])
    with pytest.raises(KnowledgeError, match=r"409|try again"):
        forge._merge(1, proposal.commit, {})
    assert not team.api(gitea, "GET", "/pulls/1")["merged"]


def test_a_reviewers_edit_is_pushed_and_merged(gitea, team):
    proposal = team.author.proposals.propose(LOGS, topic="logs")
    team.reviewer.proposals.amend(proposal.id, {proposal.id: {"body": "Logs are kept 60 days."}})
    team.reviewer.proposals.approve(proposal.id)
    team.author.sync()
    assert ids(team.author.facts.list()) == ["logs-are-kept-60-days"]
    assert team.author.proposals.verdict(proposal.id).status == "approved"


def test_the_forge_renders_a_claim_as_text(gitea, team):
    team.author.proposals.propose("# <script>x</script> {{ x }} @reviewer closes #1 `a`", topic="ops", id="hostile")
    pull = team.api(gitea, "GET", "/pulls/1")
    forge = Gitea(f"{gitea.url}/api/v1", team.repo, "main", gitea.tokens["reviewer"])
    html = forge._http.post(
        f"{gitea.url}/api/v1/markdown", json={"Text": pull["body"], "Mode": "comment", "Context": f"/{team.repo}"}
    ).text
    assert "@reviewer closes #1" in html
    assert not re.search("<script|<h1|<a ", html)
    assert "@reviewer" not in pull["title"]


def test_pull_requests_that_each_add_a_feed_all_merge(gitea, team):
    feeds = [f"{name}.xml" for name in ("one", "two", "three")]
    for feed in feeds:
        team.author.lake.follow(feed)
    team.reviewer.sync()
    first, second, _ = sorted(team.reviewer.proposals.pending(), key=lambda each: each.number)
    team.reviewer.proposals.approve(first.id)
    team.reviewer.proposals.approve(second.id)
    assert any("Merged the trunk into" in note for note in team.author.sync().notes)
    assert not any("Merged the trunk into" in note for note in team.author.sync().notes)
    deadline = time.monotonic() + 30
    while not team.api(gitea, "GET", "/pulls/3")["mergeable"]:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    team.api(gitea, "POST", "/pulls/3/reviews", event="APPROVED")
    team.api(gitea, "POST", "/pulls/3/merge", Do="squash")
    team.author.sync()
    assert [source.url for source in team.author.lake.sources()] == feeds
    assert team.author.proposals.pending() == []


def test_a_clone_over_ssh_opens_and_merges_pull_requests(gitea, store, home, tmp_path, monkeypatch):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    gitea.call("reviewer", "POST", "/user/keys", title="laptop", key=(home / "key.pub").read_text())
    repo = gitea.call("reviewer", "POST", "/user/repos", name=tmp_path.name, private=True)["full_name"]
    options = f"-o StrictHostKeyChecking=accept-new -o UserKnownHostsFile={home}/hosts -o IdentitiesOnly=yes"
    git(store.root, "config", "core.sshCommand", f"ssh -F none -i {home}/key {options}")
    git(store.root, "remote", "add", "origin", f"ssh://git@127.0.0.1:{gitea.ssh_port}/{repo}.git")
    configure(store.root, f"forge: {{url: '{gitea.url}'}}")
    monkeypatch.setenv("GITEA_TOKEN", gitea.tokens["reviewer"])
    assert store.sync().pushed == 2
    while gitea.call("reviewer", "GET", f"/repos/{repo}")["empty"]:
        time.sleep(0.1)
    proposal = store.proposals.propose(LOGS, topic="logs")
    assert proposal.where == f"{gitea.url}/{repo}/pulls/1"
    store.proposals.approve(proposal.id)
    assert gitea.call("reviewer", "GET", f"/repos/{repo}/pulls/1")["merged"]
    assert ids(store.facts.list()) == [proposal.id]
