"""Typing and validating data by the installed JSON Schemas."""

import json
import math
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from knowledge_lake import config
from knowledge_lake.text import one_line
from knowledge_lake.text.dates import parse_date
from knowledge_lake.text.typed import DEPTH_LIMIT, QUOTE, Place, Unquoted, as_field, as_name, is_name, is_null
from knowledge_lake.text.zones import is_zone

Schema = dict[str, Any]

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_FORMATS = FormatChecker(["date"])
_FORMATS.checks("name")(is_name)
_FORMATS.checks("timezone")(is_zone)
_TYPE_NAMES = {"string": "text", "object": "fields (name: value)", "array": "a list", "integer": "a whole number"}
_TYPE_NAMES |= {"number": "a number", "boolean": "true or false", "null": "null"}


class Fault(NamedTuple):
    place: Place
    cause: str
    mend: str


@cache
def load(kind: str) -> Schema:
    """A schema, with its references to other schema files filled in."""

    def inline(node: Schema) -> Schema:
        return load(node.pop("$ref").removesuffix(".schema.json")) | node if "$ref" in node else node

    schema: Schema = json.loads((config.SCHEMAS / f"{kind}.schema.json").read_bytes(), object_hook=inline)
    return schema


def conform(kind: str, raw: object) -> tuple[Any, list[Fault]]:
    """Give text the types that the schema names, fill in defaults, and list all that is wrong."""
    faults: list[Fault] = []
    return _node(kind).conform({} if is_null(raw) else raw, (), faults), faults


@cache
def _node(kind: str) -> "_Node":
    return _Node(load(kind))


