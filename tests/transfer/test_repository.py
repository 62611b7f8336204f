"""A repository moves in, and later imports follow its files."""

import json

import pytest

from knowledge_lake import Knowledge, config
from tests.support import TOKEN, Cli, commit, fact_file, git, write

RULES = "- Run the linter before each push\n- Deploys go out on Tuesdays at noon\n- Logs are kept for a month\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A code repository with a store in it, as the current folder."""
    git(tmp_path, "init", "-q", "-b", "main", "shop")
    commit(tmp_path / "shop", {"app.py": "", "fixtures/users.json": '[{"text": "Not a fact."}]'})
    monkeypatch.chdir(tmp_path / "shop")
    return Knowledge.init(".")


def with_remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    git(".", "remote", "add", "origin", str(tmp_path / "remote.git"))
    git(".", "push", "-qu", "origin", "main")
    return tmp_path / "remote.git"


def move_in(store, files=None, **decision):
    if files:
        commit(".", files)
    done = store.transfer.import_(".")
    for proposal in store.proposals.pending():
        store.proposals.approve(proposal.id, **decision)
    return done


def served(store):
    return sorted(fact.body for fact in store.facts.list())


def named(facts, word):
    return next(fact for fact in facts if word in fact.body)


def test_each_instruction_file_is_read_once_and_nothing_else(shop, tmp_path):
    files = {
        ".agents/AGENTS.md": "Be brief, and say nothing twice that can be said once.\n\n@../docs/more.md\n",
        ".github/copilot-instructions.md": "Be brief, and say nothing twice that can be said once.\n\n@../docs/more.md",
        "docs/more.md": "Be kind.",
        "docs/agents.md": "A page about agents.",
        "api/AGENTS.md": "Use Go.\n\nBe kind.",
        "api/CLAUDE.md": "@AGENTS.md\n",
        "cli/AGENTS.md": "Use Go.",
        ".cursor/rules/sql.mdc": "---\nglobs: *.sql\n---\nName each index.",
        "vendor/lib/AGENTS.md": "Theirs.",
        "fixtures/AGENTS.md": "Keep fixtures small.",
        "fixtures/repo/CLAUDE.md": "A fixture.",
        "old/AGENTS.md": b"Caf\xe9",
        "CLAUDE.local.md": "My own.",
        ".gitignore": "scratch/AGENTS.md\n",
    }
    commit(".", files)
    write(tmp_path, {"shop/scratch/AGENTS.md": "Ignored.", "private.md": "Outside."})
    (tmp_path / "shop/CLAUDE.md").symlink_to(".agents/AGENTS.md")
    (tmp_path / "shop/GEMINI.md").symlink_to("../private.md")
    done = move_in(shop)
    assert sorted((fact.source, fact.body[:8], *fact.paths) for fact in shop.facts.list()) == [
        (".agents/AGENTS.md", "Be brief"),
        (".cursor/rules/sql.mdc", "Name eac", "*.sql"),
        ("api/AGENTS.md", "Use Go.", "api/**"),
        ("cli/AGENTS.md", "Use Go.", "cli/**"),
        ("docs/more.md", "Be kind."),
        ("fixtures/AGENTS.md", "Keep fix", "fixtures/**"),
    ]
    left = {"vendor/lib/AGENTS.md", "fixtures/repo/CLAUDE.md", "old/AGENTS.md", "scratch/AGENTS.md", "api/CLAUDE.md"}
    left |= {".agents/AGENTS.md", ".github/copilot-instructions.md", "GEMINI.md", "CLAUDE.local.md"}
    assert {each.path for each in done.passed} == left
    assert move_in(shop)[:3] == ([], [], [])


def test_a_topic_keeps_its_vowel_signs(shop):
    move_in(shop, {"AGENTS.md": "## परीक्षण नियम\n- Run the tests first"})
    assert [fact.topic for fact in shop.facts.list()] == ["परीक्षण-नियम"]


def test_code_without_instructions_is_left_alone(shop):
    assert "no instruction files" in Cli()("import", ".").stdout
    assert (served(shop), shop.proposals.pending()) == ([], [])


