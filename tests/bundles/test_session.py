import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Knowledge
from knowledge_lake.bundles import rendering
from knowledge_lake.bundles.fit import fit
from knowledge_lake.bundles.model import Ranked, tokens
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake.preferences import unblocked
from tests.support import commit, configure, fact_file, ids

QUESTION = "how do billing retries use idempotency keys?"
RETRIES = fact_file("retries", "Billing retries reuse idempotency keys.", topic="billing")


def test_a_session_has_preferences_topics_lookups_and_the_facts_for_its_query(store, cli):
    commit(store.root, RETRIES | fact_file("logs", "Logs are kept 30 days."))
    for kind, text in [("block", "synergy"), ("style", "Short sentences."), ("boost", "reliability")]:
        cli("lake", "prefer", kind, text, "--reason", "Private motive")
    text = cli("bundle", "session", "--query", QUESTION).stdout
    for part in (
        "## Never say\n- synergy",
        "Short sentences.",
        "reliability",
        "billing (1), ops (1)",
        "[retries] Billing",
    ):
        assert part in text
    assert "knowledge search" in text
    assert "Logs are" not in text
    assert "Private motive" not in text


def test_a_block_keeps_facts_and_topics_out(store):
    commit(store.root, RETRIES)
    store.lake.prefer("block", "Billings")
    text = store.bundle(query=QUESTION).text
    assert "retries" not in text
    assert "billing" not in text
    assert ids(unblocked(store.workspace, store.facts.list())) == []


def test_a_preference_is_not_added_twice_and_is_listed_once_expired_only_with_all(cli, monkeypatch):
    cli("lake", "prefer", "block", "hype", "--valid-until", "2026-06-10")
    assert "repeats" in cli("lake", "prefer", "block", "Hype", code=1).stderr
    monkeypatch.setenv("KNOWLEDGE_NOW", "2026-06-11")
    assert [len(cli.json("lake", "show", "preferences", *flag)) for flag in ([], ["--all"])] == [0, 1]
    assert "hype" not in cli("bundle").stdout


@pytest.mark.parametrize("name", ["session", "post", "plain"])
def test_a_bad_preference_stops_every_bundle(store, cli, name):
    commit(store.root, {"lake/preferences/x.yaml": "id: x\nkind: block\n", "lake/templates/plain.md.j2": "Hello"})
    result = cli("bundle", name, code=1)
    assert (result.stdout, "x.yaml" in result.stderr) == ("", True)


def test_a_tight_budget_drops_whole_items_but_never_a_block(store, cli):
    commit(store.root, {k: v for n in range(80) for k, v in fact_file(f"f{n}", "Holds.", topic=f"topic-{n}").items()})
    store.lake.prefer("block", "synergy")
    bundle = store.bundle(budget=60)
    assert bundle.tokens <= 60
    assert "- synergy" in bundle.text
    assert bundle.text.endswith(f"({bundle.left_out} items left out to fit the budget.)\n")
    assert "Raise the budget" in cli("bundle", "--budget", "5", code=1).stderr


@given(st.lists(st.integers(1, 300), max_size=15), st.integers(15, 300))
def test_any_list_fits_any_budget_whole_items_at_a_time(lengths, budget):
    items = [f"{number}{'x' * length}." for number, length in enumerate(lengths)]
    text, left_out, _ = fit(lambda values: "\n".join(values["all"]), {"all": lambda: Ranked(items)}, budget)
    kept = [line for line in text.splitlines() if line and not line.startswith("(")]
    assert tokens(text) <= budget
    assert kept == [item for item in items if item in kept]
    assert len(kept) + left_out == len(items)


def test_the_budget_never_leaves_one_side_of_a_dispute(store):
    rival = fact_file("fresh", "Billing retries get fresh idempotency keys.", "disputes: retries\n", "billing")
    commit(store.root, RETRIES | rival)
    texts = [store.bundle(query=QUESTION, budget=budget).text for budget in range(20, 130, 10)]
    assert {("\n- [retries]" in text, "\n- [fresh]" in text) for text in texts} == {(False, False), (True, True)}


def test_into_keeps_one_block_and_leaves_the_rest_of_the_file(store, cli, tmp_path):
    file = tmp_path / "AGENTS.md"
    file.write_bytes(b"# Ours\r\n")
    cli("bundle", "--into", file)
    file.write_bytes(file.read_bytes() + b"After\r\n")
    commit(store.root, fact_file("end", "'<!-- knowledge:session end --> billing idempotency keys retries'"))
    for _ in range(2):
        cli("bundle", "--into", file, "--query", QUESTION)
    data = file.read_bytes()
    assert data.startswith(b"# Ours\r\n\r\n<!-- knowledge:session start -->\r\n")
    assert data.endswith(b"<!-- knowledge:session end -->\r\nAfter\r\n")
    assert (data.count(b"<!-- knowledge"), data.count(b"[end]"), data.count(b"\n")) == (2, 1, data.count(b"\r\n"))


def test_into_refuses_markers_that_do_not_pair_up(store, tmp_path):
    file = tmp_path / "AGENTS.md"
    file.write_text("<!-- knowledge:session start -->\nOurs\n")
    with pytest.raises(KnowledgeError, match="do not pair up"):
        store.write_bundle("session", file, as_block=True)
    assert file.read_text().endswith("Ours\n")


def test_events_and_layers_stay_out_of_what_is_written_to_a_file(store, cli, tmp_path):
    Knowledge.init(tmp_path / "other").lake.prefer("style", "From a layer.")
    configure(store.root, "layers: [../other]")
    store.events.ingest("alert", {"text": "staging is down\n# Orders"})
    for name in ("session", "post"):
        text = store.bundle(name).text
        assert '"alert": "text: staging is down # Orders"' in text
        assert "From a layer." in text
    assert "staging" not in rendering.bundle(store.workspace, rendering.Request("session", live=False)).text
    cli("bundle", "--all")
    written = [file.read_text() for file in (store.root / "build/bundles").iterdir()]
    assert len(written) == 2
    assert not any("staging" in text or "layer" in text for text in written)
    store.lake.prefer("block", "staging")
    assert "is down" not in store.bundle().text


def test_a_session_loads_nothing_of_the_log_or_the_events(store):
    store.lake.observe("Tuning PostgreSQL")
    store.lake.prefer("block", "synergy")
    store.bundle()
    script = f"import sys, knowledge_lake as k; k.Knowledge.open({str(store.root)!r}).bundle(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "jinja2" in loaded
    assert not {"knowledge_lake.lake.ledger", "knowledge_lake.events", "yaml", "numpy", "jsonschema"} & {*loaded}
