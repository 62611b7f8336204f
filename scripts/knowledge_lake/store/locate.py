"""Finding the store that a command means."""

import os
import re
from pathlib import Path

from knowledge_lake import config
from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.store.checkouts import in_first_checkout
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
    file = _settings_file(folder)
    data = file.read_bytes()
    if _POINTS.search(decode(data, str(file))):  # Spares every other store the import of a YAML parser.
        from knowledge_lake.store.yaml_reader import parse

        fields = parse(data, str(file)).data
        for key, target in fields.items() if isinstance(fields, dict) else ():
            if key.lower() == "store":
                file = _settings_file(folder / Path(str(target)).expanduser())
    return file.parent.resolve()


def _settings_file(folder: Path) -> Path:
    if not (folder / SETTINGS).is_file():
        raise NotFound(f"{folder} is not a store: it has no {SETTINGS}. Clone it there, or run: {init_command(folder)}")
    return folder / SETTINGS