def test_one_file_gets_its_place_and_the_pin_budget_holds_across_imports(shop, monkeypatch):
    rules = "".join(f"- Never call the old endpoint number {number} from new code\n" for number in range(20))
    always = "---\nalwaysApply: true\n---\n" + rules.replace("endpoint", "queue")
    commit(".", {"AGENTS.md": rules, ".cursor/rules/a.mdc": always, "web/ui/AGENTS.md": "Never use jQuery."})
    shop.transfer.import_("AGENTS.md", reviewed=True)
    shop.transfer.import_(".cursor/rules/a.mdc", reviewed=True)
    assert 1900 < sum(len(f"- {fact.line()}\n") for fact in shop.facts.list() if fact.pinned) <= 2000
    monkeypatch.chdir("web")
    fact = shop.facts.get(shop.transfer.import_("ui/AGENTS.md", reviewed=True).added[0])
    assert (fact.source, fact.paths, fact.pinned, fact.evidence) == ("web/ui/AGENTS.md", ["web/ui/**"], False, ())


def test_a_dry_run_shows_all_and_a_bad_passage_keeps_no_other_out(shop):
    commit(".", {"AGENTS.md": f"- Never force-push\n- Log in with {TOKEN}\n\n## Data\n```\n{'x ' * 6000}\n```\n"})
    objects = git(".", "count-objects")
    shown = Cli()("import", ".", "--dry-run").stdout
    assert all(part in shown for part in ("Never force-push (general; pinned)", "AGENTS.md:2", "AGENTS.md:5", "secret"))
    assert (TOKEN in shown, git(".", "count-objects")) == (False, objects)
    move_in(shop)
    assert served(shop) == ["Never force-push"]


def test_importing_again_follows_the_file_there_and_back(shop):
    move_in(shop, {"AGENTS.md": RULES})
    first = served(shop)
    deploys, logs = (named(shop.facts.list(), word).id for word in ("Deploys", "Logs"))
    changed = "- Use tabs\n- Run the linter before each push\n- Deploys go out on Fridays at noon\n"
    done = move_in(shop, {"AGENTS.md": changed})
    assert (len(done.proposals), done.superseded, done.retired) == (1, [deploys], [logs])
    assert served(shop) == ["Deploys go out on Fridays at noon", "Run the linter before each push", "Use tabs"]
    move_in(shop, {"AGENTS.md": RULES})
    assert (served(shop), shop.validate()) == (first, [])


def test_an_invalidated_fact_does_not_come_back_through_another_file(shop):
    move_in(shop, {"AGENTS.md": RULES, "web/AGENTS.md": "- Logs are kept for a month"})
    shop.facts.invalidate(named(shop.facts.list(), "Logs").id, reason="Wrong.")
    assert move_in(shop).proposed == []


