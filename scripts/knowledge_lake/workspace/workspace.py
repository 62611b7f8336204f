"""One open store: its clock, its served commit, its layers, and the read that every operation goes through."""

import sqlite3
from collections.abc import Callable
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from knowledge_lake import config, database
from knowledge_lake.errors import KnowledgeError, NotFound, Problem
from knowledge_lake.facts import tables
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.store.index import Index
from knowledge_lake.store.layout import INDEXED, SETTINGS, kind_of
from knowledge_lake.store.locate import follow
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Settings, Trunk, settings_at
from knowledge_lake.text.zones import zone_of

if TYPE_CHECKING:
    from knowledge_lake.search.index import TextIndex

T = TypeVar("T")
Clock = Callable[[], datetime]


class Workspace:
    """Safe to share between threads. It follows the trunk, unless it is `at` one commit."""

    def __init__(self, store: Store, *, clock: Clock = config.now, layered: bool = True) -> None:
        self.store, self.layered = store, layered
        self.personal = layered  # Whether what is the user's own is read too: their personal store, their outcomes.
        self.local_dir = store.local_dir
        self.index_dir = store.local_dir / "index"
        self.index = Index(self.index_dir / "catalog-9.db", self._create)
        self.past_commit: str | None = None  # Set where it reads the past instead of following the trunk.
        self.absent_layers: set[Path] = set()  # Those that `stack` looked for and that are not on this machine.
        self._layers = {store.root: self} if layered else {}  # A cycle would keep `at`'s copy of the index alive.
        self._clock = clock
        self._open: Catalog | None = None

    def now(self) -> datetime:
        return config.in_utc(self._clock())

    def today(self) -> date:
        return self.read(lambda catalog: catalog.today)

    @property
    def settings(self) -> Settings:
        return self.read(lambda catalog: catalog.settings)

    @property
    def trunk(self) -> Trunk:
        return self.read(lambda _: Trunk(*self.index.note("trunk")))

    @property
    def remote(self) -> str | None:
        """The name of the trunk's remote, if this clone has it."""
        name = self.trunk.remote
        return None if self.store.git.url_of(name) is None else name

    @property
    def left_out(self) -> list[Problem]:
        """Why files were left out of the last read. It asks git nothing, so it costs next to nothing."""
        return self.index.run(lambda: tables.problems(self.index.db))

    def read(self, work: Callable[[Catalog], T]) -> T:
        """Run `work` on one consistent view of the served commit. Reads inside it share that view, at no cost.

        It is run again if the index turns out to be damaged, so it must change nothing.
        """

        def attempt() -> T:
            if self._open:
                return work(self._open)
            self._catch_up()
            with self.index.transaction():
                trunk = Trunk(*self.index.note("trunk"))
                today = self.now().astimezone(zone_of(trunk.settings)).date()
                self._open = Catalog(self.index, self.text, trunk.commit, trunk.settings, today)
                try:
                    return work(self._open)
                finally:
                    self._open = None

        return self.index.run(attempt)

    def refuse_past(self) -> None:
        if self.past_commit:
            raise KnowledgeError("The past cannot be changed. Leave out --at.")

    def forget(self) -> None:
        """Delete every index of this store; the next read builds what it needs."""
        import shutil

        self.index.close()
        shutil.rmtree(self.index_dir, ignore_errors=True)

    def text(self) -> "TextIndex":
        from knowledge_lake.search.index import TextIndex  # Most hooks search no text.

        return TextIndex(self.index.db, self.index_dir / "meaning.db")

    def at(self, when: str) -> "Workspace":
        """This store alone and read-only, as of a revision, or as it was served at the end of a day or at a time."""
        commit, moment = self.store.git.commit_of(when), None
        if commit is None:
            moment = _moment(when, zone_of(self.settings))
            before = f"--before=@{max(int(moment.timestamp()), 0)} +0000"
            commit = self.store.git("rev-list", "-1", "--first-parent", before, self.trunk.commit)
        settings = settings_at(self.store, commit) if commit else None
        if settings is None:
            raise NotFound(f"This clone has no {SETTINGS} as of {when}. Choose a later one, or fetch more history.")
        past = Workspace(self.store, clock=lambda: moment or self._clock(), layered=False)

        def rewind(_: Catalog) -> None:
            past.past_commit, past.index = commit, self.index.copy()
            with past.index.transaction():
                past.index.db.execute("DELETE FROM drift")  # It is of the present.
                past._follow(self.trunk._replace(commit=commit, settings=settings))

        self.read(rewind)
        return past

    def alone(self) -> "Workspace":
        """This store without its layers: the only source for anything that leaves the machine."""
        return Workspace(self.store, clock=self._clock, layered=False) if self.layered else self

    @property
    def stack(self) -> list["Workspace"]:
        """The stores that are read together, topmost first: the personal one, this one, then their layers."""
        if not self.layered:
            return [self]
        personal = config.registry().personal if self.personal else None
        stores = [self._layer(Path(personal)) if personal else None, self]
        for top in filter(None, stores.copy()):
            stores += [self._layer(top.store.root / Path(path).expanduser()) for path in top.settings["layers"]]
        return list(dict.fromkeys(filter(None, stores)))

    def _layer(self, folder: Path) -> "Workspace | None":
        try:
            root = follow(folder)
        except NotFound:
            self.absent_layers.add(folder.resolve())
            return None
        if root not in self._layers:
            self._layers[root] = Workspace(Store(root), clock=self._clock, layered=False)
        return self._layers[root]

    def _create(self, db: sqlite3.Connection) -> None:
        tables.create(db)
        self.text().create()

    def _catch_up(self) -> None:
        if self._is_current():
            return
        if self.past_commit:
            raise KnowledgeError("The index is damaged. Run `knowledge index --rebuild`.")
        from knowledge_lake.workspace.serving import served_trunk

        with self.index.transaction("IMMEDIATE"):
            if not self._is_current():  # Another process may have done it while this one waited.
                self._follow(served_trunk(self.store, self.now()))  # Under the lock, so the index never steps back.
        if self.index.path:
            database.empty_long_log(self.index.path)

    def _is_current(self) -> bool:
        known = self.index.note("trunk")
        return bool(known and (self.past_commit or Trunk(*known).is_current(self.store)))

    def _follow(self, trunk: Trunk) -> None:
        changed = [entry for entry in self.index.follow(self.store, trunk.commit, INDEXED) if kind_of(entry.path)]
        tables.apply(self.index.db, self.text(), self.store.contents(changed), (self.store, trunk.commit))
        self.index.set_note("trunk", trunk)


def _moment(text: str, zone: tzinfo | None) -> datetime:
    from knowledge_lake.text.dates import parse_date

    try:
        if ":" in text:
            return config.in_utc(datetime.fromisoformat(text))
        return datetime.combine(parse_date(text), time.max, zone).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise NotFound(f"{text!r} is not a revision, and {error}. Give a commit, a tag or YYYY-MM-DD.") from None
