"""The text index: ranked search, gated recall and nearest texts, over entries known by id."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from knowledge_lake.search import Allow, Hit, best, model
from knowledge_lake.search.meaning import Meaning, reading
from knowledge_lake.search.postings import Postings, key_of

if TYPE_CHECKING:
    from knowledge_lake.search.encoder import Vectors

__all__ = ["Allow", "Entry", "Hit", "TextIndex"]


class Entry(NamedTuple):
    """`context` is what the entry can also be found by, such as its topic and date: `billing 10 June 2026`."""

    id: str
    text: str
    context: str


class TextIndex:
    """Words are indexed in the caller's database, and meaning in a file that all views of a store share.

    With `lexical=True` a result depends on the current entries alone, so it is the same on every machine.
    """

    def __init__(self, db: sqlite3.Connection, meaning: Path) -> None:
        self._postings, self._path = Postings(db), meaning

    def create(self) -> None:
        """Make the tables, inside the caller's transaction."""
        self._postings.create()

    def update(self, put: Iterable[Entry], remove: Iterable[str]) -> None:
        """Remove some ids, then add or replace entries, inside the caller's transaction."""
        self._postings.update(put, remove)

    def missing(self) -> int:
        """How many entries have no meaning yet."""
        with reading(self._path) as meaning:
            if not meaning.identity():
                return self._postings.totals().entries
            keys, digest = meaning.lacks(self._postings)
            if not (keys or meaning.covered([digest])):  # Entries were only removed, so no `learn` will follow.
                meaning.note_covered(digest)
            return len(keys)

    def learn(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Add meaning where it is missing, outside any transaction. Raises KnowledgeError without the model.

        `progress` is given the work done and the total: first of the model's words, once per machine, then of entries.
        """
        if self._postings.totals().entries:
            from knowledge_lake.search.learning import learn

            learn(self._postings, self._path, progress or (lambda done, total: None))

    def search(self, text: str, *, limit: int, allow: Allow, lexical: bool = False) -> list[Hit]:
        """The best entries for `text`. Loads the model if it is installed and some meaning was learned."""
        from knowledge_lake.search import ranking

        with self._meaning(lexical) as meaning:
            if meaning.identity() and model.installed() and _is_readable(text):
                return ranking.by_meaning(self._postings, meaning, text, limit=limit, allow=allow)
            return ranking.by_words(self._postings, meaning, text, limit=limit, allow=allow, exact=lexical)

    def recall(self, text: str, *, limit: int = 5, allow: Allow, lexical: bool = False) -> list[Hit]:
        """The entries that bear on `text`, often none. Never loads the model."""
        from knowledge_lake.search.recall import weigh

        with self._meaning(lexical) as meaning:
            near = weigh(self._postings, meaning, text, limit=limit, allow=allow, exact=lexical)
        return best((Hit(each.id, each.score) for each in near if each.given), limit)

    def explain(self, text: str, *, limit: int, allow: Allow, lexical: bool = False) -> dict[str, str]:
        """For each entry that `recall` weighs, nearest first, why it bears on `text` or does not."""
        from knowledge_lake.search.reasons import reasons
        from knowledge_lake.search.recall import weigh

        with self._meaning(lexical) as meaning:
            return reasons(weigh(self._postings, meaning, text, limit=limit, allow=allow, exact=lexical), text)

    def nearest(
        self, texts: Sequence[str], *, limit: int, allow: Allow, known: "Mapping[str, Vectors] | None" = None
    ) -> list[list[Hit]]:
        """For each text, the entries most like it, scored by cosine: of meaning with the model, else of terms.

        `known` has the vectors of them all, if the caller has made those already.
        """
        from knowledge_lake.search import ranking

        readable = [*filter(_is_readable, texts)] if self._postings.totals().entries and model.installed() else []
        vectors = (known or self.vectors(readable)) if readable else {}
        with reading(self._path) as meaning:
            return [
                ranking.by_cosine(self._postings, meaning, text, vectors[text], limit=limit, allow=allow)
                if text in vectors and _is_readable(text)
                else ranking.by_overlap(self._postings, text, limit=limit, allow=allow)
                for text in texts
            ]

    def vectors(self, texts: Iterable[str]) -> "dict[str, Vectors]":
        """The model's vector for each text, at no cost for those that were learned."""
        from knowledge_lake.search.vectors import Space

        by_key = {key_of(text): text for text in texts}
        with reading(self._path) as meaning:
            return dict(zip(by_key.values(), Space(self._postings, meaning).vectors([*by_key], by_key), strict=True))

    def _meaning(self, lexical: bool) -> AbstractContextManager[Meaning]:
        return reading(None if lexical or model.turned_off() else self._path)


def _is_readable(text: str) -> bool:
    return any(map(str.isalnum, text)) and model.reads(text)
