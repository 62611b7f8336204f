"""What is staged or on disk, as a commit that is stored nowhere."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from knowledge_lake.store.checkouts import own_git_dir, shared_git_dir
from knowledge_lake.store.git import Git

_NOBODY = {f"GIT_{who}_{what}": "knowledge" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def uncommitted(top: Path, *, staged: bool = False) -> tuple[Git, str]:
    """A child of HEAD, and the only Git that can read it. Inside a git hook, `staged` is what is being committed."""
    git = Git(top)
    git.write_objects_elsewhere(shared_git_dir(top).absolute() / "objects")
    index = top / ((staged and os.environ.get("GIT_INDEX_FILE")) or own_git_dir(top).absolute() / "index")
    with TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        if index.exists():
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        if not staged:
            git("-c", "core.splitIndex=false", "add", "--all", env=env)
        tree = git("-c", "core.splitIndex=false", "write-tree", "--missing-ok", env=env)
    parent = ["-p", "HEAD"] if git.commit_of("HEAD") else []
    return git, git("commit-tree", "--no-gpg-sign", "-m", "Uncommitted", *parent, tree, env=_NOBODY)
