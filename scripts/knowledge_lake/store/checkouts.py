"""Where a checkout keeps its repository, read from its files, since asking git would cost a hook a process."""

import os
from contextlib import suppress
from pathlib import Path


def top_of(folder: Path) -> Path | None:
    """The top of the checkout that `folder` is in."""
    return next((above for above in (folder, *folder.parents) if os.path.lexists(f"{above}/.git")), None)


def from_top(typed: str | Path, folder: Path = Path()) -> str:
    """A path as typed in `folder`, from the top of its checkout; outside any, as it is. A folder's ends in a slash."""
    path = Path(os.path.abspath(folder / os.path.expanduser(typed)))
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    top = top_of(path)
    name = str(path.relative_to(top)) if top else os.path.normpath(typed)
    return "/" if name == "." else f"{name}/" if path.is_dir() or str(typed).endswith("/") else name


def shared_git_dir(top: Path) -> Path:
    """The one that all the worktrees of a repository share."""
    own = own_git_dir(top)
    return _named_in(own / "commondir") if (own / "commondir").is_file() else own


def being_rebased(git_dir: Path) -> set[str]:
    """The refs of the branches that any worktree is rebasing. Git lists them as checked out nowhere."""
    files = [*git_dir.glob("rebase-*/head-name"), *git_dir.glob("worktrees/*/rebase-*/head-name")]
    return {os.fsdecode(file.read_bytes().strip()) for file in files}


def in_first_checkout(folder: Path) -> Path:
    """The same folder in the checkout that this one is a linked worktree of; otherwise `folder` itself."""
    with suppress(OSError, ValueError):
        if (top := top_of(folder)) and (own := own_git_dir(top)).parts[-3:-1] == (".git", "worktrees"):
            # The repository must name this worktree in turn, or any folder could claim to be one.
            return own.parents[2] / folder.relative_to(top) if _named_in(own / "gitdir") == top / ".git" else folder
    return folder


def is_sparse(folder: Path) -> bool:
    """Whether the checkout that `folder` is in, or would be in, may leave committed folders out."""
    top = top_of(folder)
    return top is not None and (own_git_dir(top) / "info" / "sparse-checkout").exists()


def ref_in(git_dir: Path, name: str) -> str | None:
    """The id that a ref holds, in a repository that keeps its refs in files."""
    try:
        held = os.fsdecode((git_dir / name).read_bytes()).strip()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        with suppress(FileNotFoundError):  # Second, since git packs a ref before it removes the file.
            before, found, _ = (git_dir / "packed-refs").read_bytes().partition(os.fsencode(f" {name}\n"))
            return before.rpartition(b"\n")[2].decode() if found else None
        return None
    return ref_in(git_dir, held.removeprefix("ref: ")) if held.startswith("ref: refs/") else held


def own_git_dir(top: Path) -> Path:
    return _named_in(top / ".git") if (top / ".git").is_file() else top / ".git"


def _named_in(file: Path) -> Path:
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()).resolve()
