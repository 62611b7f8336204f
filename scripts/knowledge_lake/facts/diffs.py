"""What commits did to files, from git's raw diffs."""

from typing import NamedTuple

from knowledge_lake.store.git import Git

_PLAIN = ("--root", "--no-abbrev", "--no-renames", "--no-relative", "--no-follow", "--no-show-signature", "--no-color")


class Edit(NamedTuple):
    """Paths are from the repository's top. `old` and `new` are blobs, empty where there is no file."""

    commit: str
    path: str
    old: str
    new: str
    new_path: str  # Another than `path` only for a rename, if git was asked to find those.


def logged(git: Git, *options: str) -> dict[str, list[Edit]]:
    """By commit, in the order of `git log` with these options, whatever the user's own settings for it."""
    return edits(git("log", "--format=%H", "--raw", "-z", *_PLAIN, *options))


def edits(raw: str) -> dict[str, list[Edit]]:
    """By commit, from the output of `--raw -z`."""
    found: dict[str, list[Edit]] = {}
    fields, commit = iter(raw.split("\0")[:-1]), ""
    for field in map(str.strip, fields):
        if field.startswith(":"):
            _, _, old, new, status = field.split()
            path = next(fields)
            new_path = next(fields) if status.startswith("R") else path
            found[commit].append(
                Edit(commit, path, old if old.strip("0") else "", new if new.strip("0") else "", new_path)
            )
        else:
            commit = field
            found.setdefault(commit, [])
    return found
