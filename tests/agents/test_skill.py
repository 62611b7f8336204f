"""The steps that the skill gives for tidying an import, run as it words them."""

import re
import subprocess
from importlib.resources import files
from textwrap import dedent

import pytest

from knowledge_lake import Knowledge
from tests.support import KNOWLEDGE, Cli, commit, git

SKILL = files("knowledge_lake.agents.install").joinpath("skill.md").read_text()
RULES = "# Rules\n- Always run make test before you push\n- It is generated, so do not edit it\n- Be kind to people\n"
REWORDED = "The API client is generated. Never edit it."


@pytest.mark.parametrize("remote", [False, True])
def test_a_tidied_import_is_what_gets_approved_and_outlasts_the_next_import(tmp_path, monkeypatch, remote):
    project, cli = tmp_path / "app", Cli()
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "app")
    commit(project, {"AGENTS.md": RULES})
    monkeypatch.chdir(project)
    cli("init")
    if remote:
        git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "remote.git")
        git(project, "remote", "add", "origin", tmp_path / "remote.git")
        git(project, "push", "--quiet", "-u", "origin", "main")
    cli("import", ".")
    (proposal,) = cli.json("pending")
    _, generated, kind = sorted(proposal["facts"], key=lambda fact: int(fact["extra"]["line"]))
    script = dedent(re.search(r"```sh\n(.*?) *```", SKILL, re.DOTALL)[1]).replace("knowledge", KNOWLEDGE, 1)
    for name, real in {"PROPOSAL": proposal, "FACT-ID": generated, "OTHER-ID": kind}.items():
        script = script.replace(name, real["id"])
    subprocess.run(script, shell=True, check=True)
    assert REWORDED in cli("report", proposal["id"]).stdout

    cli("approve", proposal["id"])
    served = {fact.body: [*fact.paths] for fact in Knowledge.open().facts.list()}
    assert served == {"Always run make test before you push": [], REWORDED: ["web/api/**"]}
    cli("import", ".")
    assert cli.json("pending") == []
