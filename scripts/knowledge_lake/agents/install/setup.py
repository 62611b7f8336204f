"""Planning and making the changes of `knowledge install`."""

import json
import os
import shutil
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from knowledge_lake import config
from knowledge_lake.agents import status
from knowledge_lake.agents.install.agents import AGENTS, File, Target, program
from knowledge_lake.agents.install.entries import LINKS
from knowledge_lake.agents.install.files import MARK, Blanks, WholeFile
from knowledge_lake.errors import KnowledgeError, NotFound, needs_extra
from knowledge_lake.files import write_atomically
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.store.locate import follow
from knowledge_lake.workspace.workspace import Workspace


class Edit(NamedTuple):
    """A file's content before and after; None where there is no file."""

    path: Path
    old: bytes | None
    new: bytes | None

    @property
    def action(self) -> str:
        return "create" if self.old is None else "delete" if self.new is None else "update"


class Installation:
    """An agent's use of a store or, with None, of none. Every file is read and checked before any is written."""

    def __init__(self, agent: str, workspace: Workspace | None, *, user: bool, events: bool) -> None:
        self._workspace, self._name, self._agent = workspace, agent, AGENTS[agent]
        project = None if user or not self._agent.has_projects else _project(Path.cwd())
        self._target = Target(workspace.store.root if workspace else Path(), project, events)
        self._blanks: dict[str, Blanks] = status.load(_blanks_file())
        self._files = self._agent.files(self._target)
        pointers = [] if project is None else self._pointer(project) if workspace else self._unused_pointer(project)
        self.edits = [edit for edit in map(self._edit, [*self._files, *pointers]) if edit.old != edit.new]

    def apply(self) -> list[str]:
        """Make the changes, and return what the user should know or do next."""
        for path, _, new in self.edits:
            if new is None:
                _delete(path, self._target.project or Path.home())
            else:
                write_atomically(path, new)
        status.save(_blanks_file(), self._blanks)
        return self._activate(self._workspace) if self._workspace else []

    def _activate(self, workspace: Workspace) -> list[str]:
        project = self._target.project
        everywhere = self._agent.has_projects and not project
        config.register(workspace.store.root, default=everywhere)
        this = status.Installed(self._name, str(project) if project else None, str(self._files[0].path))
        status.note_installed(workspace, this)
        notes = [f"The store at {workspace.store.root} is trusted{', and is your default' if everywhere else ''}."]
        if self._agent.has_projects:
            links = _link_programs()
            if self._name != "claude" and not shutil.which("knowledge"):
                notes.append(f"Add {links} to PATH, so that the agent can also run `knowledge` in its shell.")
        try:
            with needs_extra("mcp"):
                if not find_spec("mcp"):  # Importing it would take a second.
                    raise ModuleNotFoundError(name="mcp")
        except KnowledgeError as error:
            notes.append(f"The MCP server cannot start yet. {error}")
        return [*notes, self._agent.next_step]

    def _pointer(self, project: Path) -> list[File]:
        """A knowledge.yaml that leads from the project to the store, where nothing else does."""
        root = self._target.store
        nearest = next((folder for folder in (project, *project.parents) if (folder / SETTINGS).is_file()), None)
        with suppress(NotFound):
            # A personal store is read everywhere, and is not a teammate's business.
            if str(root) == config.registry().personal or (nearest and follow(nearest) == root):
                return []
        near = root.is_relative_to(project.parent) or not root.is_relative_to(Path.home())
        way = os.path.relpath(root, project) if near else f"~/{root.relative_to(Path.home())}"
        pointer = WholeFile(project / SETTINGS, f"# {MARK}\nstore: {json.dumps(way, ensure_ascii=False)}\n")
        if self._edit(pointer).new != pointer.text.encode():
            raise KnowledgeError(f"{pointer.path} leads to another store. Add {way} to that store's `layers` instead.")
        return [pointer]

    def _unused_pointer(self, project: Path) -> list[File]:
        others = (agent for name, agent in AGENTS.items() if agent.has_projects and name != self._name)
        used = any(status.calls_us(agent.files(self._target)[0].path) for agent in others)
        return [] if used else [WholeFile(project / SETTINGS, "")]

    def _edit(self, file: File) -> Edit:
        old = file.path.read_bytes() if file.path.exists() else None
        name = str(file.path)
        if self._workspace is None:
            return Edit(file.path, old, file.removed(old, self._blanks.pop(name, None)))
        new, blanks = file.installed(old)
        if file.removed(old, None) == old:  # Only a first install sees the file as its owner had it.
            self._blanks[name] = blanks
        return Edit(file.path, old, new)


def outdated(installed: status.Installed) -> bool:
    """Whether installing again would change the file that has its hooks."""
    agent, path = AGENTS[installed.agent], Path(installed.file)
    old = path.read_bytes()
    target = Target(Path(), Path(installed.project) if installed.project else None, b" --events || true" in old)
    with suppress(KnowledgeError):
        return agent.has_projects and agent.files(target)[0].installed(old)[0] != old
    return False


def _blanks_file() -> Path:
    return config.state_dir() / "blank-settings.json"


def _project(folder: Path) -> Path:
    project = Path(Git(folder).maybe("rev-parse", "--show-toplevel") or folder).resolve()
    if project == Path.home().resolve():
        raise KnowledgeError("This is your home folder, not a project. Add --user, or run this in a project.")
    return project


def _link_programs() -> Path:
    folder = Path.home() / LINKS
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("knowledge", "knowledge-hook"):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(program(name))
    return folder


def _delete(file: Path, top: Path) -> None:
    """Delete a file, and the folders below `top` that it leaves empty."""
    if file.is_symlink():  # Someone's dotfiles; the link is theirs.
        write_atomically(file, b"{}\n" if file.suffix == ".json" else b"")
        return
    file.unlink()
    with suppress(OSError):
        for folder in file.parents:
            if top in folder.parents:
                folder.rmdir()
