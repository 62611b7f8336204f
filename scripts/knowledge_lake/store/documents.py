"""A store's files, read and held to their schemas."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.store import schemas
from knowledge_lake.store.layout import FORMAT, kind_of
from knowledge_lake.store.yaml_reader import Document, parse
from knowledge_lake.text import secrets

_LEAVE_OUT_OR_OVERRULE = "Leave it out; nothing was written. If it is none, a person can say so with --not-secret TEXT."


def read(kind: str, path: str, data: bytes) -> Document:
    """The typed data of a file of this kind, with defaults filled in. Raises Invalid with every problem in it."""
    if not path.lower().endswith((".yaml", ".yml")):
        raise Invalid([Problem(path, 1, "only YAML files belong here", "End its name in .yaml, or move it away.")])
    document = parse(data, path)
    if kind == "settings":
        _refuse_newer_format(document)
    return _conformed(kind, document)


def drafted(kind: str, fields: Mapping[str, object]) -> dict[str, Any]:
    """The typed data of fields that came from no file. Raises Invalid, with problems that have no path."""
    # First, since other messages quote the values that they are about, and an id may be made of the text.
    if kind == "fact":
        secrets.refuse(*fields.values(), allowed=_texts(fields.get("not_secret")), mend=_LEAVE_OUT_OR_OVERRULE)
    else:
        secrets.refuse(*_leaves([*fields.values()]))
    given = {name: value.isoformat() if isinstance(value, date) else value for name, value in fields.items()}
    return dict(_conformed(kind, Document("", given, {})).data)


def _leaves(value: object) -> list[object]:
    """Printed whole, a link that ends in "credentials/" would read as the label of the next field."""
    inner = [*value.values()] if isinstance(value, Mapping) else value
    return [leaf for each in inner for leaf in _leaves(each)] if isinstance(inner, list | tuple) else [value]


def not_secret(path: str, text: str) -> list[str]:
    """What a fact's file says is no credential. It may be read before the file is known to be valid."""
    if kind_of(path) != "fact" or "not_secret" not in text:
        return []
    try:
        data = parse(text.encode(), path).data
    except Invalid:
        return []
    return _texts(data.get("not_secret")) if isinstance(data, dict) else []


def _texts(given: object) -> list[str]:
    return [each for each in (given if isinstance(given, list | tuple) else [given]) if isinstance(each, str)]


def _conformed(kind: str, document: Document) -> Document:
    data, faults = schemas.conform(kind, document.data)
    if faults:
        raise Invalid(document.problems(faults))
    return document._replace(data=data)


def _refuse_newer_format(settings: Document) -> None:
    # Before the schema, whose complaints about unknown fields would hide the cause.
    version = str(settings.data.get("format")) if isinstance(settings.data, dict) else ""
    if re.fullmatch("[0-9]{1,9}", version) and int(version) > FORMAT:
        cause = f"this store has format {version}, and this version of Knowledge Lake reads up to {FORMAT}"
        raise Invalid([settings.problem(("format",), cause, "Upgrade Knowledge Lake.")])
