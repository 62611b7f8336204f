"""A template is stopped at its limits of time and memory, and not before."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from knowledge_lake import Invalid
from knowledge_lake.bundles.fit import fit
from knowledge_lake.templates import allowance
from knowledge_lake.templates.loading import Templates, check_template
from tests.faults import child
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


def doubling(start, step):
    return f"{{% set it = namespace(a={start}) %}}{MANY}{{% set it.a = {step} %}}{{% endfor %}}"


@pytest.mark.parametrize(
    "line",
    [
        NESTED,
        MANY + "{% for b in range(100000) if false %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set n = n | default(0) + 1 %}{% if n < 60 %}" + "{% include 'own.md.j2' %}" * 2 + "{% endif %}",
        "{% set all = range(9999) | list %}{{ (all * 9) | select('in', all) | list }}",
        MANY + "{{ recall(a) }}{% endfor %}",
    ],
)
def test_endless_work_is_stopped_in_any_thread(line, monkeypatch):
    monkeypatch.setattr(allowance, "SECONDS", 0.05)
    with ThreadPoolExecutor() as pool, pytest.raises(Invalid, match="works for more than"):
        pool.submit(rendered, line, recall=lambda: str).result()


def test_the_time_that_the_store_takes_is_not_the_templates(monkeypatch):
    monkeypatch.setattr(allowance, "SECONDS", 0.05)
    assert rendered("{{ slow | abs }}", slow=lambda: sum(at % 2 for at in range(3_000_000))) == "1500000\n"


@pytest.mark.parametrize(
    "line",
    [
        "{{ ('x' * 10**6) * 10**6 }}",
        "{{ [[0] * 10**4] * 10**6 }}",
        "{{ ((9**99) ** 99) ** 99 }}",
        "{{ 'x' | center(99999999999) }}",
        "{{ 'x'.ljust(10**11) }}",
        "{{ '%99999999999s' % 'x' }}",
        "{{ '%*s' % (10**11, 'x') }}",
        "{{ '%.99999999999f' | format(1) }}",
        "{{ '{:99999999999}'.format(1) }}",
        "{{ '{:{}}'.format(1, 10**11) }}",
        "{{ 1 | round(10**11, 'ceil') }}",
        "{{ ([[0]] * 10**5) | sum(start=[]) }}",
        MEGABYTE + "{{ big | wordwrap(1) }}",
        MEGABYTE + "{{ big | replace('x', big) }}",
        MEGABYTE + "{{ range(100000) | select | join(big) }}",
        doubling("'x'", "it.a ~ it.a"),
        doubling("'x'", "it.a + it.a"),
        doubling("'x' * 1000", "[it.a, it.a]"),
        doubling("'x' * 1000", "dict(a=it.a, b=it.a)"),
        doubling("3", "it.a * it.a"),
    ],
)
def test_a_huge_value_is_refused_with_its_line(line):
    with pytest.raises(Invalid, match=r"own.md.j2:2: .* more than 8 MB"):
        rendered(f"Fine\n{line}")


@pytest.mark.parametrize(
    ("template", "most", "named"),
    [
        ("{{ ('x' * size) | length }}", 8 << 20, "8 MB"),
        (MEGABYTE + "{% for a in range(size) %}{{ big }}{% endfor %}", 64, "64 MB"),
        (MEGABYTE + "{% set kept %}{% for a in range(size) %}{{ big }}{% endfor %}{% endset %}", 64, "64 MB"),
    ],
)
def test_what_is_at_a_limit_is_rendered_and_more_is_refused(template, most, named):
    rendered(template, size=lambda: most)
    for size in (most + 1, most + 90_000):
        with pytest.raises(Invalid, match=named):
            rendered(template, size=lambda size=size: size)


def test_everyday_expressions_give_what_jinja_gives():
    template = (
        "{{ '%.1f 2026061012345' | format(1.5) }} {{ 'a' ~ 1 }} {{ 2**64 }} {{ [1, 2][1:] }}"
        " {{ '{:>2}'.format(7 % 4) }} {% for name, n in {'a': 1}.items() if n %}{{ name }}{{ loop.length }}{% endfor %}"
        " {{ [1, 2] | map('string') | join('-' * 2) }} {{ [1, 2] | sum }} {% filter upper %}b{% endfilter %}"
    )
    assert rendered(template) == "1.5 2026061012345 a1 18446744073709551616 [2]  3 a1 1--2 3 B\n"


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{% for n in [1] %}{% set body = 'a' * 9999 %}{{ body.replace('a', '') }}.{% endfor %}", "."),
        (MEGABYTE + "{% for a in range(300) %}{% set freed = big | upper %}{% endfor %}.", "."),
        ("{{ ('see the runbook ' * 30000) | replace('runbook', 'x' * 60) | wordwrap(100) | first }}", "s"),
        ("""{{ '{"id": 20260610123, "n": %d}' % 1 }}""", '{"id": 20260610123, "n": 1}'),
    ],
)
def test_what_only_looks_large_is_rendered(template, text):
    assert rendered(template) == f"{text}\n"


def test_checking_a_template_works_out_no_huge_constant():
    assert list(check_template(PATH, "{{ 'x' | center(99999999999) }}")) == []


def test_the_command_refuses_a_nested_loop_within_the_cap(store):
    commit(store.root, {PATH: NESTED})
    ended = child.run(["bundle", "own", "--store", store.root], hardship=child.cap_memory_and_time)
    assert (ended.status, "works for more than 5 seconds" in ended.said) == (1, True)


def test_a_hoarder_gains_no_room_from_the_peak_that_it_left(monkeypatch):
    monkeypatch.setattr(allowance.Allowance, "_trust_peak", True)
    monkeypatch.setattr(allowance, "IN_ALL", 4 << 20)
    for peak in (count(step=8 << 20).__next__, lambda: 1 << 30):  # It rises, and then stays where it is.
        monkeypatch.setattr(allowance, "_peak", peak)
        with pytest.raises(Invalid, match="holds more than 4 MB"):
            rendered(HOARDING.replace("100000", "20"))


def test_the_command_refuses_to_hoard_within_the_cap(store):
    commit(store.root, {PATH: HOARDING})
    ended = child.run(["bundle", "own", "--store", store.root], hardship=child.cap_memory_and_time)
    assert (ended.status, "holds more than 256 MB" in ended.said) == (1, True)
