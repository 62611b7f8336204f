"""A store's contents as Markdown pages, and the navigation between them."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape

from knowledge_lake.facts.model import Fact
from knowledge_lake.site import charts, topic_pages
from knowledge_lake.site.by_folder import by_folder
from knowledge_lake.site.health import SOON_DAYS, Outlook
from knowledge_lake.site.markup import environment
from knowledge_lake.site.model import Contents, RecentChange
from knowledge_lake.site.topic_pages import FactPage, TopicPages

Nav = list[Any]
# The builder parses every tag three times, so it gets a mark in place of a page's facts.
MARK = re.compile(r"<!--later:(\d+)-->")
# The theme repeats the navigation on every page, so an entry for each topic would cost the square of their number.
_NAV_TOPICS = 30


class Pages:
    """`files` are by path among the builder's sources."""

    def __init__(self, contents: Contents, title: str) -> None:
        self.files: dict[str, str] = {}
        self.searched: list[str] = []  # The files whose text can be searched. Facts are indexed apart.
        self._later: list[Callable[[], str]] = []
        self.topics = topic_pages.topics(contents.facts)
        self._largest = sorted(self.topics, key=lambda topic: -len(topic.facts))[:_NAV_TOPICS]
        self._contents, self._title = contents, title
        self.fact_pages = [page for topic in self.topics for page in (*topic.served, *topic.not_served)]
        self._page_of = {fact.id: page.path for page in self.fact_pages for fact in page.facts}
        self._shared = self._context()
        self._page("fact", "find", "Find a fact", sidebar=False)
        home = self._page("index", "home", "Overview", sidebar=False)
        self.nav: Nav = [home, *self._facts(), *self._lake(), *self._bundles()]
        where = {quote(page.path): [fact.id for fact in page.facts] for page in self.fact_pages}
        self.files["assets/places.js"] = f"const places = {json.dumps(where, separators=(',', ':'))};\n"

    def withheld(self) -> list[str]:
        """The HTML that takes the place of each MARK in the built pages."""
        return [render() for render in self._later]

    def _keep(self, caller: Callable[[], str]) -> Markup:
        self._later.append(caller)
        return Markup(f"<!--later:{len(self._later) - 1}-->")

    def _context(self) -> dict[str, Any]:
        contents, today = self._contents, self._contents.now.date()
        history: dict[str, list[RecentChange]] = defaultdict(list)
        for commit in contents.private.commits if contents.private else ():
            for fact_id in commit.facts:
                history[fact_id].append(commit)
        outlook = Outlook(contents.facts, today)
        return contents._asdict() | {
            "title": self._title,
            "today": today,
            "topics": self.topics,
            "largest": self._largest,
            "by_id": {fact.id: fact for fact in contents.facts},
            "history": history,
            "outlook": outlook,
            "health": outlook.health,
            "soon_days": SOON_DAYS,
            "url_of": self._url_of,
            "later": self._keep,
            "charts": charts,
        }

    def _url_of(self, fact: Fact) -> str:
        return f"{quote(self._page_of[fact.id])}.html#{quote(topic_pages.anchor(fact.id))}"

    def _page(
        self, path: str, template: str, heading: str, *, sidebar: bool = True, searched: bool = False, **values: object
    ) -> dict[str, str]:
        """Write a page, and give its entry for the navigation."""
        title = str(escape(heading))  # The theme takes titles as HTML.
        meta = {"title": title, "hide": ["toc"] if sidebar else ["toc", "navigation"]}
        front = "\n".join(f"{key}: {json.dumps(it, ensure_ascii=False)}" for key, it in meta.items())
        if searched:
            self.searched.append(f"{path}.md")
        values |= {"heading": heading, "root": Markup("../" * path.count("/"))}
        html = environment().get_template(f"{template}.html.j2").render(self._shared | values)
        self.files[f"{path}.md"] = f'---\n{front}\n---\n\n<div class="kl">\n{html}\n</div>\n'
        return {title: f"{path}.md"}

    def _facts(self) -> Nav:
        nav: Nav = [self._page("topics", "topics", "All topics")]
        if folders := by_folder(self._contents.facts):
            nav.append(self._page("folders", "folders", "By folder", folders=folders))
        nav.append(self._page("attention", "attention", "Needs attention"))
        largest, listed = {topic.name for topic in self._largest}, []
        for topic in self.topics:
            for page in topic.not_served:
                self._fact_page(topic, page, topic.not_served, f"{topic.name}: not served", sidebar=False)
            for page in topic.served:
                in_nav = topic.name in largest and page.number == 1
                entry = self._fact_page(topic, page, topic.served, topic.name, sidebar=in_nav)
                listed += [entry] if in_nav else []
        if listed:
            nav.append({"Topics" if len(listed) == len(self.topics) else "Largest topics": listed})
        return [{"Facts": nav}]

    def _fact_page(
        self, topic: TopicPages, page: FactPage, pages: Sequence[FactPage], heading: str, *, sidebar: bool
    ) -> dict[str, str]:
        heading += f" ({page.number} of {len(pages)})" if page.number > 1 else ""
        return self._page(page.path, "topic", heading, sidebar=sidebar, topic=topic, page=page, pages=pages)

    def _lake(self) -> Nav:
        lake, nav = self._contents.lake, []
        if lake.topics or lake.entities or lake.performance or self._contents.private:
            nav.append(self._page("lake", "lake", "Momentum", searched=True))
        if self._contents.preferences:
            nav.append(self._page("preferences", "preferences", "Preferences", searched=True))
        personas = [
            self._page(f"personas/{name}/index", "persona", name, searched=True, snapshots=[*snapshots])
            for name, snapshots in groupby(self._contents.personas, lambda snapshot: snapshot.persona)
        ]
        return [{"Lake": [*nav, *([{"Personas": personas}] if personas else [])]}] if nav or personas else []

    def _bundles(self) -> Nav:
        each = [self._page(f"bundles/{it.name}/index", "bundle", it.name, bundle=it) for it in self._contents.bundles]
        return [{"Bundles": [self._page("bundles", "bundles", "For agents"), *each]}]
