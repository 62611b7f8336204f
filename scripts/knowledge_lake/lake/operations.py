"""The operations that add to the lake, or check a draft against it. Each loads only what it needs."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.facts.stores import Write
from knowledge_lake.lake import lists, personas
from knowledge_lake.lake.listings import Listings
from knowledge_lake.lake.model import Current, Item, Outcome, Status
from knowledge_lake.lake.preferences import Preference, prefer
from knowledge_lake.store.changes import Written
from knowledge_lake.store.lake_identity import Identity
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.lake.check import Checked
    from knowledge_lake.lake.intake.pull import Pulled
    from knowledge_lake.lake.snapshots import Decayed


class Lake(Listings):
    """What has momentum, what works, who the agent is, and what it may never say."""

    def __init__(self, workspace: Workspace, write: Write) -> None:
        self._workspace, self._write = workspace, write

    def pull(self, *sources: str) -> "Pulled":
        """Log what is new in the given names, URLs or files; with none, in sources.yaml and the distilled events.

        A source that fails is reported in the result, and stops no other.
        """
        from knowledge_lake.lake.intake.pull import pull

        return pull(self._workspace, sources)

    def observe(
        self,
        text: str,
        *,
        entities: Sequence[str] = (),
        topic: str | None = None,
        source: str | None = None,
        shared: bool = True,
    ) -> Item:
        """Log any text. `entities` count besides those found in it. Raises KnowledgeError if it holds a secret.

        What is not `shared` stays in this clone, as one of its items that moves no score.
        """
        from knowledge_lake.lake.notes import observe

        names = [entities] if isinstance(entities, str) else entities
        return observe(self._workspace, text, names, topic, source, shared)

    def outcome(
        self,
        status: Status,
        *,
        template: str | None = None,
        text: str | None = None,
        reason: str | None = None,
        draft: str | None = None,
        item: str | None = None,
        persona: str | None = None,
        channel: str | None = None,
        url: str | None = None,
        shared: bool = True,
    ) -> Outcome:
        """Record what became of a draft. Its topic then rests, and its text moves no score.

        Outcomes with one `draft` id, or else one template and text, are one draft's: a later one may leave out what
        an earlier one said. `item` is the id of the item that the draft is about, which is then no longer fresh.
        What an agent reports, and nobody has reviewed, should not be `shared`: then it stays in this clone.
        """
        from knowledge_lake.lake.notes import outcome

        fields = {"template": template, "text": text, "reason": reason, "draft": draft, "item": item}
        fields |= {"persona": persona, "channel": channel, "url": url}
        return outcome(self._workspace, status, fields, shared)

    def decay(self) -> "Decayed":
        """Commit a snapshot, unless today has one and nothing is new. Scores decay whether or not this runs."""
        from knowledge_lake.lake.snapshots import decay

        return decay(self._workspace)

    def prefer(
        self,
        kind: str,
        text: str,
        *,
        weight: float | None = None,
        persona: str | None = None,
        channel: str | None = None,
        valid_until: date | str | None = None,
        reason: str | None = None,
    ) -> Preference:
        """Commit a boost, a block or a style note."""
        limits = {"persona": persona, "channel": channel, "valid_until": valid_until}
        preference, written = self._write(prefer(kind, text, weight=weight, **limits, reason=reason))
        return preference._replace(proposal=written.proposal)

    def set_identity(self, persona: str, *, on: date | str | None = None, **fields: str | Sequence[str]) -> Identity:
        """Commit a snapshot as of today, or `on` that day. Fields of Identity that are left out carry over."""
        day = personas.day_of(on, self._workspace)
        identity, written = self._write(personas.set_identity(self._workspace, persona, day, fields))
        return identity._replace(proposal=written.proposal)

    def merge(self, name: str, *aliases: str, kind: str | None = None, current: Current = "entities") -> Written:
        """Name an entity or topic, and count the mentions of `aliases` as its own, past ones too."""
        entry = {"name": name, "kind": kind, "aliases": [*aliases], "ids": self._ids(current, name, *aliases)}
        return self._add(current, [entry], f"Curate {name}")

    def rename(self, topic: str, name: str) -> Written:
        """Give a topic a name of your own, which it keeps. The name draws no items to it. Raises NotFound."""
        old, taken = self._read(lambda view: (view.topic_id(topic), view.topic_id(name)))
        if old is None:
            raise NotFound(f"The lake has no topic {topic!r}. `knowledge lake show topics --all` lists them.")
        if taken not in (None, old):
            raise KnowledgeError(f"Another topic is called {name!r}. Choose another name, or use `lake merge --topic`.")
        ids = [*dict.fromkeys([old, *self._ids("topics", topic)])]
        return self._add("topics", [{"name": name, "ids": ids, "renamed": True}], f"Rename {topic} to {name}")

    def ignore(self, name: str, *, undo: bool = False, current: Current = "entities") -> Written:
        """Leave an entity or topic out of every listing and bundle; with `undo`, no longer."""
        verb = "Stop ignoring" if undo else "Ignore"
        entry = {"name": name, "ids": self._ids(current, name), "ignore": not undo}
        return self._add(current, [entry], f"{verb} {name}")

    def follow(self, *urls: str, name: str | None = None) -> Written:
        """Add URLs, files' paths from the store's folder, or an OPML file's feeds. A `name` needs a single one."""
        from knowledge_lake.lake.intake.following import to_follow

        wanted = to_follow(urls, name, self._workspace.store.root, {each.url for each in self.sources()})
        first = next(iter(wanted), "")
        what = name or (f"{first} and {len(wanted) - 1} more" if len(wanted) > 1 else first)
        return self._add("sources", [{"name": title, "url": url} for url, title in wanted.items()], f"Follow {what}")

    def check(
        self, text: str, *, persona: str | None = None, channel: str | None = None, draft: str | None = None
    ) -> "Checked":
        """Object to blocked terms, and to a near repeat of any persona's recent post other than this `draft`.

        Raises Invalid if any preference is bad.
        """
        from knowledge_lake.lake.check import check

        return self._read(lambda view: check(self._workspace, view, text, *self._audience(persona, channel), draft))

    def _add(self, kind: str, entries: Sequence[Mapping[str, object]], message: str) -> Written:
        _, written = self._write(lists.add_entries(self._workspace, kind, entries, message))
        return written

    def _ids(self, current: Current, *names: str) -> list[str]:
        """Of the topics that have these names now, which may have others tomorrow."""
        found = self._read(lambda view: [*map(view.topic_ids, names)]) if current == "topics" else []
        return [*dict.fromkeys(each for ids in found for each in ids)]
