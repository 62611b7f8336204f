"""What the repository adds to a site: each fact's commits, and where its file can be edited."""

from datetime import UTC, datetime
from urllib.parse import quote

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review.forges.address import address_of
from knowledge_lake.review.queue import Queue
from knowledge_lake.site.model import RecentChange
from knowledge_lake.store.layout import stem
from knowledge_lake.store.repository import Store
from knowledge_lake.text import one_line
from knowledge_lake.text.typed import as_name
from knowledge_lake.workspace.workspace import Workspace

_EDIT = {"github": "edit", "gitea": "_edit", "forgejo": "_edit", "gitlab": "-/edit"}


def commits(store: Store, tip: str) -> list[RecentChange]:
    """Every commit that changed a fact, the latest first, from one walk of the history."""
    options = ("--no-show-signature", "--no-merges", "--no-renames", "--name-only", "--root", "-z")
    log = store.git.raw("log", *options, "--format=%x00%at%n%an%n%s", tip, "--", "facts").decode(errors="replace")
    found = []
    for entry in f"\0{log}".split("\0\0")[1:]:
        head, *paths = entry.strip("\0").split("\0")
        seconds, author, subject = f"{head}\n".split("\n")[:3]
        ids = dict.fromkeys(as_name(stem(path)) for path in paths)
        day = datetime.fromtimestamp(int(seconds), UTC).date()
        found.append(RecentChange(day, one_line(author, 60), one_line(subject, 100), [*ids]))
    return found


def editor(workspace: Workspace) -> str | None:
    """The start of the address at which the forge edits a file of the store. The forge is asked nothing."""
    store, trunk, forge = workspace.store, workspace.trunk, workspace.settings["forge"]
    remote = store.git.url_of(trunk.remote) or ""
    try:
        address = address_of(remote, forge.get("url"), store.git)
    except KnowledgeError:
        return None
    if address is None:
        return None
    kind = forge["kind"]
    if kind == "auto":
        named = next((name for name in _EDIT if name in address.host.replace("codeberg", "forgejo")), None)
        kind = named or Queue(store).recall("forge").get(address.home)
    if kind not in _EDIT:
        return None
    return f"{address.root}/{quote(f'{address.path}/{_EDIT[kind]}/{trunk.name}/{store.prefix}')}"
