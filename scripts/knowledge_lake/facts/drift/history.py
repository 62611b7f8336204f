"""What the main line did to each file, from one log that grows backwards as older bases are asked about."""

from collections import defaultdict
from collections.abc import Iterable

from knowledge_lake.facts.diffs import Edit, logged
from knowledge_lake.store.git import Git


class History:
    """A merged branch counts as one commit."""

    def __init__(self, git: Git, tip: str) -> None:
        self._git, self._tip, self._read = git, tip, 0
        self._ages: dict[str, int] = {}  # In commits.
        self._edits: dict[str, list[Edit]] = defaultdict(list)

    def since(self, base: str, files: Iterable[str]) -> list[Edit]:
        """The edits of these files that `base` lacks, newest first."""
        if base not in self._ages:
            self._ages[base] = int(self._git("rev-list", "--count", "--first-parent", self._tip, f"^{base}"))
        if (age := self._ages[base]) > self._read:
            span = ("--first-parent", f"--skip={self._read}", f"--max-count={age - self._read}", self._tip, "--")
            for commit, edits in logged(self._git, *span).items():
                self._ages[commit] = self._read
                self._read += 1
                for edit in edits:
                    self._edits[edit.path].append(edit)
        found = (edit for file in sorted({*files}) for edit in self._edits.get(file, ()))
        return sorted((edit for edit in found if self._ages[edit.commit] < age), key=lambda it: self._ages[it.commit])
