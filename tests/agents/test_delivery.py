"""Facts arrive where the work is: at a file, at a command, and for subagents."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from knowledge_lake import Knowledge, config
from knowledge_lake.agents.status import agent_status
from tests.agents.support import ASK, HOOK, RETRIES, Hook
from tests.support import commit, configure, fact_file, git, write

GENERATED = "The client is generated, so change the schema instead."
PIN = "Never commit to main."


def placed(fact_id, body, *paths, more=""):
    return fact_file(fact_id, json.dumps(body), (f"paths: {json.dumps(paths)}\n" if paths else "") + more)


def read(hook, file, text="x = 1\n", **fields):
    call = {"tool_name": "Read", "tool_input": {"file_path": str(file)}, "tool_response": {"file": {"content": text}}}
    return hook.context("PostToolUse", **call, **fields)


def run(hook, command, error=None):
    name, more = ("PostToolUseFailure", {"error": error}) if error else ("PostToolUse", {})
    return hook.context(name, tool_name="Bash", tool_input={"command": command}, **more)


@pytest.fixture
def top(store):
    commit(store.root, placed("generated", GENERATED, "web/api/**", "!*.md"))
    yield store.root
    assert agent_status(store.workspace).hook_failure is None


def test_a_fact_comes_once_at_its_place_and_nowhere_else(hook, top, tmp_path):
    for elsewhere in (top / "web/app.ts", top / "web/api/README.md", tmp_path / "web/api/client.ts"):
        assert read(hook, elsewhere) is None
    assert GENERATED in read(hook, top / "web/api/client.ts")
    assert read(hook, top / "web/api/other.ts") is None
    hook.start("compact")
    assert GENERATED in read(hook, top / "web/api/other.ts")


def test_a_fact_comes_to_the_file_or_code_that_it_names(hook, top):
    commit(
        top,
        placed("cents", "`to_ledger` takes cents.") | placed("slow", "It is slow.", more="evidence: [db/dump.py:3]\n"),
    )
    assert read(hook, top / "pay.py", "# Deployed on a Friday.\n") is None
    assert "[cents]" in read(hook, top / "pay.py", "to_ledger(price)\n")
    assert "[slow]" in read(hook, top / "db/dump.py")
    write(top, {"web/api/client.ts": "x"})
    assert GENERATED in hook.prompt("look at @web/api/client.ts")


def test_a_fact_of_another_folder_comes_only_by_a_name_that_is_this_files_own(hook, top):
    commit(
        top,
        placed("plain", "`services.py` must stay small.", "lib/**")
        | placed("whole", "Add each setting to `tests/settings.py` too.", "lib/**")
        | placed("rare", "`pay_rates.py` must be rebuilt.", "lib/**"),
    )
    assert read(hook, top / "app/services.py") is None
    assert "[whole]" in read(hook, top / "tests/settings.py")
    assert "[rare]" in read(hook, top / "app/pay_rates.py")


def test_a_fact_that_names_a_files_folder_ranks_above_its_like(top, store):
    for name in ("billing", "search"):
        commit(top, placed(name, f"Round amounts in `app/{name}/` once.", "app/**"))
    for name in ("billing", "search"):
        assert store.facts.recall(path=top / f"app/{name}/a.py")[0].id == name


def test_paths_are_from_the_top_of_the_facts_own_repository(tmp_path):
    shop, other = tmp_path / "shop", tmp_path / "other"
    for folder in (shop, other):
        git(tmp_path, "init", "-q", "-b", "main", folder)
        commit(folder, {"web/api/client.ts": "x"})
    knowledge = Knowledge.init(shop / "knowledge")
    config.register(knowledge.root)
    knowledge.facts.add(GENERATED, topic="web", paths=["web/api/**"])
    knowledge.facts.add("Written in Elm.", topic="web", paths=["web/**"], repo="other")
    git(shop, "worktree", "add", "-q", tmp_path / "tree")
    for checkout, has, lacks in (
        (shop, GENERATED, "Elm"),
        (tmp_path / "tree", GENERATED, "Elm"),
        (other, "Elm", GENERATED),
    ):
        said = read(Hook(checkout / "web", "--store", knowledge.root, conversation=checkout.name), "api/client.ts")
        assert has in said
        assert lacks not in said


def test_thirty_files_do_not_flood_and_a_strong_match_still_comes(hook, top, cli):
    configure(top, "agents: {work_budget: 300}")
    facts = {}
    for number in range(90):
        facts |= placed(f"n{number}", f"Note {number}. " + "Mind the gap. " * 10, f"part{number // 3}/**")
    commit(top, facts)
    said = [read(hook, top / f"part{number}/a.py") or "" for number in range(30)]
    assert said[0].count("\n- [") == 3
    assert len("".join(said)) / 4 < 500
    assert GENERATED in read(hook, top / "web/api/client.ts")
    assert 100 < cli.json("usage")["tokens_by_moment"]["file"] < 600


def test_what_was_spent_counts_for_less_as_hours_pass(hook, top, monkeypatch):
    configure(top, "agents: {work_budget: 10}")
    commit(top, placed("one", "Amounts are cents.", "pay/**") | placed("two", "Refunds are manual.", "pay/**"))
    assert read(hook, top / "web/api/client.ts")
    assert read(hook, top / "pay/a.py") is None
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-12T00:00:00Z")
    assert "[one]" in read(hook, top / "pay/a.py")


def test_a_command_or_its_error_brings_the_facts_that_name_it(hook, top):
    commit(
        top,
        placed("slow", "make openapi needs the server running.")
        | placed("tests", "`uv run pytest` needs Docker.")
        | placed("script", "tools/seed.sh empties the tables.")
        | placed("locked", 'On "database is locked", stop the preview.'),
    )
    assert not any(run(hook, each) for each in ("make test", "uv run ruff", "git commit -m 'make openapi'"))
    assert "[slow]" in run(hook, "cd web && make -j2 openapi")
    assert "[tests]" in run(hook, "CI=1 uv run pytest tests/a.py -x")
    assert "[script]" in run(hook, "bash ./tools/seed.sh")
    assert "[locked]" in run(hook, "./migrate", "sqlite3.OperationalError: database is locked")


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({"web/CLAUDE.md": f"# API\n\n- **{GENERATED}**\n"}, False),
        ({"CLAUDE.md": "@docs/rules.md\n", "docs/rules.md": GENERATED}, False),
        ({".claude/rules/api.md": f"---\npaths:\n  - 'web/**/*.ts'\n---\n{GENERATED}"}, False),
        ({".claude/rules/api.md": f"---\npaths: [docs/**]\n---\n{GENERATED}"}, True),
        ({".claude/rules/api.md": f"---\npaths: ['web/**/*.{{ts,tsx}}']\n---\n{GENERATED}"}, False),
        ({".claude/rules/api.md": f"---\npaths: ['web/*.ts']\n---\n{GENERATED}"}, True),
        ({".claude/rules/api.md": f"---\npaths: ['web/**', '!web/api/**']\n---\n{GENERATED}"}, True),
        ({".claude/rules/api.md": f"---\npaths: ['web/[id]/**']\n---\n{GENERATED}"}, True),
        ({"docs/CLAUDE.md": GENERATED, "GEMINI.md": GENERATED}, True),
        ({"CLAUDE.md": GENERATED.replace("is", "is not")}, True),
    ],
)
def test_words_that_the_agent_loads_by_itself_are_not_said(hook, top, files, told):
    write(top, files)
    assert bool(read(hook, top / "web/api/client.ts")) == told


def test_a_fact_that_restates_the_file_or_the_command_is_held_back(hook, top):
    write(top, {"pay/refund.py": "def refund_order(card): ...", "pay/rates.py": "x = 1"})
    commit(
        top,
        placed("sign", "`refund.py` - Refunds an order to a card")
        | placed("news", "`rates.py` - Overwritten each night by the bank's feed")
        | placed("how", "Lint with `make lint`")
        | placed("trap", "Never run `make seed`")
        | placed("flag", "Run `make docs --strict`"),
    )
    assert (read(hook, top / "pay/refund.py"), run(hook, "make lint | tail")) == (None, None)
    assert hook.prompt("Lint with `make lint`") is None
    assert "[how]" in hook.prompt("How do I lint?")
    assert "[news]" in read(hook, top / "pay/rates.py")
    assert "[trap]" in run(hook, "make seed")
    assert "[flag]" in run(hook, "make docs")


def test_a_shared_heading_and_place_are_said_once_unless_the_heading_forbids(hook, top):
    facts = {}
    for name, heading in (("a", "Style"), ("b", "Style"), ("c", "Never"), ("d", "Never")):
        facts |= placed(name, f"{heading}: Use {name}.", "db/**", more=f"extra: {{heading: {heading}}}\n")
    commit(top, facts)
    said = read(hook, top / "db/x.py")
    assert "\n### Style (in db/**)\n- [a] Use a.\n- [b] Use b." in said
    assert "\n### (in db/**)\n- [c] Never: Use c.\n- [d] Never: Use d." in said


def test_a_subagent_gets_its_own_pins_and_facts(hook, top):
    commit(top, placed("main", PIN, more="pinned: true\n"))
    assert PIN in hook.start()
    assert hook.prompt("May I commit to main?") is None
    assert read(hook, top / "web/api/client.ts")
    assert PIN in hook.context("SubagentStart", agent_id="a")
    assert GENERATED in read(hook, top / "web/api/client.ts", agent_id="a")
    assert read(hook, top / "web/api/client.ts", agent_id="a") is None
    write(top, {"CLAUDE.md": PIN})
    assert "Always" not in hook.context("SubagentStart", agent_id="b")
    assert PIN in hook.context("SubagentStart", agent_id="c", agent_type="Explore")


def test_disputes_stay_whole_blocks_hold_and_steps_keep_their_lines(hook, top, store):
    commit(top, placed("hand", "By hand:\n1. Open it\n2. Save it", "x/**", more="disputes: [generated]\n"))
    assert "\n  1. Open it\n  2. Save it" in read(hook, top / "web/api/client.ts")
    store.lake.prefer("block", "schema")
    assert GENERATED not in (read(Hook(top, conversation="two"), top / "web/api/client.ts") or "")


def test_a_short_follow_up_leans_on_the_file_being_edited(hook, top):
    facts = placed("zebra", "Quotas for each tenant of the ledger reset at midnight in Lisbon.", "pay/**")
    for number in range(40):
        facts |= placed(f"n{number}", f"Note {number}.", "pay/**")
    commit(top, facts)
    edit = {"file_path": str(top / "pay/a.py"), "old_string": "a", "new_string": "b"}
    assert hook.context("PostToolUse", tool_name="Edit", tool_input=edit) is None
    assert (hook.prompt("ok"), hook.prompt("commit")) == (None, None)
    assert "[zebra]" in hook.prompt("and the quota?")


def test_a_conversation_hears_once_that_a_fact_is_retired(hook, top, store, monkeypatch):
    commit(top, placed("sale", "Prices are halved.", "shop/**", more="valid_until: 2026-06-10\n"))
    assert all([hook.prompt(), read(hook, top / "web/api/client.ts"), read(hook, top / "shop/a.py")])
    store.facts.invalidate("retries", reason="Keys now expire.")
    assert f'[retries] "{RETRIES}" is invalidated: Keys now expire.' in run(hook, "ls")
    store.facts.add("The client is written by hand.", topic="web", id="by-hand", supersedes=["generated"])
    said = hook.prompt("go on")
    assert "is superseded by by-hand" in said
    assert "written by hand" in said
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-12T00:00:01Z")
    assert "is expired" in hook.prompt("go on")
    assert hook.prompt("go on") is None


def test_hooks_that_start_at_once_after_a_merge_all_answer(hook, top):
    hook.start()
    commit(top, placed("new", "Something else."))
    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(lambda number: Hook(top, conversation=f"c{number}").prompt(ASK), range(12)))


def imports(hook, **event):
    """What the hook says, and the modules that it loads for that."""
    command = [sys.executable, "-X", "importtime", HOOK]
    done = subprocess.run(command, input=json.dumps(hook.common | event), capture_output=True, text=True)
    names = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
    return done.stdout, set(names[names.index("site") + 1 :])


def test_a_hook_imports_only_what_its_moment_needs(hook, top):
    """Imports are most of a hook's time. Run `python -m tests.bench agents` before you allow more."""
    hook.start()
    needs = "import array, contextlib, fcntl, gc, json, pathlib, sqlite3, sys, typing, unicodedata, zlib, Stemmer"
    allowed = subprocess.check_output([sys.executable, "-c", f"{needs}; print(*sys.modules)"], text=True).split()
    read = {"hook_event_name": "PostToolUse", "tool_name": "Read"}
    for event, speaks, most, unwanted in (
        (read | {"tool_input": {"file_path": "/nowhere/a.txt"}}, False, 40, ("search", "lake", "facts.reading")),
        (read | {"tool_input": {"file_path": "web/api/client.ts"}}, True, 41, ("search", "lake", "facts.reading")),
        ({"hook_event_name": "UserPromptSubmit", "prompt": ASK}, True, 53, ("lake", "facts.relevance.ranking")),
    ):
        said, modules = imports(hook, **event)
        ours = {name.removeprefix("knowledge_lake.") for name in modules if name.startswith("knowledge_lake")}
        others = {name for name in modules if not name.startswith("knowledge_lake")}
        assert bool(said) == speaks
        assert others - {"nt", "_winapi"} <= {*allowed}  # Tried on any system.
        assert not ours & {*unwanted, "sync", "store.background"}
        assert len(ours) <= most, sorted(ours)


