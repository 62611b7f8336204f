"""A repository's instruction files, each once. It needs no store."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.store.git import Git
from knowledge_lake.text import decode
from knowledge_lake.transfer import scopes
from knowledge_lake.transfer.records import Passed

MARKDOWN_LIMIT = 1 << 20
# A file directly in such a folder is the team's word about it. One further down came with what is kept there.
_NOT_OURS = re.compile(
    r"(^|/)(node_modules|site-packages|vendor(ed)?|third[_-]?party|_*fixtures?_*|test[_-]?data|\.\w+/skills)/[^/]+/"
)
_CODE = re.compile(r"(?ms)^ *```.*?^ *```|`[^`\n]*`")
_INCLUDED = re.compile(r"(?<!\S)@([\w./~-]+\.(?:mdc?|markdown))\b")


class InstructionFile(NamedTuple):
    path: str  # From the top.
    text: str
    place: str  # The path through which agents load it: its own, a link's, or that of the file that includes it.


def top_for(path: Path) -> Path:
    """The folder from which the paths of what is in `path` are written: its checkout's top, if it is in one."""
    folder = (path if path.is_dir() else path.parent).resolve()
    agent_folder = next((above for above in (folder, *folder.parents[:3]) if above.name in scopes.AGENT_FOLDERS), None)
    return top_of(folder) or (agent_folder.parent if agent_folder else folder)


def files_in(folder: Path, top: Path) -> list[str]:
    """From the top, the files in a folder that git does not ignore."""
    if top_of(top):
        return _listed(folder, "--cached", "--others")
    return [(Path(inner) / name).relative_to(top).as_posix() for inner, _, names in os.walk(folder) for name in names]


def tracked(top: Path) -> set[Path]:
    """The files that a checkout shares with whoever can read its repository."""
    return {top / path for path in _listed(top, "--cached")}


def find(folder: Path, top: Path) -> Iterator[InstructionFile | Passed]:
    """The instruction files in and below a folder, widest first, and those that are left alone."""
    folder, found = folder.resolve(), []
    for path in filter(scopes.is_instructions, files_in(folder, top)):
        if _NOT_OURS.search((top / path).relative_to(folder).as_posix()):
            yield Passed("it came with vendored code, a fixture or a skill", path)
        elif os.path.lexists(top / path):
            found.append(path)
    ignored = _listed(folder, "--others", "--ignored", "--directory") if top_of(top) else []
    for path in ignored:
        within = (path, f"{path}a.md", f"{path}rules/a.md")
        if any(map(scopes.is_instructions, within)) and not (top / path).is_symlink():
            yield Passed("git ignores it; name it to import it", path)
    # A file before its links and copies.
    found.sort(key=lambda path: (scopes.scope_of(path, {}).folder, (top / path).is_symlink(), path[0] == ".", path))
    yield from sources(found, top)


def sources(paths: list[str], top: Path) -> Iterator[InstructionFile | Passed]:
    """These files and those that they include with `@`, but for links to, and copies of, one that came before."""
    first: dict[tuple[str, str], str] = {}
    queue = [(path, path) for path in reversed(paths)]
    while queue:
        path, place = queue.pop()
        real = Path(os.path.realpath(top / path))
        if not real.is_file() or not real.is_relative_to(top):
            yield Passed("it leads to no file in the repository", path)
            continue
        name, place = real.relative_to(top).as_posix(), _highest_link(real, top) or place
        try:
            text = read_text(real, name, MARKDOWN_LIMIT)
        except Invalid as error:
            yield Passed(error.problems[0].cause, name)
            continue
        key = (scopes.scope_of(place, {}).folder, " ".join(text.split()))
        if key not in first:
            first[key] = name
            yield InstructionFile(name, text, place)
            for target in reversed(_INCLUDED.findall(_CODE.sub("", text))):
                included = os.path.normpath(Path(name).parent / target)
                if not scopes.is_instructions(included):  # That one has a place of its own.
                    queue.append((included, place))
        elif first[key] != name:
            yield Passed(f"a copy of {first[key]}" if len(key[1]) > 40 else "it only includes another file", path)


def _highest_link(file: Path, top: Path) -> str | None:
    """Agents load docs/AGENTS.md everywhere if the AGENTS.md at the top is a link to it."""
    above = reversed(file.relative_to(top).parents[1:])
    links = (folder / name for folder in above for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"))
    return next((link.as_posix() for link in links if os.path.realpath(top / link) == str(file)), None)


def read_text(file: Path, name: str, most_bytes: int) -> str:
    if file.stat().st_size > most_bytes:
        raise Invalid([Problem(name, 1, f"it is larger than {most_bytes >> 20} MB", "Split it.")])
    return decode(file.read_bytes(), name)


def _listed(folder: Path, *which: str) -> list[str]:
    listed = Git(folder)("ls-files", "-z", "--full-name", "--exclude-standard", *which)
    return list(dict.fromkeys(listed.split("\0")[:-1]))
