"""The model's vectors for texts: how they are kept, and finding the closest."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.database import AMONG
from knowledge_lake.search import Allow, Row, allowed, model
from knowledge_lake.search.encoder import Vectors, unit
from knowledge_lake.search.meaning import SCALE, TEXTS, Meaning
from knowledge_lake.search.postings import Postings, key_of

_MOST_MATRICES = 8


class _Matrix(NamedTuple):
    """All the texts of a meaning file. `rows` are bytes, as in the file, and `total` is their sum."""

    keys: NDArray[np.int64]
    rows: NDArray[np.int8]
    total: NDArray[np.int64]


_matrices: dict[str, _Matrix] = {}  # A long-lived process reads only what was learned since.


class Space:
    """The model's vectors for an index's entries."""

    def __init__(self, postings: Postings, meaning: Meaning) -> None:
        self._postings = postings
        self._meaning = meaning if meaning.fits_model() else Meaning()

    @cached_property
    def _matrix(self) -> _Matrix:
        identity, width = self._meaning.identity(), model.encoder().width
        old = _matrices.get(identity)
        keys, packed = self._meaning.after(len(old.keys) if old else 0)
        if old and not keys:
            return old
        rows = np.frombuffer(packed, np.int8).reshape(-1, width)
        new = _Matrix(np.array(keys, np.int64), rows, rows.sum(axis=0, dtype=np.int64))
        if old:
            new = _Matrix(np.append(old.keys, new.keys), np.vstack([old.rows, rows]), old.total + new.total)
        if len(_matrices) >= _MOST_MATRICES:
            _matrices.clear()
        _matrices[identity] = new
        return new

    def centre(self) -> Vectors:
        """What the texts have in common; shrunk towards zero, since a handful says little about that."""
        return (self._matrix.total / SCALE / (len(self._matrix.keys) + 10)).astype(np.float32)

    def closest(self, aim: Vectors, count: int, allow: Allow) -> list[Row]:
        """At least `count` allowed entries that lie furthest along `aim`, if that many were learned."""
        # Not `@`: BLAS would wake its threads, which on a busy machine takes longer than the product.
        scores = np.einsum("ij,j->i", self._matrix.rows, aim)
        batches = (self._matrix.keys[places].tolist() for places in _highest_first(scores, count))
        return allowed(map(self._postings.rows_by_key, batches), allow, count)

    def vectors(self, keys: list[int], texts: dict[int, str] | None = None) -> Vectors:
        """A vector for each key; from the model, for one of `texts` or an entry that was not learned yet."""
        if not keys:
            return model.embed([])
        found = self._meaning.vectors(keys)
        if lacking := [key for key in keys if key not in found]:
            texts = texts or self._postings.texts(lacking)
            found |= embedded({key: texts.get(key, "") for key in lacking})
        return unit(unpack([found[key] for key in keys]))


def remembered(db: sqlite3.Connection, texts: Mapping[str, str]) -> dict[str, Vectors]:
    """By its name, the vector of each text that is no entry. `db` keeps these, and no others, for the next call."""
    fingerprint = model.fingerprint()
    keys = [key_of(f"{fingerprint} {name}") for name in texts]
    db.execute(f"CREATE TABLE IF NOT EXISTS {TEXTS}")
    found = Meaning(db).vectors(keys)
    if new := embedded({key: text for key, text in zip(keys, texts.values(), strict=True) if key not in found}):
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.execute(f"DELETE FROM texts WHERE key NOT {AMONG}", [json.dumps(keys)])
            save(db, new)
    return dict(zip(texts, unit(unpack([found.get(key) or new[key] for key in keys])), strict=True))


def embedded(texts: dict[int, str]) -> dict[int, bytes]:
    """The packed vector of each text, by its key."""
    return dict(zip(texts, pack(model.embed([*texts.values()])), strict=True)) if texts else {}


def save(db: sqlite3.Connection, vectors: dict[int, bytes]) -> None:
    db.executemany("INSERT INTO texts (key, vector) VALUES (?, ?) ON CONFLICT DO NOTHING", vectors.items())


def pack(rows: Vectors) -> list[bytes]:
    """Unit vectors as they are kept."""
    return [row.tobytes() for row in np.clip(np.rint(rows * SCALE), -127, 127).astype(np.int8)]


def unpack(packed: Sequence[bytes]) -> Vectors:
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1 if packed else 0)
    return np.asarray(np.multiply(rows, 1 / SCALE, dtype=np.float32))


def _highest_first(scores: Vectors, size: int) -> Iterator[NDArray[np.intp]]:
    """Places in `scores`, in batches that start at `size` and grow."""
    rest = np.arange(len(scores))
    while len(rest):
        if size < len(rest):
            rest = rest[np.argpartition(-scores[rest], size)]
        yield rest[:size]
        rest, size = rest[size:], size * 4
