"""`similar --judge` with the real inference model."""

import pytest

from knowledge_lake.facts.similarity.nearest import similar
from tests.support import commit, fact_file

# Fact, text, and how they stand. Model-labelled.
CASES = [
    ("The build fails if there are type errors.", "Type errors break the build.", "duplicate"),
    ("Contractors have no access to production.", "Contractors cannot access production.", "duplicate"),
    ("Lock files are committed.", "Lock files are ignored by git.", "conflict"),
    ("Logs are kept 30 days.", "Logs are kept 90 days.", "conflict"),
    ("The default branch is master.", "The default branch is main.", "conflict"),
    ("Refresh tokens expire after 14 days.", "Refresh tokens are valid for a month.", "conflict"),
    ("The platform team owns search.", "The platform team owns the build cache.", "related"),
    ("The read timeout is 10 seconds.", "The write timeout is 30 seconds.", "related"),
]


@pytest.fixture(autouse=True)
def filled(store, with_model):
    files = (fact_file(f"f{number}", body) for number, (body, _, _) in enumerate(CASES))
    commit(store.root, {path: text for file in files for path, text in file.items()})


def test_the_judge_tells_paraphrases_from_corrections(store):
    found = similar(store.workspace, [text for _, text, _ in CASES], judge=True)
    assert [(facts[0].body, facts[0].relation) for facts in found] == [(body, relation) for body, _, relation in CASES]


def test_a_text_longer_than_the_model_reads_is_no_duplicate(cli):
    text = "Logs are kept 30 days. " * 500 + "Logs are kept 90 days."
    assert "duplicate" not in [fact["relation"] for fact in cli.json("similar", text, "--judge")]


def test_a_folder_without_a_model_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("KNOWLEDGE_JUDGE_MODEL", str(tmp_path))
    assert f"Could not load the inference model {tmp_path}" in cli("similar", CASES[0][1], "--judge", code=1).stderr
