"""Following an instruction file: which of its passages are new, which replace a fact, and which facts it has lost.

A fact keeps a digest of the passage that it came from, so it is recognised however it has been reworded since.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import product
from typing import Any

from knowledge_lake.facts.model import Fact
from knowledge_lake.transfer.records import Record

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

    def renamed(self, records: Sequence[Record], is_there: Callable[[str], bool]) -> list[Fact]:
        """Those from a file for the same place that is there no more, if most of its passages are in this one."""
        fields, now = records[0].fields, {record.fields["extra"]["passage"] for record in records}
        found: list[Fact] = []
        for (repo, folder, source), facts in self._by_file.items():
            if (repo, folder) == (fields.get("repo"), fields["extra"].get("folder")) and source != fields["source"]:
                moved = [digest_of(fact) in now for fact in facts if not self._followed(fact)]
                found += facts if 2 * sum(moved) > len(moved) and not is_there(str(source)) else []
        return found

    def compare(self, records: Sequence[Record], facts: Sequence[Fact]) -> tuple[list[Record], list[Fact]]:
        """One file's new passages, each superseding what it was before, and the facts whose passages are gone."""
        now = {record.fields["extra"]["passage"]: record for record in reversed(records)}
        # What a person retired or replaced stays so. What only followed the file may follow it back.
        had = {digest_of(fact) for fact in facts if not self._followed(fact)}
        new = [record for digest, record in reversed(now.items()) if digest not in had]
        gone = [fact for fact in facts if digest_of(fact) not in now and fact.status in ("active", "upcoming")]
        was = dict(_pairs(new, gone)) | dict(self._bare_bullets(new))
        kept = {fact.id for fact in was.values()}
        changed = [_succeeding(record, was[at]) if at in was else record for at, record in enumerate(new)]
        return changed, [fact for fact in gone if fact.id not in kept]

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


def _succeeding(record: Record, old: Fact) -> Record:
    """With what reviewers gave the old fact: its topic, pin and checks, and its paths unless the file's changed."""
    fields: dict[str, Any] = {**record.fields, "supersedes": [old.id]}
    if not (digest := digest_of(old)):
        return record._replace(fields=fields | {"checks": list(old.checks)})
    if digest[-4:] == fields["extra"]["passage"][-4:]:
        fields["paths"] = list(old.paths)
    inherited = {"topic": old.topic, "scope": old.scope, "pinned": old.pinned, "checks": list(old.checks)}
    return record._replace(fields=fields | inherited, pin=None)


def _words(text: str) -> list[str]:
    """Chinese and Japanese have no spaces, so each of their characters counts as a word."""
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())
