"""Write the manual's references from the commands and the schemas themselves: `make references`."""

import json
import re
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
TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false", "array": "list", "object": "fields"}


def references() -> dict[str, str]:
    """Each page's text, by its name in site/."""
    return {name: "\n".join(lines).rstrip() + "\n" for name, lines in (("cli.md", commands()), ("schemas.md", files()))}


def commands() -> Iterator[str]:
    top = click.Context(main, info_name="knowledge")
    common = [each for each in main.params if each.name != "version"]
    yield from ("# Commands", "", NOTICE, "")
    yield "Exit status 0 is success, 1 a problem found or a refusal, and 2 wrong usage. Every command takes these:\n"
    yield from _options(top, common)
    for title, names in SECTIONS.items():
        yield f"## {title}\n"
        for name in names:
            yield from _command(top, name, {tuple(each.opts) for each in common})


def _command(parent: click.Context, name: str, common: set[tuple[str, ...]]) -> Iterator[str]:
    assert isinstance(parent.command, click.Group)
    command = parent.command.get_command(parent, name)
    if command is None or command.hidden:
        return
    context = click.Context(command, parent, name)
    yield f"### {context.command_path.removeprefix('knowledge ')}\n"
    yield f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`\n"
    for paragraph in cleandoc(command.help or "").split("\n\n"):
        yield _verbatim(paragraph) if paragraph.startswith("\b") else f"{_prose(paragraph)}\n"
    yield from _options(context, [each for each in command.params if tuple(each.opts) not in common])
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _command(context, child, common)


def _verbatim(paragraph: str) -> str:
    text = paragraph.removeprefix("\b\n")
    if re.match("Examples?:", text):
        return f"```sh\n{cleandoc(text.partition(':')[2])}\n```\n"
    return f"```text\n{text}\n```\n"


def _options(context: click.Context, params: list[click.Parameter]) -> Iterator[str]:
    records = (each.get_help_record(context) for each in params if isinstance(each, click.Option))
    if rows := [f"| `{flags.replace('|', ' / ')}` | {_prose(text)} |" for flags, text in filter(None, records)]:
        yield from ("| Option | Meaning |", "|---|---|", *rows, "")


def files() -> Iterator[str]:
    kinds = {file.name.partition(".")[0] for file in config.SCHEMAS.glob("*.schema.json")}
    yield from ("# File formats", "", NOTICE, "")
    yield "Every file is checked against these schemas. A store has copies in `schemas/`, for editors.\n"
    for kind in (*FIRST, *sorted(kinds - {*FIRST})):
        schema = schemas.load(kind)
        sections = {name: it for name, it in schema["properties"].items() if it.get("title", "").startswith("Settings")}
        yield from _table("##", schema, "", skip=set(sections))
        for name, section in sections.items():
            yield from _table("###", section, f"{name}.", skip=set())


def _table(level: str, schema: schemas.Schema, prefix: str, skip: set[str]) -> Iterator[str]:
    yield from (f"{level} {schema['title']}", "", _prose(schema["description"]), "")
    yield from ("| Field | Holds | Meaning |", "|---|---|---|", *_fields(schema, prefix, skip), "")


def _fields(schema: schemas.Schema, prefix: str, skip: set[str]) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        if name in skip:
            continue
        notes = ["Required."] if name in schema.get("required", ()) else []
        if field.get("default") not in (None, [], {}):
            notes.append(f"Default: `{json.dumps(field['default'], ensure_ascii=False)}`.")
        yield f"| `{prefix}{name}` | {_holds(field)} | {' '.join([_prose(field['description']), *notes])} |"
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
    if "items" in field:
        said += f" of {_holds(field['items']).partition(', up to')[0]}"
    limits = {
        "minimum": "from {:,}",
        "exclusiveMinimum": "above {:,}",
        "maximum": "up to {:,}",
        "exclusiveMaximum": "below {:,}",
        "maxLength": "up to {:,} characters",
        "maxItems": "up to {:,} items",
    }
    return ", ".join([said, *(text.format(field[rule]) for rule, text in limits.items() if rule in field)])


def _prose(text: str) -> str:
    """Help text as Markdown: its code spans stay, its flags become code, and nothing else is markup."""
    parts = re.split(r"(`[^`]*`|(?<![\w-])--[a-z][a-z-]*)", " ".join(text.split()))
    for at, part in enumerate(parts):
        parts[at] = f"`{part.strip('`')}`" if at % 2 else re.sub(r"[*|\[\]]", r"\\\g<0>", part).replace("<", "&lt;")
    return "".join(parts)


if __name__ == "__main__":
    for page, text in references().items():
        (SITE / page).write_bytes(text.encode())
