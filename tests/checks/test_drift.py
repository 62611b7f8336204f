"""Facts notice when the code moves on."""

import os
import subprocess

import pytest

from knowledge_lake import Knowledge
from knowledge_lake.files import locked
from tests.agents.support import Hook
from tests.support import Cli, commit, configure, fact_file, git, ids, write

CLIENT = "import os\n\nTIMEOUT = 50\n\n\ndef fetch_user(name):\n    return os.environ[name]\n"
CODE = {"api/client.py": CLIENT, "api/legacy.py": "OLD = 1\n"}
SHORTER = {"api/client.py": CLIENT.replace("50", "15")}
ASK = "What is the timeout of the gateway client?"


@pytest.fixture
def top(repo):
    return repo("shop", CODE)


@pytest.fixture
def cli(top):
    Cli()("init", top / "knowledge")
    cli = Cli(top / "knowledge")
    cli("add", "The gateway client has a timeout of 50 s.", "--topic=api", "--id=timeout", "--evidence=api/client.py:3")
    cli("add", "Never import api/legacy.py, nor build/out.js.", "--topic=api", "--id=legacy")
    cli("add", "Load people with `fetch_user`.", "--topic=api", "--id=users")
    cli("add", "Nothing is deployed on Fridays.", "--topic=ops", "--id=freeze")
    return cli


def drifted(cli):
    return {each["id"]: each["reason"] for each in cli.json("sweep", "--dry-run")["drifted"]}


def agent(cli):
    return Hook(cli.root.parent, "--store", cli.root, conversation=os.urandom(4).hex())


def settle(cli):
    with locked(Knowledge.open(cli.root).workspace.local_dir / "sweep.lock"):
        pass


def test_sweep_lists_drift_with_its_commit_and_proposes_no_invalidation(cli, top):
    change = commit(top, SHORTER | {"api/legacy.py": None})[:10]
    commit(top, {"other.py": "1"})
    assert cli.json("sweep")["drifted"] == [
        {
            "id": "legacy",
            "state": "drifted",
            "reason": "`api/legacy.py` is gone",
            "evidence": f"api/legacy.py in {change}",
        },
        {
            "id": "timeout",
            "state": "drifted",
            "reason": "`api/client.py:3` changed",
            "evidence": f"api/client.py:3 in {change}",
        },
    ]
    assert cli.json("pending") == []
    assert "(drifted: `api/client.py:3` changed)" in cli("recall", ASK).stdout
    assert "drifted" not in cli("get", "timeout", "--at", "HEAD~2").stdout


def test_a_rename_is_proposed_once(cli, top):
    commit(top, {"api/client.py": CLIENT.replace("fetch_user", "load_user")})
    assert cli.json("sweep")["mend"] == "mend-users"
    assert cli.json("sweep")["mend"] is None
    cli("approve", "mend-users")
    assert cli.json("get", "users")["body"] == "Load people with `load_user`."
    assert drifted(cli) == {}


def test_a_rejected_mend_is_not_proposed_again(cli, top):
    commit(top, {"api/legacy.py": None, "api/old.py": "OLD = 1\n"})
    cli("reject", cli.json("sweep")["mend"], "--reason", "It is about to move back.")
    assert cli.json("sweep")["mend"] is None


def test_moving_a_fact_or_a_check_that_holds_hides_no_drift(cli, top, monkeypatch):
    cli("add", "`OLD` is one.", "--topic=api", "--id=old", "--check={path: api/client.py}")
    commit(top, {"api/legacy.py": None})
    text = (cli.root / "facts/api/legacy.yaml").read_text().replace("topic: api", "topic: ops\npinned: true")
    commit(cli.root, {"facts/api/legacy.yaml": None, "facts/ops/legacy.yaml": text})
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-20T12:00:00Z")
    cli("sweep")
    assert drifted(cli).keys() == {"legacy", "old"}


def test_a_fact_whose_code_is_unchanged_does_not_go_stale(cli, top, monkeypatch):
    commit(top, {"api/client.py": "# Moved down.\n" + CLIENT})
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-12-01T12:00:00Z")
    upkeep = Knowledge.open(cli.root).upkeep
    assert ids(upkeep.stale()) == ["users", "freeze"]
    fact = cli.json("get", "timeout")
    assert (fact["stale"], fact["code_unchanged"], fact["last_verified_at"]) == (False, True, "2026-06-10")
    assert len(upkeep.stale(days=90)) == 4
    commit(top, {"api/legacy.py": None})
    assert ids(upkeep.stale()) == ["legacy", "users", "freeze"]
    assert agent(cli).prompt("Is anything deployed on Fridays?")
    assert ids(upkeep.stale()) == ["freeze", "legacy", "users"]


def test_marks_reach_an_agent_with_no_sweep(cli, top):
    commit(top, SHORTER)
    agent(cli).start()
    settle(cli)
    assert "(drifted: `api/client.py:3` changed)" in agent(cli).prompt(ASK)


def test_the_mark_says_when_the_branch_edits_the_fact(cli, top):
    cli("sweep", "--drift")
    git(top, "switch", "-qc", "work")
    write(top, SHORTER)
    assert "(drifted in this checkout: `api/client.py:3` changed)" in agent(cli).prompt(ASK)
    file = cli.root / "facts/api/timeout.yaml"
    file.write_text(file.read_text().replace("50 s", "15 s"))
    assert "changed; this branch already edits the fact)" in agent(cli).prompt(ASK)


