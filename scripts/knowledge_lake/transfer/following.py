"""Following an instruction file: which of its passages are new, which replace a fact, and which facts it has lost.

A fact keeps a digest of the passage that it came from, so it is recognised however it has been reworded since.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import product
from typing import Any

from knowledge_lake.facts.model import Fact
from knowledge_lake.transfer.origin import Origin
from knowledge_lake.transfer.records import Record, digest

_GONE = "It is no longer in "  # How the reason for a retirement starts.
_ALIKE = 0.4  # The share of their words that a changed line has in common with the line that it was.
_MOST_PAIRS = 1_000_000


def digest_of(fact: Fact) -> str | None:
    return str(fact.extra["passage"]) if fact.extra and "passage" in fact.extra else None


def retired(fact: Fact, today: date) -> Fact:
    return fact._replace(status="invalidated", invalidated_at=today, invalidation_reason=f"{_GONE}{fact.source}.")


class Earlier:
    """What the store holds from earlier imports, of any status, by the file that it came from."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._by_file: dict[tuple[str | None, ...], list[Fact]] = defaultdict(list)
        self._by_name: dict[str, list[Fact]] = defaultdict(list)
        self._moved: set[str | None] = set()
        self._replaced = {old for fact in facts if digest_of(fact) for old in fact.supersedes}
        for fact in facts:
            if digest_of(fact):
                self._by_file[fact.repo, (fact.extra or {}).get("folder"), fact.source].append(fact)
            elif named := re.fullmatch(r"([^/]+\.md):\d+", fact.source or ""):
                self._by_name[named[1]].append(fact)

    def of(self, record: Record) -> list[Fact]:
        """Those from the same file as this passage."""
        fields = record.fields
        return self._by_file.get((fields.get("repo"), fields["extra"].get("folder"), fields["source"]), [])

    def renamed(self, records: Sequence[Record], origin: Origin) -> list[Fact]:
        """Those from a file that is there no more, if most of its lines are in this one.

        Files are deleted after moving in, so one for another place counts only if its whole folder is gone.
        """
        fields, now = records[0].fields, {record.fields["extra"]["text"] for record in records}
        found: list[Fact] = []
        for (repo, folder, source), facts in self._by_file.items():
            if (repo, folder) == (fields.get("repo"), fields["extra"].get("folder")) and source != fields["source"]:
                moved = [_text_of(fact) in now for fact in facts if not self._followed(fact)]
                if 2 * sum(moved) <= len(moved) or origin.is_there(str(source)):
                    continue
                if any(_same_place(fact, records[0]) for fact in facts):
                    found += facts
                elif not (found or source in self._moved or origin.has_folder(str(source))):
                    self._moved.add(source)
                    found += facts
        return found

    def has_moved(self, fact: Fact) -> bool:
        """Whether `renamed` found its file in another folder."""
        return fact.source in self._moved

    def compare(self, records: Sequence[Record], facts: Sequence[Fact]) -> tuple[list[Record], list[Fact]]:
        """One file's new passages, each superseding what it was before, and the facts whose passages are gone."""
        now = {record.fields["extra"]["passage"]: record for record in reversed(records)}
        # What a person retired or replaced stays so. What only followed the file may follow it back.
        had = {digest_of(fact) for fact in facts if not self._followed(fact)}
        new = [record for digest, record in reversed(now.items()) if digest not in had]
        gone = [fact for fact in facts if digest_of(fact) not in now and fact.status in ("active", "upcoming")]
        # A line that has only a new heading or place keeps what was decided about it.
        before = defaultdict(list)
        for fact in facts:
            if digest_of(fact) not in now and not self._followed(fact):
                before[_text_of(fact)].append(fact)
        changed, unknown = [], []
        for record in new:
            if not (same := before[record.fields["extra"]["text"]]):
                unknown.append(record)
            elif (old := same.pop(0)) in gone:
                gone.remove(old)
                changed += _following(record, old)
        was = dict(_pairs(unknown, gone)) | dict(self._bare_bullets(unknown))
        kept = {fact.id for fact in was.values()}
        changed += [_succeeding(record, was[at]) if at in was else record for at, record in enumerate(unknown)]
        return sorted(changed, key=lambda record: record.line), [fact for fact in gone if fact.id not in kept]

    def _followed(self, fact: Fact) -> bool:
        return (fact.invalidation_reason or "").startswith(_GONE) if fact.invalidated_at else fact.id in self._replaced

    def _bare_bullets(self, new: Sequence[Record]) -> Iterator[tuple[int, Fact]]:
        """Stores hold bullets that came without heading or place, with a source such as CLAUDE.md:9."""
        bullets = self._by_name[new[0].path.rpartition("/")[2]] if new else []
        words = {fact.id: f" {' '.join(_words(fact.body))} " for fact in bullets}
        for at, record in enumerate(new if bullets else ()):
            text = f" {' '.join(_words(record.fields['body']))} "
            if same := [fact for fact in bullets if text.endswith(words[fact.id])]:
                yield at, max(same, key=lambda fact: len(fact.body))


def _pairs(new: Sequence[Record], gone: Sequence[Fact]) -> Iterator[tuple[int, Fact]]:
    """Which new passage each fact has become, the most alike first."""
    if len(new) * len(gone) > _MOST_PAIRS:
        return
    ours = enumerate(set(_words(record.fields["body"])) for record in new)
    theirs = enumerate(set(_words(fact.body)) for fact in gone)
    scored = ((len(a & b) / (len(a | b) or 1), at, old) for (at, a), (old, b) in product(ours, theirs))
    taken_new, taken_old = set(), set()
    for _, at, old in sorted((each for each in scored if each[0] >= _ALIKE), reverse=True):
        if at not in taken_new and old not in taken_old:
            taken_new.add(at)
            taken_old.add(old)
            yield at, gone[old]


def _following(record: Record, old: Fact) -> list[Record]:
    """The same line under a new heading or in a new place. A reviewer's own words stay, and follow it to the place."""
    successor = _succeeding(record, old)
    if str(digest_of(old)).startswith(digest(old.body)):
        return [successor]
    return [] if _same_place(old, record) else [successor._replace(fields={**successor.fields, "body": old.body})]


def _text_of(fact: Fact) -> str:
    return str((fact.extra or {}).get("text"))


def _same_place(fact: Fact, record: Record) -> bool:
    """By the file's folder or globs, whatever paths a reviewer gave the fact."""
    return str(digest_of(fact)).endswith(record.fields["extra"]["passage"][-4:])


def _succeeding(record: Record, old: Fact) -> Record:
    """With what reviewers gave the old fact: its topic, pin and checks, and its paths unless the file's changed."""
    fields: dict[str, Any] = {**record.fields, "supersedes": [old.id]}
    if not digest_of(old):
        return record._replace(fields=fields | {"checks": list(old.checks)})
    if _same_place(old, record):
        fields["paths"] = list(old.paths)
    inherited = {"topic": old.topic, "scope": old.scope, "pinned": old.pinned, "checks": list(old.checks)}
    return record._replace(fields=fields | inherited, pin=None)


def _words(text: str) -> list[str]:
    """Chinese and Japanese have no spaces, so each of their characters counts as a word."""
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())
