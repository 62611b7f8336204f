"""What a store adds to its site: the pages in site/, and a few settings from mkdocs.yml.

A mkdocs.yml can run code, through hooks, plugins, extensions and Python tags, and can fetch scripts from anywhere.
So the builder never sees the store's file: its plain values are read here, and the builder gets a new one.
"""

import re
from collections.abc import Container, Mapping
from itertools import count
from posixpath import normpath
from typing import Any, NamedTuple
from urllib.parse import unquote

import yaml
from markupsafe import escape

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.text import decode, one_line

CONFIG, SOURCE, FOLDER = "mkdocs.yml", "site/", "guide/"
_TEXTS = ("site_name", "site_description", "site_url", "copyright")
_KNOWN = {*_TEXTS, "nav", "docs_dir", "site_dir"}
_KINDS = re.compile(r"\.(md|png|jpe?g|gif|webp|svg|pdf|txt|csv|json)$", re.IGNORECASE)
_URL = re.compile(r"https?://\w[^\s\"'<>]*")
_FACT_LINK = re.compile(rb"\]\((?:\.\./)+fact\.(?:md|html)#([^\s)]+)")
_NAV_LIMIT = 2000


class Config(NamedTuple):
    values: Mapping[str, Any]
    text: str = ""

    def wrong(self, near: str, cause: str, mend: str) -> Invalid:
        """A problem on the first line that has `near` and is no comment."""
        lines = enumerate(self.text.splitlines(), 1)
        line = next((number for number, line in lines if near in line.partition("#")[0]), 1)
        return Invalid([Problem(CONFIG, line, cause, mend)])


class Guide(NamedTuple):
    texts: Mapping[str, str]  # As typed.
    files: Mapping[str, bytes]  # By path among the builder's sources.
    nav: list[Any]
    warnings: list[str]


def is_page_file(path: str) -> bool:
    return bool(_KINDS.search(path)) and "/." not in path


def read_config(data: bytes) -> Config | None:
    """None unless the file is about site/. Otherwise both may belong to the repository that hosts the store."""
    text = decode(data, CONFIG)
    try:
        values = yaml.load(text, yaml.BaseLoader)  # It knows only text, lists and mappings, whatever the tags say.
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        cause = f"this is not valid YAML ({getattr(error, 'problem', 'it cannot be read')})"
        raise Invalid([Problem(CONFIG, line, cause, "Correct it and commit.")]) from None
    folder = values.get("docs_dir") if isinstance(values, dict) else None
    return Config(values, text) if isinstance(folder, str) and normpath(folder) == normpath(SOURCE) else None


def checked(config: Config, files: Mapping[str, bytes]) -> Guide:
    """`files` are by path in the store. Raises Invalid if the navigation names a page that is not among them."""
    sources = {
        FOLDER + path.removeprefix(SOURCE): decode(data, path).encode() if path.endswith(".md") else data
        for path, data in files.items()
    }
    pages = sorted((path for path in sources if path.endswith(".md")), key=lambda it: (it != f"{FOLDER}index.md", it))
    nav = _nav(config, pages) if pages and isinstance(config.values.get("nav"), list) else pages
    one_section = len(nav) == 1 and isinstance(nav[0], dict) and all(isinstance(it, list) for it in nav[0].values())
    texts = {name: one_line(text) for name in _TEXTS if isinstance(text := config.values.get(name), str) and text}
    if "site_url" in texts and not _URL.fullmatch(texts["site_url"]):
        raise config.wrong("site_url", "site_url is not a web address", "Write it like https://example.com/knowledge/.")
    tabs = nav if one_section or not nav else [{"Guide": nav}]
    ignored = ", ".join(sorted(config.values.keys() - _KNOWN))
    warnings = [f"{CONFIG}: the site does not take {ignored} from this file."] if ignored else []
    return Guide(texts, sources, tabs, warnings)


def dead_links(guide: Guide, ids: Container[str]) -> list[str]:
    """A warning for each link to a fact that is not among `ids`. The builder cannot tell, as all lead to one page."""
    pages = {SOURCE + path.removeprefix(FOLDER): data for path, data in guide.files.items() if path.endswith(".md")}
    links = ((path, unquote(name)) for path, data in pages.items() for name in _FACT_LINK.findall(data))
    return [f"{path} links to {name!r}, which is no fact of this site." for path, name in links if name not in ids]


def _nav(config: Config, pages: list[str]) -> list[Any]:
    seen = count()

    def entry(it: Any, depth: int) -> Any:
        if next(seen) > _NAV_LIMIT or depth > 12:
            raise config.wrong("nav", f"nav has more than {_NAV_LIMIT:,} entries or six levels", "Shorten it.")
        if isinstance(it, list):
            return [entry(each, depth + 1) for each in it]
        if isinstance(it, dict):
            if len(it) != 1:
                raise config.wrong("nav", "an entry of nav does not have one title", "Start each entry with `- `.")
            return {str(escape(one_line(title))): entry(each, depth + 1) for title, each in it.items()}
        if _URL.fullmatch(it):
            return it
        if (path := FOLDER + normpath(it)) not in pages:
            cause = f"nav names {SOURCE}{one_line(it, 80)}, which is not on the main branch"
            raise config.wrong(it, cause, "Commit that page, or take it out of nav.")
        return path

    return [entry(each, 1) for each in config.values["nav"]]
