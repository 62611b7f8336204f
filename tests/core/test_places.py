"""Facts that apply in one place, or are pinned."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.facts.catalog import Where
from knowledge_lake.facts.places import applies, overlap
from tests.support import ids

FILES = ["/".join(names) for depth in range(1, 5) for names in product(["a", "b", "ab", "ba", "aba"], repeat=depth)]
NAMES = st.lists(st.sampled_from(["a", "b", "ab", "*", "**", "a*", "*b", "?", "??"]), min_size=1, max_size=2)
PATTERNS = st.builds("{}{}{}".format, st.sampled_from(["", "/"]), NAMES.map("/".join), st.sampled_from(["", "/"]))


@given(PATTERNS, PATTERNS)
def test_patterns_overlap_whenever_pathspec_finds_a_file_for_both(one, other):
    shared = any(applies([one], file) and applies([other], file) for file in FILES)
    assert overlap([one], [other]) == overlap([other], [one])
    if shared or (one + other).count("/") < 3:  # Longer patterns may meet deeper than FILES go.
        assert overlap([one], [other]) == shared


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("", "web/**", True),
        ("web/**", "api/**", False),
        ("web/**", "webapp/**", False),
        ("web/**", "web/src/api/**", True),
        ("web/**", "*.py", True),
        ("*.ts", "*.py", False),
        ("**/*.test.ts", "src/**/*.ts", True),
        ("web/**/*.ts", "web/**/*.css", False),
        ("src/main.py", "*.ts", False),
        ("packages/next.js", "packages/next.js/src/**", True),
        (".github", "*.yml", True),
        ("api/** web/**", "docs/** web/x", True),
        ("api/** !web/**", "web/**", False),
    ],
)
def test_everyday_patterns_overlap_as_people_expect(one, other, expected):
    assert overlap(one.split(), other.split()) is overlap(other.split(), one.split()) is expected


def test_the_catalog_finds_what_applies_at_a_file_or_in_a_folder(store):
    for name, paths in {"all": [], "api": ["api/**"], "py": ["*.py"], "web": ["web/**", "!web/old/**"]}.items():
        store.facts.add(f"A rule about {name}.", topic="ops", id=name, paths=paths, pinned=name == "api")

    def at(path):
        return ids(store.workspace.read(lambda catalog: catalog.facts(Where(path=path))))

    assert (at("web/a.ts"), at("web/old/a.py"), at("api/")) == (["all", "web"], ["all", "py"], ["all", "api", "py"])
    assert ids(store.workspace.read(lambda catalog: catalog.pinned())) == ["api"]


def test_pins_open_the_session_bundle_and_are_the_last_to_go(store):
    store.facts.add("Never push to main.", topic="git", id="no-push", pinned=True)
    store.facts.invalidate(store.facts.add("Use tabs.", topic="style", pinned=True).id, reason="spaces")
    text = store.bundle("session", query="may I push to main?").text
    assert text.startswith("# Team knowledge\n\n## Always keep in mind\n- [no-push] Never push to main.\n")
    assert text.count("no-push") == 1
    assert "tabs" not in text
    assert "Never push" in store.bundle("session", budget=30).text
