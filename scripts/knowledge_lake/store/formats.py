"""Raising a store's format when it first needs a newer one, so that older versions ask for an upgrade."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from knowledge_lake.errors import Invalid
from knowledge_lake.store import documents
from knowledge_lake.store.layout import SETTINGS, kind_of
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_writer import edit

NEW_FIELDS = ("paths", "pinned", "not_secret", "timezone")  # Those that came with format 2.
_MENTIONED = re.compile("|".join(NEW_FIELDS).encode())

Files = Mapping[str, bytes | None]


def new_field(data: Mapping[str, Any]) -> str | None:
    return next((name for name in NEW_FIELDS if name in data), None)


def with_format(store: Store, parent: str | None, files: Files) -> Files:
    """`files`, and the settings with `format: 2` if they need that. Every such change is the same, so they merge."""
    facts = [(path, data) for path, data in files.items() if data and _MENTIONED.search(data)]
    settings = facts and parent and (files.get(SETTINGS) or store.read(parent, SETTINGS))
    with suppress(Invalid):  # Which is reported when the files are checked.
        if settings and documents.read("settings", SETTINGS, settings).data["format"] < 2:
            read = (documents.read("fact", path, data).data for path, data in facts if kind_of(path) == "fact")
            if any(map(new_field, read)):
                has_fields = re.search(rb"(?m)^[^#\n]*:", settings)
                return {**files, SETTINGS: edit(settings, {"format": 2}) if has_fields else b"format: 2\n" + settings}
    return files
