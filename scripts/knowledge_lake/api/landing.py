"""Putting a change on the trunk, of which the user's own branch is only one part."""

from collections.abc import Sequence

from knowledge_lake.api.workspace import Workspace
from knowledge_lake.store import commits
from knowledge_lake.store.trunk import Trunk


def land(
    workspace: Workspace, trunk: Trunk, files: commits.Files, message: str, also: Sequence[str] = ()
) -> str | None:
    """Commit `files` over what is served, with `also` as further parents. None if the trunk moved meanwhile."""
    commit = commits.build(workspace.store, files, message, [trunk.commit, *also], workspace.now())
    return commit if commits.advance(workspace.store, trunk.name, trunk.local, commit) else None


def catch_up(workspace: Workspace) -> str | None:
    """Bring the user's branch up to the remote's, or say why not."""
    trunk = workspace.trunk
    if trunk.local and trunk.tracking:
        if not workspace.store.git.is_ancestor(trunk.local, trunk.tracking):
            return f"{trunk.name} here has commits of its own."
        commits.advance(workspace.store, trunk.name, trunk.local, trunk.tracking)
    return None
