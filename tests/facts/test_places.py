"""Facts that apply in one place, or are pinned."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Where
from knowledge_lake.facts.patterns import tidy
from knowledge_lake.facts.places import applies, literal, overlap
from knowledge_lake.facts.similarity.nearest import similar
from tests.support import fact_file, ids, write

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


def test_a_bundle_for_a_path_has_the_facts_of_that_place_with_their_lines(store, cli):
    store.facts.add("To release:\n1. Tag it.\n   # not a heading\n2. Push it.", topic="ops", id="web", paths="web/**")
    store.facts.add("Release from a clean tree.", topic="ops", id="api", paths="api/**")
    text = cli("bundle", "--path", "web/a.ts").stdout
    assert "- [web] To release: (in web/**)\n  1. Tag it.\n     # not a heading\n  2. Push it.\n" in text
    both = store.bundle(path="web/a.ts", query="release from a clean tree").text
    assert (both.count("[web]"), "[api]" in both + text) == (1, False)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("./src", "/src"),
        ("./src/", "/src/"),
        ("./src//api/./**", "src/api/**"),
        (".", "**"),
        (r".\src\*.ts", "src/*.ts"),
        ("*.{ts, tsx}", "*.ts *.tsx"),
        ("{a,b/{c,d}}/**, docs/", "a/** b/c/** b/d/** docs/"),
        ("src/**.ts", "src/**/*.ts"),
        ("app/[id]/(shop)/[...all].tsx", r"app/\[id\]/(shop)/\[...all\].tsx"),
        ("[Mm]akefile", "[Mm]akefile"),
        ("{{name}}/**", "{{name}}/**"),
    ],
)
def test_patterns_are_taken_as_people_mean_them(typed, stored):
    assert tidy([typed]) == tidy(stored.split()) == stored.split()


@given(st.text("ab[]{},*?!# .", min_size=1, max_size=6).filter(lambda name: name.strip(". ") == name))
def test_a_literal_name_survives_tidying(name):
    assert applies(tidy([f"{literal(name)}/**"]), f"{name}/file")


@pytest.mark.parametrize(
    "typed", ["/home/me/app/src", r"C:\app", "~/app", "../a", "#a", "!a", "*.{ts,js", "a[", "@(a|b)", " ", "{a,b}" * 30]
)
def test_a_bad_pattern_is_refused_with_its_line(store, typed):
    with pytest.raises(Invalid, match="path"):
        store.facts.add("A rule.", topic="ops", paths=[typed])
    write(store.root, fact_file("rule", "A rule.", f"paths: ['{typed}']\n"))
    assert [(problem.path, problem.line) for problem in store.validate()] == [("facts/ops/rule.yaml", 4)]


def test_a_place_on_disk_becomes_a_pattern_from_the_top(store, cli, monkeypatch):
    write(store.root, {"web/api/a.ts": ""})
    monkeypatch.chdir(store.root / "web")
    places = ["--path", "./api", "--path", store.root / "web/api/a.ts", "--path", "../x.md", "--path", "docs/**"]
    assert cli.json("add", "A rule.", "--topic", "ops", *places)["paths"] == [
        *("web/api/**", "web/api/a.ts", "/x.md", "docs/**")
    ]


def test_facts_of_different_places_are_no_repeat_and_no_conflict(store):
    store.facts.add("Lines are 80 columns wide.", topic="ops", id="web", paths="web/**")
    store.facts.add("Lines are 80 columns wide.", topic="ops", id="api", paths="api/**")
    with pytest.raises(KnowledgeError, match=r"repeats the fact web\..* knowledge edit web"):
        store.facts.add("Lines are 80 columns wide.", topic="ops", paths="web/src/**")
    found = similar(store.workspace, ["Lines are 99 columns wide."] * 2, paths=[["docs/**"], ["api/v1/**"]])
    assert list(map(ids, found)) == [[], ["api"]]
