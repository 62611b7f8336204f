"""A real Gitea reads the CODEOWNERS that `owners` writes."""

import time

from knowledge_lake import Knowledge
from tests.services.gitea import running
from tests.support import commit, configure, git


def test_only_a_topics_owner_is_asked_to_review_it(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "host")
    top = tmp_path / "host"
    knowledge = Knowledge.init(top / "notes v2.0")
    configure(knowledge.root, "owners: {billing: '@payments', builds: '@platform'}")
    with running("author", "payments", "platform") as gitea:
        repo = gitea.call("author", "POST", "/user/repos", name="host")["full_name"]
        for owner in ("payments", "platform"):
            gitea.call("author", "PUT", f"/repos/{repo}/collaborators/{owner}", permission="write")
        helper = f"!f() {{ echo username=author; echo password={gitea.tokens['author']}; }}; f"
        git(top, "config", "credential.helper", helper)
        git(top, "remote", "add", "origin", f"{gitea.url}/{repo}.git")
        file = knowledge.upkeep.owners().file  # Nothing but the remote says that it is a Gitea.
        commit(top, {file: (top / file).read_text()})
        git(top, "push", "--quiet", "origin", "main")
        while gitea.call("author", "GET", f"/repos/{repo}")["empty"]:
            time.sleep(0.1)
        proposal = knowledge.proposals.propose("Invoices go out monthly.", topic="billing")
        pull = gitea.call("author", "GET", f"/repos/{repo}/pulls/{proposal.number}")
    assert [user["login"] for user in pull["requested_reviewers"]] == ["payments"]
