"""The poster as its manual schedules it: each run a new process, and each draft a pull request on a real Gitea."""

import os
import re
import subprocess
import sys

from tests.poster.fakes import CREDENTIALS, Services
from tests.services.test_gitea import gitea, team  # noqa: F401
from tests.services.tools import conda_bin
from tests.support import PROJECT


def test_a_merged_draft_is_posted_once_and_a_closed_one_gives_its_reason(gitea, team):  # noqa: F811
    with Services() as services:
        urls = {f"POSTER_{name.upper()}_URL": f"{services.url}/{name}" for name in ("bluesky", "x", "discord", "model")}
        environment = os.environ | CREDENTIALS | urls | {"POSTER_MODEL": "small", "GITEA_TOKEN": gitea.tokens["author"]}

        def run(*news):
            services.items = news
            team.author.lake.pull(f"{services.url}/feed")
            command = [sys.executable, "-m", "poster", "--store", team.author.root]
            return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

        assert f"{team.repo}/pulls/1" in run("Grafana adds alert previews")
        assert f"{team.repo}/pulls/2" in run("PostgreSQL vacuum explained")
        team.api(gitea, "POST", "/pulls/1/reviews", event="APPROVED")
        team.api(gitea, "POST", "/pulls/1/merge", Do="squash")
        team.api(gitea, "POST", "/issues/2/comments", body="Too dull")
        team.api(gitea, "PATCH", "/pulls/2", state="closed")
        assert "rejected: Too dull" in run()
        run()
        services.shutdown()
    assert [text.partition(",")[0] for text in services.posts("bluesky")] == ["Grafana adds alert previews"]
    team.reviewer.sync()
    assert {draft.status for draft in team.reviewer.lake.drafts()} == {"published", "rejected"}


def test_the_manuals_workflow_passes_actionlint():
    (workflow,) = re.findall(r"```yaml\n(.*?)```", (PROJECT / "site/poster.md").read_text(), re.DOTALL)
    assert subprocess.run([conda_bin("actionlint") / "actionlint", "-"], input=workflow, text=True).returncode == 0
