"""A template is stopped at its limits of time and memory, and not before."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from knowledge_lake import Invalid
from knowledge_lake.bundles.fit import fit
from knowledge_lake.review.report import reporter
from knowledge_lake.templates import loading, sandbox
from knowledge_lake.templates.loading import Templates
from tests.faults import child
from tests.review.test_report import branch
from tests.support import commit

PATH = "lake/templates/own.md.j2"
MANY = "{% for a in range(100000) %}"
NESTED = f"{MANY}{MANY}{{% endfor %}}{{% endfor %}}"
MEGABYTE = "{% set big = 'x' * 2**20 %}"
KEEP = "{% set all.kept = namespace(text=big ~ a, rest=all.kept) %}"
HOARDING = f"{MEGABYTE}{{% set all = namespace(kept=0) %}}{MANY}{KEEP}{{% endfor %}}"


def rendered(template, **sources):
    templates = Templates({PATH: template})
    return fit(lambda variables: templates.render("own", variables), sources, 1 << 30)[0]


@pytest.mark.parametrize(
    "line",
    [
        NESTED,
        MANY + "{% for b in range(100000) if false %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set n = n | default(0) + 1 %}{% if n < 60 %}" + "{% include 'own.md.j2' %}" * 2 + "{% endif %}",
        MANY + "{{ recall(a) }}{% endfor %}",
    ],
)
def test_endless_work_is_stopped_in_any_thread(line, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.05)
    with ThreadPoolExecutor() as pool, pytest.raises(Invalid, match="works for more than"):
        pool.submit(rendered, line, recall=lambda: str).result()


def test_the_time_that_the_store_takes_is_not_the_templates(monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.05)
    assert rendered("{{ slow | abs }}", slow=lambda: sum(at % 2 for at in range(3_000_000))) == "1500000\n"


@pytest.mark.parametrize(
    ("template", "most", "named"),
    [
        (MEGABYTE + "{% for a in range(size) %}{{ big }}{% endfor %}", 64, "64 MB"),
        (MEGABYTE + "{% set kept %}{% for a in range(size) %}{{ big }}{% endfor %}{% endset %}", 64, "64 MB"),
    ],
)
def test_what_is_at_a_limit_is_rendered_and_more_is_refused(template, most, named):
    rendered(template, size=lambda: most)
    for size in (most + 1, most + 90_000):
        with pytest.raises(Invalid, match=named):
            rendered(template, size=lambda size=size: size)


@pytest.mark.parametrize(
    ("template", "line", "cause"),
    [
        ("Fine\n" + HOARDING, 2, "too much memory"),
        ("Fine\n{{ 'x' | center(99999999999) }}", 2, "too much memory"),
        ("{{ 9 ** (9 ** 9) }}", 1, "more than 1 seconds"),  # Worked out as it is compiled.
        ("{% set n = 9 %}{{ n ** (n ** n) }}", 1, "more than 3 seconds"),
    ],
)
def test_a_hostile_template_in_a_proposal_is_a_problem_in_its_report(store, monkeypatch, template, line, cause):
    monkeypatch.setattr(loading, "_COMPILE_SECONDS", 1)
    if "3 seconds" in cause:
        monkeypatch.setattr(reporter, "_RENDER_SECONDS", 3)
    branch(store.root, "hostile", {PATH: template})
    (problem,) = store.proposals.report("hostile")[0].problems
    assert (problem.path, problem.line, cause in problem.cause) == (PATH, line, True)


def test_a_proposed_template_can_use_the_model_within_its_memory(store, with_model):
    store.facts.add("Logs are kept 90 days.", topic="logs")
    branch(store.root, "own", {PATH: "{% for fact in recall('how long are logs kept') %}{{ fact.body }}{% endfor %}"})
    assert "+Logs are kept 90 days." in store.proposals.report("own")[0].bundles["own"]


def test_the_command_refuses_a_nested_loop_within_the_cap(store):
    commit(store.root, {PATH: NESTED})
    ended = child.run(["bundle", "own", "--store", store.root], hardship=child.cap_memory_and_time)
    assert (ended.status, "works for more than 5 seconds" in ended.said) == (1, True)
