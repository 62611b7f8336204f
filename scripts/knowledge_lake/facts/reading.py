"""Reading facts, from a store and its layers."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from knowledge_lake.errors import NotFound
from knowledge_lake.facts.catalog import Catalog, Topic, Where
from knowledge_lake.facts.cues import checksums
from knowledge_lake.facts.gathering import ask_each, gather, notice_drift, ranked, whole_disputes
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.stores import OpenStore
from knowledge_lake.search.index import Hit
from knowledge_lake.store.checkouts import from_top, top_of
from knowledge_lake.text import one_line
from knowledge_lake.text.typed import as_name

if TYPE_CHECKING:
    from knowledge_lake.facts.relevance.explaining import Explained
    from knowledge_lake.facts.relevance.ranking import Judged

FactList = list[Fact]


class _Found(NamedTuple):
    id: str  # Without a store's name before it.
    layer: OpenStore
    origin: str
    also_in: Sequence[str] = ()


class FactReader:
    """Only `get` and `list(every=True)` return facts that are invalidated, superseded, expired or not yet valid."""

    def __init__(self, workspace: OpenStore) -> None:
        self._workspace = workspace

    def get(self, fact_id: str) -> Fact:
        """A fact of any `status`, by ID or STORE:ID. Raises NotFound, or Invalid if its file is bad."""
        notice_drift(self._workspace)
        found = self._find(fact_id)
        fact = found.layer.read(lambda catalog: catalog.get(found.id))
        namesakes = [f"{other}:{fact.id} has the same id" for other in found.also_in]
        return fact._replace(origin=found.origin, marks=[*fact.marks, *namesakes])

    def topics(self, *, scope: str | None = None, repo: str | None = None) -> Sequence[Topic]:
        """Each topic with its number of facts, largest first."""
        counts: Counter[str] = Counter()
        for layer in self._workspace.stack:
            counts.update(dict(layer.read(lambda catalog: catalog.topics(Where(None, scope, repo)))))
        return sorted(map(Topic._make, counts.items()), key=lambda topic: (-topic.facts, topic.name))

    def list(
        self,
        topic: str | None = None,
        *,
        scope: str | None = None,
        repo: str | None = None,
        path: str | Path | None = None,
        every: bool = False,
    ) -> FactList:
        """All the facts that match, by topic and id. `path` keeps those that apply to a file or within a folder."""
        where = where_of(topic, scope, repo, path)
        notice_drift(self._workspace)
        facts = gather(self._workspace, lambda _, catalog: catalog.facts(where, every=every))
        return sorted(facts, key=lambda fact: (fact.topic, fact.id))

    def stale(
        self, topic: str | None = None, *, days: int | None = None, scope: str | None = None, repo: str | None = None
    ) -> FactList:
        """Facts that are stale or have drifted, oldest first. With `days`, all that nobody has verified for so long."""
        notice_drift(self._workspace, fully=True)
        facts = gather(self._workspace, lambda _, catalog: catalog.stale(Where(topic, scope, repo), days))
        return sorted(facts, key=lambda fact: (fact.last_verified_at, fact.topic, fact.id))

    def search(
        self,
        text: str,
        *,
        limit: int = 10,
        topic: str | None = None,
        scope: str | None = None,
        repo: str | None = None,
        path: str | Path | None = None,
    ) -> FactList:
        """The best matches by words and meaning. The first search downloads the model."""
        from knowledge_lake.facts import meaning

        for layer in self._workspace.stack:
            meaning.learn(layer)
        where = where_of(topic, scope, repo, path)
        return self._ranked(
            lambda _, catalog: catalog.text.search(text, limit=limit, allow=catalog.allow(where)), limit
        )

    def recall(
        self,
        text: str = "",
        *,
        limit: int = 5,
        topic: str | None = None,
        scope: str | None = None,
        repo: str | None = None,
        path: str | Path | None = None,
        lexical: bool = False,
        checkout: Path | None = None,
    ) -> FactList:
        """The few facts that bear on a prompt, or none. It loads no model.

        With `path`, only those that apply there, and after them those that an agent is given on reading that file.
        A fact is marked if a file check of it fails in `checkout`, by default the current folder. With `lexical`
        the result is the same on every machine: it is ranked by words alone, and no checkout is read.
        """
        from knowledge_lake.facts import meaning

        where = where_of(topic, scope, repo, path, checkout)

        def for_prompt(layer: OpenStore, catalog: Catalog) -> Sequence[Hit]:
            if not lexical and not layer.past_commit:
                meaning.learn_later(layer)
            return catalog.text.recall(text, limit=limit, allow=catalog.allow(where), lexical=lexical)

        def for_file(layer: OpenStore, catalog: Catalog) -> Sequence[Hit]:
            from knowledge_lake.facts.relevance.ranking import BAR

            judged = _at_file(layer, catalog, text, where, path, checkout)
            return [Hit(each.id, each.score) for each in judged if each.score >= BAR]

        facts = self._ranked(for_prompt, limit, lexical=lexical, checkout=checkout)
        if path and not lexical:
            had = {(fact.origin, fact.id) for fact in facts}
            more = self._ranked(for_file, limit, checkout=checkout)
            facts += [fact for fact in more if (fact.origin, fact.id) not in had]
        return whole_disputes(facts, limit)

    def explain(self, text: str = "", **wanted: Any) -> "Sequence[Explained]":
        """What `recall` gives for the same arguments, then the nearest facts that it does not, each with the reason."""
        from knowledge_lake.facts.relevance.explaining import explained, reasons

        path, checkout, limit = wanted.get("path"), wanted.get("checkout"), wanted.get("limit", 5)
        where = where_of(wanted.get("topic"), wanted.get("scope"), wanted.get("repo"), path, checkout)
        lexical = wanted.get("lexical", False)

        def near(layer: OpenStore, catalog: Catalog) -> Sequence[tuple[Fact, str]]:
            at_file = [] if lexical else _at_file(layer, catalog, text, where, path, checkout)
            return reasons(catalog, text, at_file, where, limit=limit, lexical=lexical)

        answers = ask_each(self._workspace, near)
        nearby = [(fact._replace(origin=origin), why) for _, origin, found in answers for fact, why in found]
        return explained(self.recall(text, **wanted), nearby, limit)

    def similar(self, text: str, *, limit: int = 5, judge: bool = False, paths: Sequence[str] = ()) -> FactList:
        """This store's nearest facts, each with its `relation` to the text: duplicate, conflict or related.

        Given the text's `paths`, facts that apply only elsewhere are left out.
        """
        from knowledge_lake.facts.patterns import tidy
        from knowledge_lake.facts.similarity.nearest import similar

        return similar(self._workspace, [text], limit=limit, judge=judge, paths=[tidy(paths)])[0]

    def _ranked(
        self,
        rank: Callable[[OpenStore, Catalog], Sequence[Hit]],
        limit: int,
        *,
        lexical: bool = False,
        checkout: Path | None = None,
    ) -> FactList:
        ask_git = not lexical and not checkout  # A hook gives a checkout, and leaves git to the background.
        if ask_git:
            notice_drift(self._workspace)

        def hits(layer: OpenStore, catalog: Catalog) -> FactList:
            return catalog.found(rank(layer, catalog))

        found = ranked(self._workspace, hits, None if lexical else checkout or Path(), ask_git=ask_git)
        return whole_disputes(found, limit)

    def _find(self, fact_id: str) -> _Found:
        """The first store that has an ID or STORE:ID. If none has, the one that should say so."""
        wanted, _, name = one_line(fact_id).rpartition(":")
        stores = ask_each(self._workspace, lambda _, catalog: as_name(name) in catalog)
        meant = {_Found(name, layer, origin): has for layer, origin, has in stores if wanted in ("", origin)}
        if not meant:
            names = ", ".join(origin for _, origin, _ in stores)
            raise NotFound(f"No store here is named {wanted!r}. Use one of: {names}.")
        holders = [each for each in meant if meant[each]]
        first = holders[0] if holders else next(iter(meant))
        return first._replace(also_in=[other.origin for other in holders[1:]])


def where_of(
    topic: str | None, scope: str | None, repo: str | None, path: str | Path | None, folder: Path | None = None
) -> Where:
    name = from_top(path, folder or Path()) if path else "/"
    return Where(topic, scope, repo, None if name == "/" else name)


def _at_file(
    layer: OpenStore, catalog: Catalog, prompt: str, where: Where, path: str | Path | None, folder: Path | None
) -> "list[Judged]":
    """As the hook judges a read of `path` after that prompt. A folder is judged as a new file in it."""
    if not path:
        return []
    from knowledge_lake.facts.relevance.ranking import Work
    from knowledge_lake.facts.relevance.work import for_file

    name = where.path or "/"
    top = top_of(((folder or Path()) / path).expanduser().resolve()) or layer.store.top
    file = top / (f"{name}_" if name.endswith("/") else name).lstrip("/")
    judged = for_file(layer.store, catalog, file, Work(asked=checksums(prompt)))
    wanted = catalog.allow(where._replace(path=None))([each.id for each in judged])  # One from elsewhere may name it.
    return [each for each in judged if each.id in wanted]
