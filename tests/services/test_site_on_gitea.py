"""The site of a store on a real Gitea."""

import httpx2

from tests.services.test_gitea import LOGS, gitea, team  # noqa: F401
from tests.site.support import Page
from tests.support import Cli, git


def test_the_review_count_edit_links_and_history_are_the_forges(gitea, team):  # noqa: F811
    def built(path):
        Cli(team.reviewer.root)("site")
        return Page(team.reviewer.root / "build/site" / path)

    proposal = team.author.proposals.propose(LOGS, topic="logs", id="kept")
    assert "In review ? not fetched" in built("index.html").text
    team.reviewer.sync()
    home, repo = built("index.html"), f"{gitea.url}/{team.repo}"
    assert ("In review 1" in home.text, f"{repo}/pulls" in home.links) == (True, True)

    team.reviewer.proposals.approve(proposal.id)
    topic = built("topics/logs/index.html")
    assert "approved by reviewer on" in topic.text
    assert " in #1" in topic.text
    assert "In review 0" in Page(team.reviewer.root / "build/site/index.html").text
    assert git(team.reviewer.root, "status", "--short") == ""

    (edit,) = (link for link in topic.links if "/_edit/" in link)
    password = "only-for-this-test-1"
    gitea.set_password("reviewer", password)
    with httpx2.Client(follow_redirects=True) as web:
        web.post(f"{gitea.url}/user/login", data={"user_name": "reviewer", "password": password})
        assert LOGS in web.get(edit).raise_for_status().text
        assert web.get(f"{repo}/pulls").raise_for_status().url.path.endswith("/pulls")
