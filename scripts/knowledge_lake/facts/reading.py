"""Reading facts, from a store and its layers."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from knowledge_lake.errors import NotFound
from knowledge_lake.facts.catalog import Catalog, Topic, Where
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
T = TypeVar("T")


class Revision(NamedTuple):
    """A commit that changed a fact."""

    commit: str
    at: datetime
    author: str
    subject: str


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
        found = self._find(fact_id)
        fact = found.layer.read(lambda catalog: catalog.get(found.id))
        namesakes = [f"{other}:{fact.id} has the same id" for other in found.also_in]
        return fact._replace(origin=found.origin, marks=[*fact.marks, *namesakes])

    def history(self, fact_id: str) -> Sequence[Revision]:
        """The commits that changed a fact, newest first."""
        found = self._find(fact_id)
        fact, commit = found.layer.read(lambda catalog: (catalog.get(found.id), catalog.commit))
        paths = (f":(literal){fact.path}", f":(glob)facts/*/{fact.id}.y*ml")  # The second follows it across topics.
        git = found.layer.store.git
        log = git("log", "--no-show-signature", "--format=%H%x00%aI%x00%an%x00%s", commit, "--", *paths)
        rows = (line.split("\0") for line in log.split("\n") if line)
        return [Revision(commit, datetime.fromisoformat(at), author, subject) for commit, at, author, subject in rows]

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
        where = _where(topic, scope, repo, path)
        facts = self.gather(lambda _, catalog: catalog.facts(where, every=every))
        return sorted(facts, key=lambda fact: (fact.topic, fact.id))

    def stale(
        self, topic: str | None = None, *, days: int | None = None, scope: str | None = None, repo: str | None = None
    ) -> FactList:
        """Facts that nobody has verified for `days` (by default, for as long as the settings allow), oldest first."""
        facts = self.gather(lambda _, catalog: catalog.stale(Where(topic, scope, repo), days))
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
        where = _where(topic, scope, repo, path)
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
        where = _where(topic, scope, repo, path, checkout)

        def for_prompt(_: OpenStore, catalog: Catalog) -> Sequence[Hit]:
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
        where = _where(wanted.get("topic"), wanted.get("scope"), wanted.get("repo"), path, checkout)
        lexical = wanted.get("lexical", False)

        def near(layer: OpenStore, catalog: Catalog) -> Sequence[tuple[Fact, str]]:
            at_file = [] if lexical else _at_file(layer, catalog, text, where, path, checkout)
            return reasons(catalog, text, at_file, where, limit=limit, lexical=lexical)

        nearby = [(fact._replace(origin=origin), why) for _, origin, found in self._each(near) for fact, why in found]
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
        from knowledge_lake.facts import meaning

        def best(layer: OpenStore, catalog: Catalog) -> FactList:
            local = not lexical and not layer.past_commit
            if local:
                meaning.learn_later(layer)
            hits = catalog.found(rank(layer, catalog))
            facts = with_rivals(hits, catalog)
            if local and any(fact.checks for fact in facts):
                from knowledge_lake.facts.checks.marks import marked

                return marked(facts, layer.store, catalog.settings, checkout or Path(), layer.index_dir / "verdicts")
            return facts

        return whole_disputes(sorted(self.gather(best), key=lambda fact: -fact.score), limit)

    def gather(self, read: Callable[[OpenStore, Catalog], FactList]) -> FactList:
        """Facts from each store, marked with their origin if there are several. No store hides another's facts."""
        answers = self._each(read)
        if len(answers) == 1:
            return answers[0][2]
        found: dict[tuple[str, str], Fact] = {}
        for _, origin, facts in answers:
            for fact in facts:
                named = fact._replace(origin=origin, marks=[*fact.marks, f"from {origin}"])
                found.setdefault((fact.id, fact.body), named)
        return [*found.values()]

    def _each(self, read: Callable[[OpenStore, Catalog], T]) -> Sequence[tuple[OpenStore, str, T]]:
        """The answer of this store and then of each layer, with a name that tells that store from the others."""

        def answer(layer: OpenStore, catalog: Catalog) -> tuple[OpenStore, str, T]:
            return layer, catalog.settings["name"], read(layer, catalog)

        own = self._workspace
        first, stack = own.read(lambda catalog: (answer(own, catalog), own.stack))  # Both for one look at the trunk.
        answers = [first, *(layer.read(partial(answer, layer)) for layer in stack if layer is not own)]
        names = [name for _, name, _ in answers]
        return [
            (layer, name if names.count(name) == 1 else "/".join(layer.store.root.parts[-2:]), found)
            for layer, name, found in answers
        ]

    def _find(self, fact_id: str) -> _Found:
        """The first store that has an ID or STORE:ID. If none has, the one that should say so."""
        wanted, _, name = one_line(fact_id).rpartition(":")
        stores = self._each(lambda _, catalog: as_name(name) in catalog)
        meant = {_Found(name, layer, origin): has for layer, origin, has in stores if wanted in ("", origin)}
        if not meant:
            names = ", ".join(origin for _, origin, _ in stores)
            raise NotFound(f"No store here is named {wanted!r}. Use one of: {names}.")
        holders = [each for each in meant if meant[each]]
        first = holders[0] if holders else next(iter(meant))
        return first._replace(also_in=[other.origin for other in holders[1:]])


def _where(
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
    from knowledge_lake.facts.relevance.ranking import Work, checksums
    from knowledge_lake.facts.relevance.work import for_file

    name = where.path or "/"
    top = top_of(((folder or Path()) / path).expanduser().resolve()) or layer.store.top
    file = top / (f"{name}_" if name.endswith("/") else name).lstrip("/")
    judged = for_file(layer.store, catalog, file, Work(asked=checksums(prompt)))
    wanted = catalog.allow(where._replace(path=None))([each.id for each in judged])  # One from elsewhere may name it.
    return [each for each in judged if each.id in wanted]


def with_rivals(hits: FactList, catalog: Catalog) -> FactList:
    """Each hit, and straight after it the other sides of its dispute, with its score."""
    facts: dict[str, Fact] = {}
    for hit in hits:
        sides = [hit]
        for side in sides:
            if side.id not in facts:
                facts[side.id] = side._replace(score=hit.score)
                sides += catalog.served(side.rivals) if side.rivals else []
    return [*facts.values()]


def sides_together(ranked: Sequence[Fact]) -> list[FactList]:
    """Ranked facts in the groups that must never be parted: the sides of one dispute, or a fact alone."""
    groups: list[FactList] = []
    for fact in ranked:
        if groups and any(side.origin == fact.origin and side.id in fact.rivals for side in groups[-1]):
            groups[-1].append(fact)
        else:
            groups.append([fact])
    return groups


def whole_disputes(ranked: Sequence[Fact], limit: int) -> FactList:
    """The best `limit` facts, with each dispute whole or left out. Only one that ranks first may exceed the limit."""
    kept: FactList = []
    for group in sides_together(ranked):
        if not kept or len(kept) + len(group) <= limit:
            kept += group
    return kept
