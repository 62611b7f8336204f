"""What comes from the user's environment: the clock, their folders, and the stores they have registered."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked, write_atomically

# A wheel carries the schemas inside the package; an editable install reads the repository's.
_PACKAGED = Path(__file__).parent / "schema_files"
SCHEMAS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "schemas"


def now() -> datetime:
    """The time in UTC, or the one that KNOWLEDGE_NOW sets."""
    fixed = os.environ.get("KNOWLEDGE_NOW")
    if not fixed:
        return datetime.now(UTC)
    try:
        moment = datetime.fromisoformat(fixed)
    except ValueError:
        raise KnowledgeError(f"KNOWLEDGE_NOW is {fixed!r}, not a time. Write it like 2026-06-10T09:00:00Z.") from None
    # Git cannot date a commit before 1970, and periods are counted forward from now.
    if not 1970 <= moment.year <= 2999 or in_utc(moment).year < 1970:
        raise KnowledgeError(f"KNOWLEDGE_NOW is {fixed!r}. Choose a year from 1970 to 2999.")
    return in_utc(moment)


def in_utc(moment: datetime) -> datetime:
    """A time without a zone is taken to be in UTC, so that it means the same on every machine."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def config_dir() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "knowledge-lake")


def state_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "knowledge-lake")


class Registry(NamedTuple):
    """The user's stores, by resolved path."""

    trusted: list[str]
    default: str | None = None
    personal: str | None = None


def registry() -> Registry:
    path = config_dir() / "stores.json"
    try:
        return Registry(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return Registry([])
    except (ValueError, TypeError) as error:
        mend = "Delete it and run `knowledge init` on each store."
        raise KnowledgeError(f"{path} is damaged ({error}). {mend}") from None


def register(root: Path, *, default: bool = False, personal: bool = False) -> None:
    """Trust a store, so that hooks and MCP may read it."""
    name = str(root.resolve())
    with locked(config_dir() / "stores.lock"):
        old = registry()
        new = Registry(
            trusted=sorted({*old.trusted, name}),
            default=name if default else old.default,
            personal=name if personal else old.personal,
        )
        write_atomically(config_dir() / "stores.json", json.dumps(new._asdict(), indent=2).encode())
