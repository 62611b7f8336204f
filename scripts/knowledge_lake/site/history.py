"""What the repository adds to a site: each fact's commits, and the forge's pages."""

from datetime import UTC, datetime
from urllib.parse import quote

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.approvals import approvals
from knowledge_lake.review.forges.address import KNOWN, address_of
from knowledge_lake.review.notes import Notes
from knowledge_lake.site.model import ForgeLinks, RecentChange
from knowledge_lake.store.layout import stem
from knowledge_lake.store.repository import Store
from knowledge_lake.text import one_line
from knowledge_lake.text.typed import as_name
from knowledge_lake.workspace.workspace import Workspace

_EDIT = {"github": "edit", "gitea": "_edit", "forgejo": "_edit", "gitlab": "-/edit"}
_PULLS = {"gitlab": "-/merge_requests"}


def commits(store: Store, tip: str) -> list[RecentChange]:
    """Every commit that changed a fact, in the order in which they were approved or else made, the latest first."""
    options = ("--no-show-signature", "--no-merges", "--no-renames", "--name-only", "--root", "-z")
    log = store.git.raw("log", *options, "--format=%x00%H%n%at%n%an%n%s", tip, "--", "facts").decode(errors="replace")
    found, approved = [], approvals(store.git, tip)
    mergers = Notes(store.local_dir).recall("mergers")  # What the forge has told `history`.
    for entry in f"\0{log}".split("\0\0")[1:]:
        head, *paths = entry.strip("\0").split("\0")
        name, seconds, author, subject = f"{head}\n".split("\n")[:4]
        ids = dict.fromkeys(as_name(stem(path)) for path in paths)
        made, approval = datetime.fromtimestamp(int(seconds), UTC), approved.get(name)
        if approval and not approval.by and str(approval.pull) in mergers:
            approval = approval._replace(by=mergers[str(approval.pull)][0])
        change = RecentChange(made.date(), one_line(author, 60), one_line(subject, 100), [*ids], approval)
        found.append((approval.at if approval else made, change))
    return [change for _, change in sorted(found, key=lambda each: each[0], reverse=True)]


def forge_links(workspace: Workspace) -> ForgeLinks | None:
    """The forge is asked nothing."""
    store, trunk, forge = workspace.store, workspace.trunk, workspace.settings["forge"]
    try:
        address = address_of(store.git.url_of(trunk.remote) or "", forge.get("url"), store.git)
    except KnowledgeError:
        return None
    if address is None:
        return None
    kind = forge["kind"]
    if kind == "auto":
        named = next((name for name in _EDIT if name in address.host), None)
        kind = KNOWN.get(address.host) or Notes(store.local_dir).recall("forge").get(address.home) or named
    if kind not in _EDIT:
        return None
    home = f"{address.root}/{quote(address.path)}/"
    return ForgeLinks(home + quote(f"{_EDIT[kind]}/{trunk.name}/{store.prefix}"), home + _PULLS.get(kind, "pulls"))
