"""A store's place in its git repository, and the files of any commit."""

import _thread
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.files import locked
from knowledge_lake.store.checkouts import is_sparse, top_of
from knowledge_lake.store.git import Git, GitError
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.text import decode_loosely, slug


class TreeFile(NamedTuple):
    """A file in a commit; `blob` is None where a diff removed it."""

    path: str
    mode: str
    blob: str | None


class Store:
    """Paths in and out are relative to the store's folder, `root`; `prefix` leads from the repository's top to it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root)
        self.git_dir, self.top, self.prefix = _in_ordinary_clone(root) or self._ask_git()
        # Never versioned, and shared by all worktrees.
        self.local_dir = self.git_dir / "knowledge" / (self.prefix.replace("/", "%") or "root")
        self._held = _thread._local()  # threading.local, without the import that every hook would pay for.

    @property
    def suffix(self) -> str:
        """Keeps the names of this store's refs and workflows apart from those of another in the repository."""
        return f"-{slug(self.prefix)}" if self.prefix else ""

    def _ask_git(self) -> tuple[Path, Path, str]:
        try:
            found = self.git(
                "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel", "--show-prefix"
            )
        except GitError as error:
            raise KnowledgeError(f"{self.root} is not in a git repository that can be used ({error}).") from None
        git_dir, top, prefix = found.split("\n")
        return Path(git_dir), Path(top), prefix

    @contextmanager
    def lock(self) -> Iterator[int]:
        """Exclude other writers to this repository. A thread may nest it."""
        if getattr(self._held, "descriptor", None) is not None:
            yield self._held.descriptor
            return
        with locked(self.git_dir / "knowledge" / "write.lock") as self._held.descriptor:
            try:
                yield self._held.descriptor
            finally:
                self._held.descriptor = None

    def is_shallow(self) -> bool:
        return (self.git_dir / "shallow").exists()

    def changes(self, old: str | None, new: str, paths: Sequence[str] = (".",)) -> list[TreeFile]:
        """The files under `paths` that differ between two commits; with no `old`, all of them."""
        if old == new:
            return []
        if old is None:
            rows = (row.split("\t", 1) for row in self.git("ls-tree", "-rz", new, "--", *paths).split("\0")[:-1])
            return [TreeFile(path, head[:6], head.rpartition(" ")[2]) for head, path in rows]
        fields = self.git("diff-tree", "-r", "-z", "--no-renames", old, new, "--", *paths).split("\0")
        heads = zip(map(str.split, fields[::2]), fields[1::2], strict=False)
        return [
            TreeFile(path.removeprefix(self.prefix), mode, None if status == "D" else blob)
            for (_, mode, _, blob, status), path in heads
        ]

    def contents(self, entries: Sequence[TreeFile]) -> Iterator[tuple[str, bytes | Problem | None]]:
        """Each entry's path with its content, None if it was removed, or the reason that it cannot be read."""
        from knowledge_lake.progress import progress

        blobs = self.git.blobs((entry.blob for entry in entries if entry.blob), limit=FILE_LIMIT)
        for path, mode, blob in progress(entries, "Reading"):
            data = next(blobs) if blob else None
            if blob and not mode.startswith("100"):
                yield path, not_a_file(path)
            elif blob and data is None:
                raise KnowledgeError(f"The repository has lost the content of {path}. Run `git fsck`, then fetch.")
            else:
                yield path, too_large(path) if isinstance(data, int) else data

    def read(self, commit: str, path: str) -> bytes | None:
        """One file of a commit, or None if it has no such file."""
        (data,) = self.git.blobs([f"{commit}:{self.prefix}{path}"], limit=FILE_LIMIT)
        if isinstance(data, int):
            raise Invalid([too_large(path)])
        return data

    def text_at(self, commit: str | None, path: str) -> str:
        """One file as far as it is text; empty if there is no such commit or file."""
        (data,) = self.git.blobs([f"{commit}:{self.prefix}{path}"], limit=FILE_LIMIT) if commit else [None]
        return decode_loosely(data) if isinstance(data, bytes) else ""

    def work_tree(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes | Problem]]:
        """The files under `paths` as they are on disk, but for those that git ignores.

        Those that a sparse checkout leaves out are as committed.
        """
        from knowledge_lake.progress import progress

        listed = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths)
        for path in progress(sorted(set(listed.split("\0")[:-1])), "Reading"):
            file = f"{self.root}/{path}"
            if os.path.islink(file) or os.path.isdir(file):
                yield path, not_a_file(path)
            elif os.path.exists(file):
                with open(file, "rb") as opened:
                    yield path, too_large(path) if os.path.getsize(file) > FILE_LIMIT else opened.read()
        if absent := self.left_out(paths):
            committed = self.contents([entry for entry in self.changes(None, "HEAD", paths) if entry.path in absent])
            yield from ((path, data) for path, data in committed if data is not None)

    def left_out(self, paths: Sequence[str]) -> set[str]:
        """The files under `paths` that a sparse checkout keeps off the disk."""
        listed = self.git("ls-files", "-z", "-t", "--", *paths).split("\0") if is_sparse(self.root) else []
        return {line[2:] for line in listed if line.startswith("S ") and not os.path.lexists(self.root / line[2:])}


def _in_ordinary_clone(root: Path) -> tuple[Path, Path, str] | None:
    """What `_ask_git` would say of the user's own clone, once it has been used, without starting a process."""
    root = root.resolve()
    top = top_of(root) or root
    git_dir = top / ".git"
    if git_dir.is_symlink() or not (git_dir / "knowledge").is_dir() or git_dir.stat().st_uid != os.geteuid():
        return None
    return git_dir, top, "".join(f"{part}/" for part in root.relative_to(top).parts)


def too_large(path: str) -> Problem:
    return Problem(path, 1, f"the file is larger than {FILE_LIMIT >> 20} MB", "Split it, or keep it outside the store.")


def not_a_file(path: str) -> Problem:
    return Problem(path, 1, "this is a link or a submodule", "Replace it with an ordinary file.")
