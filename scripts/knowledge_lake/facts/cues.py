"""The tables by which a file or a command finds its facts: their names, their words and their places."""

import json
import math
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from knowledge_lake.database import AMONG
from knowledge_lake.facts import globs

_TABLES = """
CREATE TABLE cued (
    id TEXT PRIMARY KEY, repo TEXT, paths TEXT, size INT, cues TEXT, words TEXT, is_rule INT, section INT
) WITHOUT ROWID;
CREATE INDEX cued_by_paths ON cued (paths);
CREATE TABLE cues (cue TEXT, id TEXT, PRIMARY KEY (cue, id)) WITHOUT ROWID;
CREATE TABLE cue_words (word TEXT PRIMARY KEY, facts INT, everyday INT) WITHOUT ROWID
"""
_WORD = r"[A-Z]?[^\W\dA-Z_]{2,}|[A-Z]{2,}(?![a-z])"
_CROWDED = 40  # A name that more facts have tells nothing.
ANYWHERE = "[]"
# For `bytes.translate`: all that cannot be part of an identifier, in any language, becomes a space.
ONLY_IDENTIFIERS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_-" else 32 for byte in range(256))
_RULING = (
    "never not no t cannot must always only avoid instead rather unless otherwise should prefer keep need needs require"
    " requires silently break breaks fail fails anti forbidden prohibited deprecated dangerous wrong"
)  # The `t` is that of don't.


class Cued(NamedTuple):
    """A fact as it is ranked. `paths` is JSON, `size` is that of its text, and `cues` has one on each line."""

    id: str
    repo: str | None
    paths: str
    size: int
    cues: str
    words: str
    is_rule: bool
    section: int | None  # Shared by the facts that were imported from under one heading.


def create(db: sqlite3.Connection) -> None:
    for statement in (*_TABLES.split(";"), globs.TABLE):
        db.execute(statement)


def update(db: sqlite3.Connection, ids: list[str], facts: Sequence[Mapping[str, Any]]) -> None:
    """Forget `ids`, then add the fields of `facts`. Patterns that no fact has any more are harmless, and stay."""
    from knowledge_lake.text.english import FILLER, STOP_WORDS, TRADE

    old, new = rows(db, ids), [_row(fact, STOP_WORDS) for fact in facts]
    db.executemany("DELETE FROM cued WHERE id = ?", [(row.id,) for row in old])
    db.executemany("DELETE FROM cues WHERE cue = ? AND id = ?", _pairs(old))
    db.executemany("INSERT INTO cued VALUES (?, ?, ?, ?, ?, ?, ?, ?)", new)
    db.executemany("INSERT INTO cues VALUES (?, ?)", _pairs(new))
    change = Counter(word for row in new for word in row.words.split())
    change.subtract(word for row in old for word in row.words.split())
    everyday = words(" ".join(FILLER | TRADE))
    db.executemany(
        "INSERT INTO cue_words VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET facts = facts + excluded.facts",
        [(word, count, word in everyday) for word, count in change.items()],
    )
    for paths in {tuple(fact["paths"]) for fact in facts if fact.get("paths")}:
        globs.add(db, paths)


def words(text: str, without: frozenset[str] = frozenset()) -> set[str]:
    """The words of prose or code, cut so that most forms of one agree. Stemming a whole file would take too long."""
    found = {*map(str.lower, {*re.findall(_WORD, text)})} - without
    return {word.removesuffix("s").removesuffix("e")[:6] for word in found} - {""}


def is_rule(text: str) -> bool:
    """Whether it sets a rule or warns of a trap, which code cannot show, as against describing something."""
    return not {*_RULING.split()}.isdisjoint(re.findall(r"\w+", "".join(text.lower().split("`")[::2])))


def checksums(prompt: str) -> list[int]:
    """What a conversation's log keeps of a prompt: two bytes for each of its first words, which many words share."""
    from knowledge_lake.text.english import FILLER, STOP_WORDS

    return sorted({*map(checksum, words(" ".join(prompt[:500].split()[:40]), STOP_WORDS | FILLER))})


def checksum(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) & 0xFFFF


def phrases(text: str) -> list[str]:
    """Each three words in a row, as the cue of a quoted message."""
    found = re.findall(r"\w+", text.lower())
    return [f'"{" ".join(found[start : start + 3])}' for start in range(len(found) - 2)]


def holders(db: sqlite3.Connection, cues: Iterable[str]) -> dict[str, list[str]]:
    """The ids of the facts that have each cue, for the cues that some have but not too many."""
    query = f"SELECT cue, group_concat(id, ' ') FROM cues WHERE cue {AMONG} GROUP BY cue HAVING count(*) <= {_CROWDED}"
    return {cue: ids.split() for cue, ids in db.execute(query, [json.dumps([*cues])])}


def rarity(db: sqlite3.Connection, wanted: Iterable[str]) -> dict[str, float]:
    """For each word, up to 1 if one fact has it; less if many have, or if any program or prompt might."""
    (total,) = db.execute("SELECT count(*) FROM cued").fetchone()
    found = db.execute(f"SELECT * FROM cue_words WHERE word {AMONG} AND facts", [json.dumps([*wanted])])
    return {word: math.log(1 + total / facts, 1 + total) * (0.4 if everyday else 1) for word, facts, everyday in found}


def rows(db: sqlite3.Connection, ids: Iterable[str]) -> list[Cued]:
    return [*map(Cued._make, db.execute(f"SELECT * FROM cued WHERE id {AMONG}", [json.dumps([*ids])]))]


def placed(db: sqlite3.Connection, paths: str, limit: int) -> list[str]:
    """The ids of the facts that have these `paths`."""
    return [row[0] for row in db.execute("SELECT id FROM cued WHERE paths = ? LIMIT ?", (paths, limit))]


def _row(fact: Mapping[str, Any], stop_words: frozenset[str]) -> Cued:
    body, paths = fact["body"], json.dumps(fact.get("paths", []))
    cues = "\n".join(sorted({*_cues("\n".join([body, *fact.get("evidence", ())]))}))
    heading = (fact.get("extra") or {}).get("heading")
    section = zlib.crc32(f"{fact.get('source')} {heading}".encode(errors="replace")) if heading else None
    said = " ".join(sorted(words(body, stop_words)))
    return Cued(fact["id"], fact.get("repo"), paths, len(body), cues, said, is_rule(body), section)


def _cues(text: str) -> Iterator[str]:
    """A symbol is its own cue. That of a path starts with a slash, of a command with `$`, of a message with a quote."""
    from knowledge_lake.text.names import names

    for kind, name in names(text):
        if kind == "path":
            yield f"/{globs.anchor(name)}"
        else:
            yield f"${name}" if kind in ("command", "phrase") else name
    for quoted in re.findall(r"""(?<!\w)'[^'\n]+'|`[^`\n]+`|"[^"\n]+"|“[^”\n]+”""", text):
        yield from phrases(quoted)[:1] if quoted.count(" ") > 1 else ()


def _pairs(facts: Iterable[Cued]) -> list[tuple[str, str]]:
    return [(cue, fact.id) for fact in facts for cue in fact.cues.splitlines()]
