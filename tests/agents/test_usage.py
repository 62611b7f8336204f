import json
import os
import tracemalloc

from tests.agents.support import ASK, Hook
from tests.support import TOKEN, git, write


def logged(store):
    return b"".join(file.read_bytes() for file in store.workspace.local_dir.glob("usage/*")).decode()


def test_usage_joins_what_the_hook_gave_with_what_the_shell_read(hook, store, cli, monkeypatch):
    cli("topics")
    hook.prompt()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    cli("list", "--topic", "billing")
    hook.prompt("thanks")
    cli("get", "retries")
    for name in ("yes", "no", "maybe"):
        cli("propose", f"The answer to everything is {name}.", "--topic", "ops", "--id", name)
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID")  # A person decides.
    store.proposals.approve("yes")
    store.proposals.reject("no", reason="Untrue.")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "two")
    cli("get", "freeze")
    cli("list", "--topic", "ops")
    Hook(store.root, conversation="three").start()

    half = {"part": 1, "whole": 2, "rate": 0.5}
    found = cli.json("usage")
    assert [moment for moment, tokens in found.pop("tokens_by_moment").items() if tokens] == ["start", "prompt"]
    assert found == {
        "conversations": 3,
        "read_on_their_own": {"part": 2, "whole": 3, "rate": 2 / 3},
        "fetched_after_listing": half,
        "recall_hits": half,
        "reads_by_prompt": {"prompt 1": 1, "prompts 2-5": 1, "prompts 6-20": 0, "later": 0},
        "reads_outside_conversations": 1,
        "most_read": [{"id": "retries", "times": 2}, {"id": "freeze", "times": 1}],
        "never_read": ["invoices", "yes"],
        "proposals": {"approved": 1, "rejected": 1, "pending": 1},
        "approved": half,
        "unanswered": [],
    }
    assert "50% (1 of 2 prompts)" in cli("usage").stdout
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-20")
    assert "none yet" in cli("usage", "--days", "7").stdout


def test_the_log_is_never_committed_and_holds_no_prompt_unless_asked(hook, store, cli, monkeypatch):
    hook.prompt(f"{ASK} Aardvark")
    cli("search", "aardvark")
    assert "aardvark" not in logged(store).lower()
    assert git(store.root, "status", "--short", "--ignored") == ""
    monkeypatch.setenv("KNOWLEDGE_LOG_PROMPTS", "1")
    hook.prompt(f"Who feeds the aardvark? {TOKEN}")
    assert cli.json("usage")["unanswered"][0].startswith("Who feeds the aardvark?")
    assert TOKEN not in logged(store)


def test_a_conversations_id_cannot_name_another_file_and_old_logs_go(hook, store):
    Hook(store.root, conversation="../../../escape").prompt()
    (file,) = store.workspace.local_dir.glob("usage/*")
    os.utime(file, (0, 0))
    hook.start()
    assert [file.name for file in store.workspace.local_dir.glob("usage/*")] == ["one.jsonl"]


def test_a_log_that_cannot_be_written_does_not_stop_a_read(hook, store, cli):
    store.facts.list()
    (store.workspace.local_dir / "usage").write_text("in the way")
    assert "incident-412" in cli("get", "retries").stdout


def test_many_logs_are_read_one_at_a_time(store):
    def log(number):
        at = 1000 - number  # The files are not in the order of time.
        return "\n".join([json.dumps({"kind": "prompt", "at": at, "text": f"{at} {'word ' * 2000}"})] * 5)

    write(store.workspace.local_dir, {f"usage/{number:03}.jsonl": log(number) for number in range(400)})
    store.usage()
    tracemalloc.start()
    found, peak = store.usage(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.conversations, [text.split()[0] for text in found.unanswered]) == (400, ["999"] * 5 + ["1000"] * 5)
    assert peak < 5_000_000  # The logs have 20 MB.
