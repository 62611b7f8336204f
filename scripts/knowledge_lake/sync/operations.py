"""Exchanging all that a store shares: the trunk, proposals and the lake's branch."""

from typing import Literal

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts import meaning
from knowledge_lake.facts.versions import Side
from knowledge_lake.lake import branch as lake_branch
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.sync.fetching import shared_trunk
from knowledge_lake.sync.trunk import Renamed, Synced, TrunkSync
from knowledge_lake.workspace.outgoing import NotPushed
from knowledge_lake.workspace.workspace import Workspace

Keep = Literal["local", "remote"]
_SIDES: dict[Keep | None, Side] = {"local": "ours", "remote": "theirs"}


def sync(workspace: Workspace, *, accept_rewrite: bool = False, keep: Keep | None = None) -> Synced:
    workspace.refuse_past()
    trunk = shared_trunk(workspace, accept_rewrite=accept_rewrite)
    exchange = TrunkSync(workspace, trunk, accept_rewrite, _SIDES.get(keep))
    synced, refusal = Synced(), None
    try:
        synced = exchange.run()
    except Renamed:
        synced = sync(workspace, accept_rewrite=accept_rewrite, keep=keep)
        return synced._replace(notes=(f"{trunk.name} on {trunk.remote} is now {workspace.trunk.name}.", *synced.notes))
    except NotPushed as error:
        refusal = error  # Proposals and the lake can still be exchanged.
    proposals = Proposals(workspace)
    notes = proposals.sync(exchange.rewritten)
    notes += lake_branch.sync(workspace, accept_rewrite)
    meaning.learn_later(workspace)
    if stops := [str(refusal)] if refusal else proposals.contested():
        raise KnowledgeError("\n".join([*stops, *notes]))
    return synced._replace(notes=(*synced.notes, *notes))
