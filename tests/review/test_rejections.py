"""A rejection keeps none of the words, and keeps to its place."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from knowledge_lake import Knowledge, KnowledgeError
from knowledge_lake.review.model import digest
from tests.review.test_remote import LOGS
from tests.support import PROJECT, Cli, git

LEAK = "The leaked words are these."


def traces(repository):
    """Where the word is, besides in objects that nothing refers to and that git will drop."""
    folder = Path(git(repository, "rev-parse", "--absolute-git-dir"))
    files = (each for each in folder.rglob("*") if each.is_file() and "objects" not in each.parts)
    found = [str(each) for each in files if b"leaked" in bytes(each) + each.read_bytes()]
    return found + re.findall(".*leaked.*", git(repository, "log", "--all", "--patch"))


def old_rejection(repository, folder, reason="Private."):
    """As version 0.2.0 wrote them."""
    record = {"id": "the-leaked-words-are-these", "commit": "1" * 40, "reason": reason, "digests": [digest(LEAK)]}
    message = f"Reject {record['id']}\n\n{json.dumps(record)}"
    commit = git(
        repository, "commit-tree", "-m", message, git(repository, "hash-object", "-t", "tree", "-w", os.devnull)
    )
    git(repository, "update-ref", f"refs/knowledge/{folder}/{commit}", commit)


def test_no_clone_keeps_the_words_or_the_id(clones, tmp_path, monkeypatch):
    one, two, three = clones(3)
    with monkeypatch.context() as shell:
        shell.setenv("CODEX_THREAD_ID", "a")
        name = Cli(one.root).json("propose", LEAK, "--topic", "ops")["id"]
    Cli(two.root)("report", name)
    Cli(two.root)("reject", name, "--reason", "Private.")
    for clone in (one, three):
        clone.sync()
        assert str(clone.proposals.verdict(name)) == f"{name} was rejected: Private."
    assert [traces(each) for each in (one.root, two.root, three.root, tmp_path / "remote.git")] == [[]] * 4
    assert Cli(one.root).json("usage")["proposals"]["rejected"] == 1


@pytest.mark.parametrize("delivered", [True, False])
def test_an_old_rejection_still_holds_and_loses_its_words(clones, tmp_path, delivered):
    one, two = clones(2)
    remote = tmp_path / "remote.git"
    old_rejection(*((remote, "rejected") if delivered else (one.root, "rejecting")))
    two.proposals.refresh()
    for clone in (one, two):
        clone.sync()
        with pytest.raises(KnowledgeError, match="rejected: Private"):
            clone.proposals.propose(LEAK, topic="ops", paths=["web/**"], scope="web")
        assert clone.proposals.verdict("the-leaked-words-are-these").status == "rejected"
    assert [traces(each) for each in (one.root, two.root, remote)] == [[]] * 3


def test_the_manuals_purge_leaves_no_word(clones, tmp_path):
    one, two = clones(2)
    remote = tmp_path / "remote.git"
    fact = one.proposals.propose(LEAK, topic="ops").facts[0]
    git(two.root, "fetch", "--quiet")
    one.proposals.approve(fact.id)
    one.sync()
    pending = one.proposals.propose(LOGS, topic="logs")
    two.sync()
    old_rejection(remote, "rejected", reason="We do not say: the leaked words")
    two.proposals.refresh()

    section = (PROJECT / "site/teams.md").read_text().partition("## Purging a leak")[2]
    rewrite, follow = (each.replace("TOPIC", "ops").replace("ID", fact.id) for each in section.split("```")[1::2])
    git(tmp_path, "config", "--global", "alias.filter-repo", f"!{sys.executable} -m git_filter_repo")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for script, folder in ((rewrite, tmp_path), (follow, one.root), (follow, two.root)):
        environment = os.environ | {"REMOTE": str(remote), "PATH": path}
        command = ["bash", "-ec", script.removeprefix("sh")]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert (done.returncode == 0) if script is rewrite else done.stdout.endswith("\n0\n"), done.stdout + done.stderr
    assert [traces(each) for each in (one.root, two.root, remote)] == [[]] * 3
    proposals = Knowledge.open(two.root).proposals
    assert proposals.approve(pending.id).status == "approved"
    with pytest.raises(KnowledgeError, match="We do not say: REMOVED"):
        proposals.propose(LEAK, topic="ops")


@pytest.mark.parametrize("rejected", [False, True])
def test_the_same_words_about_another_place_are_new(store, rejected):
    proposal = store.proposals.propose(LOGS, topic="logs", paths=["api/**"], scope="payments")
    if rejected:
        store.proposals.reject(proposal.id, reason="Not there.")
    for same in ({}, {"paths": ["api/logs/*.py"]}, {"scope": "payments"}):
        with pytest.raises(KnowledgeError, match="Not there" if rejected else "already pending"):
            store.proposals.propose(LOGS, topic="logs", **same)
    store.proposals.propose(LOGS, topic="logs", scope="search", paths=["api/**"])
    elsewhere = store.proposals.propose(LOGS, topic="logs", paths=["web/**"])
    other = store.proposals.propose("Logs are kept 30 days.", topic="logs", paths=["docs/**"], pinned=True)
    assert other.conflicts == []
    for each in (elsewhere, other):
        (finding,) = store.proposals.report(each.id)[0].findings
        assert (finding.nearest, finding.rejected) == ([], None)
    for form in ([], ["--markdown"]):
        shown = Cli(store.root)("report", other.id, *form).stdout
        assert all(words in shown for words in ("It pins 1 fact", "Pinned", "Applies to", "docs/**"))
