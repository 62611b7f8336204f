"""Where a fact applies: its gitignore-style `paths`, from the top of its repository."""

from collections.abc import Sequence

from pathspec import GitIgnoreSpec


def applies(paths: Sequence[str], file: str) -> bool:
    """A fact without paths applies anywhere."""
    return not paths or GitIgnoreSpec.from_lines(paths).match_file(file)
