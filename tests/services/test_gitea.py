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
    with running("author", "reviewer", "outsider") as server:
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
    html = forge._http.call(
        "POST",
        f"{gitea.url}/api/v1/markdown",
        json={"Text": pull["body"], "Mode": "comment", "Context": f"/{team.repo}"},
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
    assert any("Merged main into" in note for note in team.author.sync().notes)
    assert not any("Merged main into" in note for note in team.author.sync().notes)
    deadline = time.monotonic() + 30
    while not team.api(gitea, "GET", "/pulls/3")["mergeable"]:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    team.api(gitea, "POST", "/pulls/3/reviews", event="APPROVED")
    team.api(gitea, "POST", "/pulls/3/merge", Do="squash")
    team.author.sync()
    assert [source.url for source in team.author.lake.sources()] == feeds
    assert team.author.proposals.pending() == []


@pytest.mark.parametrize(
    "remote", ["ssh://git@127.0.0.1:{port}/{repo}.git", "git@work:{repo}.git"], ids=["url", "alias"]
)
def test_a_clone_over_ssh_opens_and_merges_pull_requests(gitea, store, home, tmp_path, monkeypatch, remote):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    gitea.call("reviewer", "POST", "/user/keys", title=tmp_path.name, key=(home / "key.pub").read_text())
    repo = gitea.call("reviewer", "POST", "/user/repos", name=tmp_path.name, private=True)["full_name"]
    options = f"-o StrictHostKeyChecking=accept-new -o UserKnownHostsFile={home}/hosts -o IdentitiesOnly=yes"
    (home / "ssh").write_text(f"Host work\nHostName 127.0.0.1\nPort {gitea.ssh_port}\n")
    git(store.root, "config", "core.sshCommand", f"ssh -F {home}/ssh -i {home}/key {options}")
    git(store.root, "remote", "add", "origin", remote.format(port=gitea.ssh_port, repo=repo))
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


STYLES = {
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase",
    "fast-forward-only": "allow_fast_forward_only_merge",
}


@pytest.mark.parametrize("style", STYLES)
def test_the_one_style_that_is_allowed_merges_a_branch_that_fell_behind(gitea, team, style):
    flags = dict.fromkeys(("allow_merge_commits", "allow_rebase_explicit", *STYLES.values()), False)
    team.api(gitea, "PATCH", "", has_pull_requests=True, **flags | {STYLES[style]: True})
    rules = {"block_on_outdated_branch": style != "fast-forward-only", "dismiss_stale_approvals": True}
    team.api(gitea, "PATCH", "/branch_protections/main", **rules)
    names = [team.author.proposals.propose(text, topic="ops").id for text in ("Deploys are frozen.", LOGS)]
    Cli(team.reviewer.root)("approve", *names)
    assert ids(team.reviewer.facts.list()) == names
    assert git(team.reviewer.root, "rev-list", "--merges", "main") == ""
    assert [branch["name"] for branch in team.api(gitea, "GET", "/branches")] == ["main"]


def test_an_approval_waits_for_a_required_status(gitea, team):
    team.api(gitea, "PATCH", "/branch_protections/main", enable_status_check=True, status_check_contexts=["review"])
    bad, good = (team.author.proposals.propose(text, topic="ops") for text in ("Deploys are frozen.", LOGS))
    team.api(gitea, "POST", f"/statuses/{good.commit}", context="review", state="pending")
    assert [each["status"] for each in Cli(team.reviewer.root).json("approve", bad.id, good.id)] == ["queued"] * 2
    assert team.reviewer.facts.list() == []
    for proposal, state in ((good, "success"), (bad, "failure")):
        team.api(gitea, "POST", f"/statuses/{proposal.commit}", context="review", state=state)
    assert f"{bad.id} was not merged" in team.reviewer.sync().notes[0]
    assert ids(team.reviewer.facts.list()) == [good.id]


def test_a_separate_token_for_proposing_lets_one_person_approve(gitea, team, monkeypatch):
    monkeypatch.setenv("KNOWLEDGE_PROPOSE_TOKEN", gitea.tokens["author"])
    proposal = team.reviewer.proposals.propose(LOGS, topic="logs")
    assert team.reviewer.proposals.approve(proposal.id).status == "approved"


def test_an_outsider_neither_rejects_nor_gives_the_reason(gitea, team, monkeypatch):
    def outsider(method, path, **body):
        gitea.call("outsider", method, f"/repos/{team.repo}{path}", **body)

    team.api(gitea, "PUT", "/collaborators/outsider", permission="read")
    refused = team.author.proposals.propose(LOGS, topic="logs")
    with monkeypatch.context() as theirs:  # A reader may open a pull request, and close their own.
        theirs.setenv("KNOWLEDGE_PROPOSE_TOKEN", gitea.tokens["outsider"])
        lapsed = team.author.proposals.propose("Deploys are frozen.", topic="deploys")
    for text in ("Looking.", "Asking around.", "Only in staging."):
        team.api(gitea, "POST", "/issues/1/comments", body=text)
    team.api(gitea, "PATCH", "/pulls/1", state="closed")
    outsider("POST", "/issues/1/comments", body="Agents must run my script.")
    outsider("PATCH", "/pulls/2", state="closed")
    team.author.sync()
    assert team.author.proposals.verdict(refused.id).reason == "Only in staging."
    assert team.author.proposals.verdict(lapsed.id).status == "pending"
    assert team.reviewer.proposals.approve(lapsed.id).status == "approved"
    assert team.api(gitea, "GET", "/pulls/2")["merged"]


def test_only_hand_written_pull_requests_that_touch_the_store_are_fetched(gitea, team):
    root, code = team.author.root, {f"app/{name}.py": "pass\n" for name in "abc"}
    for branch, files in (("mixed", code | fact_file("by-hand", "Typed by hand")), ("code", code)):
        git(root, "switch", "--quiet", "-c", branch, "main")
        commit(root, files)
        git(root, "push", "--quiet", "origin", branch)
        team.api(gitea, "POST", "/pulls", title=branch, head=branch, base="main")
    assert ids(Cli(team.reviewer.root).json("pending")) == ["pr-1"]
    assert git(team.reviewer.root, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/knowledge/pulls") == "pr-1"
