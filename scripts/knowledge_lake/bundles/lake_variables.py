"""The lake as a bundle sees it: ranked, boosted, and without what is blocked."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial

from knowledge_lake.bundles.choosing import Why, choose
from knowledge_lake.bundles.model import BadOption, Ranked, Request
from knowledge_lake.lake.audience import Audience, item_text
from knowledge_lake.lake.curation import key_of
from knowledge_lake.lake.lists import entries
from knowledge_lake.lake.model import Current, Item, Outcome, Subject
from knowledge_lake.lake.performance import Performance
from knowledge_lake.lake.view import FRESH_LIMIT, View
from knowledge_lake.store.lake_identity import Identity
from knowledge_lake.text import counted, quoted
from knowledge_lake.workspace.workspace import Workspace

_STORY = 5


class LakeVariables(Audience):
    """Use it inside one `Workspace.read`. What the request's `query` or `item` names comes first."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        super().__init__(workspace, request.persona, request.channel, request.portable)
        self._query, self._item, self._template = request.query, request.item, request.template
        self._explain, self._settings = request.explain, workspace.settings["lake"]
        self._choose = partial(choose, explain=request.explain)

    @cached_property
    def item(self) -> Item | None:
        """Raises KnowledgeError if it is blocked."""
        item = self._read(lambda view: view.item(self._item) if self._item else None)
        if item and (blocks := [*self._rules.blocks(item_text(item))]):
            raise BadOption(f"The item {item.id} is blocked by {blocks[0].id}. Choose another.")
        return item

    def shown_persona(self) -> Identity | None:
        if self.persona is None:
            return None
        lists = (self.persona.values, self.persona.interests, self.persona.examples)
        values, interests, examples = ([*filter(self._rules.allows, texts)] for texts in lists)
        return self.persona._replace(values=values, interests=interests, examples=examples, note=None)

    @cached_property
    def entities(self) -> Ranked:
        return self._subjects("entities")

    @cached_property
    def topics(self) -> Ranked:
        return self._subjects("topics")

    def _subjects(self, current: Current) -> Ranked:
        subjects = self._read(lambda view: view.scores(current).at(view.now, every=self._explain))
        named = self._named(subjects)
        parts = [it for it in subjects if it.name in named], [it for it in subjects if it.name not in named]
        ranked = (each for part in parts for each in self._rules.rank(part, _names, lambda it: it.score))

        def why(subject: Subject) -> Why:
            about = ", and named in the task" if subject.name in named else ""
            return subject.name, f"score {subject.score:.2f} from {counted(subject.mentions, 'mention')}{about}"

        limit = self._settings[current]
        return self._choose(ranked, why, limit=limit, weight=2, unfit=lambda it: "archived" if it.archived else None)

    @cached_property
    def items(self) -> Ranked:
        def unfit(item: Item) -> str | None:
            return "it is the item to write about" if item.id == self._item else self._closed(item)

        def why(item: Item) -> Why:
            return item.text, "; ".join([f"fresh on {item.topic}", *self._steered[item.id].why])

        return self._choose(self._fresh(), why, limit=self._settings["items"], weight=2, unfit=unfit)

    def weather(self) -> Ranked:
        ranked = self._rules.rank(self._read(View.weather), item_text, lambda _: 0)
        return self._choose(ranked, lambda item: (item.text, "the latest reading"))

    def posts(self) -> Ranked:
        return self._of_posts(self._posts, 3)

    @cached_property
    def said(self) -> Ranked:
        """Our posts on the item's topic, or about an item of its story."""
        told = {self._item, *(each.id for each in self._related)}
        return self._of_posts(
            [it for it in self._posts if self.item and (it.item in told or it.topic == self.item.topic)], 8
        )

    def _of_posts(self, posts: Sequence[Outcome], weight: float) -> Ranked:
        ranked = self._rules.rank(posts, lambda post: post.text or "", lambda _: 0)
        return self._choose(ranked, _posted, limit=self._settings["posts"], weight=weight)

    @cached_property
    def _posts(self) -> list[Outcome]:
        return self._read(lambda view: view.posts(self._drafts))

    def names_used(self) -> Ranked:
        used = Counter(name for post in self.posts().items for name in post.entities)
        ranked = self._rules.rank(used.items(), lambda pair: pair[0], lambda pair: pair[1])
        limit = self._settings["entities"]
        return self._choose(ranked, lambda it: (it[0], f"in {counted(it[1], 'recent post')}"), limit=limit, weight=2)

    def story(self) -> Ranked:
        ranked = self._rules.rank(self._related, item_text, lambda item: item.score)
        return self._choose(ranked, lambda it: (it.text, "tells the same story"), limit=_STORY, weight=4)

    @cached_property
    def _related(self) -> list[Item]:
        if self.item is None:
            return []
        from knowledge_lake.bundles.story import related

        return related(self.item, self._read(lambda view: view.items(self._settings["recent_days"], FRESH_LIMIT)))

    def hint(self) -> str | None:
        return next((row.hint for row in self.performance if row.template == self._template), None)

    def angles(self) -> list[str]:
        hints, item, said, rows = [], self.item, self.said.items, self.performance
        if item and said:
            told = key_of(" ".join(post.text or "" for post in said))
            new = [quoted(name, 60) for name in item.entities if key_of(name) not in told and name in item.text]
            day = said[0].at.date()
            hint = f"Take another angle than on {day}: say what is new or different here, or whom it affects."
            hints.append(f"{hint} Not yet mentioned: {', '.join(new[:3])}." if new else hint)
        if any(row.template == self._template and row.hint and (row.approval_rate or 0) < 0.5 for row in rows):
            best = rows[0]
            like = f", closer to {best.template}, which is mostly approved" if (best.approval_rate or 0) > 0.5 else ""
            hints.append(f"Drafts to this template are mostly rejected. Take another angle{like}.")
        return hints

    def article(self) -> Ranked:
        """Its paragraphs, quoted, or why there are none. A bundle for a file, or of the past, fetches nothing."""
        item = self.item
        if not item or not item.url or item.kind != "feed" or self._lexical or self._workspace.past_commit:
            return Ranked([])
        sources = self._workspace.read(lambda catalog: entries(catalog, "sources"))
        feed = next((it["url"] for it in sources if it.get("articles") and it["name"] == item.source), None)
        if feed is None:
            return Ranked([])
        from knowledge_lake.lake.intake.articles import read_article
        from knowledge_lake.net.client import NoAnswer

        try:
            paragraphs = read_article(item.url, feed, self._settings["timeout_seconds"])
        except NoAnswer as error:
            return Ranked([f"It was not read: {error}."])
        ranked = self._rules.rank((quoted(each, 1500) for each in paragraphs), str, lambda _: 0)
        return self._choose(ranked, lambda text: (text, "a paragraph of the article"), weight=6)

    @cached_property
    def performance(self) -> list[Performance]:
        return self._read(lambda view: view.performance(view.drafts(self._persona, self._channel), self._rules.allows))

    def _named(self, subjects: Sequence[Subject]) -> set[str]:
        named = {*self.item.entities, self.item.topic or ""} if self.item else set()
        if self._query:
            words = [word.strip(".,;:!?\"'()") for word in self._query.split()[:500]]
            keys = {key_of("".join(words[at : at + size])) for at in range(len(words)) for size in (1, 2, 3, 4)}
            named |= {it.name for it in subjects if any(key_of(name) in keys for name in (it.name, *it.aliases))}
        return named


def _names(subject: Subject) -> str:
    return " ; ".join([subject.name, *subject.aliases])


def _posted(post: Outcome) -> Why:
    return post.text or "", f"{post.status} on {post.at.date()}"
