"""The review queue with no remote."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from knowledge_lake import Invalid, Knowledge, KnowledgeError, NotFound
from tests.support import TOKEN, commit, configure, fact_file, git, ids

LOGS = "Logs are kept 90 days."


def on_branch(store, branch, files):
    exists = git(store.root, "branch", "--list", branch)
    git(store.root, "switch", "--quiet", *([] if exists else ["-c"]), branch)
    commit(store.root, files)
    git(store.root, "switch", "--quiet", "main")


def test_a_proposal_is_served_only_once_approved_even_if_the_trunk_moved(store, cli):
    proposal = cli.json("propose", LOGS, "--topic", "logs")
    store.facts.add("Deploys are frozen on Fridays.", topic="deploys")
    assert store.facts.search("logs kept") == []
    assert ids(cli.json("pending")) == [proposal["id"]] == ["logs-are-kept-90-days"]
    cli("approve", proposal["id"])
    assert ids(store.facts.list()) == ["deploys-are-frozen-on-fridays", proposal["id"]]
    assert (cli.json("pending"), git(store.root, "status", "--short"), git(store.root, "branch")) == ([], "", "* main")
    assert store.proposals.verdict(proposal["id"]).status == "approved"
    assert "is approved" in cli("approve", proposal["id"], code=1).stderr


def test_what_was_served_is_pending_or_was_rejected_cannot_be_proposed(store):
    fact = store.facts.add("Deploys are frozen on Fridays.", topic="deploys", confidence="low")
    for echo in (fact.body.upper(), f"- {store.facts.get(fact.id).line()}"):
        with pytest.raises(KnowledgeError, match=f"repeats the fact {fact.id}"):
            store.proposals.propose(echo, topic="other")
    proposal = store.proposals.propose(LOGS, topic="logs")
    with pytest.raises(KnowledgeError, match=f"already pending as {proposal.id}"):
        store.proposals.propose(LOGS.lower(), topic="other")
    store.proposals.reject(proposal.id, reason="Only in staging.")
    with pytest.raises(KnowledgeError, match="rejected: Only in staging"):
        store.proposals.propose(f" {LOGS} ", topic="logs", id="another")
    assert store.proposals.verdict(proposal.id)[1:3] == ("rejected", "Only in staging.")


@pytest.mark.parametrize(
    ("correction", "label"), [(LOGS, "Conflicts with "), ("Logs are not kept", "May conflict with")]
)
def test_a_correction_is_queued_and_shown_as_a_conflict(store, cli, correction, label):
    old = store.facts.add("Logs are kept 30 days.", topic="logs")
    assert f"may conflict with {old.id}" in cli("propose", correction, "--topic", "logs").stdout
    assert f"may conflict with {old.id}" in cli("pending").stdout
    assert f"{label} [{old.id}]" in cli("report").stdout


def test_two_things_that_one_team_owns_both_stand(store):
    store.facts.add("The platform team owns search", topic="teams")
    proposal = store.proposals.propose("The platform team owns the build cache", topic="teams")
    store.proposals.approve(proposal.id)
    assert (proposal.conflicts, len(store.facts.list())) == ([], 2)


def test_a_secret_is_refused_before_any_object_exists(store):
    pending = store.proposals.propose(LOGS, topic="logs")
    objects = git(store.root, "count-objects", "-v")
    attempts = (
        lambda: store.proposals.propose("The key is in the vault.", topic="ops", evidence=TOKEN),
        lambda: store.proposals.reject(pending.id, reason=TOKEN),
        lambda: store.proposals.amend(pending.id, {pending.id: {"body": TOKEN}}),
    )
    for attempt in attempts:
        with pytest.raises(KnowledgeError, match="secret") as refusal:
            attempt()
        assert TOKEN not in str(refusal.value)
    assert git(store.root, "count-objects", "-v") == objects


def test_a_proposal_that_changed_after_it_was_shown_is_not_approved(store, cli):
    proposal = store.proposals.propose(LOGS, topic="logs")
    cli("pending")
    on_branch(store, proposal.branch, fact_file("unseen", "Nobody read this"))
    assert "changed since it was shown" in cli("approve", proposal.id, code=1).stderr
    assert "Nobody read this" in cli("report", proposal.id).stdout
    cli("approve", proposal.id)
    assert len(store.facts.list()) == 2


def test_a_proposal_that_ever_touched_other_files_is_not_approved(store):
    proposal = store.proposals.propose(LOGS, topic="logs")
    for content in ("print(1)\n", None):
        on_branch(store, proposal.branch, {"hook.py": content})
        with pytest.raises(KnowledgeError, match=r"hook\.py, which is not a knowledge file"):
            store.proposals.approve(proposal.id)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (fact_file("old", "Another", topic="other"), "same id"),
        (fact_file("new", "Words", "supersedes: nothing\n"), "no such fact"),
        (fact_file("new", "The old words"), "repeats the fact old"),
        (fact_file("new", "see PR #12"), "new.yaml:4"),
        (dict.fromkeys(fact_file("old", "")), "deletes a fact"),
    ],
)
def test_a_merge_that_would_not_be_valid_is_refused(store, files, cause):
    trunk = commit(store.root, fact_file("old", "The old words"))
    on_branch(store, "proposal/typed", files)
    with pytest.raises(Invalid, match=cause):
        store.proposals.approve("typed")
    assert git(store.root, "rev-parse", "main") == trunk


def test_an_invalidation_is_proposed_once_and_merges_with_a_verification(store):
    commit(store.root, fact_file("old", "The old words"))
    store.proposals.reject(store.proposals.propose_invalidation("old", reason="A guess").id, reason="It holds.")
    with pytest.raises(KnowledgeError, match="It holds"):
        store.proposals.propose_invalidation("old", reason="A guess")
    proposal = store.proposals.propose_invalidation("old", reason="Changed")
    with pytest.raises(KnowledgeError, match="already pending"):
        store.proposals.propose_invalidation("old", reason="Again")
    store.facts.verify("old")
    store.proposals.approve(proposal.id)
    assert store.facts.get("old").invalidation_reason == "Changed"


def test_a_batch_is_one_decision_from_which_a_fact_can_be_taken(store):
    files = {path: text.encode() for name in "ab" for path, text in fact_file(name, f"Claim {name}").items()}
    proposal = store.proposals.submit("Import two", files, "notes")
    assert store.proposals.submit("Import two", files, "notes") == proposal
    assert ids(store.proposals.amend("notes", {"a": None}).facts) == ["b"]
    store.proposals.approve("notes")
    assert ids(store.facts.list()) == ["b"]


def test_every_write_to_a_protected_trunk_is_a_proposal(store):
    commit(store.root, fact_file("old", "The old words"))
    trunk = configure(store.root, "protected: true")
    store.facts.add(LOGS, topic="logs")
    store.facts.verify("old")
    store.facts.invalidate("old", reason="Changed")
    store.lake.prefer("block", "crypto")
    assert (len(store.proposals.pending()), git(store.root, "rev-parse", "main")) == (4, trunk)


def test_concurrent_proposers_lose_nothing_and_repeat_nothing(store):
    def propose(number):
        try:
            return Knowledge.open(store.root).proposals.propose(f"Claim {number // 2}", topic="ops").id
        except KnowledgeError:
            return None

    with ThreadPoolExecutor(8) as pool:
        made = sorted(filter(None, pool.map(propose, range(8))))
    assert made == ids(store.proposals.pending()) == [f"claim-{number}" for number in range(4)]


def test_stores_in_one_repository_have_their_own_queues(store):
    git(store.root.parent, "init", "--quiet", "-b", "main", "host")
    one, two = (Knowledge.init(store.root.parent / "host" / name) for name in ("docs/one", "two"))
    proposal = one.proposals.propose(LOGS, topic="logs")
    with pytest.raises(NotFound):
        two.proposals.approve(proposal.id)
    two.proposals.reject(two.proposals.propose(LOGS, topic="logs").id, reason="Not ours.")
    one.proposals.approve(proposal.id)
    assert (ids(one.facts.list()), two.facts.list()) == ([proposal.id], [])


def test_two_facts_of_a_batch_that_are_edited_to_like_words_both_stay(store):
    files = {p: t.encode() for name in "ab" for p, t in fact_file(f"claim-{name}", f"Claim {name}").items()}
    store.proposals.submit("Import two", files, "notes")
    amended = store.proposals.amend("notes", {"claim-a": {"body": "Port 80, 81"}, "claim-b": {"body": "Port 80-81"}})
    assert sorted(fact.body for fact in amended.facts) == ["Port 80, 81", "Port 80-81"]


def test_listing_waits_for_no_writer(store, cli):
    proposal = store.proposals.propose(LOGS, topic="logs")
    with store.workspace.store.lock():
        assert ids(cli.json("pending")) == [proposal.id]


def test_editing_a_rewrite_keeps_the_facts_id_and_comments(store):
    commit(store.root, fact_file("port", "The port is 80", "# Keep me.\n"))
    on_branch(store, "proposal/typed", fact_file("port", "The port is 44", "# Keep me.\n"))
    store.proposals.amend("typed", {"port": {"body": "The port is 443"}})
    store.proposals.approve("typed")
    assert store.facts.get("port").body == "The port is 443"
    assert "# Keep me." in (store.root / "facts/ops/port.yaml").read_text()


def test_a_fact_that_is_reported_as_wrong_is_served_until_that_is_approved(store, cli):
    commit(store.root, fact_file("old", "The old words"))
    proposal = cli.json("propose-invalidation", "old", "--reason", "Changed")
    assert ids(store.facts.list()) == ["old"]
    cli("approve", proposal["id"])
    assert store.facts.list() == []
