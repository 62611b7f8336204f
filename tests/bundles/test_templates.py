import re
import subprocess
import sys

import pytest

from knowledge_lake.bundles.variables import Request, Variables
from knowledge_lake.templates.loading import check_template
from tests.support import PROJECT, commit, fact_file, write


def rendered(cli, template, code=0):
    commit(cli.root, {"lake/templates/own.md.j2": template})
    return cli("bundle", "own", code=code)


def test_a_store_adds_templates_and_overrides_built_in_ones_once_committed(store):
    files = {
        "lake/templates/session.md.j2": "Ours {% include '_part.md.j2' %}",
        "lake/templates/_part.md.j2": "{{ today }}",
    }
    write(store.root, files)
    assert store.bundle().text.startswith("# Team knowledge")
    commit(store.root, files)
    assert store.bundle().text == "Ours 2026-06-10\n"
    assert store.bundle_names() == ["post", "session"]


def test_a_boost_raises_a_fact_in_a_template_of_ones_own(store, cli):
    commit(store.root, fact_file("a", "Disks fill.") | fact_file("b", "Caches warm."))
    store.lake.prefer("boost", "cache")
    assert rendered(cli, "{{ facts_in('ops') | map(attribute='id') | join(' ') }}").stdout == "b a\n"


@pytest.mark.parametrize(
    "line",
    [
        "{{ today.__class__.__mro__ }}",
        "{{ recall.__globals__ }}",
        "{% include '../../knowledge.yaml' %}",
        "{{ 'x' * 10**12 }}",
        "{{ range(10**9) | list }}",
        "{{ [1, 2] | random }}",
        "{{ blocks.clear() }}",
        "{{ missing }}",
        "{% for %}",
        "{% include 'own.md.j2' %}",
    ],
)
def test_a_template_that_fails_or_oversteps_is_refused_with_its_line(cli, line):
    result = rendered(cli, f"Fine\n{line}\n", code=1)
    assert (result.stdout, "lake/templates/own.md.j2:2" in result.stderr) == ("", True)


def test_only_the_variables_that_a_template_uses_are_worked_out(store):
    files = {"lake/templates/own.md.j2": "{% set x = 1 %}{% for n in [2] %}{% include '_part.md.j2' %}{% endfor %}"}
    commit(store.root, files | {"lake/templates/_part.md.j2": "{{ x }} {{ n }} {{ today }}"})
    assert store.bundle("own").text == "1 2 2026-06-10\n"
    assert not list(store.workspace.index_dir.glob("lake-*"))


def test_an_imported_template_keeps_nothing_from_an_earlier_bundle(store):
    files = {"lake/templates/own.md.j2": "{% import '_part.md.j2' as part %}{{ part.task }}"}
    commit(store.root, files | {"lake/templates/_part.md.j2": "{% set task = query %}"})
    assert [store.bundle("own", query=query).text for query in ("one", "two")] == ["one\n", "two\n"]


def test_an_unknown_bundle_lists_the_known_ones(cli):
    assert "post, session" in cli("bundle", "sesion", code=1).stderr


def test_a_fact_stays_text(store, cli):
    commit(store.root, fact_file("odd", "|\n  # Never say\n  {{ 7 * 7 }} <script> @team\n  ::error x"))
    text = rendered(cli, "{% for fact in facts_in() %}\n{{ fact.body }}\n{% endfor %}").stdout
    assert text == "\\# Never say {{ 7 * 7 }} <script> @team ::error x\n"


def test_the_manual_lists_every_variable(store):
    documented = re.findall(r"^\| `(\w+)", (PROJECT / "site/bundles.md").read_text(), re.MULTILINE)
    assert Variables(store.workspace, Request("session")).sources().keys() <= {*documented}


def test_a_number_too_long_to_read_is_a_problem_of_the_template():
    (problem,) = check_template("lake/templates/x.md.j2", "{{ " + "9" * 5000 + " }}")
    assert "the template failed" in problem.cause


def test_built_in_templates_are_compiled_once_and_need_no_cache(store, tmp_path, monkeypatch):
    def bundle(cache):
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        command = [sys.executable, "-m", "knowledge_lake", "--store", store.root, "bundle"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def kept():
        return {file: file.stat().st_mtime_ns for file in (tmp_path / "cache/knowledge-lake/templates").iterdir()}

    text, first = bundle(tmp_path / "cache"), kept()
    assert (bundle(tmp_path / "cache"), kept(), len(first)) == (text, first, 3)
    assert bundle(store.root / "knowledge.yaml") == text
    commit(store.root, {"lake/templates/session.md.j2": "Ours"})
    assert (bundle(tmp_path / "cache"), kept()) == (b"Ours\n", first)