class _Node:
    """One level of a schema. It validates its own keywords, so a value that many files share is checked once."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        types = schema.get("type", [])
        self.types: list[str] = [types] if isinstance(types, str) else types
        self.free_text = "string" in self.types and not schema.keys() & {"enum", "format"}
        self.fields = {name: _Node(field) for name, field in schema.get("properties", {}).items()}
        rest = schema.get("items", schema.get("additionalProperties"))
        self.rest = _Node(rest) if isinstance(rest, dict) else None
        walked = ("properties", "items", "additionalProperties", "required", "$schema")
        own = {keyword: value for keyword, value in schema.items() if keyword not in walked}
        self.validator = Draft202012Validator(own, format_checker=_FORMATS)
        self.scalar = lru_cache(1024, typed=True)(self._scalar)

    def conform(self, raw: object, place: Place, faults: list[Fault]) -> Any:
        value: Any
        if len(place) > DEPTH_LIMIT:
            faults.append(Fault(place, f"{place[0]} is nested more than {DEPTH_LIMIT} deep", "Flatten it."))
            return None
        if self.free_text and isinstance(raw, Unquoted) and self._was_cut(raw):
            cause = f"{_label(place)} would be cut at '{one_line(raw.comment, 20)}', which YAML reads as a comment"
            faults.append(Fault(place, cause, "Quote the value, or move the comment to a line of its own."))
        if "null" in self.types and is_null(raw):
            return None
        if "array" in self.types or isinstance(raw, list):
            items = raw if isinstance(raw, list | tuple) else [raw]
            value = [(self.rest or _ANY).conform(item, (*place, at), faults) for at, item in enumerate(items)]
        elif isinstance(raw, dict):
            value = self._object(raw, place, faults)
        else:
            value, errors = self.scalar(str(raw) if isinstance(raw, str) else raw)
            faults += [Fault(place, f"{_label(place)} {cause}", mend) for cause, mend in errors]
            return value
        faults += [Fault(place, f"{_label(place)} {cause}", mend) for cause, mend in self._errors(value)]
        return value

    def _object(self, raw: dict[str, Any], place: Place, faults: list[Fault]) -> dict[str, Any]:
        value = {}
        for key, item in raw.items():
            name = key if key in self.fields or not self.fields else as_field(key)
            node = self.fields.get(name) or self.rest or _ANY
            if name not in self.fields and self.schema.get("additionalProperties") is False:
                close = get_close_matches(name, self.fields, 1)
                mend = f"Did you mean {close[0]}?" if close else f"The fields are {', '.join(self.fields)}."
                faults.append(Fault((*place, key), f"{one_line(key, 40)!r} is not a known field", mend))
            elif name in value:
                faults.append(Fault((*place, key), f"{name} is given twice", "Keep one."))
            elif not node._is_absent(item):
                value[name] = node.conform(item, (*place, name), faults)
        for name, node in self.fields.items():
            if name not in value and "default" in node.schema:
                value[name] = node.conform(node.schema["default"], (*place, name), faults)
            elif name not in value and name in self.schema.get("required", ()):
                faults.append(Fault((*place, name), f"{name} is missing", f"Add it: {node.schema.get('description')}"))
        return value

    def _scalar(self, raw: object) -> tuple[object, list[tuple[str, str]]]:
        if isinstance(raw, int | float) and self.types and not {"integer", "number", "boolean"} & {*self.types}:
            raw = json.dumps(raw)
        if isinstance(raw, str) and (control := _CONTROL.search(raw)):
            return raw, [(f"holds U+{ord(control[0]):04X}, which is not text", "Remove it.")]
        try:
            value = self._typed(raw.replace("\r\n", "\n")) if isinstance(raw, str) else raw
        except ValueError as error:
            return raw, [(str(error), "Write it as YYYY-MM-DD.")]
        return value, list(self._errors(value))

    def _typed(self, text: str) -> object:
        if self.schema.get("format") == "date":
            return parse_date(text).isoformat()
        if self.schema.get("format") == "name":
            return as_name(text)
        if "enum" in self.schema:
            return next((word for word in self.schema["enum"] if str(word).lower() == text.strip().lower()), text)
        if "boolean" in self.types and text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        if {"integer", "number"} & {*self.types} and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
            number = float(text)
            return text if math.isinf(number) else int(number) if number.is_integer() else number
        return text.strip() if "contentMediaType" in self.schema else text

    def _errors(self, value: object) -> Iterator[tuple[str, str]]:
        return map(self._explain, self.validator.iter_errors(value))

    def _explain(self, error: ValidationError) -> tuple[str, str]:
        rule: Any = error.validator_value
        shown, hint = repr(one_line(str(error.instance), 60)), self.schema.get("description", "Change it.")
        match error.validator:
            case "type":
                wanted = " or ".join(_TYPE_NAMES[name] for name in self.types)
                return f"should be {wanted}, not {shown}", QUOTE if "string" in self.types else hint
            case "enum":
                return f"cannot be {shown}", f"Use one of: {', '.join(map(str, rule))}."
            case "format" if rule == "name":
                return f"cannot be {shown}", "Use up to 160 letters, digits, hyphens, underscores and single dots."
            case "format" if rule == "timezone":
                return f"cannot be {shown}", "Use a name from the tz database, such as America/Los_Angeles or UTC."
            case "maxLength" | "maxItems":
                return f"is longer than the limit of {rule:,}", "Shorten or split it."
            case "minLength" | "minItems" if rule == 1:
                return "is empty", hint
        return f"is not valid: {one_line(error.message, 120)}", hint

    def _is_absent(self, raw: object) -> bool:
        """An empty field counts as left out, though a required text may be the word 'null'."""
        if not is_null(raw) or "null" in self.types:
            return False
        if isinstance(raw, Unquoted) and self.free_text and self._was_cut(raw):
            return False
        return not raw or "string" not in (self.types or ["string"]) or "enum" in self.schema

    def _was_cut(self, text: Unquoted) -> bool:
        """`see PR #12` is cut short, and so is prose that stops mid-sentence at ` # `."""
        prose = "contentMediaType" in self.schema and not text.endswith((".", "!", "?"))
        return bool(re.match(r"\s*#\S", text.comment)) or (prose and text.comment.startswith(" #"))


_ANY = _Node({})


def _label(place: Place) -> str:
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place)[1:] or "the file"
