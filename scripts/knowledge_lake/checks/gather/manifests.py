"""What the manifests at a repository's top say that a newcomer would get wrong. Version numbers change too often."""

import re
from collections.abc import Iterator

from knowledge_lake.checks.gather.model import Candidate, Sources, listed, mapping
from knowledge_lake.facts.checks import keys

_LIST_LIMIT = 25
# By file: a key, and what its value says. {all} lists its items, or the names in it.
_KEYS = {
    "pyproject.toml": {
        "project.requires-python": "{name} requires Python {all}.",
        "tool.poetry.dependencies.python": "{name} requires Python {all}.",
        "build-system.build-backend": "{name} is packaged with the build backend {all}.",
        "project.optional-dependencies": "The optional extras of {name} are {all}.",
        "tool.ruff.line-length": "Python code in {name} follows ruff, with lines of up to {all} characters.",
        "tool.black.line-length": "Python code in {name} follows black, with lines of up to {all} characters.",
        "tool.uv.workspace.members": "{name} is a uv workspace whose members are {all}.",
    },
    "package.json": {
        "engines.node": "{name} requires Node.js {all}.",
        "packageManager": "The package manager of {name} is {all}.",
        "workspaces.packages": "{name} is a monorepo whose workspaces are {all}.",
        "workspaces": "{name} is a monorepo whose workspaces are {all}.",
        "peerDependencies": "{name} expects its users to supply the peer dependencies {all}.",
    },
    "Cargo.toml": {
        "package.rust-version": "{name} requires Rust {all} or later.",
        "workspace.package.rust-version": "The Cargo workspace of {name} requires Rust {all} or later.",
        "package.edition": "{name} is written in the {all} edition of Rust.",
        "workspace.members": "{name} is a Cargo workspace whose members include {all}.",
        "features": "The Cargo features of {name} include {all}.",
    },
}
_MAPPINGS = ("project.optional-dependencies", "peerDependencies", "features")
_COMMANDS = (("pyproject.toml", "project.scripts"), ("pyproject.toml", "tool.poetry.scripts"), ("package.json", "bin"))
_SCRIPTS = ("test", "lint", "build", "typecheck", "format")


def claims(sources: Sources) -> Iterator[Candidate]:
    for gatherer in (_by_key, _commands, _package_scripts, _go_module):
        yield from gatherer(sources)


def _by_key(sources: Sources) -> Iterator[Candidate]:
    for path, sentences in _KEYS.items():
        for key, sentence in sentences.items():
            value = sources.value(path, key)
            items = keys.texts(value) if value and isinstance(value, dict) == (key in _MAPPINGS) else []
            if 0 < len(items) <= _LIST_LIMIT:
                # A package manager may be pinned with a hash, which nobody needs to read.
                body = sentence.format(name=sources.name, all=listed(item.partition("+sha")[0] for item in items))
                check = {"key": key, "equals": items if isinstance(value, dict | list) else items[0]}
                yield Candidate("build", path, key, body, [check], f"{key} = {', '.join(items)}")


def _commands(sources: Sources) -> Iterator[Candidate]:
    for path, key in _COMMANDS:
        commands = {name: at for name, at in mapping(sources.value(path, key)).items() if isinstance(at, str)}
        if 0 < len(commands) <= 10:
            named = listed((f"`{name}` (from `{at}`)" for name, at in commands.items()), "")
            body = f"{sources.name} installs the {'commands' if len(commands) > 1 else 'command'} {named}."
            checks = [{"key": f"{key}.{name}", "equals": at} for name, at in commands.items()]
            yield Candidate("build", path, key, body, checks, f"{key} = {', '.join(commands)}")


def _package_scripts(sources: Sources) -> Iterator[Candidate]:
    path = "package.json"
    if sources.value(path, "type") == "module":
        body = f"{sources.name} is an ES module package: its `.js` files use `import`, not `require`."
        yield Candidate("build", path, "type", body, [{"key": "type", "equals": "module"}], "type = module")
    for script in _SCRIPTS:
        key = f"scripts.{script}"
        command = sources.value(path, key)
        if isinstance(command, str) and 0 < len(command) <= 200 and not command.startswith(("echo", "exit")):
            body = f"In {sources.name}, the `{script}` script of package.json runs `{command}`."
            yield Candidate("build", path, key, body, [{"key": key, "equals": command}], f"{key} = {command}")


def _go_module(sources: Sources) -> Iterator[Candidate]:
    text = sources.text("go.mod")
    module, version = (re.search(rf"^{word}[ \t]+(\S+).*", text, re.MULTILINE) for word in ("module", "go"))
    if module and version:
        body = f"{sources.name} is the Go module `{module[1]}`, written for Go {version[1]}."
        lines = [module[0].strip(), version[0].strip()]
        yield Candidate("build", "go.mod", "module", body, [{"line": line} for line in lines], "; ".join(lines))
