"""Which kind of file lives where in a store. A kind is also the name of its schema."""

import re

SETTINGS = "knowledge.yaml"
FORMAT = 2
FILE_LIMIT = 8 << 20
# Everything that is knowledge rather than tooling.
KNOWLEDGE = (SETTINGS, "facts", "lake")
# The log and snapshots grow without end and only the lake needs them, so the catalog leaves them out.
INDEXED: tuple[str, ...] = ("facts", "lake/preferences", "lake/identity", "lake/templates")
INDEXED += tuple(f"lake/{name}.{ending}" for name in ("entities", "topics", "sources") for ending in ("yaml", "yml"))

_FOLDERS = {
    "facts/": "fact",
    "lake/preferences/": "preference",
    "lake/identity/": "identity",
    "lake/drafts/": "draft",
    "lake/log/": "log",
    "lake/snapshots/": "snapshot",
    "lake/templates/": "template",
}
_SINGLE = r"lake/(entities|topics|sources)\.ya?ml"
_TOOLING = r"Makefile|knowledge\.mk|mkdocs\.yml|\.gitignore|site/index\.md|schemas/[\w.]+\.schema\.json"
_IGNORED = r"(?i)/(\.[^/]*|readme(\.md|\.txt)?|thumbs\.db|desktop\.ini|[^/]*~)$"


def kind_of(path: str) -> str | None:
    """The kind of file that belongs at `path` (relative to the store), or None if the store does not read it."""
    if path == SETTINGS:
        return "settings"
    if re.search(_IGNORED, path):
        return None
    for folder, kind in _FOLDERS.items():
        if path.startswith(folder):
            return kind
    single = re.fullmatch(_SINGLE, path)
    return single[1] if single else None


def stem(path: str) -> str:
    """The id that a file's name gives it."""
    return path.rpartition("/")[2].rpartition(".")[0].lower()


def is_store_file(path: str, prefix: str, added: bool) -> bool:
    """Whether a path from the repository's top is the store's, rather than its host's."""
    if path.startswith(".github/workflows/knowledge"):
        return True
    if prefix:
        return path.startswith(prefix) or (added and path == SETTINGS)  # The pointer.
    # At the top, a file that `init` may have made could also be the host's own; only its first version is ours.
    return path == SETTINGS or path.startswith(("facts/", "lake/")) or (added and bool(re.fullmatch(_TOOLING, path)))
