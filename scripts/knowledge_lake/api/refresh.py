"""Keeping a clone fresh without touching its branches or its work tree."""

import time
from contextlib import suppress

from knowledge_lake.api import meaning
from knowledge_lake.api.background import in_background
from knowledge_lake.api.workspace import Workspace
from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.files import write_atomically
from knowledge_lake.store.remote_branch import fetched_ref
from knowledge_lake.store.trunk import Trunk

FAILURE = "fetch-failure.txt"
_QUIETLY = ("--no-auto-maintenance", "--refmap=")  # Without the second, the usual refspec would force the update.


def shared_trunk(workspace: Workspace, *, accept_rewrite: bool = False) -> Trunk:
    """The trunk, which must have a remote. If its settings are bad, that is fetched first: it may have the mend."""
    try:
        trunk = workspace.trunk
    except Invalid:
        git = workspace.store.git
        with suppress(KnowledgeError):  # The settings cannot name the remote or the branch, so git's are used.
            remote = min(git("remote").split(), key=lambda name: name != "origin", default="origin")
            usual = git("config", "--get-all", f"remote.{remote}.fetch").split()
            git.network("fetch", *_QUIETLY, remote, *(spec if accept_rewrite else spec.lstrip("+") for spec in usual))
        trunk = workspace.trunk
    if workspace.remote is None:
        raise KnowledgeError(f"There is no remote. Add one: git remote add {trunk.remote} URL")
    return trunk


def trunk_refspec(workspace: Workspace) -> str:
    """Fetches the trunk, unless it was rewritten since either we or the user last saw it."""
    trunk = workspace.trunk
    workspace.store.git.set_refs({trunk.tracking_ref: trunk.tracking})
    return f"refs/heads/{trunk.name}:{trunk.tracking_ref}"


def fetch(workspace: Workspace) -> bool:
    """Fetch the trunk and index it; true if it moved. A rewritten trunk is refused, and left for `sync` to explain."""
    from knowledge_lake.api.lake import branch as lake_branch

    trunk, failure = shared_trunk(workspace), workspace.local_dir / FAILURE

    def take(refspec: str) -> None:
        workspace.store.git.network("fetch", *_QUIETLY, trunk.remote, refspec)

    try:
        take(trunk_refspec(workspace))
    except KnowledgeError as error:
        write_atomically(failure, str(error).encode(errors="replace"))
        raise
    failure.unlink(missing_ok=True)
    if trunk.settings["protected"]:
        with suppress(KnowledgeError):  # There is no such branch until something is logged.
            lake = lake_branch.name(workspace)
            take(f"refs/heads/{lake}:{fetched_ref(trunk.remote, lake)}")
    meaning.learn_later(workspace)
    return workspace.trunk.tracking != trunk.tracking


def fetch_later(workspace: Workspace) -> None:
    """Start a background `fetch` of each store that is due for one. Never fails or waits."""
    for layer in workspace.stack:
        trunk, stamp = layer.trunk, layer.local_dir / "fetch.lock"
        minutes = trunk.settings["agents"]["refresh_minutes"]
        due = not stamp.exists() or time.time() - stamp.stat().st_mtime >= minutes * 60
        if trunk.tracking and minutes and due:
            in_background(layer, "fetch")
