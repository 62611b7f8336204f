"""Values in other people's YAML, JSON and TOML files, as the text that was typed."""

import json
from collections.abc import Iterator
from typing import Any

from knowledge_lake.facts.checks import Undecided

_DEPTH_LIMIT = 100


def parse(name: str, text: str) -> list[Any]:
    """The documents in a file. Its name tells TOML and JSON from YAML. Raises Undecided."""
    kind = {"toml": "TOML", "json": "JSON"}.get(name.partition("?")[0].rpartition(".")[2].lower(), "YAML")
    try:
        if kind == "TOML":
            import tomllib

            return [tomllib.loads(text, parse_float=str)]
        documents = [json.loads(text, parse_float=str, parse_int=str)] if kind == "JSON" else _yaml(text)
    except (ValueError, RecursionError):
        raise Undecided(f"it is not valid {kind}") from None
    if any(isinstance(document, str) for document in documents):  # Almost any text is one YAML scalar.
        raise Undecided(f"it is not {kind} with keys")
    return documents


def _yaml(text: str) -> list[Any]:
    # Not the store's reader, which refuses the anchors and tags that such files use.
    import yaml

    try:
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEPTH_LIMIT:
                raise RecursionError  # libyaml's loader would overflow the C stack.
        return [document for document in yaml.load_all(text, yaml.CBaseLoader) if document]
    except yaml.YAMLError as error:
        raise ValueError from error


def find(value: Any, key: str) -> Iterator[Any]:
    """The values at a dotted key. A name may have dots of its own, and a list's items are numbered from 0."""
    fields = _fields(value)
    if key in fields:
        yield fields[key]
    for at, char in enumerate(key):
        if char == "." and key[:at] in fields:
            yield from find(fields[key[:at]], key[at + 1 :])


def texts(value: Any) -> list[str]:
    """A scalar's text, a list's items or a mapping's names."""
    if isinstance(value, dict):
        value = list(_fields(value))
    return list(map(_text, value)) if isinstance(value, list) else [_text(value)]


def everything(value: Any) -> Iterator[str]:
    """Every name and scalar in a value, however deep. What several aliases share is read once."""
    queue, met = [value], set()
    while queue:
        item = queue.pop()
        if not isinstance(item, dict | list):
            yield _text(item)
        elif id(item) not in met:
            met.add(id(item))
            queue += [*item, *item.values()] if isinstance(item, dict) else item


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {str(at): item for at, item in enumerate(value)}
    fields: dict[str, Any] = {}
    queue, met = [value], set()
    while queue:  # YAML's merge keys; a mapping that is merged twice is read once.
        source = queue.pop(0)
        if isinstance(source, dict) and id(source) not in met:
            met.add(id(source))
            fields = source | fields
            merged = fields.pop("<<", [])
            queue[:0] = merged if isinstance(merged, list) else [merged]
    return fields


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        return "(nested)"
    text = "null" if value is None else str(value).strip()
    return text.lower() if text.lower() in ("true", "false", "null") else text
