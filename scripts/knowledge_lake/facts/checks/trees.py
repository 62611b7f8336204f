"""The files of a repository, on disk or in a commit. No path or link leads out of one."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

from knowledge_lake.facts.checks.verdicts import Found, Unread
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import FILE_LIMIT

_OUTSIDE = Unread("it leads out of the repository")
_SUBMODULE = Unread("it is in a submodule")
_FOLDER = Unread("it is not a file", exists=True)
_LARGE = Unread(f"it is larger than {FILE_LIMIT >> 20} MB", exists=True)
_LINK, _TREE, _GITLINK = "120000", "040000", "160000"
_LINK_LIMIT = 16


class Folder:
    """A checkout, or sources that are in no repository."""

    def __init__(self, top: Path) -> None:
        self._top = os.path.realpath(top)

    def cite(self, path: str) -> str:
        return path

    def read(self, paths: Sequence[str]) -> Iterator[Found]:
        return map(self._read, paths)

    def names(self, folder: str) -> list[str]:
        real = self._inside(folder)
        return sorted(os.listdir(real)) if real and os.path.isdir(real) else []

    def _inside(self, path: str) -> str | None:
        real = os.path.realpath(os.path.join(self._top, path))
        within = f"{real}/".startswith(f"{self._top}/") and "/.git/" not in f"{real[len(self._top) :]}/".lower()
        return real if within else None

    def _read(self, path: str) -> Found:
        if (real := self._inside(path)) is None:
            return _OUTSIDE
        try:
            size = os.stat(real).st_size
            if not os.path.isfile(real):
                return _FOLDER
            return _LARGE if size > FILE_LIMIT else Path(real).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return self._absent(path)
        except OSError as error:
            return Unread(str(error.strerror).lower())

    def _absent(self, path: str) -> Unread | None:
        if os.path.exists(f"{self._top}/.git/info/sparse-checkout"):
            return Unread("this checkout is sparse")
        in_submodule = path != ".gitmodules" and posixpath.normpath(path).startswith(self._submodules())
        return _SUBMODULE if in_submodule else None

    def _submodules(self) -> tuple[str, ...]:
        """Their folders, each with a slash at its end."""
        data = self._read(".gitmodules")
        if not isinstance(data, bytes):
            return ()
        settings = (os.fsdecode(line).partition("=") for line in data.splitlines())
        return tuple(f"{value.strip()}/" for name, _, value in settings if name.strip() == "path")


class Commit:
    """Raises GitError if the repository cannot be read."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git, self._commit = git, commit
        rows = (row.partition("\t") for row in git("ls-tree", "-rtz", "--full-tree", commit).split("\0")[:-1])
        self._entries = {path: (head[:6], head.rpartition(" ")[2]) for head, _, path in rows} | {".": (_TREE, "")}

    def cite(self, path: str) -> str:
        return f"{path} at {self._commit[:10]}"

    def read(self, paths: Sequence[str]) -> Iterator[Found]:
        places = [self._blob(path) for path in paths]
        blobs = self._git.blobs((place for place in places if isinstance(place, str)), limit=FILE_LIMIT)
        for place in places:
            if not isinstance(place, str):
                yield place
            elif (data := next(blobs)) is None:
                yield Unread("this clone lacks its content")
            else:
                yield _LARGE if isinstance(data, int) else data

    def names(self, folder: str) -> list[str]:
        inside = (path[len(folder) + 1 :] for path in self._entries if path.startswith(f"{folder}/"))
        return sorted(name for name in inside if "/" not in name)

    def _blob(self, path: str) -> str | Unread | None:
        """The id of a file's content, found step by step so that each link is followed as a checkout would."""
        here, ahead, links = ".", path.split("/"), 0
        while ahead:
            parent, here = here, posixpath.normpath(f"{here}/{ahead.pop(0)}")
            if here == "..":
                return _OUTSIDE
            if here not in self._entries:
                return None
            mode, blob = self._entries[here]
            if mode == _GITLINK and any(ahead):
                return _SUBMODULE
            if mode == _LINK:
                (target,) = self._git.blobs([blob], limit=4096)
                links += 1
                if not isinstance(target, bytes) or target.startswith(b"/") or links > _LINK_LIMIT:
                    return _OUTSIDE
                here, ahead = parent, os.fsdecode(target).split("/") + ahead
        mode, blob = self._entries[here]
        return _FOLDER if mode in (_TREE, _GITLINK) else blob


Tree = Folder | Commit
