"""The lake as a bundle sees it: ranked, boosted, and without what is blocked."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from knowledge_lake.bundles.choosing import Why, choose
from knowledge_lake.bundles.model import BadOption, Ranked
from knowledge_lake.lake.audience import Audience, item_text
from knowledge_lake.lake.curation import key_of
from knowledge_lake.lake.model import Current, Item, Outcome, Subject
from knowledge_lake.lake.performance import Performance
from knowledge_lake.lake.preferences import Weighed
from knowledge_lake.lake.view import View
from knowledge_lake.store.lake_identity import Identity
from knowledge_lake.text import counted
from knowledge_lake.workspace.workspace import Workspace

T = TypeVar("T")


class LakeVariables(Audience):
    """Use it inside one `Workspace.read`. What `query` or the `item` of that id names comes first."""

    def __init__(
        self,
        workspace: Workspace,
        persona: str | None = None,
        channel: str | None = None,
        *,
        query: str | None = None,
        item: str | None = None,
        explain: bool = False,
    ) -> None:
        super().__init__(workspace, persona, channel)
        self._query, self._item, self._explain = query, item, explain
        self._settings = workspace.settings["lake"]

    @cached_property
    def item(self) -> Item | None:
        """Raises KnowledgeError if it is blocked."""
        item = self._read(lambda view: view.item(self._item) if self._item else None)
        if item and (blocks := self._rules.weigh(item, 0, item_text(item)).blocks):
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
        ranked = self._rules.rank(subjects, _names, lambda subject: subject.score)
        named = self._named(subjects)
        ranked.sort(key=lambda each: each.item.name not in named)

        def why(subject: Subject) -> Why:
            about = ", and named in the task" if subject.name in named else ""
            return subject.name, f"score {subject.score:.2f} from {counted(subject.mentions, 'mention')}{about}"

        return self._choose(ranked, current, 2, why, lambda subject: "archived" if subject.archived else None)

    @cached_property
    def items(self) -> Ranked:
        shown = {key_of(topic.name) for topic in self.topics.items}

        def unfit(item: Item) -> str | None:
            if item.id == self._item:
                return "it is the item to write about"
            if item.id in self._drafted:
                return f"a draft about it was {self._drafted[item.id]}"
            return None if key_of(item.topic or "") in shown else "its topic is not among those shown"

        return self._choose(self._fresh(), "items", 2, lambda item: (item.text, f"fresh on {item.topic}"), unfit)

    def weather(self) -> Ranked:
        ranked = self._rules.rank(self._read(View.weather), item_text, lambda _: 0)
        return choose(ranked, lambda item: (item.text, "the latest reading"), explain=self._explain)

    def posts(self) -> Ranked:
        posts = self._read(lambda view: view.posts(self._drafts))
        ranked = self._rules.rank(posts, lambda post: post.text or "", lambda _: 0)

        def why(post: Outcome) -> Why:
            return post.text or "", f"{post.status} on {post.at.date()}"

        return self._choose(ranked, "posts", 3, why)

    @cached_property
    def performance(self) -> list[Performance]:
        return self._read(lambda view: view.performance(self._drafts, self._rules.allows))

    def _named(self, subjects: Sequence[Subject]) -> set[str]:
        named = {*self.item.entities, self.item.topic or ""} if self.item else set()
        if self._query:
            words = [word.strip(".,;:!?\"'()") for word in self._query.split()[:500]]
            keys = {key_of("".join(words[at : at + size])) for at in range(len(words)) for size in (1, 2, 3, 4)}
            named |= {it.name for it in subjects if any(key_of(name) in keys for name in (it.name, *it.aliases))}
        return named

    def _choose(
        self,
        ranked: Sequence[Weighed[T]],
        setting: str,
        weight: float,
        why: Callable[[T], Why],
        unfit: Callable[[T], str | None] = lambda _: None,
    ) -> Ranked:
        return choose(ranked, why, explain=self._explain, limit=self._settings[setting], weight=weight, unfit=unfit)


def _names(subject: Subject) -> str:
    return " ; ".join([subject.name, *subject.aliases])
