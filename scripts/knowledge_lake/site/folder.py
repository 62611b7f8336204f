"""Putting a built site into a folder, without touching a file that an earlier build did not put there."""

import os
import shutil
from pathlib import Path

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import write_atomically

MANIFEST = ".knowledge-site"
_PUBLIC_HOME = b'<p class="lede">The public facts of '


def claim(out: Path) -> set[str]:
    """The files that earlier builds left in `out`. Raises KnowledgeError if it is someone else's folder."""
    if (out / MANIFEST).is_file():
        return set(os.fsdecode((out / MANIFEST).read_bytes()).splitlines())
    # A checkout of an empty branch may take a site.
    if out.exists() and any(child.name != ".git" for child in out.iterdir()):
        raise KnowledgeError(f"{out} has files that `knowledge site` did not make. Choose an empty or a new folder.")
    return set()


def refuse_public(out: Path) -> None:
    """Whatever is put into a public site's folder is likely to be published."""
    home = out / "index.html"
    if home.is_file() and _PUBLIC_HOME in home.read_bytes():
        raise KnowledgeError(
            f"{out} holds a public site, and this one is private. Add --public, or choose another folder."
        )


def install(built: Path, out: Path) -> int:
    """Move a site into `out`, remove what is left of the one before, and give its size in bytes."""
    old, new = claim(out), _files(built)
    for name in new:
        target = out / name
        if (name not in old and os.path.lexists(target)) or target.resolve() != target:
            raise KnowledgeError(f"{target} is in the way, and `knowledge site` did not make it. Move it away.")
    _record(out, old | new)  # First, so that a build that is cut short leaves nothing unlisted.
    size = sum((built / name).stat().st_size for name in new)
    for name in new:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(built / name, out / name)
    for name in (_files(out) & old) - new:
        (out / name).unlink()
        for parent in Path(name).parents[:-1]:  # A folder's name may be a topic that is no longer public.
            if not any((out / parent).iterdir()):
                (out / parent).rmdir()
    _record(out, new)
    return size


def _files(folder: Path) -> set[str]:
    return {os.path.relpath(os.path.join(at, name), folder) for at, _, names in os.walk(folder) for name in names}


def _record(out: Path, names: set[str]) -> None:
    if (out / MANIFEST).is_symlink():
        raise KnowledgeError(f"{out / MANIFEST} is a link. Choose an empty or a new folder.")
    write_atomically(out / MANIFEST, os.fsencode("".join(f"{name}\n" for name in sorted(names))))
