"""Names and their kinds from the real model."""

import pytest

from tests.lake.feeds import pull


@pytest.fixture(autouse=True)
def with_names_model(monkeypatch):
    from knowledge_lake.lake.names.recogniser import NAME

    monkeypatch.setenv("KNOWLEDGE_NAMES_MODEL", NAME)


def test_the_model_finds_names_and_kinds_once_the_extra_is_installed(store, with_model, monkeypatch):
    monkeypatch.delenv("KNOWLEDGE_NAMES_MODEL")
    pull(store, "We've heard that Angela Merkel met the CEO of Siemens in the UK", "Merkel praises Volkswagen")
    assert {it.name: (it.kind, it.mentions) for it in store.lake.entities()} == {
        "Angela Merkel": ("person", 2),
        "Siemens": ("organisation", 1),
        "Volkswagen": ("organisation", 1),
        "UK": ("other", 1),
    }


def test_names_are_found_past_what_the_model_reads(store):
    assert store.lake.observe("word " * 400 + "and then we met Debian.").entities == ("Debian",)


def test_a_folder_without_a_model_is_named_and_nothing_is_logged(store, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("KNOWLEDGE_NAMES_MODEL", str(tmp_path))
    assert f"Could not load the names model {tmp_path}" in cli("lake", "observe", "Debian", code=1).stderr
    assert store.lake.items() == []
