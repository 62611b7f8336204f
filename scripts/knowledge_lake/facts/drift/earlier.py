"""A repository's code at an earlier commit."""

from collections import defaultdict
from collections.abc import Sequence

from knowledge_lake.facts import globs, places
from knowledge_lake.facts.drift.code import Blobs, Code, by_part, named
from knowledge_lake.facts.drift.symbols import is_instructions
from knowledge_lake.facts.drift.ties import Claim


class Then:
    """The code at an earlier commit, as the files that differ from the target's."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._blobs: Blobs = {}
        self._unread: Blobs = {}
        self._holders: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._deleted: list[str] = []
        self._deleted_by_part: dict[str, list[str]] = {}
        self._absent: set[str] = set()

    def step(self, changes: Blobs) -> None:
        self._blobs |= changes
        self._unread |= changes
        absent = {path: blob for path, blob in changes.items() if path not in self._code.files}
        if any(bool(blob) != (path in self._absent) for path, blob in absent.items()):
            self._absent = {path for path in self._absent | absent.keys() if self._blobs[path]}
            self._deleted = sorted(path for path in self._absent if not is_instructions(path))
            self._deleted_by_part = by_part(self._deleted)

    def differs(self, name: str) -> bool:
        """Whether a file, or any in a folder, is not as it is in the target."""
        files = [name] if name in self._code.files else [*self._code.named(name), *named(name, self._deleted_by_part)]
        return any(file in self._blobs and self._blobs[file] != self._code.files.get(file) for file in files)

    def holders(self, symbol: str) -> list[str]:
        """The files that had a symbol, among those that have changed since."""
        for path, found in self._code.symbols_in(self._unread.items()):
            for name in found:
                self._holders[name].add((path, self._unread[path]))
        self._unread = {}
        return sorted(path for path, blob in self._holders.get(symbol, ()) if self._blobs[path] == blob)

    def lost(self, name: str, folders: Sequence[str]) -> list[str]:
        """The deleted files that a name meant, if it now means none. A namesake elsewhere is no stand-in."""
        if not (deleted := named(name, self._deleted_by_part)) or self._code.is_linked(deleted[0]):
            return []
        if not (left := self._code.named(name)):
            return deleted
        for folder in folders:
            here, there = ([file for file in files if _is_at(file, folder + name)] for files in (deleted, left))
            if here or there:
                moved_nearby = any(self._blobs.get(file) == "" and "/" not in name for file in left)
                return [] if there or moved_nearby else here
        return []

    def deleted_like(self, pattern: str) -> list[str]:
        anchor = globs.anchor(pattern)
        deleted = named(anchor, self._deleted_by_part) if anchor else self._deleted
        return [file for file in deleted if places.applies([pattern], file)]

    def has_moved(self, files: Sequence[str], old: str, new: str) -> bool:
        """Whether most of the files of the folder `old` are in `new`, and outnumber those that it had of its own."""
        anywhere = self._code.named(new)
        there = {file for file in anywhere if _is_at(file, new)} or {*anywhere}
        arrived = sum(f"/{file}/".replace(f"/{old}/", f"/{new}/", 1).strip("/") in there for file in files)
        its_own = sum(self._blobs.get(file) != "" for file in there)
        return arrived > max(len(files) - arrived, its_own)

    def top_of_move(self, old: str, new: str) -> str:
        """The highest folder that moved whole: `a`, if `a/src` became `b/src` because `a` became `b`."""
        (parent, _, name), (new_parent, _, new_name) = old.rpartition("/"), new.rpartition("/")
        if not (parent and new_parent) or name != new_name or self._code.has_match(f"{parent}/**"):
            return old
        went_too = self.has_moved(self.deleted_like(f"{parent}/**"), parent, new_parent)
        return self.top_of_move(parent, new_parent) if went_too else old

    def file(self, name: str, claim: Claim) -> tuple[str, str]:
        """The path and blob of the one file that a name meant."""
        paths = (path for path in (*self._code.named(name), *named(name, self._deleted_by_part)))
        had = {path: blob for path in paths if (blob := self._blobs.get(path, self._code.files.get(path)))}
        exact = [folder + name for folder in claim.folders if folder + name in had]
        path = exact[0] if exact else next(iter(had)) if len(had) == 1 else ""
        return path, had.get(path, "")


def _is_at(file: str, path: str) -> bool:
    return f"{file}/".startswith(f"{path}/")
