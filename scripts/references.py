"""Write the manual's references from the commands and the schemas themselves: `make references`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from inspect import cleandoc
from pathlib import Path
from typing import Any

import click

from knowledge_lake import config
from knowledge_lake.cli import SECTIONS, main
from knowledge_lake.store import schemas

SITE = Path(__file__).parents[1] / "site"
NOTICE = "<!-- Written by scripts/references.py. Change the source, then run `make references`. -->"
FIRST = ("fact", "settings")
TYPES = {"string": "text", "integer": "integer", "boolean": "true or false", "array": "list", "object": "fields"}
Said = dict[tuple[str, str], str]  # An option's flags and help, with the first command that has them.


def references() -> dict[str, str]:
    """Each page's text, by its name in site/."""
    pages = {"cli.md": commands(), "schemas.md": files()}
    return {name: re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n" for name, lines in pages.items()}


def commands() -> Iterator[str]:
    top = click.Context(main, info_name="knowledge")
    said: Said = {}
    yield from ("# Commands", "", NOTICE, "")
    yield "Exit status 0 is success, 1 a problem found or a refusal, and 2 wrong usage. Every command takes these:\n"
    yield from _options(top, {"--version"}, said)
    common = {each.opts[0] for each in main.params}
    for title, names in SECTIONS.items():
        yield f"## {title}\n"
        for name in names:
            yield from _command(top, name, common, said)


def _command(parent: click.Context, name: str, common: set[str], said: Said) -> Iterator[str]:
    assert isinstance(parent.command, click.Group)
    command = parent.command.get_command(parent, name)
    if command is None or command.hidden:
        return
    context = click.Context(command, parent, name)
    yield f"### {context.command_path.removeprefix('knowledge ')}\n"
    if arguments := command.collect_usage_pieces(context)[1:]:
        yield f"`{' '.join([context.command_path, *arguments])}`\n"
    for paragraph in cleandoc(command.help or "").split("\n\n"):
        yield _verbatim(paragraph) if paragraph.startswith("\b") else f"{_prose(paragraph)}\n"
    yield from _options(context, common, said)
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _command(context, child, common, said)


def _verbatim(paragraph: str) -> str:
    text = paragraph.removeprefix("\b\n")
    if re.match("Examples?:", text):
        return f"```sh\n{cleandoc(text.partition(':')[2])}\n```\n"
    return f"```text\n{text}\n```\n"


def _options(context: click.Context, skip: set[str], said: Said) -> Iterator[str]:
    """A command's options. One that an earlier command has described in the same words only links to it."""
    command, shared = context.command_path.removeprefix("knowledge "), defaultdict(list)
    for option in context.command.params:
        if isinstance(option, click.Option) and option.opts[0] not in skip and (row := option.get_help_record(context)):
            if (first := said.setdefault(row, command)) == command:
                yield f"- `{row[0].replace('INTEGER RANGE', 'N')}`: {_prose(row[1])}"
            else:
                shared[first].append(f"`{max(option.opts, key=len)}`")
    for first, flags in shared.items():
        yield f"- As in [{first}](#{first.replace(' ', '-')}): {', '.join(flags)}"
    yield ""


def files() -> Iterator[str]:
    kinds = {file.name.partition(".")[0] for file in config.SCHEMAS.glob("*.schema.json")}
    yield from ("# File formats", "", NOTICE, "")
    yield "Every file is checked against these schemas. A store has copies in `schemas/`, for editors."
    yield "A number after `≤` is the most characters in a text, or the most items in a list.\n"
    for kind in (*FIRST, *sorted(kinds - {*FIRST})):
        schema = schemas.load(kind)
        sections = {name: it for name, it in schema["properties"].items() if it.get("title", "").startswith("Settings")}
        yield from _section("##", schema, "", skip=set(sections))
        for name, section in sections.items():
            yield from _section("###", section, f"{name}.", skip=set())


def _section(level: str, schema: schemas.Schema, prefix: str, skip: set[str]) -> Iterator[str]:
    yield from (f"{level} {schema['title']}", "", _prose(schema["description"]), "")
    yield from (*_fields(schema, prefix, skip), "")


def _fields(schema: schemas.Schema, prefix: str, skip: set[str]) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        if name in skip:
            continue
        notes = [_holds(field), *(["required"] if name in schema.get("required", ()) else [])]
        if field.get("default") not in (None, [], {}):
            notes.append(f"default `{json.dumps(field['default'], ensure_ascii=False)}`")
        yield f"- `{prefix}{name}` ({'; '.join(notes)}): {_prose(field['description'])}"
        for inner, step in ((field, "."), (field.get("items"), "[]."), (field.get("additionalProperties"), ".NAME.")):
            if isinstance(inner, dict) and "title" not in inner:
                yield from _fields(inner, f"{prefix}{name}{step}", set())


def _holds(field: dict[str, Any]) -> str:
    if "title" in field:
        return f"[{field['title'].lower()}](#{field['title'].lower()})"
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"] if value is not None)
    types = field.get("type", "any value")
    kind = types if isinstance(types, str) else types[0]
    said = str(field.get("format") or TYPES.get(kind, kind))
    if most := field.get("maxLength") or field.get("maxItems"):
        said += f" ≤{most:,}"
    if "items" in field:
        said += f", of {_holds(field['items']).partition(' ≤')[0]}"
    if "minimum" in field and "maximum" in field:
        return f"{said}, {field['minimum']:,}\N{EN DASH}{field['maximum']:,}"
    limits = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to", "exclusiveMaximum": "below"}
    return ", ".join([said, *(f"{word} {field[rule]:,}" for rule, word in limits.items() if rule in field)])


def _prose(text: str) -> str:
    """Help text as Markdown: its code spans stay, its flags become code, and nothing else is markup."""
    parts = re.split(r"(`[^`]*`|(?<![\w-])--[a-z][a-z-]*)", " ".join(text.split()))
    for at, part in enumerate(parts):
        parts[at] = f"`{part.strip('`')}`" if at % 2 else re.sub(r"[*|\[\]]", r"\\\g<0>", part).replace("<", "&lt;")
    return "".join(parts)


if __name__ == "__main__":
    for page, text in references().items():
        (SITE / page).write_bytes(text.encode())
