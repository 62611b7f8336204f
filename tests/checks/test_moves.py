"""A folder that is renamed takes its facts along, and is no drift."""

import pytest

from tests.checks.test_drift import agent, drifted
from tests.support import Cli, commit, configure, git, ids

FILES = {f"packages/pool/{name}": f"export const {name[-4]}_limit = '{name}';\n" for name in ("src/a.ts", "src/b.ts")}
FILES |= {"packages/pool/test/c.ts": "run(forks);\n", "packages/web/src/a.ts": "render();\n"}


@pytest.fixture
def top(repo):
    return repo("shop", FILES)


@pytest.fixture
def cli(top):
    Cli()("init", top / "knowledge")
    cli = Cli(top / "knowledge")
    add(cli, "entry", "Never import src/a.ts from a worker.", "--path=packages/pool/**", "--path=!packages/pool/gen/**")
    add(cli, "slow", "Tests here take a minute.", "--path=packages/pool/test/**")
    return cli


def add(cli, name, text, *options):
    cli("add", text, "--topic=pool", f"--id={name}", *options)


def rename(top, old="packages/pool", new="packages/plugin"):
    git(top, "mv", old, new)
    git(top, "commit", "-qm", "Rename")
    return git(top, "rev-parse", "HEAD")


def test_a_renamed_folder_is_one_finding_and_one_approval_mends_its_facts(cli, top):
    add(cli, "named", "The pool is built from `packages/pool`.", "--path=packages/pool/**")
    change = rename(top)
    assert drifted(cli) == {"named": "`packages/pool` is now `packages/plugin`"}
    assert cli.json("sweep", "--drift")["moved"] == [
        {
            "old": "packages/pool",
            "new": "packages/plugin",
            "commit": change,
            "facts": ["entry", "named", "slow"],
            "repo": None,
        }
    ]
    said = cli("sweep").stdout
    assert f"packages/pool moved to packages/plugin in {change[:10]}; 3 facts to mend." in said
    cli(*said.partition("To accept: knowledge ")[2].split()[:2])
    assert [(fact["body"], fact["paths"], fact["marks"]) for fact in cli.json("list")] == [
        ("Never import src/a.ts from a worker.", ["packages/plugin/**", "!packages/plugin/gen/**"], []),
        ("The pool is built from `packages/plugin`.", ["packages/plugin/**"], []),
        ("Tests here take a minute.", ["packages/plugin/test/**"], []),
    ]
    assert cli("sweep").stdout.startswith("No fact has drifted.\nNo served")


def test_a_move_is_that_of_the_highest_folder_that_went_whole(cli, top):
    def moves():
        return [(move["old"], move["new"]) for move in cli.json("sweep", "--drift")["moved"]]

    cli("edit", "entry", "--path=packages/pool/src/**")
    (top / "packages/plugin").mkdir()
    rename(top, "packages/pool/src", "packages/plugin/src")
    assert moves() == [("packages/pool/src", "packages/plugin/src")]
    rename(top, "packages/pool/test", "packages/plugin/test")
    assert moves() == [("packages/pool", "packages/plugin")]


@pytest.mark.parametrize("new", ["packages/plugin", "packages/(shop)/pool", "packages/[locale]/pool", "my pool, 2"])
def test_facts_are_delivered_at_the_new_place_before_anyone_mends_them_and_after(cli, top, new):
    def told():
        file = {"file_path": str(top / new / "test/c.ts")}
        assert ids(cli.json("list", "--path", file["file_path"])) == ["entry", "slow"]
        return agent(cli).context("PostToolUse", tool_name="Read", tool_input=file, tool_response={})

    (top / new).parent.mkdir(exist_ok=True)
    rename(top, new=new)
    said = told()
    assert "Tests here take a minute." in said
    assert "moved to " in said
    assert "drifted" not in said
    assert cli.json("stale") == []
    cli("approve", cli.json("sweep")["mend"])
    said = told()
    assert "Tests here take a minute." in said
    assert "moved to " not in said


