"""Whether agents are set up to use a store, and how their hooks last fared."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from knowledge_lake import config
from knowledge_lake.files import write_atomically
from knowledge_lake.sync import fetching
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace

_INSTALLED = "installed.json"
_SHOWN_FOR = timedelta(days=7)


class Installed(NamedTuple):
    agent: str
    project: str | None  # None where it is installed for the user.
    file: str  # The one that has the hooks, or else the server.


class HookFailure(NamedTuple):
    at: datetime
    error: str


class AgentStatus(NamedTuple):
    installed: list[Installed]
    hook_ran_at: datetime | None
    hook_failure: HookFailure | None  # The last one, for a week.
    fetch_failure: str | None


def agent_status(workspace: Workspace) -> AgentStatus:
    ran, fetch = workspace.local_dir / "hook-ran", workspace.local_dir / fetching.FAILURE
    failures = load(_failures_file())
    ours = [failures[key] for key in (str(workspace.store.root), "") if key in failures]
    last = max((HookFailure(datetime.fromisoformat(at), error) for at, error in ours), default=None)
    return AgentStatus(
        installed(workspace),
        datetime.fromtimestamp(int(ran.stat().st_mtime), UTC) if ran.exists() else None,
        last if last and datetime.now(UTC) - last.at < _SHOWN_FOR else None,
        one_line(fetch.read_text("utf-8"), 500) if fetch.exists() else None,
    )


def note_failure(root: Path | None, error: str) -> None:
    """Keep a hook's failure outside the store, which may be what is broken. With no `root`, every store shows it."""
    # The real clock, since KNOWLEDGE_NOW may be the fault.
    failure = (datetime.now(UTC).isoformat(timespec="seconds"), one_line(error, 500))
    save(_failures_file(), load(_failures_file()) | {str(root or ""): failure})


def installed(workspace: Workspace) -> list[Installed]:
    """What `install` set up for this store, less what has since been taken out."""
    noted = map(Installed._make, load(workspace.local_dir / _INSTALLED).values())
    return [each for each in noted if calls_us(Path(each.file))]


def note_installed(workspace: Workspace, new: Installed) -> None:
    save(workspace.local_dir / _INSTALLED, {each.file: each for each in (*installed(workspace), new)})


def calls_us(file: Path) -> bool:
    """Whether an agent's settings have our hook or our server."""
    return file.is_file() and any(sign in file.read_bytes() for sign in (b"knowledge-hook", b'"knowledge":'))


def _failures_file() -> Path:
    return config.state_dir() / "hook-failures.json"


def load(file: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads(file.read_bytes()))
    return {}


def save(file: Path, data: dict[str, Any]) -> None:
    write_atomically(file, json.dumps(data, indent=2).encode())
