"""Building a store's site, and previewing it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.site import builder as building
from knowledge_lake.site import folder, preview
from knowledge_lake.site.builder import Builder
from knowledge_lake.site.contents import gather, own_pages
from knowledge_lake.site.public import public_store
from knowledge_lake.workspace.workspace import Workspace


class Site(NamedTuple):
    out: Path
    public: bool
    facts: int  # Those that are served.
    topics: int
    bytes: int
    warnings: Sequence[str]  # What was left out, and why.


def site(workspace: Workspace, out: Path | None = None, *, public: bool = False, builder: Builder = "mkdocs") -> Site:
    building.require(builder)
    source = workspace.alone()
    out = (out or source.store.root / "build" / ("public-site" if public else "site")).expanduser().resolve()
    folder.claim(out)
    if not public:
        folder.refuse_public(out)
    with TemporaryDirectory(prefix="knowledge-site-") as name:
        if public:
            shown = public_store(source, Path(name, "store"))
            contents, warnings = gather(shown, inside=False)
            shown.index.close()
        else:
            contents, warnings = gather(source, inside=True)
        own = own_pages(source, pages=not public or "pages" in source.settings["site"]["public_parts"])
        built = building.build(contents, own, Path(name, "project"), builder)
        with locked(source.local_dir / "site.lock"):
            size = folder.install(built, out)
    served = [fact for fact in contents.facts if fact.status == "active"]
    return Site(out, public, len(served), len({fact.topic for fact in served}), size, warnings + own.warnings)


@contextmanager
def previewing(
    workspace: Workspace, build: Callable[[], Site], port: int, failed: Callable[[str], object]
) -> Iterator[tuple[Site, HTTPServer]]:
    """A built site and a server for it, which builds it again for the first page after the store has changed."""
    turn, seen = threading.Lock(), _state(workspace)

    def refresh() -> None:
        nonlocal seen
        with turn:
            try:
                state = _state(workspace)
                if state != seen:
                    seen = state
                    build()
            except (KnowledgeError, OSError) as error:
                failed(str(error))  # The last good site stays up.

    built = build()
    with preview.server(built.out, port, refresh) as server:
        yield built, server


def _state(workspace: Workspace) -> object:
    """Every branch counts, since the review queue and the lake have their own."""
    return workspace.today(), workspace.store.git.refs("refs/heads", "refs/remotes", "refs/knowledge")
