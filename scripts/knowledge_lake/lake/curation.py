"""Curated names, which win over whatever was extracted."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

Entry = Mapping[str, Any]  # Of entities.yaml or topics.yaml.


class Curated(NamedTuple):
    name: str
    kind: str | None
    aliases: tuple[str, ...]
    ignore: bool
    ids: tuple[str, ...] = ()  # Of the topics in the log that it stands for.
    renamed: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.aliases

    @property
    def terms(self) -> tuple[str, ...]:
        """What draws items and other topics to a topic."""
        return self.aliases if self.renamed else self.names

    @property
    def id(self) -> str:
        """What the log gets as the topic of a new item."""
        return self.ids[0] if self.renamed and self.ids else self.name


@lru_cache(maxsize=1 << 16)
def key_of(name: str) -> str:
    """What all spellings of a name share: `Pi-hole`, `pihole` and `Pi Hole` are one."""
    return re.sub(r"[\s_'’-]", "", unicodedata.normalize("NFKC", name).casefold()) or name


class Curation:
    """The entries of entities.yaml or topics.yaml.

    Those that share any name or id are one. The first of them names it, unless a later one renames it.
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.by_key: dict[str, Curated] = {}
        for entry in entries:
            names, ids = [entry["name"], *entry.get("aliases", ())], entry.get("ids", ())
            earlier = [*dict.fromkeys(filter(None, map(self.find, [*names, *ids])))]
            if renamed := bool(entry.get("renamed")):
                name, *aliases = dict.fromkeys([*names, *(term for old in earlier for term in old.terms)])
            else:
                name, *aliases = dict.fromkeys([*(name for old in earlier for name in old.names), *names])
                renamed = bool(earlier) and earlier[0].renamed
            kind = entry.get("kind") or next((old.kind for old in earlier if old.kind), None)
            ignore = entry.get("ignore", any(old.ignore for old in earlier))
            ids = tuple(dict.fromkeys([*(each for old in earlier for each in old.ids), *ids]))
            for old in earlier:
                self.by_key.pop(key_of(old.name), None)
            joined = Curated(name, kind, tuple(aliases), ignore, ids, renamed)
            self.by_key |= dict.fromkeys(map(key_of, [*joined.names, *ids]), joined)
        self.entries = [*dict.fromkeys(self.by_key.values())]

    def find(self, name: str) -> Curated | None:
        return self.by_key.get(key_of(name))

    def shown(self, name: str) -> str | None:
        """The name that stands for `name`, or None if it is ignored."""
        found = self.find(name)
        return name if found is None else None if found.ignore else found.name
