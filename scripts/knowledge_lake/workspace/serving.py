"""What is served when the user's branch and the remote's have both moved: a merge that stays on this machine."""

from contextlib import suppress
from datetime import datetime

from knowledge_lake.errors import Invalid
from knowledge_lake.store.git import GitError
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Trunk, find_trunk, has_store, settings_at


def served_trunk(store: Store, now: datetime) -> Trunk:
    trunk = find_trunk(store)
    if trunk.tracking is None or (trunk.commit == trunk.tracking and not trunk.waiting):
        return trunk
    if trunk.settings["protected"] or not has_store(store, trunk.tracking):
        return trunk
    try:
        commit = _merged(store, trunk, trunk.tracking, now)
    except GitError:  # As in an agent's sandbox, where the git directory is read-only.
        store.git.write_objects_elsewhere(store.git_dir / "objects")
        commit, trunk = _merged(store, trunk, trunk.tracking, now), trunk._replace(stamp="")
    with suppress(Invalid):  # Bad settings on the remote do not stop a clone whose own are good.
        trunk = trunk._replace(settings=settings_at(store, commit) or trunk.settings)
    return trunk._replace(commit=commit)


def _merged(store: Store, trunk: Trunk, remote: str, now: datetime) -> str:
    from knowledge_lake.facts.versions import retirements_undone
    from knowledge_lake.store import commits
    from knowledge_lake.workspace.merging import combine

    commit = remote
    for own in filter(None, (trunk.waiting, trunk.local)):
        commit = combine(store, own, commit, now, keep="theirs", throwaway=True)
    if restored := retirements_undone(store, remote, commit):
        commit = commits.build(store, restored, "Keep retired facts retired", [commit, remote], now, throwaway=True)
    if commit not in trunk.tips:
        store.git.maybe("update-ref", f"refs/knowledge/served{store.suffix}", commit)  # Or `git gc` could take it.
    return commit
