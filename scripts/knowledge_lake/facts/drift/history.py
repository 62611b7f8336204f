"""What the main line did to each file, from one log that grows backwards as older bases are asked about."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from knowledge_lake.store.git import Git

_RAW = ("--format=/%H", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--no-show-signature")


class Edit(NamedTuple):
    """`old` and `new` are blobs, empty where there is no file."""

    age: int  # In commits.
    commit: str
    path: str
    old: str
    new: str


class History:
    """A merged branch counts as one commit."""

    def __init__(self, git: Git, tip: str) -> None:
        self._git, self._tip, self._read = git, tip, 0
        self._ages: dict[str, int] = {}
        self._edits: dict[str, list[Edit]] = defaultdict(list)

    def since(self, base: str, files: Iterable[str]) -> list[Edit]:
        """The edits of these files that `base` lacks, newest first."""
        if base not in self._ages:
            self._ages[base] = int(self._git("rev-list", "--count", "--first-parent", self._tip, f"^{base}"))
        if (age := self._ages[base]) > self._read:
            self._read_to(age)
        return sorted(edit for file in {*files} for edit in self._edits.get(file, ()) if edit.age < age)

    def _read_to(self, age: int) -> None:
        span = ("--first-parent", f"--skip={self._read}", f"--max-count={age - self._read}", self._tip, "--")
        fields, commit = iter(self._git("log", *_RAW, *span).split("\0")[:-1]), ""
        for field in fields:
            if field.startswith("/"):
                commit = field[1:]
                self._ages[commit] = self._read
                self._read += 1
            else:
                path, (old, new) = next(fields), (blob if blob.strip("0") else "" for blob in field.split()[2:4])
                self._edits[path].append(Edit(self._ages[commit], commit, path, old, new))