def test_a_renamed_file_is_still_followed(shop):
    move_in(shop, {"CLAUDE.md": RULES})
    move_in(shop, {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": RULES.replace("Tuesdays", "Fridays")})
    assert [body for body in served(shop) if "Deploys" in body] == ["Deploys go out on Fridays at noon"]


@pytest.mark.parametrize(("folder", "heading"), [("web", "Habits"), ("site", "Duties"), ("site", "Habits")])
def test_what_reviewers_decided_outlasts_a_renamed_folder_or_heading(shop, folder, heading):
    lines = RULES + "- Use tabs\n- Be brief\n"
    commit(".", {"web/AGENTS.md": f"## Duties\n{lines}- Soon gone\n", "web/app.ts": ""})
    shop.transfer.import_(".")
    (proposal,) = shop.proposals.pending()
    linter, deploys, logs, tabs = (named(proposal.facts, word) for word in ("linter", "Deploys", "Logs", "tabs"))
    Cli()("amend", proposal.id, json.dumps({deploys.id: {"body": "We ship on Tuesday."}}))
    shop.proposals.approve(proposal.id, without=[linter.id])
    shop.facts.invalidate(logs.id, reason="Wrong.")
    commit(shop.root, {tabs.path: None})
    commit(".", {"web/AGENTS.md": None, "web/app.ts": None})
    write(".", {"web/cache.tmp": ""})
    (shop.root.parent / ".git/info/exclude").write_text("*.tmp\n")
    move_in(shop, {f"{folder}/AGENTS.md": f"## {heading}\n{lines}"})
    assert served(shop) == [f"{heading}: Be brief", "We ship on Tuesday."]
    assert [fact.paths for fact in shop.facts.list()] == [[f"{folder}/**"]] * 2
    assert shop.transfer.import_(".").proposals == []


def test_a_copy_of_a_deleted_file_takes_nothing_from_its_folder(shop):
    move_in(shop, {"web/AGENTS.md": RULES, "web/app.ts": ""})
    done = move_in(shop, {"web/AGENTS.md": None, "site/AGENTS.md": RULES})
    assert (len(done.proposed), done.superseded, done.retired) == (3, [], [])


def test_a_rejected_line_does_not_return_under_a_new_heading(shop):
    commit(".", {"AGENTS.md": f"## Duties\n{RULES}"})
    shop.transfer.import_(".")
    shop.proposals.reject(shop.proposals.pending()[0].id, reason="No.")
    assert move_in(shop, {"AGENTS.md": f"## Habits\n{RULES}"}).proposals == []


OURS = "See the facts below.\n<!-- knowledge:rules start -->\n- [a] Served.\n<!-- knowledge:rules end -->\n"


@pytest.mark.parametrize("text", [None, "", OURS])
def test_deleting_or_emptying_a_file_retires_nothing(shop, text):
    move_in(shop, {"AGENTS.md": RULES, "web/AGENTS.md": "Use React."})
    done = move_in(shop, {"AGENTS.md": text})
    assert (done.retired, done.superseded, "Served." in str(served(shop))) == ([], [], False)


def test_what_reviewers_decided_holds_in_every_clone(shop, tmp_path, monkeypatch):
    commit(".", {"AGENTS.md": RULES + "- Use tabs\n- Be brief\n"})
    remote = with_remote(tmp_path)
    shop.transfer.import_(".")
    (proposal,) = shop.proposals.pending()
    linter, deploys, logs, tabs, brief = (named(proposal.facts, w) for w in ("linter", "Dep", "Logs", "tabs", "brief"))
    edits = {deploys.id: {"body": "Deploys go out at noon on Tuesdays.", "paths": ["ops/**"], "pinned": True}}
    Cli()("amend", proposal.id, "-", input=json.dumps(edits))
    assert shop.transfer.import_(".").proposed == []
    shop.proposals.approve(proposal.id, without=[linter.id])
    shop.facts.invalidate(logs.id, reason="Wrong.")
    commit(shop.root, {tabs.path: None})
    git(".", "push", "-q")
    shop.sync()
    git(tmp_path, "clone", "-q", str(remote), "other")
    monkeypatch.chdir(tmp_path / "other")
    other = Knowledge.open()
    assert move_in(other).proposed == []
    move_in(other, {"AGENTS.md": RULES.replace("Tuesdays", "Fridays") + "- Use tabs\n- Be brief\n"})
    assert served(other) == [brief.body, "Deploys go out on Fridays at noon"]
    assert named(other.facts.list(), "Fridays").fields().items() >= {"paths": ["ops/**"], "pinned": True}.items()


@pytest.mark.parametrize("edits", ["oops", "[]", '{"a": {"id": "b"}}', '{"a": "text"}'])
def test_bad_edits_are_named(cli, edits):
    assert "EDITS" in cli("amend", "any", edits, code=2).stderr


def test_a_rejected_change_is_not_offered_again_and_a_pending_one_is_not_doubled(shop):
    move_in(shop, {"AGENTS.md": RULES})
    commit(".", {"AGENTS.md": RULES.replace("Tuesdays", "Fridays").replace("- Logs are kept for a month\n", "")})
    shop.transfer.import_(".")
    write(".", {"AGENTS.md": RULES.replace("Tuesdays", "Mondays")})
    assert "pending" in shop.transfer.import_(".").passed[0].why
    git(".", "checkout", "AGENTS.md")
    shop.proposals.reject(shop.proposals.pending()[0].id, reason="Not yet.")
    assert shop.transfer.import_(".").proposals == []


def test_bullets_that_came_without_their_heading_are_superseded(shop):
    commit(shop.root, fact_file("push", "Force-push to main", "source: CLAUDE.md:2\n"))
    move_in(shop, {"CLAUDE.md": "## Never do these\n- Force-push to main\n"})
    assert (served(shop), move_in(shop).proposed) == (["Never do these: Force-push to main"], [])


def test_files_of_one_name_from_elsewhere_do_not_retire_each_other(store, tmp_path):
    for name in ("api", "web", "loose", "other"):
        write(tmp_path / name, {"AGENTS.md": f"This is {name}."})
        if name in ("api", "web"):
            git(tmp_path / name, "init", "-q")
        store.transfer.import_(name, reviewed=True)
    assert sorted(fact.repo or "" for fact in store.facts.list()) == ["", "", "api", "web"]


def test_outside_text_is_not_pushed_unseen_and_notes_about_the_user_never_are(shop, tmp_path, home):
    commit(".", {"AGENTS.md": "Be brief."})
    remote = with_remote(tmp_path)
    memory = "---\nname: a\ntype: {}\n---\n{}\n".format
    write(home, {"memory/me.md": memory("user", "Is on leave."), "memory/ci.md": memory("project", "CI is slow.")})
    write(home, {".claude/CLAUDE.md": "Call me Captain.", "notes.json": '[{"text": "Owes rent."}]'})
    for source in (home / "notes.json", home / "memory", home / ".claude/CLAUDE.md", "."):
        shop.transfer.import_(source)
    shop.transfer.import_(home / "memory/me.md", reviewed=True)
    shop.sync()
    pushed = git(remote, "log", "--all", "-p")
    assert ("CI is slow" in pushed or "rent" in pushed, "source: AGENTS.md" in pushed) == (False, True)
    waiting = sorted(fact.body for each in shop.proposals.pending() for fact in each.facts)
    assert waiting == ["Be brief.", "CI is slow.", "Owes rent."]
    assert served(shop) == []
    personal = Knowledge.init(home / "mine")
    config.register(personal.root, personal=True)
    assert len(personal.transfer.import_(home / "memory", reviewed=True).added) == 2


@pytest.mark.parametrize("heading", ["The auth package", "Login and passwords", "Secret tokens"])
def test_a_heading_about_credentials_makes_no_secret_of_its_lines(shop, heading):
    lines = "".join(f"- Step {number} has a test of its own\n" for number in range(20))
    done = move_in(shop, {"auth/AGENTS.md": f"# {heading}\n\n{lines}"})
    assert (len(done.proposed), done.passed) == (20, [])


@pytest.mark.parametrize("source", [".", "docs/AGENTS.md"])
def test_a_file_applies_where_the_highest_link_to_it_is(shop, tmp_path, source):
    commit(".", {"docs/AGENTS.md": "- Never force-push\n"})
    (tmp_path / "shop/AGENTS.md").symlink_to("docs/AGENTS.md")
    assert shop.transfer.import_(source, reviewed=True).skipped == 0
    assert [(fact.source, fact.paths, fact.pinned) for fact in shop.facts.list()] == [("docs/AGENTS.md", (), True)]


@pytest.mark.parametrize("file", ["../export.jsonl", "untracked.jsonl"])
def test_another_stores_export_is_not_pushed_unseen(shop, tmp_path, file):
    remote = with_remote(tmp_path)
    write(".", {file: '{"id": "rent", "topic": "me", "learned_at": "2026-01-05", "body": "Owes rent."}'})
    assert shop.transfer.import_(file).proposed == ["rent"]
    shop.sync()
    assert "Owes rent" not in git(remote, "log", "--all", "-p")
    assert shop.transfer.import_(file, reviewed=True).added == ["rent"]
