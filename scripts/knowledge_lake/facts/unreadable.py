"""What a fact's file still supersedes once it cannot be read, so that a typo brings no old fact back."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from typing import Any

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.diffs import logged
from knowledge_lake.facts.files import read_fact
from knowledge_lake.store.layout import FILE_LIMIT, stem
from knowledge_lake.store.repository import Store
from knowledge_lake.text import decode_loosely
from knowledge_lake.text.dates import parse_date
from knowledge_lake.text.typed import as_field, as_name

Fields = dict[str, Any]
# A field's name, the rest of its line, and the lines of its list.
_FIELD = re.compile(r"""^[ \t"'{]*(\w{8,14})\b["' \t:=]*(.*(?:\n[ \t]*[-\["'].*|\n[ \t]+[^:\n]*$)*)""", re.MULTILINE)


def remains(files: Mapping[str, bytes], history: tuple[Store, str] | None) -> Iterator[tuple[str, Fields]]:
    """For each file, the links of its last readable version, and any others that can be made out in it now."""
    earlier = _last_readable(*history, set(files)) if history else {}
    for path, content in files.items():
        known, guessed = earlier.get(path, {}), _made_out(decode_loosely(content))
        if known:
            yield path, known
        others = [name for name in guessed.get("supersedes", ()) if name not in known.get("supersedes", ())]
        yield path, guessed | {"id": stem(path), "supersedes": others}


def _last_readable(store: Store, commit: str, paths: set[str]) -> dict[str, Fields]:
    among = [f":(literal){path}" for path in paths] if len(paths) <= 100 else ["facts"]
    edits = chain(*logged(store.git, "-m", "--topo-order", "--diff-filter=AM", commit, "--", *among).values())
    versions = [(path, edit.new) for edit in edits if (path := edit.path.removeprefix(store.prefix)) in paths]
    found: dict[str, Fields] = {}
    for (path, _), data in zip(versions, store.git.blobs((it[1] for it in versions), limit=FILE_LIMIT), strict=True):
        if path not in found and isinstance(data, bytes):
            with suppress(Invalid):
                found[path] = read_fact(path, data).data
    return found


def _made_out(text: str) -> Fields:
    fields: Fields = {}
    for name, value in _FIELD.findall(re.sub(r"(^|\s)#.*", "", text.replace("\r", ""))):
        if get_close_matches(as_field(name), ["supersedes"], cutoff=0.8):
            fields.setdefault("supersedes", []).extend(map(as_name, re.findall(r"\w[\w.-]*", value)))
        elif as_field(name) in ("valid_from", "invalidated_at"):
            with suppress(ValueError):
                fields[as_field(name)] = parse_date(value.strip("\"' ")).isoformat()
    return fields
