"""Facts written into the instruction files of agents without hooks."""

import pytest
import yaml

from knowledge_lake import Knowledge
from tests.support import Cli, commit, git, write

run = Cli()
MINE = "# Mine\r\n\r\nBe kind.\r\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    git(tmp_path, "init", "-q", "-b", "main", "shop")
    own = {"AGENTS.md": MINE, ".cursor/rules/knowledge-of-mine.mdc": "Mine.\n", "web/api/a.ts": "", "db/a.sql": ""}
    commit(tmp_path / "shop", own)
    monkeypatch.chdir(tmp_path / "shop" / "db")
    facts = Knowledge.init(tmp_path / "shop").facts
    facts.add("Never push to main.", topic="git", id="pin", pinned=True, paths="db/**")
    facts.add(
        "The client is generated.\n<!-- knowledge:rules end -->", topic="api", id="gen", paths="web/api/*.{ts,js}"
    )
    facts.add("Test with pytest.", topic="python", id="py", paths="*.py")
    facts.add("Billing is in Go.", topic="code", id="other", repo="billing")
    return tmp_path / "shop"


def texts(top):
    files = git(top, "ls-files", "--others", "--modified").splitlines()
    return {path: (top / path).read_bytes().decode() for path in files}


def test_each_fact_goes_where_its_readers_look_for_it(shop):
    run("render", "claude", "copilot", "cursor")
    assert "1 fact about other repositories" in run("render", "agents").stderr
    files = texts(shop)

    def holding(fact):
        return sorted(path for path, text in files.items() if f"- [{fact}] " in text)

    assert holding("pin") == [
        ".claude/rules/knowledge-always.md",
        ".cursor/rules/knowledge-always.mdc",
        ".github/instructions/knowledge-always.instructions.md",
        "AGENTS.md",
    ]
    claude, cursor, copilot, agents = holding("gen")
    assert yaml.safe_load(files[claude].split("---")[1]) == {"paths": ["web/api/*.js", "web/api/*.ts"]}
    assert yaml.safe_load(files[copilot].split("---")[1]) == {"applyTo": "web/api/*.js,web/api/*.ts"}
    assert "\nglobs: **/*.py\nalwaysApply: false\n" in files[holding("py")[1]]
    assert (cursor.endswith(".mdc"), agents, holding("other")) == (True, "web/api/AGENTS.md", [])
    assert files["AGENTS.md"].startswith(MINE)
    assert "Test with pytest. (in *.py)\r\n" in files["AGENTS.md"]


def test_a_check_writes_nothing_and_agrees_in_another_clone_a_year_on(shop, tmp_path, monkeypatch):
    assert "AGENTS.md is out of date" in run("render", "--check", code=1).stdout
    assert texts(shop) == {}
    run("render")
    commit(shop, texts(shop))
    git(tmp_path, "clone", "-q", shop, "elsewhere")
    run("init", tmp_path / "me", "--personal")
    run("--store", tmp_path / "me", "add", "I like tea.", "--topic", "me", "--pin")
    assert "personal" in run("--store", tmp_path / "me", "render", code=1).stderr
    monkeypatch.chdir(tmp_path / "elsewhere")
    monkeypatch.setenv("KNOWLEDGE_NOW", "2027-06-10T12:00:00Z")
    run("render", "--check")


def test_retired_facts_take_only_our_own_text_with_them(shop):
    run("render")
    (rule,) = (shop / ".claude/rules").glob("knowledge-py-*")
    rule.write_text(rule.read_text() + "My note.\n")
    for fact in ("pin", "gen", "py"):
        run("invalidate", fact, "--reason", "Gone.")
    run("render", "--check", code=1)
    run("render")
    assert texts(shop) == {str(rule.relative_to(shop)): '---\npaths: ["**/*.py"]\n---\nMy note.\n'}


def test_what_does_not_fit_is_counted_and_pins_always_fit(shop):
    assert "1 fact did not fit AGENTS.md" in run("render", "agents", "--budget", 1).stderr
    assert "[pin]" in texts(shop)["AGENTS.md"]
    assert sorted(texts(shop)) == ["AGENTS.md", "web/api/AGENTS.md"]


def test_nothing_is_written_if_a_file_is_in_the_way_or_a_link_leaves_the_checkout(shop, tmp_path):
    write(shop, {".claude/rules/knowledge-always.md": "Mine.\n"})
    assert "in the way" in run("render", code=1).stderr
    assert len(texts(shop)) == 1
    (shop / "web/api/AGENTS.md").symlink_to(tmp_path / "outside.md")
    assert "leaves the checkout" in run("render", "agents", code=1).stderr
    assert not (tmp_path / "outside.md").exists()


def test_a_block_repeats_nothing_that_was_imported_from_its_file_and_is_not_imported_itself(shop):
    commit(shop, {"db/AGENTS.md": "# Migrations\n\n- Never change one that is merged.\n"})
    run("import", shop, "--reviewed")
    facts = run.json("list")
    run("render")
    assert "db/AGENTS.md" not in texts(shop)
    assert {path.split("/")[0] for path, text in texts(shop).items() if "Never change one" in text} == {".claude"}
    run("import", shop, "--reviewed")
    assert run.json("list") == facts
    write(shop, {"db/AGENTS.md": "# Migrations\n"})
    run("render")
    assert "Never change one" in texts(shop)["db/AGENTS.md"]


def test_claude_gets_no_rule_that_repeats_its_own_instruction_files(shop):
    own = {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Sign each release tag.\n", "web/AGENTS.md": "Routes are lazy.\n"}
    commit(shop, own | {"db/CLAUDE.md": "Never change a merged migration.\n"})
    run("import", shop, "--reviewed")

    def rules():
        run("render", "claude")
        return "".join(text for path, text in texts(shop).items() if path.startswith(".claude"))

    said = rules()
    assert ["Sign each" in said, "merged migration" in said, "Routes are lazy" in said] == [False, False, True]
    (migration,) = (fact["id"] for fact in run.json("list") if "migration" in fact["body"])
    run("edit", migration, "--path", "*.sql")
    write(shop, {"CLAUDE.md": ""})
    said = rules()
    assert ["Sign each" in said, "merged migration" in said] == [True, True]


def test_no_reader_gets_from_its_rules_what_it_reads_in_agents_md(shop):
    def holding(fact):
        return sorted(path.split("/")[0] for path, text in texts(shop).items() if f"- [{fact}] " in text)

    run("render")
    assert holding("pin") == holding("py") == [".claude", "AGENTS.md"]
    assert holding("gen") == [".claude", "web"]
    for readers in (["cursor"], ["copilot", "claude"], []):
        run("render", *readers, "--check")
    write(shop, {"CLAUDE.md": "@AGENTS.md\n"})
    run("render")
    assert (holding("pin"), holding("gen")) == (["AGENTS.md"], [".claude", "web"])
    run("render", "--budget", 15)
    assert holding("py") == [".claude", ".cursor", ".github"]