def test_a_shallow_clone_says_what_it_cannot_know(cli, top, tmp_path):
    commit(top, {"api/legacy.py": None})
    git(tmp_path, "clone", "-q", "--depth=1", top.as_uri(), "shallow")
    shallow = Cli(tmp_path / "shallow/knowledge")
    assert "git fetch --unshallow" in shallow("sweep", "--dry-run").stderr
    assert not shallow.json("get", "timeout")["code_unchanged"]
    git(tmp_path / "shallow", "fetch", "-q", "--unshallow")
    assert drifted(shallow).keys() == {"legacy"}


@pytest.mark.parametrize("by_url", [False, True])
def test_listed_repositories_drift_too(store, repo, monkeypatch, by_url):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-06-01T12:00:00Z")
    api = repo("api", CODE)
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    configure(store.root, f"checks: {{repos: {{api: '{api.as_uri() if by_url else api}'}}}}")
    cli = Cli(store.root)
    cli("add", "Never import api/legacy.py.", "--topic=api", "--id=named", "--repo=api")
    cli("add", "`OLD` is one.", "--topic=api", "--id=anywhere")
    cli("add", "`OLD` is two.", "--topic=web", "--id=unlisted", "--repo=web")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2036-06-01T12:00:00Z")
    commit(api, {"api/legacy.py": None})
    commit(api, {"other.py": "1"})
    assert drifted(cli) == {"named": "api: `api/legacy.py` is gone", "anywhere": "api: `OLD` is gone"}
    assert "about web: it is not under checks.repos" in cli("sweep", "--dry-run").stderr


def test_verifying_on_the_same_day_clears_the_mark_until_the_next_change(cli, top):
    commit(top, {"api/client.py": "# One\n" + CLIENT.replace("50", "5 * 10")})
    cli("verify", "timeout")
    assert drifted(cli) == {}
    tip = git(top, "rev-parse", "HEAD")
    cli("verify", "timeout")
    assert git(top, "rev-parse", "HEAD") == tip
    commit(top, {"api/client.py": "# One\n" + CLIENT.replace("50", "6 * 10")})
    assert drifted(cli) == {"timeout": "`api/client.py:3` changed"}


def test_the_agent_that_makes_a_change_is_told_once_what_it_outdates(cli, top):
    cli("index")
    hook = agent(cli)

    def after(files, tool="Edit", **given):
        write(top, files)
        given = given or {"file_path": str(top / next(iter(files)))}
        return hook.context("PostToolUse", tool_name=tool, tool_input=given, tool_response={}) or ""

    assert "outdates" not in after({"api/client.py": "# Moved down.\n" + CLIENT})
    assert "outdates reviewed team facts:\n- [timeout]" in after(SHORTER)
    assert "outdates" not in after(SHORTER)
    assert "outdates" not in after({"api/users.py": CLIENT})
    assert "[users]" not in after({"api/client.py": "TIMEOUT = 15\n"})
    assert "`api/legacy.py` is gone" in after({"api/legacy.py": None}, "Bash", command="git rm api/legacy.py")


@pytest.mark.parametrize(
    "command",
    [
        "git mv api/client.py api/gateway.py",
        "mv -f api/client.py lib/",
        "git mv api web",
        "cd api; mv client.py ../lib",
    ],
)
def test_moving_a_file_outdates_facts_that_name_it_and_none_that_name_its_symbols(cli, top, command):
    cli("add", "Only api/client.py talks to the gateway.", "--topic=api", "--id=only")
    cli("index")
    (top / "lib").mkdir()
    subprocess.run(command, shell=True, cwd=top, check=True)
    said = agent(cli).context("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response={})
    assert "- [only]" in said
    assert "[users]" not in said


@pytest.mark.parametrize("command", ["git mv api/client.py api/gateway.py", "mkdir lib; mv api/client.py lib/new.py"])
def test_a_symbol_whose_file_was_moved_but_not_committed_is_not_lost(cli, top, command, monkeypatch):
    monkeypatch.chdir(top)
    ask = "How do I load people with fetch_user?"
    cli("index")
    subprocess.run(command, shell=True, cwd=top, check=True)
    assert cli("recall", ask).stdout == "[users] Load people with `fetch_user`.\n"
    assert "(this checkout has moved or deleted api/client.py, which had `fetch_user`)" in agent(cli).prompt(ask)
    subprocess.run("rm -f api/gateway.py lib/new.py; echo fetch_user > NEWS.md", shell=True, cwd=top, check=True)
    assert "(drifted in this checkout: `fetch_user` is no longer in api/client.py)" in cli("recall", ask).stdout


def test_a_page_that_the_agent_edited_hides_no_lost_symbol(cli, top):
    cli("index")
    hook = agent(cli)
    for name, text in {"README.md": "We dropped `fetch_user`.\n", "api/client.py": "TIMEOUT = 50\n"}.items():
        write(top, {name: text})
        said = hook.context("PostToolUse", tool_name="Edit", tool_input={"file_path": str(top / name)})
    assert "`fetch_user` is no longer in api/client.py" in said


def test_a_fact_that_waited_for_review_drifts_by_what_changed_meanwhile(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-05-01T12:00:00Z")
    top = repo("shop", CODE)
    Cli()("init", top / "knowledge")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-06-05T12:00:00Z")
    commit(top, {"api/legacy.py": None})
    commit(top / "knowledge", fact_file("legacy", "Never import api/legacy.py."))
    assert drifted(Cli(top / "knowledge")).keys() == {"legacy"}
