"""`audit`, in a repository that has no store."""

import os
from pathlib import Path

import pytest

from tests.support import Cli, commit, git, write

AGENTS = """# Shop

- Load users with `fetch_user`,
  which is in api/old.py.
- The build writes `dist/app.js`.
<!-- `fetch_order` too. -->

```sh
make openapi
```
"""
CODE = {"api/old.py": "def fetch_user(): ...\ndef fetch_order(): ...\n", "Makefile": "openapi:\n\ttrue\n"}


@pytest.fixture
def top(tmp_path):
    git(tmp_path, "init", "--quiet", "shop")
    commit(tmp_path / "shop", CODE | {"AGENTS.md": AGENTS})
    return tmp_path / "shop"


def test_lines_that_name_lost_code_are_listed_with_the_commit_and_nothing_is_written(top, tmp_path):
    first = commit(top, {"api/old.py": None})
    second = commit(top, {"Makefile": "all:\n", "AGENTS.md": f"{AGENTS}\n`fetch_user` was removed.\n"})
    write(top, {"api/CLAUDE.md": "Not yet committed: `fetch_user`.\n"})

    def disk():
        return {
            file: file.stat().st_mtime_ns
            for folder in (tmp_path, Path(os.environ["HOME"]))
            for file in folder.rglob("*")
        }

    before, found = disk(), Cli().json("audit", top)
    assert disk() == before
    assert [(each["line"], each["name"], each["commit"]) for each in found["gone"]] == [
        (3, "fetch_user", first),
        (4, "api/old.py", first),
        (9, "make openapi", second),
    ]
    assert found["files"] == [
        {"file": "AGENTS.md", "tokens": 45, "always": True},
        {"file": "api/CLAUDE.md", "tokens": 9, "always": False},
    ]
    assert f"AGENTS.md:4: `api/old.py` is gone since {first[:10]}" in Cli()("audit", top).stdout


def test_a_store_that_repeats_a_name_is_not_code(top):
    commit(top, {"api/old.py": "", "kb/knowledge.yaml": "name: shop\n", "kb/facts/a/b.yaml": "body: fetch_user\n"})
    assert [each["name"] for each in Cli().json("audit", top)["gone"]] == ["fetch_user"]


def test_a_symbol_that_a_rule_forbids_is_not_missed(top):
    commit(top, {"AGENTS.md": "Avoid `fetch_order`.\n\nNever guess. Call `fetch_user`.\n"})
    commit(top, {"api/old.py": None})
    assert [each["name"] for each in Cli().json("audit", top)["gone"]] == ["fetch_user"]


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"CLAUDE.md": "## Tests\n\nUse mocks in tests.\n\n## Style\n\nNever use mocks in tests.\n"}, 1),
        ({"CLAUDE.md": "Lines are 100 characters long.\n", "a/AGENTS.md": "Hi. Lines are 80 characters long.\n"}, 1),
        ({"a/AGENTS.md": "Lines are 100 characters long.\n", "b/AGENTS.md": "Lines are 80 characters long.\n"}, 0),
        ({"CLAUDE.md": "## Redis\n\nThe timeout is 5 s.\n\n## Kafka\n\nThe timeout is 60 s.\n"}, 0),
        ({"CLAUDE.md": "## Never\n\n- Use mocks in tests.\n", "a/AGENTS.md": "Do not use mocks in tests.\n"}, 0),
        ({"CLAUDE.md": "## 1. Keys\n\nKeep them short.\n\n## 2. Logs\n\nRotate them.\n"}, 0),
    ],
)
def test_only_sure_contradictions_in_one_place_are_listed(top, files, count):
    write(top, files)
    assert len(Cli().json("audit", top)["contradictions"]) == count


def test_it_says_why_it_cannot_see_the_history(top, tmp_path):
    commit(top, {"api/old.py": None})
    git(tmp_path, "clone", "--quiet", "--depth=1", top.as_uri(), "shallow")
    git(top, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--quiet", "--filter=blob:none", top.as_uri(), "partial")
    assert "is partial" in Cli()("audit", tmp_path / "partial").stderr
    write(tmp_path, {"plain/AGENTS.md": AGENTS, "empty/a.txt": ""})
    for folder, said in {"shallow": "--unshallow", "plain": "no git history", "empty": "no instruction file"}.items():
        assert said in Cli()("audit", tmp_path / folder).output
    assert "is not a folder" in Cli()("audit", tmp_path / "nowhere", code=1).stderr


def test_an_import_names_the_facts_that_were_outdated_before_it(top):
    commit(top, {"api/old.py": "def load(): ...\n", "Makefile": "all:\n"})
    Cli()("init", top)
    cli = Cli(top / "knowledge")
    planned = cli.json("import", top, "--dry-run")
    bodies = {fact["id"]: fact["body"] for fact in planned["facts"]}
    assert [name for fact_id, name in planned["outdated"] if name in bodies[fact_id]] == ["fetch_user", "make openapi"]
    said = cli("import", top / "AGENTS.md").stdout
    assert f"leave them out:\n  [{planned['outdated'][0][0]}] `fetch_user`\n" in said
    assert cli.json("import", top)["outdated"] == []


@pytest.mark.parametrize("how", ["--propose", "--reviewed"])
def test_a_line_that_was_outdated_before_the_import_is_marked_until_someone_looks(top, how):
    commit(top, {"api/old.py": "def load(): ...\n"})
    commit(top, {"Makefile": "all:\n"})
    Cli()("init", top)
    cli = Cli(top / "knowledge")
    cli("list")
    (user, _), (make, _) = cli.json("import", top, how)["outdated"]
    if how == "--propose":
        cli("approve", "import-shop")
    assert "drifted: `fetch_user`" in cli("recall", "load users with fetch_user").stdout
    assert sorted(each["id"] for each in cli.json("sweep")["drifted"]) == sorted([user, make])
    cli("verify", make)
    cli("edit", user, "--text", "Load users with `load`.")
    assert cli.json("sweep")["drifted"] == []


def test_a_table_of_what_to_use_instead_is_not_outdated(top):
    table = "Names:\n\n| Instead of | Use |\n|-|-|\n| `a` | `b` |\n| `fetch_user` | `c` |\n"
    commit(top, {"AGENTS.md": table})
    commit(top, {"api/old.py": None})
    assert Cli().json("audit", top)["gone"] == []


@pytest.mark.parametrize(
    ("code", "is_ours"),
    [
        ("run: pytest --no-header tests", False),
        ("pytest \\\n  --no-header \\\n  tests", False),
        ('run(["pytest", "--no-header"])', False),
        ('parser.addoption("--no-header", action="store_true")', True),
        ('flags.BoolVar(&quiet, "no-header", false, "")', True),
        ("case $1 in\n  -n|--no-header) quiet=1;;", True),
    ],
)
def test_a_flag_is_gone_only_if_this_code_defined_it(top, code, is_ours):
    commit(top, {"tool": code, "AGENTS.md": "Run `pytest --no-header`.\n"})
    commit(top, {"tool": None})
    assert [each["name"] for each in Cli().json("audit", top)["gone"]] == ["no-header"] * is_ours
