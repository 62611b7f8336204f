"""Operations on the lake. Each loads only what it needs."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, TypeVar

from knowledge_lake.errors import KnowledgeError, NotFound, Problem
from knowledge_lake.facts.stores import Write
from knowledge_lake.lake import lists, log, personas, tables
from knowledge_lake.lake.model import Current, Item, Moves, Outcome, Status, Subject
from knowledge_lake.lake.performance import Performance
from knowledge_lake.lake.preferences import Preference, in_force, prefer, preferences
from knowledge_lake.lake.view import View
from knowledge_lake.store.changes import Written
from knowledge_lake.store.lake_identity import Identity, as_of
from knowledge_lake.text.typed import as_name
from knowledge_lake.workspace.workspace import Workspace

if TYPE_CHECKING:
    from knowledge_lake.lake.check import Checked
    from knowledge_lake.lake.intake.pull import Pulled
    from knowledge_lake.lake.intake.sources import Source
    from knowledge_lake.lake.snapshots import Decayed

T = TypeVar("T")


class Lake:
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
        if not urls or (name and len(urls) > 1):
            raise KnowledgeError("Give one source with its name, or any number of them without.")
        wanted = lists.sources_of(urls, name, self._workspace.store.root, {each.url for each in self.sources()})
        first = wanted[0]["url"] if wanted else ""
        what = name or (f"{first} and {len(wanted) - 1} more" if wanted[1:] else first)
        return self._add("sources", wanted, f"Follow {what}")

    def check(
        self, text: str, *, persona: str | None = None, channel: str | None = None, draft: str | None = None
    ) -> "Checked":
        """Object to blocked terms, and to a near repeat of any persona's recent post other than this `draft`.

        Raises Invalid if any preference is bad.
        """
        from knowledge_lake.lake.check import check

        def checked(view: View) -> "Checked":
            who, where = self._audience(persona, channel)
            blocks = [each for each in in_force(self._workspace, who, where) if each.kind == "block"]
            posts = [post for post in view.posts(view.drafts(None, where)) if not draft or post.draft != draft]
            return check(text, blocks, posts, view.settings["repeat_similarity"])

        return self._read(checked)

    def entities(self, *, every: bool = False) -> list[Subject]:
        """By relevance, before any boost or block; with `every`, archived ones too."""
        return self._read(lambda view: view.scores("entities").at(view.now, every=every))

    def topics(self, *, every: bool = False) -> list[Subject]:
        """By momentum, before any boost or block; with `every`, archived ones too."""
        return self._read(lambda view: view.scores("topics").at(view.now, every=every))

    def moves(self, current: Current, *, days: float = 7) -> Moves:
        """What rose, fell and was archived in the last `days`."""
        return self._read(lambda view: view.scores(current).moves(view.now - timedelta(days), view.now))

    def history(self, current: Current, name: str, *, days: int = 30) -> list[tuple[datetime, float]]:
        """One name's score at this time of each of the last `days`, and now."""

        def series(view: View) -> list[tuple[datetime, float]]:
            moments = [view.now - timedelta(back) for back in range(days, -1, -1)]
            return list(zip(moments, view.scores(current).history(name, moments), strict=True))

        return self._read(series)

    def items(self, *, days: float | None = None, limit: int | None = 100) -> list[Item]:
        """What flowed in, the latest first."""
        return self._read(lambda view: view.items(days, limit))

    def fresh(self, *, persona: str | None = None, channel: str | None = None) -> list[Item]:
        """Items to write about, in the `post` bundle's order: new, with momentum, not blocked, and not yet drafted."""
        from knowledge_lake.lake.audience import Audience

        return self._read(lambda _: Audience(self._workspace, *self._audience(persona, channel)).fresh())

    def drafts(self, *, persona: str | None = None, channel: str | None = None) -> list[Outcome]:
        """Each draft with its latest status, the latest first."""
        return self._read(lambda view: view.drafts(*_names(persona, channel)))

    def posts(self, *, persona: str | None = None, channel: str | None = None) -> list[Outcome]:
        """What was recently published, or approved to be, the latest first."""
        return self._read(lambda view: view.posts(view.drafts(*_names(persona, channel))))

    def performance(self, *, persona: str | None = None, channel: str | None = None) -> list[Performance]:
        """Each template that has a draft, the best approval rate first."""
        return self._read(lambda view: view.performance(view.drafts(*_names(persona, channel))))

    def preferences(self, *, every: bool = False) -> list[Preference]:
        """The preferences in force; with `every`, expired ones too."""
        return preferences(self._workspace, every=every)

    def personas(self, *, on: date | str | None = None, every: bool = False) -> list[Identity]:
        """Each persona as it is, or was `on` a day; with `every`, all their snapshots, the earliest first."""
        snapshots = personas.snapshots(self._workspace)
        return snapshots if every else [*as_of(snapshots, personas.day_of(on, self._workspace)).values()]

    def identity(self, persona: str | None = None, *, on: date | str | None = None) -> Identity:
        """A persona, or the only one, as it is or was `on` a day. Raises NotFound."""
        name, day = personas.choose_persona(self._workspace, persona), personas.day_of(on, self._workspace)
        known = as_of(personas.snapshots(self._workspace), day)
        if name and name in known:
            return known[name]
        if known and not name:
            raise NotFound(f"Name a persona: {', '.join(known)}.")
        raise NotFound(
            f"There is no snapshot of {name or 'any persona'} as of {day}. "
            "Make one with `knowledge lake identity PERSONA --voice TEXT`."
        )

    def sources(self) -> list["Source"]:
        from knowledge_lake.lake.intake.sources import Source

        return [Source(**entry) for entry in self._workspace.read(lambda catalog: lists.entries(catalog, "sources"))]

    def problems(self) -> list[Problem]:
        """Why files of the log, on the trunk or on the lake branch, were left out."""
        return self._read(lambda view: tables.problems(view.index.db))

    def _add(self, kind: str, entries: Sequence[Mapping[str, object]], message: str) -> Written:
        _, written = self._write(lists.add_entries(self._workspace, kind, entries, message))
        return written

    def _ids(self, current: Current, *names: str) -> list[str]:
        """Of the topics that have these names now, which may have others tomorrow."""
        return self._read(lambda view: view.topic_ids(names)) if current == "topics" else []

    def _read(self, work: Callable[[View], T]) -> T:
        return log.read(self._workspace, work)

    def _audience(self, persona: str | None, channel: str | None) -> tuple[str | None, str | None]:
        return _names(personas.choose_persona(self._workspace, persona), channel)


def _names(persona: str | None, channel: str | None) -> tuple[str | None, str | None]:
    return as_name(persona or "") or None, as_name(channel or "") or None
