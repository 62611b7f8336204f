"""The steps that the skill gives for tidying an import, run as it words them."""

import re
import shlex
from importlib.resources import files

import pytest

from knowledge_lake import Knowledge
from tests.support import Cli, commit, git

SKILL = files("knowledge_lake.install").joinpath("skill.md").read_text()
RULES = "# Rules\n- Always run make test before you push\n- It is generated, so do not edit it\n- Be kind to everybody\n"
REWORDED = "The API client is generated, so do not edit it"


@pytest.mark.parametrize("remote", [False, True])
def test_a_tidied_import_is_what_gets_approved_and_outlasts_the_next_import(tmp_path, monkeypatch, remote):
    project, apart, cli = tmp_path / "app", tmp_path / "facts-review", Cli()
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
    steps = (shlex.split(line.replace("BRANCH", proposal["branch"])) for line in re.findall(r"`git (.+?)`", SKILL))
    add, save, push, remove = steps

    git(project, *add)
    for name in proposal["files"]:
        text = (file := apart / "knowledge" / name).read_text()
        if "kind" in text:
            file.unlink()
        elif "generated" in text:
            file.write_text(text.replace("It is generated", "The API client is generated") + "paths: [web/api/**]\n")
    git(apart, *save)
    if proposal["delivered"]:
        git(apart, *push)
    assert REWORDED in cli("report", proposal["id"]).stdout
    git(project, *remove)

    cli("approve", proposal["id"])
    served = {fact.body: [*fact.paths] for fact in Knowledge.open().facts.list()}
    assert served == {"Always run make test before you push": [], REWORDED: ["web/api/**"]}
    cli("import", ".")
    assert cli.json("pending") == []
