"""The served facts, by the folders of the code that their `paths` name."""

import re
from collections import defaultdict
from collections.abc import Sequence

from knowledge_lake.facts.model import Fact

_PLAIN_FOLDERS = re.compile(r"(?:[^/*?\[]+/)*")
_LAST_FOLDER = re.compile(r"\.?[^/*?\[.]+")


def by_folder(facts: Sequence[Fact]) -> list[tuple[str, list[Fact]]]:
    """A listed repository's name comes before its folders. Facts without paths are left out."""
    found: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.status == "active":
            for folder in {_folder(pattern) for pattern in fact.paths if not pattern.startswith("!")}:
                found[f"{fact.repo}: {folder}" if fact.repo else folder].append(fact)
    return sorted(found.items())


def _folder(pattern: str) -> str:
    """The deepest folder that holds all that `pattern` matches. A last name with no ending may be a file: it stays."""
    path = pattern.lstrip("/")
    folders = match[0] if (match := _PLAIN_FOLDERS.match(path)) else ""
    whole = _LAST_FOLDER.fullmatch(path.removeprefix(folders))
    return (path if whole else folders).rstrip("/") or "/"