def test_a_move_hides_no_other_drift_and_a_verification_does_not_lose_the_move(cli, top):
    add(cli, "limit", "Keep `b_limit` low.", "--path=packages/pool/**")
    rename(top)
    commit(top, {"packages/plugin/src/a.ts": None, "packages/plugin/src/b.ts": "\n", "packages/plugin/src/d.ts": "1"})
    commit(top, {"packages/plugin/src/a.ts": FILES["packages/pool/src/a.ts"]})
    swept = cli.json("sweep")
    assert swept["mended"] == ["entry", "slow"]
    cli("approve", swept["mend"])
    assert drifted(cli) == {"limit": "`b_limit` is gone"}
    cli("verify", "limit")
    swept = cli.json("sweep")
    assert (swept["drifted"], swept["mended"]) == ([], ["limit"])


def test_giving_a_fact_other_paths_verifies_nothing_and_the_new_ones_are_watched(cli, top):
    add(cli, "limit", "Keep `b_limit` low.")
    commit(top, {"packages/pool/src/b.ts": "\n", "tools/run.sh": "run\n"})
    assert cli.json("get", "limit")["drift"] == "`b_limit` is gone"
    cli("edit", "limit", "--path=tools/**")
    assert cli.json("get", "limit")["drift"] == "`b_limit` is gone"
    commit(top, {"tools/run.sh": None})
    assert drifted(cli) == {"limit": "`b_limit` is gone; `tools/**` is gone"}
    cli("verify", "limit")
    assert drifted(cli) == {}


def test_a_file_that_did_not_come_along_is_drift_though_it_has_a_namesake(cli, top):
    commit(top, {"packages/pool/src/a.ts": None})
    rename(top)
    assert drifted(cli) == {"entry": "`src/a.ts` is gone"}


@pytest.mark.parametrize("survivors", [{}, {"packages/web/c.ts": FILES["packages/pool/test/c.ts"]}])
def test_a_folder_that_is_gone_is_drift_even_if_one_file_lives_on(cli, top, survivors):
    commit(top, dict.fromkeys(name for name in FILES if "pool/src" in name))
    commit(top, {"packages/pool/test/c.ts": None} | survivors)
    swept = cli.json("sweep", "--drift")
    assert (ids(swept["drifted"]), swept["moved"]) == (["entry", "slow"], [])


def test_a_folder_that_is_merged_into_a_larger_one_is_drift(cli, top):
    rename(top, "packages/pool/test/c.ts", "packages/web/src/c.ts")
    assert drifted(cli).keys() == {"slow"}


def test_a_check_of_a_file_that_moved_is_mended_instead_of_invalidated(cli, top):
    add(cli, "forks", "It runs in forks.", "--path=packages/pool/**", "--check={path: packages/pool/test/c.ts}")
    rename(top)
    swept = cli.json("sweep")
    assert (ids(swept["refuted"]), swept["proposed"]) == (["forks"], [])
    cli("approve", swept["mend"])
    assert cli.json("sweep")["holding"] == ["forks"]


def test_a_folder_has_not_moved_while_another_listed_repository_has_it(store, repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-06-01T12:00:00Z")
    one, two = repo("one", FILES), repo("two", FILES)
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    configure(store.root, f"checks: {{repos: {{one: '{one}', two: '{two}'}}}}")
    cli = Cli(store.root)
    add(cli, "both", "Tests here take a minute.", "--path=packages/pool/**")
    add(cli, "own", "Builds here take an hour.", "--path=packages/pool/**", "--repo=one")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2036-06-01T12:00:00Z")
    rename(one)
    swept = cli.json("sweep", "--drift")
    assert (swept["drifted"], [(move["repo"], move["facts"]) for move in swept["moved"]]) == ([], [("one", ["own"])])
