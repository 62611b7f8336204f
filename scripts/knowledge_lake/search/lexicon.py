"""The word table: a vector and the nearest words for each word that the model knows, and for a store's own."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from knowledge_lake import database
from knowledge_lake.files import locked
from knowledge_lake.search import meaning, model
from knowledge_lake.search.encoder import Vectors, unit
from knowledge_lake.search.vectors import pack, unpack
from knowledge_lake.text.words import stem, words

_LEAST_COSINE = 0.3
# The model guesses at a word it does not know from its spelling, so only close links are kept.
_LEAST_OWN_COSINE = 0.45
_LONGEST_NEAR = 500  # characters
_STEP = 512


def copy_into(db: sqlite3.Connection, advance: Callable[[int, int], None]) -> None:
    """Fill `db` with an empty meaning file that knows the model's words. The work is done once per machine."""
    path = Path(model.cache_folder(), "knowledge-lake", f"words-{meaning.FORMAT}-{model.fingerprint()}.db")
    try:
        with locked(path.with_suffix(".lock"), wait=math.inf):
            if not _is_sound(path):
                database.remove(path)
                with closing(database.connect(path)) as new:
                    _build(new, advance)
            with closing(meaning.connect(path, timeout=5)) as shared:
                shared.backup(db)
    except (OSError, sqlite3.OperationalError):  # No cache can be written, as in many containers.
        _build(db, advance)


def add_own(db: sqlite3.Connection, texts: Iterable[str]) -> None:
    """Add the words of a store that the model's vocabulary lacks, such as product names."""
    spelled = {stem(word): word for text in texts for word in words(text) if _is_plain(word)}
    for known in meaning.Meaning(db).words(spelled):
        del spelled[known]
    if not spelled:
        return
    general = dict(db.execute("SELECT term, vector FROM words WHERE NOT own"))
    (centre,) = db.execute("SELECT centre FROM about").fetchone()
    terms, vectors = [*general], unit(model.embed([*spelled.values()]) - np.frombuffer(centre, np.float32))
    nearest = _nearest(vectors, unpack([*general.values()]), _LEAST_OWN_COSINE)
    for term, vector, near in zip(spelled, pack(vectors), nearest, strict=True):
        db.execute("INSERT INTO words VALUES (?, TRUE, ?, ?)", (term, vector, _written(near, terms)))
        db.executemany(
            "UPDATE words SET near = near || ? WHERE term = ? AND length(near) < ?",
            [(f" {cosine:02}{term}", terms[other], _LONGEST_NEAR) for cosine, other in near[:8]],
        )


def _is_plain(word: str) -> bool:
    return 1 < len(word) < 24 and word.isascii() and word.isalpha()


def _is_sound(path: Path) -> bool:
    try:
        with closing(meaning.connect(path, timeout=5)) as db:
            return bool(db.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except database.ERRORS:
        return False


def _build(db: sqlite3.Connection, advance: Callable[[int, int], None]) -> None:
    known = [word for word in model.encoder().vocabulary() if _is_plain(word) and words(word)]
    parts = []
    for start in range(0, len(known), _STEP):
        advance(start, len(known))
        parts.append(model.embed(known[start : start + _STEP]))
    raw = np.concatenate(parts)
    # Single words all lean one way; without that lean, unrelated words have a cosine near zero.
    centre = raw.mean(axis=0)
    forms = defaultdict(list)
    for place, word in enumerate(known):
        forms[stem(word)].append(place)
    terms, centred = list(forms), unit(raw - centre)
    matrix = unit(np.array([centred[places].mean(axis=0) for places in forms.values()]))
    rows = (
        (term, vector, _written([link for link in near if terms[link[1]] != term], terms))
        for term, vector, near in zip(terms, pack(matrix), _nearest(matrix, matrix, _LEAST_COSINE), strict=True)
    )
    with db:
        db.execute("BEGIN")
        for table in meaning.TABLES:
            db.execute(f"CREATE TABLE {table}")
        db.executemany("INSERT INTO words VALUES (?, FALSE, ?, ?)", rows)
        db.execute("INSERT INTO about VALUES ('', ?)", [centre.tobytes()])
        db.execute(f"PRAGMA user_version = {meaning.FORMAT}")


def _nearest(vectors: Vectors, matrix: Vectors, least: float) -> Iterator[list[tuple[int, int]]]:
    """For each vector, the closest rows of `matrix` as (cosine in hundredths, row), closest first."""
    for start in range(0, len(vectors), _STEP):
        for cosines in vectors[start : start + _STEP] @ matrix.T:
            close = np.flatnonzero(cosines >= least)
            close = close[np.argsort(-cosines[close])[: meaning.NEAREST]]
            yield list(zip(np.minimum(cosines[close] * 100, 99).astype(int).tolist(), close.tolist(), strict=True))


def _written(near: list[tuple[int, int]], terms: list[str]) -> str:
    return " ".join(f"{cosine:02}{terms[other]}" for cosine, other in near)