def test_a_large_catch_up_leaves_no_log_for_later_hooks_to_read(hook, top, store):
    body = " ".join(f"word{number}" for number in range(100))
    commit(top, {path: text for number in range(120) for path, text in placed(f"f{number}", body).items()})
    assert hook.prompt(ASK)
    assert store.workspace.index.path.with_suffix(".db-wal").stat().st_size == 0


def test_a_block_on_a_person_keeps_the_surname_from_hooks_as_the_log_learns_it(hook, top, store):
    commit(
        top, placed("his", "Cook signs the invoices.", "pay/**") | placed("other", "Robin Cook audits them.", "pay/**")
    )
    store.lake.prefer("block", "Tim Cook")
    read(hook, top / "web/api/client.ts")
    for text in ("A talk with Tim Cook", "Why Cook stays", "A book by Robin Cook"):
        store.lake.observe(text, topic="News")
    said = read(hook, top / "pay/a.py")
    assert ("[his]" in said, "[other]" in said) == (False, True)
    Knowledge.open(store.root, at="HEAD~2").lake.preferences()  # The past does not displace what is kept.
    said, modules = imports(hook, hook_event_name="UserPromptSubmit", prompt="Who signs the invoices? Cook?")
    assert "[his]" not in said
    assert "knowledge_lake.lake.log" not in modules
