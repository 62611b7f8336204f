"""Finding the store that a command means."""

import os
import re
from pathlib import Path

from knowledge_lake import config
from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.store.checkouts import in_first_checkout, is_sparse, top_of
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.text import decode

_POINTS = re.compile(r"""^\W*store["']?\s*:""", re.IGNORECASE | re.MULTILINE)


def locate(named: str | os.PathLike[str] | None = None, *, start: Path | None = None, trusted: bool = False) -> Path:
    """The store that is named, else KNOWLEDGE_STORE, else the nearest above `start`, else the user's default.

    With `trusted`, a store that was only come across must be one that the user registered.
    """
    if named := named or os.environ.get("KNOWLEDGE_STORE"):
        return follow(Path(named).expanduser())
    start = (start or Path.cwd()).resolve()
    registry = config.registry()
    nearest = next((folder for folder in (start, *start.parents) if (folder / SETTINGS).is_file()), None)
    if not nearest and is_sparse(start):  # It may leave out the pointer too.
        nearest = next((root for root in map(Path, registry.trusted) if top_of(root) == top_of(start)), None)
    if nearest:
        root = follow(nearest)
        if trusted and not is_trusted(root):
            raise KnowledgeError(f"The store at {root} is not trusted. If you trust it, run: {init_command(root)}")
        return root
    if default := registry.default or registry.personal:
        return follow(Path(default))
    below = [root for root in registry.trusted if Path(root).is_relative_to(start)]
    example = f", such as {below[0]}" if below else ""
    raise NotFound(f"There is no store in or above {start}. Name one with --store{example}, or run: knowledge init DIR")


def is_trusted(root: Path) -> bool:
    """Whether the user registered this store, or the same one in the checkout that it is a linked worktree of."""
    trusted = config.registry().trusted
    return str(root) in trusted or str(in_first_checkout(root)) in trusted


def init_command(folder: Path) -> str:
    import shlex

    return f"knowledge init {shlex.quote(str(folder))}"


def follow(folder: Path) -> Path:
    """The store in `folder`, or the one that its knowledge.yaml points to."""
    if (folder / SETTINGS).is_file() and (target := _pointed_to(folder / SETTINGS)):
        folder /= Path(target).expanduser()
    if not (folder / SETTINGS).is_file():
        if not _left_out(folder.resolve()):
            mend = f"Clone it there, or run: {init_command(folder)}"
            raise NotFound(f"{folder} is not a store: it has no {SETTINGS}. {mend}")
        folder.mkdir(parents=True, exist_ok=True)  # For git to run in. All that is served comes from commits.
    return folder.resolve()


def _pointed_to(file: Path) -> str | None:
    """Neither a store's own settings nor a pointer as we write it costs the import of a YAML parser."""
    lines = decode(file.read_bytes(), str(file)).splitlines()
    text = "\n".join(re.sub(r":\s+", ": ", line, count=1).rstrip() for line in lines)  # No-break spaces too.
    if not _POINTS.search(text):
        return None
    if plain := re.fullmatch(r"""(?:#.*\n)*store: ("?)([\w./~-]+)\1\s*""", text):
        return plain[2]
    from knowledge_lake.store.yaml_reader import parse

    fields = parse(text.encode(), str(file)).data
    keys = [key for key in fields if key.lower() == "store"] if isinstance(fields, dict) else []
    return str(fields[keys[0]]) if keys else None


def _left_out(root: Path) -> bool:
    """Whether this is a store that a sparse checkout leaves out."""
    if not is_sparse(root) or not (top := top_of(root)):
        return False
    settings = (root / SETTINGS).relative_to(top)
    return is_trusted(root) or Git(top).maybe("cat-file", "-e", f"HEAD:{settings}") is not None
