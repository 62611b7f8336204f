"""The texts of a meaning file as one matrix, which a long-lived process keeps and extends."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.search import model
from knowledge_lake.search.encoder import Vectors, unit
from knowledge_lake.search.hits import Allow, allowed
from knowledge_lake.search.meaning import SCALE, Meaning
from knowledge_lake.search.postings import Postings, Row

_MOST_KEPT = 8  # meaning files
_BLOCK = 2048  # texts read at once
_SIFTED = 1500  # texts that pass the comparison of signs, and get an exact score


class _Matrix(NamedTuple):
    """`rows` are bytes, as in the file, with room to grow. `signs` has a bit for each, with a column for each text."""

    keys: NDArray[np.int64]
    rows: NDArray[np.int8]
    signs: NDArray[np.uint64]
    total: NDArray[np.int64]


_kept: dict[str, _Matrix] = {}


class Space:
    """The model, and the vectors of an index's entries."""

    def __init__(self, postings: Postings, meaning: Meaning) -> None:
        self.encoder = model.encoder()
        self._postings = postings
        self._meaning = meaning if meaning.made_by(self.encoder.fingerprint) else Meaning()

    @cached_property
    def _matrix(self) -> _Matrix:
        return _current(self._meaning, self.encoder.width)

    def centre(self) -> Vectors:
        """What the texts have in common; shrunk towards zero, since a handful says little about that."""
        return (self._matrix.total / SCALE / (len(self._matrix.keys) + 10)).astype(np.float32)

    def closest(self, aim: Vectors, count: int, allow: Allow) -> list[Row]:
        """At least `count` allowed entries that lie furthest along `aim`, if that many were learned."""
        return allowed(map(self._postings.rows_by_key, self._keys_along(aim, count)), allow, count)

    def _keys_along(self, aim: Vectors, count: int) -> Iterator[list[int]]:
        """Batches, furthest first. Signs say which texts are worth an exact score, unless a filter wants many."""
        keys, rows, signs, _ = self._matrix
        agreeing = np.bitwise_count(signs ^ _signs(-aim[None])).sum(axis=0, dtype=np.int16)
        given: set[int] = set()
        for sifted in islice(_highest_first(agreeing, max(_SIFTED, 50 * count)), 1):
            for batch in islice(_highest_first(_along(rows[sifted], aim), count), 2):
                yield (found := keys[sifted[batch]].tolist())
                given.update(found)
        for batch in _highest_first(_along(rows[: len(keys)], aim), 16 * count):
            yield [key for key in keys[batch].tolist() if key not in given]

    def covering(self, credits: Iterable[list[tuple[float, "array[int]"]]], count: int, allow: Allow) -> list[Row]:
        """Likewise for the entries that earn the most of a matcher's `credits`: its `candidates`, sped up by numpy."""
        terms = list(credits)
        last = max((holders[-1] for term in terms for _, holders in term if holders), default=0)
        total = np.zeros(last + 1, np.float32)
        for term in terms:
            best = np.zeros_like(total)
            for credit, holders in term:
                best[np.frombuffer(holders, np.uint32)] = credit
            total += best
        numbers = np.flatnonzero(total)
        batches = (numbers[batch].tolist() for batch in _highest_first(total[numbers], count))
        return allowed(map(self._postings.rows, batches), allow, count)

    def vectors(self, keys: list[int], texts: dict[int, str] | None = None) -> Vectors:
        """A vector for each key; from the model, for one of `texts` or an entry that was not learned yet."""
        found = self._meaning.vectors(keys)
        if lacking := [key for key in dict.fromkeys(keys) if key not in found]:
            texts = texts or self._postings.texts(lacking)
            found |= zip(lacking, pack(self.encoder.embed([texts.get(key, "") for key in lacking])), strict=True)
        return unit(unpack([found[key] for key in keys], self.encoder.width))


def _highest_first(scores: NDArray[np.float32 | np.int16], size: int) -> Iterator[NDArray[np.intp]]:
    """Places in `scores`, in batches that start at `size` and grow."""
    rest = np.arange(len(scores))
    while len(rest):
        if size < len(rest):
            rest = rest[np.argpartition(-scores[rest], size)]
        yield rest[:size]
        rest, size = rest[size:], size * 4


def _along(rows: NDArray[np.int8], aim: Vectors) -> Vectors:
    # Not `@`: BLAS would wake its threads, which on a busy machine takes longer than the product.
    return np.asarray(np.einsum("ij,j->i", rows, aim))


def _signs(rows: NDArray[np.float32 | np.int8]) -> NDArray[np.uint64]:
    return np.packbits(rows[:, : rows.shape[1] // 64 * 64] > 0, axis=1).view(np.uint64).T


def _current(meaning: Meaning, width: int) -> _Matrix:
    identity, count = meaning.identity(), meaning.count()
    none = np.empty((0, width), np.int8)
    old = _kept.get(identity) or _Matrix(np.empty(0, np.int64), none, _signs(none), np.zeros(width, np.int64))
    rows, total, end = old.rows, old.total, len(old.keys)
    if end >= count:
        return old
    if len(rows) < count:
        rows = np.empty((2 * count, width), np.int8)  # Room costs no memory until it is written to.
        rows[:end] = old.rows[:end]
    keys, signs = [old.keys], [old.signs]
    while (block := meaning.block(end, min(_BLOCK, count - end)))[0]:
        added = np.frombuffer(block[1], np.int8).reshape(-1, width)
        rows[end : end + len(added)] = added
        keys.append(np.array(block[0], np.int64))
        signs.append(_signs(added))
        total, end = total + added.sum(axis=0, dtype=np.int32), end + len(added)
    if len(_kept) >= _MOST_KEPT:
        _kept.clear()
    matrix = _kept[identity] = _Matrix(np.concatenate(keys), rows, np.ascontiguousarray(np.hstack(signs)), total)
    return matrix


def pack(rows: Vectors) -> list[bytes]:
    """Unit vectors as the meaning file keeps them."""
    return [row.tobytes() for row in np.clip(np.rint(rows * SCALE), -127, 127).astype(np.int8)]


def unpack(packed: Sequence[bytes], width: int) -> Vectors:
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), width)
    return np.asarray(np.multiply(rows, 1 / SCALE, dtype=np.float32))
