"""A store of format 1, as fields that it lacks come into it."""

import pytest

from tests.support import commit, fact_file, git, ids, write

OLD = "# Ours.\nformat: 1  # Do not change.\nname: team\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [(OLD, OLD.replace("1", "2")), ("name: team\n", "name: team\nformat: 2\n"), ("# Empty\n", "format: 2\n# Empty\n")],
)
def test_the_first_write_that_needs_format_2_sets_it(store, before, after):
    commit(store.root, {"knowledge.yaml": before})
    store.facts.add("Versions are pinned, and paths are short.", topic="ops")
    assert (store.root / "knowledge.yaml").read_text() == before
    store.facts.add("Never push to main.", topic="ops", pinned=True)
    assert ((store.root / "knowledge.yaml").read_text(), store.validate()) == (after, [])


def test_two_proposals_that_raise_the_format_both_merge(store, cli):
    commit(store.root, {"knowledge.yaml": OLD})
    for name in ("api", "db", "web"):
        cli("propose", "Lines are 80 columns wide.", "--topic", "ops", "--id", name, "--path", f"{name}/**")
    assert store.workspace.settings["format"] == 1
    git(store.root, "merge", "--quiet", "--no-ff", "-m", "Merge", "proposal/db")
    cli("approve", "api")
    cli("approve", "web")
    assert (ids(store.facts.list()), store.workspace.settings["format"]) == (["api", "db", "web"], 2)


def test_validate_names_a_new_field_typed_into_an_old_store(store):
    write(store.root, {"knowledge.yaml": OLD} | fact_file("rule", "A rule.", "paths: [web/**]\n"))
    ((path, line, _, mend),) = store.validate()
    assert (path, line, mend) == ("facts/ops/rule.yaml", 4, "Set `format: 2` in knowledge.yaml.")
