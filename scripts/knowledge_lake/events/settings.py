"""The settings of a journal. settings.events.schema.json gives their names, defaults and ranges."""

import json
import re
from typing import Any

from knowledge_lake import config
from knowledge_lake.errors import KnowledgeError

Settings = dict[str, Any]

# Not a setting: a cloned knowledge.yaml could then send any variable to any host.
KEY_VARIABLE = "KNOWLEDGE_EMBEDDING_KEY"

# Read without jsonschema, which takes longer to import than a process takes to send an event.
_SCHEMA = json.loads((config.SCHEMAS / "settings.events.schema.json").read_bytes())["properties"]
DEFAULTS: Settings = {name: rule["default"] for name, rule in _SCHEMA.items() if name not in ("journal", "distil")}


def with_defaults(given: Settings) -> Settings:
    """Raises KnowledgeError for a bad setting. `max_events` is None unless given: a journal keeps the limit it has."""
    for name, value in given.items():
        if name not in DEFAULTS:
            raise KnowledgeError(f"{name} is not a setting of events. They are {', '.join(DEFAULTS)}.")
        rule = _SCHEMA[name]
        if rule["type"] == "string":
            # The value is not shown, as a URL can hold a password.
            if not (isinstance(value, str) and re.search(rule.get("pattern", "."), value)):
                raise KnowledgeError(f"{name} is not valid. {rule['description']}")
        elif not (name == "max_events" and value is None):
            kind, wanted = (int, "whole number") if rule["type"] == "integer" else ((int, float), "number")
            if not (isinstance(value, kind) and rule["minimum"] <= value <= rule["maximum"]):
                raise KnowledgeError(
                    f"{name} is {value!r}. Give a {wanted} from {rule['minimum']} to {rule['maximum']:,}."
                )
    return DEFAULTS | {"max_events": None} | given
