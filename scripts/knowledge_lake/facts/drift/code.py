"""A repository's files and symbols at one commit, and how they differed at earlier ones."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from knowledge_lake.facts import globs, places
from knowledge_lake.facts.checks.trees import Commit
from knowledge_lake.facts.diffs import edits
from knowledge_lake.facts.drift.symbols import is_code, symbols_of
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.text import decode_loosely

Blobs = dict[str, str]  # By path. An empty id stands for no file.
FEW = 8


class Code:
    """Only the `wanted` symbols are looked for. Files whose paths start with one of `skip` are not code."""

    def __init__(self, git: Git, commit: str, wanted: Iterable[str], skip: Sequence[str] = ()) -> None:
        self.git, self.commit, self.skip = git, commit, tuple(skip)
        self._wanted = {name.encode(errors="replace"): name for name in wanted}
        self.unreadable: set[str] = set()  # Blobs that are too large, or that this clone lacks. They prove nothing.
        self._found: dict[tuple[str, str], tuple[str, ...]] = {}
        rows = [row.partition("\t") for row in git("ls-tree", "-rz", "--full-tree", commit).split("\0")[:-1]]
        self.files = {path: head.rpartition(" ")[2] for head, _, path in rows if not path.startswith(self.skip)}
        self.has_match = cache(self._has_match)

    def _has_match(self, pattern: str) -> bool:
        anchor = globs.anchor(pattern)
        return any(places.applies([pattern], file) for file in (self.named(anchor) if anchor else self.files))

    def is_linked(self, file: str) -> bool:
        """Whether a path may still lead to a file, because one of its folders has become a link or a submodule."""
        folders = (file[:at] for at, char in enumerate(file) if char == "/")
        return any(map(self.files.__contains__, folders)) and next(self._tree.read([file])) is not None

    @cached_property
    def _tree(self) -> Commit:
        return Commit(self.git, self.commit)

    @cached_property
    def symbols(self) -> dict[str, list[str]]:
        """The files that have each, up to one more than a `FEW`."""
        holders: dict[str, list[str]] = {}
        for path, found in self.symbols_in(self.files.items()):
            for name in found:
                if len(files := holders.setdefault(name, [])) <= FEW:
                    files.append(path)
        return holders

    @cached_property
    def _by_part(self) -> dict[str, list[str]]:
        return by_part(self.files)

    def named(self, name: str) -> list[str]:
        return named(name, self._by_part)

    def symbols_in(self, files: Iterable[tuple[str, str]]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each file of code, given by path and blob, with the wanted symbols that it has."""
        code = [each for each in files if each[1] and self._wanted and is_code(each[0])]
        unread = [each for each in code if each not in self._found]
        contents = self.git.blobs((blob for _, blob in unread), limit=FILE_LIMIT)
        for (path, blob), data in zip(unread, contents, strict=True):
            self.unreadable.update(() if isinstance(data, bytes) else [blob])
            found = self._wanted.keys() & symbols_of(path, data) if isinstance(data, bytes) else ()
            self._found[path, blob] = tuple(self._wanted[name] for name in found)
        return ((path, self._found[path, blob]) for path, blob in code)

    def lines(self, blobs: Iterable[str]) -> Iterator[list[str]]:
        """Those of each blob, with their spacing evened out; none if it cannot be read."""
        for data in self.git.blobs(blobs, limit=FILE_LIMIT):
            yield (
                [" ".join(line.split()) for line in decode_loosely(data).split("\n")] if isinstance(data, bytes) else []
            )

    def checksums(self, files: Iterable[str]) -> dict[str, int]:
        wanted = [file for file in {*files} if file in self.files]
        contents = zip(wanted, self.git.blobs(map(self.files.__getitem__, wanted), limit=FILE_LIMIT), strict=True)
        return {file: zlib.crc32(data) for file, data in contents if isinstance(data, bytes)}

    def back_to(self, commits: Iterable[str]) -> Iterator[tuple[str, Blobs]]:
        """Each commit, newest first, with the files that differ from the one before it in this order."""
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        order = self.git("rev-list", "--no-walk", "--stdin", stdin=asked).split() if asked else []
        pairs = "".join(f"{old} {new}\n" for old, new in zip(order, [self.commit, *order], strict=False))
        raw = ("-r", "-z", "--always", "--no-renames", "--no-relative")
        steps = edits(self.git("diff-tree", "--stdin", *raw, stdin=pairs.encode()))
        for commit in order:
            yield commit, {edit.path: edit.new for edit in steps[commit] if not edit.path.startswith(self.skip)}


def by_part(paths: Iterable[str]) -> dict[str, list[str]]:
    """Paths under the name of each of their folders, and under their own with and without its extension."""
    found = defaultdict(list)
    for path in paths:
        for part in {*path.split("/"), path.rpartition("/")[2].rpartition(".")[0]}:
            found[part].append(path)
    return found


def named(name: str, paths: dict[str, list[str]]) -> list[str]:
    """The files that a name may mean: by the end of their path, by a folder above them, or as an import does."""
    return [
        path
        for path in paths.get(name.rpartition("/")[2], ())
        if f"/{name}/" in f"/{path}/" or ("/" in name and f"/{path.rpartition('.')[0]}".endswith(f"/{name}"))
    ]
