"""Working out what some records would change in a store. Nothing here writes."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts import places
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.drift.baselines import VERIFIED_COMMIT
from knowledge_lake.facts.files import draft
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.rules import check_links, new_id
from knowledge_lake.progress import progress
from knowledge_lake.store.git import Git
from knowledge_lake.store.yaml_reader import Document
from knowledge_lake.text import canonical
from knowledge_lake.transfer.following import Earlier, digest_of, retired
from knowledge_lake.transfer.instructions import id_ending
from knowledge_lake.transfer.origin import Origin
from knowledge_lake.transfer.outdated import already_lost
from knowledge_lake.transfer.records import Passed, Record, fact_fields

_DEFAULT_TOPIC = "imported"


class History(NamedTuple):
    """What the catalog cannot tell of earlier imports."""

    pending: Sequence[Fact]
    known_among: Callable[[list[Fact]], Container[str]]  # The ids of those pending, rejected or left out before.
    deleted: Container[str]  # Ids.
    origin: Origin


class Batch:
    """The new facts among some records, and the facts to retire."""

    def __init__(self, catalog: Catalog, history: History, topic: str | None) -> None:
        self.new: dict[str, Fact] = {}
        self.outdated: list[tuple[str, str]] = []  # A new fact's id, and a name in it that the code has lost.
        self.retired: list[Fact] = []
        self.passed: list[Passed] = []
        self._catalog, self._history, self._topic = catalog, history, topic
        self._records: dict[str, Record] = {}  # By the id of the fact that each became.
        self._said: dict[str, list[Fact]] = defaultdict(list)
        self._leaving: set[str] = set()
        self._before: dict[str, list[Fact]] = defaultdict(list)  # By file, the facts from under its earlier names.

    def __contains__(self, fact_id: object) -> bool:
        return fact_id in self._records or fact_id in self._catalog

    def facts(self, *, reviewed: bool) -> list[Fact]:
        return [fact for fact in self.new.values() if self._records[fact.id].reviewed == reviewed]

    def take(self, records: Sequence[Record]) -> Iterator[Problem]:
        """It works only as far as its problems are asked for."""
        # Those with ids first, so that no id that we make up is one that a later record needs.
        others = sorted((each for each in records if not each.name), key=lambda record: not record.fields.get("id"))
        for record in progress([*others, *self._changed([each for each in records if each.name])], "Importing"):
            try:
                self._take(record)
            except Invalid as error:
                if record.name:  # Nobody wrote it as a fact, so one such passage must not keep the others out.
                    self.passed.append(Passed(error.problems[0].cause, record.path, record.line))
                else:
                    yield from (problem._replace(path=record.path, line=record.line) for problem in error.problems)
            except (ValueError, RecursionError, OverflowError) as error:
                yield Problem(record.path, record.line, str(error), "Mend it, then import again.")
        yield from self._dangling()
        # Without protection, what a person vouches for is committed even if someone also proposed it.
        proposed = list(self.new.values()) if self._catalog.settings["protected"] else self.facts(reviewed=False)
        for fact_id in self._proposed_before(proposed):
            del self.new[fact_id]
        known = self._proposed_before(self.retired)
        self.retired = [fact for fact in self.retired if fact.id not in known]
        self._pin()
        self._mark_outdated()

    def _changed(self, passages: Sequence[Record]) -> list[Record]:
        by_file, changed = defaultdict(list), []
        for record in passages:
            by_file[record.path].append(record)
        earlier, waiting = Earlier(self._catalog.facts(every=True) if by_file else []), Earlier(self._history.pending)
        echoes = set(_echoes(passages))
        for path, records in by_file.items():
            now = {record.fields["extra"]["passage"] for record in records}
            pending = {digest_of(fact) for fact in waiting.of(records[0]) if fact.id not in self._catalog}
            if pending - now:
                self.passed.append(Passed("it has changed since an import that is pending; decide on that first", path))
                continue
            renamed = earlier.renamed(records, self._history.origin)
            self._before[path] = renamed
            new, gone = earlier.compare(records, [*earlier.of(records[0]), *renamed])
            fresh = (record for record in new if record.fields["extra"]["passage"] not in pending)
            changed += [record for record in fresh if "supersedes" in record.fields or record.name not in echoes]
            if not records[0].emptied:
                lost = (fact for fact in gone if fact.source == path or earlier.has_moved(fact))
                self.retired += [retired(fact, self._catalog.today) for fact in lost]
        self._leaving = {fact.id for fact in self.retired}
        self._leaving.update(old for record in changed for old in record.fields.get("supersedes", ()))
        return changed

    def _take(self, record: Record) -> None:
        fields = fact_fields(record, self._catalog.today)
        fact_id = fields["id"] if "id" in fields else new_id(record.name or str(fields.get("body", "")), self)
        fact = draft({"id": fact_id, "topic": self._topic or record.topic or _DEFAULT_TOPIC} | fields)
        if fact.id in self:
            other = self.new.get(fact.id) or self._catalog.get(fact.id)
            if canonical(other.body) != canonical(fact.body):
                raise Invalid([Problem("", 1, f"the id {fact.id} belongs to another fact", "Give this one a new id.")])
            if fact.invalidated_at and not other.invalidated_at:
                mend = f"Run `knowledge invalidate {fact.id}`, or leave this record out."
                raise Invalid([Problem("", 1, f"{fact.id} is invalidated here, but not in the store", mend)])
            if not record.name and (field := _other_place(other, fact)):
                mend = "`knowledge edit --path`" if field == "paths" else "an edit of its file"
                why = f"its id and text are already there with other `{field}`, which {mend} changes"
                self.passed.append(Passed(why, record.path, record.line))
        elif self._is_new(record, fact, has_id="id" in fields):
            self._records[fact.id], self.new[fact.id] = record, fact
            self._said[canonical(fact.body)].append(fact)

    def _is_new(self, record: Record, fact: Fact, *, has_id: bool) -> bool:
        same = self._catalog.repeats(fact.body)
        live = [old for old in same if old.status in ("active", "upcoming")]
        if has_id:  # It is its own record, even where one that was invalidated says the same.
            return bool(fact.invalidated_at) or not any(_covers(o, fact) for o in live if o.id not in fact.supersedes)
        if record.name:
            replaced = map(self._catalog.get, fact.supersedes)
            if fact.supersedes:
                is_live = all(old.status in ("active", "upcoming") for old in replaced)
                return is_live and fact.id not in self._history.deleted
            sources = {str(old.source) for old in self._before[record.path]}
            ids = (record.name[:-4] + id_ending(source, record.fields["extra"]) for source in sources)
            if any(name in self._history.deleted for name in (fact.id, *ids)):
                return False
            same = [old for old in same if old.id not in self._leaving and (old in live or not digest_of(old))]
        return not any(_covers(old, fact) for old in (*same, *self._said[canonical(fact.body)]))

    def _proposed_before(self, facts: list[Fact]) -> set[str]:
        """Their ids. Also as an imported line was before its heading or its folder was renamed."""
        forms = list(facts)
        earlier = {path: {tuple(old.paths) for old in before} for path, before in self._before.items()}
        for fact in facts:
            if digest_of(fact) and not (fact.supersedes or fact.invalidated_at):
                wheres = [fact.paths, *map(list, earlier.get(str(fact.source), ()))]
                bodies = {fact.body, fact.without_heading()}
                forms += [fact._replace(body=body, paths=paths) for body in bodies for paths in wheres]
        known = self._history.known_among(forms) if facts else ()
        return {fact.id for fact in facts if fact.id in known}

    def _pin(self) -> None:
        """Pin the strongest claims for which the store's budget has room."""
        ranks = {fact_id: rank for fact_id in self.new if (rank := self._records[fact_id].pin) is not None}
        standing = [*self._catalog.pinned(), *self._history.pending, *self.new.values()] if ranks else []
        taken = {fact.id: _tokens(fact) for fact in standing if fact.pinned and fact.id not in self._leaving}
        room = self._catalog.settings["agents"]["pin_budget"] - sum(taken.values())
        for fact in (self.new[fact_id] for fact_id in sorted(ranks, key=ranks.__getitem__)):
            if _tokens(fact) <= room:
                room -= _tokens(fact)
                self.new[fact.id] = fact._replace(pinned=True)

    def _mark_outdated(self) -> None:
        """Such a fact counts as verified when the code still had its names, so that drift reports it."""
        for fact_id, names, commit in already_lost(Git(self._history.origin.top), list(self.new.values())):
            fact = self.new[fact_id]
            self.new[fact_id] = fact._replace(extra={**(fact.extra or {}), VERIFIED_COMMIT: commit})
            self.outdated += [(fact_id, name) for name in names]

    def _dangling(self) -> Iterator[Problem]:
        for fact in (fact for fact in self.new.values() if fact.supersedes or fact.disputes):
            record = self._records[fact.id]
            for problem in check_links(Document(record.path, fact.fields(), {}), self):
                yield problem._replace(line=record.line)
            for target in (*fact.supersedes, *fact.disputes):
                if record.reviewed and target in self._records and not self._records[target].reviewed:
                    cause = f"this would be committed, but names {target}, which would only be proposed"
                    yield Problem(record.path, record.line, cause, "Import both with --propose or with --reviewed.")


def _covers(old: Fact, new: Fact) -> bool:
    """Whether a fact with the same words already holds wherever the new one would."""
    return new.scope in (None, old.scope) and new.repo in (None, old.repo) and _within(new.paths, old.paths)


def _other_place(old: Fact, new: Fact) -> str | None:
    """The first field by which they hold in different places."""
    same = {
        "paths": [*old.paths] == [*new.paths],
        "scope": old.scope == new.scope,
        "repo": new.repo in (None, old.repo),
    }
    return next((field for field in same if not same[field]), None)


def _within(inner: Sequence[str], outer: Sequence[str]) -> bool:
    return all(path in outer or places.applies(outer, path) for path in inner or ["any/file"])


def _echoes(passages: Sequence[Record]) -> Iterator[str | None]:
    """The names of those that an earlier file says too. They must not bring back what a reviewer did away with."""
    said: dict[str, list[Record]] = defaultdict(list)
    for record in passages:
        same = said[canonical(record.fields["body"])]
        if any(_within(record.fields["paths"], other.fields["paths"]) for other in same if other.path != record.path):
            yield record.name
        elif not same or same[-1].path != record.path:
            same.append(record)


def _tokens(fact: Fact) -> float:
    return len(f"- {fact.line()}\n".encode()) / 4
