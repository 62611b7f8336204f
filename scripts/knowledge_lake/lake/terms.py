"""Finding a term in text: in any case, inflection or look-alike letters, but never as part of another word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Generic, TypeVar

from knowledge_lake.lake.lookalikes import readings, visible
from knowledge_lake.text.english import IRREGULAR, STOP_WORDS
from knowledge_lake.text.words import UNSPACED, stem

T = TypeVar("T")

# Scripts without spaces have no words to be part of, so each of their characters is a token.
# Compiled on first use: the prompt hook imports this, and wide ranges take milliseconds.
_WORD = rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
_REST = r"(?:\+\+|#(?!\w))?|[^\w\s]"
_HUMP = r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])"
_PUNCTUATION = "!\"$%&'()+,./:;<=>?@[\\]^`{|}~\t\r\n…‘’“”–—"
_ROUGH = str.maketrans("01l" + _PUNCTUATION, "oii" + " " * len(_PUNCTUATION))
_SPLIT, _JOINED = str.maketrans("-*_", "   "), str.maketrans("", "", "-*_")
_BREAKS = frozenset(".!?;:,。")


class Terms(Generic[T]):
    """Terms to look for, each with what it stands for."""

    def __init__(self, terms: Iterable[tuple[str, T]]) -> None:
        self._by_start: dict[str, list[tuple[tuple[str, ...], T]]] = {}
        self._marks: list[tuple[str, T]] = []
        for term, owner in terms:
            tokens = _tokens(visible(term).rstrip("".join(_BREAKS)))
            words = [token for token in tokens if token not in _BREAKS]
            # `.NET` is told from `net` by a mark, and a term such as `!!` is nothing else.
            if not words or re.fullmatch(r"\.\w+", term):
                self._marks.append((term.casefold(), owner))
                continue
            for spelling in dict.fromkeys([tuple(tokens), tuple(words), ("".join(words),)]):
                for form in _forms(spelling[0]):
                    self._by_start.setdefault(form, []).append((spelling, owner))
        # Plain text in which no word starts so cannot match, and most has none. An ending may change a last e or y.
        starts = [*self._by_start, *(form for form, word in IRREGULAR.items() if word in self._by_start)]
        self._clues = tuple({start.translate(_ROUGH).strip().rstrip("ey") for start in starts if start.isascii()})

    def find(self, text: str) -> dict[T, str]:
        """What each term that `text` uses stands for, with the words that matched, less accents and invisible marks."""
        found = {owner: mark for mark, owner in self._marks if _has_mark(text, mark)}
        if self._by_start and self._may_match(text):
            for spelling in _spellings(text):
                for owner, words in self._matches(_tokens(spelling)):
                    found.setdefault(owner, words)
        return found

    def _may_match(self, text: str) -> bool:
        rough = text.translate(_ROUGH)
        if not (rough.isascii() and rough.isprintable()) or "#" in rough:
            return True
        rough = rough.lower().replace("l", "i")
        words = f"{rough.translate(_SPLIT)} {rough.translate(_JOINED)}".split()
        return "" in self._clues or any(word.startswith(self._clues) for word in words)

    def _matches(self, tokens: list[str]) -> Iterator[tuple[T, str]]:
        for start, token in enumerate(tokens):
            for form in sorted(self._by_start.keys() & _forms(token)):
                for words, owner in self._by_start[form]:
                    run = tokens[start : start + len(words)]
                    if len(run) == len(words) and all(map(_same, words, run)):
                        yield owner, " ".join(run)


def has_surname(text: str, surname: str, namesakes: Iterable[str]) -> bool:
    """A surname that is also a word counts only with its capital, so that a block on Tim Cook leaves cooks alone."""
    others = "".join(f"(?<!{re.escape(visible(name))} )" for name in namesakes)
    pattern = rf"(?<![^\W_])(?i:{others}{re.escape(visible(surname))})(?![a-z])"
    if not (found := re.findall(pattern, visible(text))):
        return False
    from knowledge_lake.lake.lexicon import is_ordinary

    return not all(word.islower() for word in found) or not is_ordinary(surname)


def _has_mark(text: str, mark: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(mark)}\b" if mark[-1].isalnum() else re.escape(mark), text.casefold()))


def _spellings(text: str) -> Iterable[str]:
    plain = visible(text)
    # An invisible character may be splitting a word or standing for a space, and a hyphen may be doing either.
    found = [plain, visible(text, " "), re.sub(r"(?<=\w)[-‐*_](?=\w)", "", plain)]
    if "#" in plain:
        found += [re.sub(_HUMP, " ", tag) for tag in re.findall(r"(?<!\w)#\w+", plain)]
    return dict.fromkeys(found)


def _tokens(text: str) -> list[str]:
    """Words, symbols such as emoji, and the punctuation that a phrase does not cross."""
    # The stops inside `Node.js` and `U.S.A` break nothing.
    joined = re.sub(r"(?<=\w)[.,:](?=\w)", " ", text)
    tokens = re.findall(("[A-Za-z0-9]+" if joined.isascii() else _WORD) + _REST, joined)
    return [token for token in tokens if token.isalnum() or _counts(token)]


def _counts(token: str) -> bool:
    return len(token) > 1 or token in _BREAKS or unicodedata.category(token) in ("So", "Sc", "Mn", "Mc")


@lru_cache(maxsize=1 << 16)
def _forms(token: str) -> frozenset[str]:
    """Every word that `token` might be a form of."""
    return frozenset(base for reading in readings(token) for base in _bases(reading))


@lru_cache(maxsize=1 << 12)
def _same(word: str, token: str) -> bool:
    return any(_inflects(mine, theirs) for mine in readings(word) for theirs in readings(token))


def _inflects(one: str, other: str) -> bool:
    """Endings alone would make `caring` of `car`, and stems alone `university` of `universe`; both must agree."""
    if not _bases(one) & _bases(other):
        return False
    short, long = sorted((one, other), key=len)
    # The stemmer leaves some plurals alone, such as `buses` and `GPUs`.
    plural = short + ("es" if short[-1] in "sxz" else "s")
    if stem(one) == stem(other) or (long == plural != "news" and long not in STOP_WORDS):
        return True
    from knowledge_lake.lake.lexicon import is_gradable

    return long.endswith(("er", "est")) and any(map(is_gradable, _bases(one) & _bases(other)))


def _bases(word: str) -> set[str]:
    if "а" <= word[:1] <= "я":
        return {stem(word)}
    bases = {word, IRREGULAR.get(word, word)}
    for ending in ("s", "es", "ed", "ing", "ings", "er", "est"):
        if len(root := word.removesuffix(ending)) > 1 and root != word:
            bases.add(root)
            if ending != "s":  # As in baked, stopped and tried.
                bases |= {f"{root}e", re.sub(r"(.)\1$", r"\1", root), re.sub("i$", "y", root)}
    return bases
