"""What is staged or on disk, as git sees it."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from knowledge_lake.facts.drift.baselines import not_code
from knowledge_lake.store.checkouts import own_git_dir, shared_git_dir
from knowledge_lake.store.git import Git
from knowledge_lake.store.repository import Store

_NOBODY = {f"GIT_{who}_{what}": "knowledge" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def files_with(store: Store, top: Path, word: str) -> list[str]:
    """Those of a checkout that mention a word, whether git tracks them yet or not."""
    skipped = (f":(exclude,literal){path}" for path in not_code(store))
    found = Git(top).maybe("grep", "-lzF", "--untracked", "--no-color", "-e", word, "--", *skipped) or ""
    return found.split("\0")[:-1]


def staged_commit(top: Path) -> tuple[Git, str]:
    """What is about to be committed, as a child of HEAD that is stored nowhere, and the only Git that can read it."""
    git = Git(top)
    git.write_objects_elsewhere(shared_git_dir(top).absolute() / "objects")
    index = top / (os.environ.get("GIT_INDEX_FILE") or own_git_dir(top).absolute() / "index")
    with TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        if index.exists():
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        tree = git("-c", "core.splitIndex=false", "write-tree", "--missing-ok", env=env)
    parent = ["-p", "HEAD"] if git.commit_of("HEAD") else []
    return git, git("commit-tree", "--no-gpg-sign", "-m", "Uncommitted", *parent, tree, env=_NOBODY)
