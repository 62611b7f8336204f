"""Keeping a clone fresh without touching its branches or its work tree."""

import re
from contextlib import suppress

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts import meaning
from knowledge_lake.files import write_atomically
from knowledge_lake.store.git import Git
from knowledge_lake.store.remote_branch import RemoteBranch, fetched_ref, is_missing
from knowledge_lake.store.trunk import FETCHED_DEFAULT, Trunk, has_store, note_rename, trunk_refspec
from knowledge_lake.workspace.workspace import Workspace

FAILURE = "fetch-failure.txt"
_QUIETLY = "--no-auto-maintenance"


def shared_trunk(workspace: Workspace, *, accept_rewrite: bool = False) -> Trunk:
    """The trunk, which must have a remote. If its settings are bad, that is fetched first: it may have the mend."""
    try:
        trunk = workspace.trunk
    except Invalid:
        git = workspace.store.git
        with suppress(KnowledgeError):  # The settings cannot name the remote or the branch, so git's are used.
            remote = min(git("remote").split(), key=lambda name: name != "origin", default="origin")
            git.network("fetch", _QUIETLY, remote, f"+HEAD:{FETCHED_DEFAULT}")
            known = workspace.index.run(lambda: workspace.index.note("trunk"))
            name = Trunk(*known).name if known else default_branch(git, remote) or "main"
            branch = RemoteBranch(git, remote, name)
            if (tip := branch.fetch()) and accept_rewrite:
                git.set_refs({branch.usual: tip})
        trunk = workspace.trunk
    if workspace.remote is None:
        raise KnowledgeError(f"There is no remote. Add one: git remote add {trunk.remote} URL")
    return trunk


def default_branch(git: Git, remote: str) -> str | None:
    named = re.match(r"ref: refs/heads/(\S+)", git.network("ls-remote", "--symref", remote, "HEAD"))
    return named[1] if named else None


def follow_rename(workspace: Workspace) -> bool:
    """For a trunk that the remote lacks: whether its default branch is the same store by a new name, now followed."""
    store, trunk = workspace.store, workspace.trunk
    name = default_branch(store.git, trunk.remote)
    tip = RemoteBranch(store.git, trunk.remote, name).fetch() if name and name != trunk.name else None
    if not (name and tip and has_store(store, tip) and store.git.merge_base(tip, trunk.commit)):
        return False
    note_rename(store, trunk.name, name)
    return True


def fetch(workspace: Workspace) -> bool:
    """Fetch the trunk and index it; true if it moved. A rewritten trunk is refused, and left for `sync` to explain."""
    from knowledge_lake.lake import branch as lake_branch

    trunk, failure, git = shared_trunk(workspace), workspace.local_dir / FAILURE, workspace.store.git
    try:
        git.network("fetch", _QUIETLY, trunk.remote, trunk_refspec(workspace.store, workspace.trunk))
    except KnowledgeError as error:
        if not (is_missing(error) and follow_rename(workspace)):
            said = str(error)
            if "non-fast-forward" in said:
                said = f"{trunk.name} on {trunk.remote} was rewritten. `knowledge sync` says what to do."
            write_atomically(failure, said.encode(errors="replace"))
            raise KnowledgeError(said) from None
    failure.unlink(missing_ok=True)
    if workspace.settings["protected"]:
        lake = lake_branch.name(workspace)
        with suppress(KnowledgeError):  # There is no such branch until something is logged.
            git.network("fetch", _QUIETLY, trunk.remote, f"refs/heads/{lake}:{fetched_ref(trunk.remote, lake)}")
    meaning.learn_later(workspace)
    return workspace.trunk.tracking != trunk.tracking
