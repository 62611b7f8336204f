"""Every command, option, variable, setting and method that the manual names exists, also where no example runs it."""

import json
import re
from functools import cache

import click

from knowledge_lake import Knowledge
from knowledge_lake.cli import main
from tests.support import PROJECT

PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted(PROJECT.glob("site/*.md"))]


def named(pattern):
    found = [(page.name, match) for page in PAGES for match in re.findall(pattern, page.read_text(), re.MULTILINE)]
    assert found
    return found


@cache
def source():
    files = [PROJECT / "Makefile", *(PROJECT / "scripts").rglob("*")]
    return "".join(file.read_text(errors="replace") for file in files if file.is_file() and file.suffix != ".pyc")


def is_a_command(typed):
    words, command = re.sub(r"\"[^\"]*\"|'[^']*'", "TEXT", typed).split(), main
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        context = click.Context(command, resilient_parsing=True)
        if not (command := command.get_command(context, words.pop(0))):
            return False
    options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
    return all(word.split("=")[0] in options for word in words if word.startswith("--"))


def test_commands_and_their_options_exist():
    assert not is_a_command("known")
    assert not is_a_command("lake pull --nothing")
    typed = named(r"(?:`|^(?:\$ )?)knowledge ([a-z][^`|&;#\n]*)")
    assert [(page, line) for page, line in typed if not is_a_command(line)] == []


def test_variables_exist():
    assert [(page, name) for page, name in named(r"\b(?:KNOWLEDGE|POSTER)_[A-Z_]+") if name not in source()] == []


def test_settings_exist():
    sections = {file.name.split(".")[1]: file.read_text() for file in PROJECT.glob("schemas/settings.*.schema.json")}
    settings = named(rf"`({'|'.join(sections)})\.(?!html)([a-z_]+)[`:]")
    missing = [
        (page, part, key) for page, (part, key) in settings if key not in json.loads(sections[part])["properties"]
    ]
    assert missing == []


def test_the_python_reference_lists_real_methods(tmp_path):
    knowledge = Knowledge.init(tmp_path / "store")
    rows = re.findall(
        r"^\| (?:\[?`(\w+)`\S*|The store itself) \| (.*) \|$", (PROJECT / "site/python.md").read_text(), re.M
    )
    assert len(rows) > 5
    for part, methods in rows:
        owner = getattr(knowledge, part) if part else knowledge
        assert [name for name in re.findall(r"`(\w+)", methods) if not hasattr(owner, name)] == []
