"""The commands that a change must pass, from GitHub, Gitea and GitLab pipelines."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from knowledge_lake.checks.gather.model import Candidate, Sources, listed, mapping
from knowledge_lake.facts.checks import keys
from knowledge_lake.facts.checks.verdicts import Check

_FOLDERS = (".github/workflows", ".gitea/workflows", ".forgejo/workflows")
_GITLAB = ".gitlab-ci.yml"
_TESTS = re.compile(
    r"\b(tests?|pytest|unittest|tox|nox|\w*lint|ruff|mypy|pyright|flake8|black|pre-commit|tsc|typecheck|jest|vitest"
    r"|clippy|fmt|vet|check|verify|rspec|rubocop|ctest|phpunit)\b"
)
_SETUP = re.compile(
    r"\b(install|add|sync|get|mod|echo|printf|mkdir|cp|mv|rm|cat|ls|curl|wget|git|docker)\s|--version|^test "
)
# A script with any of these is more than a list of commands, so no line of it can be quoted alone.
_PROGRAM = re.compile(r"^\s*(if|for|while|case|cd|pushd|function|export|source)\b|\(\)\s*\{|<<", re.MULTILINE)
_AXES = re.compile(r"os|platform|(python|node|go|rust|ruby|java|php|dotnet)([-_]?versions?)?")


def claims(sources: Sources) -> Iterator[Candidate]:
    for folder in _FOLDERS:
        for name in sources.tree.names(folder):
            if name.endswith((".yml", ".yaml")) and not name.startswith("knowledge-"):
                yield from _workflow(sources, f"{folder}/{name}")
    for name, job in mapping(sources.value(_GITLAB, "")).items():
        runs = not name.startswith(".") and "script" in mapping(job) and job.get("when") != "manual"
        if runs and (commands := _commands(["\n".join(keys.texts(job["script"]))])):
            yield _claim(sources, _GITLAB, name, name, commands, {})


def _workflow(sources: Sources, path: str) -> Iterator[Candidate]:
    triggers = sources.value(path, "on")
    push = mapping(mapping(triggers).get("push"))
    on_push = "push" in keys.texts(triggers) and ("tags" not in push or "branches" in push)
    if not on_push and not {"pull_request", "merge_group"} & {*keys.texts(triggers)}:
        return
    for name, fields in mapping(sources.value(path, "jobs")).items():
        job = mapping(fields)
        steps = map(mapping, job["steps"] if isinstance(job.get("steps"), list) else [])
        plain = [step for step in steps if not step.keys() & {"if", "working-directory"}]
        elsewhere = any(sources.value(path, f"{at}defaults.run.working-directory") for at in ("", f"jobs.{name}."))
        commands = [] if elsewhere else _commands(step.get("run") for step in plain)
        axes = _axes(mapping(mapping(job.get("strategy")).get("matrix")))
        if commands or (axes and _TESTS.search(name)):
            yield _claim(sources, path, name, f"jobs.{name}", commands, axes)


def _commands(scripts: Iterable[Any]) -> list[str]:
    simple = (script for script in scripts if isinstance(script, str) and not _PROGRAM.search(script))
    lines = (line.strip() for script in simple for line in script.replace("\\\n", "$").splitlines())
    quotable = (line for line in lines if len(line) <= 150 and not re.search("^#|[$`]", line))
    return list(dict.fromkeys(line for line in quotable if _TESTS.search(line) and not _SETUP.search(line)))[:8]


def _axes(matrix: dict[str, Any]) -> dict[str, list[str]]:
    def is_literal(values: Any) -> bool:
        return isinstance(values, list) and all(isinstance(value, str) and "$" not in value for value in values)

    names = [name for name, values in matrix.items() if _AXES.fullmatch(name) and is_literal(values)]
    return {name: matrix[name] for name in names[:4] if 1 < len(matrix[name]) <= 20}


def _claim(
    sources: Sources, path: str, job: str, key: str, commands: list[str], axes: dict[str, list[str]]
) -> Candidate:
    matrix = "; ".join(f"{name} {', '.join(values)}" for name, values in axes.items())
    says = []
    if commands:
        says.append(f"runs {listed(commands)}")
    if axes:
        says.append(f"has a matrix with {matrix}")
    body = f"In {sources.name}, the CI job `{job}` of {path} {', and '.join(says)}."
    checks: list[Check] = [{"key": key, "contains": command} for command in commands]
    checks += [{"key": f"{key}.strategy.matrix.{name}", "equals": values} for name, values in axes.items()]
    return Candidate("ci", path, job, body, checks, f"{key}: {'; '.join(commands) or matrix}")
