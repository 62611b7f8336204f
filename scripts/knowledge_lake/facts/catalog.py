"""What one store serves at one commit on one day."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from knowledge_lake.errors import Invalid, NotFound, Problem
from knowledge_lake.facts import tables
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.index import Index
from knowledge_lake.store.layout import kind_of, stem
from knowledge_lake.store.trunk import Settings
from knowledge_lake.text import canonical, one_line
from knowledge_lake.text.typed import as_name

if TYPE_CHECKING:
    from knowledge_lake.search.index import Allow, Hit, TextIndex

_STATUS = """CASE
    WHEN invalidated THEN 'invalidated'
    WHEN EXISTS (SELECT 1 FROM links WHERE kind = 'supersedes' AND target = id AND links.starts <= :today)
        THEN 'superseded'
    WHEN ends < :today THEN 'expired'
    WHEN starts > :today THEN 'upcoming'
    ELSE 'active' END"""
_SERVED = f"NOT twin AND {_STATUS} = 'active'"
_OLD = f"facts.rowid IN (SELECT rowid FROM facts WHERE verified < :oldest) AND {_SERVED}"  # The inner reads an index.
_STALE = f"{_OLD} AND id NOT IN (SELECT id FROM drift WHERE unchanged)"
_DRIFTED = f"id IN (SELECT id FROM drift WHERE reason != '') AND {_SERVED}"
_PATHS = "coalesce((SELECT paths FROM drift WHERE id = facts.id), json_extract(data, '$.paths'))"  # With any moved.
_APPLIES = f"(json_extract(data, '$.paths') IS NULL OR applies({_PATHS}, :path))"
_AMONG = "id IN (SELECT value FROM json_each(:ids))"


class Where(NamedTuple):
    """Filters; each that is given must match."""

    topic: str | None = None
    scope: str | None = None
    repo: str | None = None
    path: str | None = None  # A file from the repository's top, or a folder/. Facts without paths apply there too.


EVERYWHERE = Where()


class Topic(NamedTuple):
    name: str
    facts: int


class Catalog:
    """Valid only inside the `Workspace.read` that passed it."""

    def __init__(
        self, index: Index, text: "Callable[[], TextIndex]", commit: str, settings: Settings, today: date
    ) -> None:
        self.db, self._text, self.commit, self.settings, self.today = index.db, text, commit, settings, today
        self._memo, self._note = index.memo, index.note
        self._oldest = _days_before(today, settings["stale_after_days"])  # Verified before this is stale.

    @cached_property
    def text(self) -> "TextIndex":
        return self._text()

    def __contains__(self, fact_id: object) -> bool:
        """Whether an id is taken, by a fact of any status or by a file that cannot be read."""
        taken = self.db.execute("SELECT 1 FROM facts WHERE id = ?", (fact_id,)).fetchone()
        return bool(taken or self._unreadable(str(fact_id)))

    def get(self, fact_id: str) -> Fact:
        """A fact of any status. Raises Invalid if its file is bad, and NotFound."""
        name = as_name(one_line(fact_id))
        if found := self._facts("id = :id AND NOT twin", id=name):
            return found[0]
        if problems := [problem for problem in self.problems("fact") if stem(problem.path) == name]:
            raise Invalid(problems)
        close = self.text.search(name.replace("-", " "), limit=1, allow=self.allow(), lexical=True)
        hint = f"Did you mean {close[0].id}?" if close else "Try `knowledge search`, or `knowledge pending`."
        raise NotFound(f"There is no reviewed fact with the id {name!r}. {hint}")

    def facts(self, where: Where = EVERYWHERE, *, every: bool = False) -> list[Fact]:
        """Served facts by topic and id; with `every`, those of any status."""
        condition, values = self._filter(where)
        return self._facts(f"{'NOT twin' if every else _SERVED} {condition} ORDER BY topic, id", **values)

    def pinned(self, where: Where = EVERYWHERE) -> list[Fact]:
        """The served facts that every conversation gets, by topic and id."""
        condition, values = self._filter(where)
        return self._facts(f"json_extract(data, '$.pinned') AND {_SERVED} {condition} ORDER BY topic, id", **values)

    def having(self, *fields: str) -> list[Fact]:
        """The facts, of any status, in which one of these fields is not empty; by topic and id."""
        filled = " OR ".join(f"json_extract(data, '$.{field}') != '[]'" for field in fields)
        return self._facts(f"NOT twin AND ({filled}) ORDER BY topic, id")

    def served(self, ids: Iterable[str]) -> list[Fact]:
        return self._facts(f"{_AMONG} AND {_SERVED} ORDER BY id", ids=json.dumps(list(ids)))

    def repeats(self, body: str) -> list[Fact]:
        """The facts, of any status, that `body` repeats exactly."""
        candidates = self._facts("digest = :digest", digest=tables.digest(body))
        return [fact for fact in candidates if canonical(fact.body) == canonical(body)]

    def ids(self) -> list[str]:
        """Of the served facts, by topic and id."""
        return [row[0] for row in self._rows(f"SELECT id FROM facts WHERE {_SERVED} ORDER BY topic, id")]

    def topics(self, where: Where = EVERYWHERE) -> list[Topic]:
        """Topics that have served facts, largest first."""
        condition, values = self._filter(where)
        sql = f"SELECT topic, count(*) FROM facts WHERE {_SERVED} {condition} GROUP BY 1 ORDER BY 2 DESC, 1"
        asked = (self.commit, self.today, where)
        if self._memo.get("topics of") != asked:  # Every bundle asks, and counting reads every fact.
            self._memo |= {"topics": self._rows(sql, **values), "topics of": asked}
        return [Topic(*row) for row in self._memo["topics"]]

    def stale(self, where: Where = EVERYWHERE, days: int | None = None) -> list[Fact]:
        """Served facts that are stale or have drifted; or, whatever their code did, those unverified for `days`."""
        condition, values = self._filter(where)
        if days is not None:
            return self._facts(f"{_OLD} {condition}", oldest=_days_before(self.today, days), **values)
        found = (self._facts(f"{kind} {condition}", oldest=self._oldest, **values) for kind in (_STALE, _DRIFTED))
        return [*{fact.id: fact for facts in found for fact in facts}.values()]

    def tied(self) -> list[Fact]:
        """The served facts that have a place or a name, and so may drift."""
        named = "id IN (SELECT id FROM cued WHERE cues != '' OR paths != '[]')"
        return self._facts(f"({named} OR json_extract(data, '$.evidence') != '[]') AND {_SERVED} ORDER BY topic, id")

    @property
    def compared(self) -> str | None:
        """The commit at which the facts were last compared with the code."""
        return self._note("compared") or None

    @property
    def may_have_drifted(self) -> bool:
        any_tied = "SELECT 1 FROM cues UNION ALL SELECT 1 FROM patterns LIMIT 1"
        return self.compared != self.commit and bool(self._rows(any_tied))

    def count_stale(self) -> int:
        return len(self._rows(f"SELECT 1 FROM facts WHERE {_STALE}", oldest=self._oldest))

    def allow(self, where: Where = EVERYWHERE) -> "Allow":
        """The filter that `text` takes, passing the served facts."""
        condition, values = self._filter(where)
        sql = f"SELECT id FROM facts INDEXED BY facts_by_id WHERE {_AMONG} AND {_SERVED} {condition}"
        return lambda ids: {row[0] for row in self._rows(sql, ids=json.dumps(list(ids)), **values)}

    def found(self, hits: "Sequence[Hit]") -> list[Fact]:
        """The facts behind `text`'s hits, in order and with their scores."""
        by_id = {fact.id: fact for fact in self.served(hit.id for hit in hits)}
        return [by_id[hit.id]._replace(score=hit.score) for hit in hits if hit.id in by_id]

    def documents(self, kind: str) -> dict[str, Any]:
        """The data of each good file of a kind, by path; a template's data is its text."""
        rows = self.db.execute("SELECT path, data FROM documents WHERE kind = ? ORDER BY path", (kind,))
        return {path: json.loads(data) for path, data in rows}

    def problems(self, kind: str | None = None) -> list[Problem]:
        """Why files, of one kind or of any, are left out."""
        return [problem for problem in tables.problems(self.db) if kind in (None, kind_of(problem.path))]

    def _filter(self, where: Where) -> tuple[str, dict[str, str]]:
        given = where._replace(topic=where.topic and as_name(where.topic))._asdict()
        values = {name: one_line(value) for name, value in given.items() if value is not None}
        if where.path is not None:
            self.db.create_function("applies", 2, _applies)
        tests = (_APPLIES if name == "path" else f"{name} = :{name}" for name in values)
        return " ".join(f"AND {test}" for test in tests), values

    def _unreadable(self, fact_id: str) -> bool:
        paths = self.db.execute("SELECT path FROM problems WHERE path LIKE ?", (f"facts/%{fact_id}.%",))
        return any(stem(path) == fact_id for (path,) in paths)

    def _rows(self, sql: str, **values: object) -> list[Any]:
        return self.db.execute(sql, {"today": self.today.isoformat(), **values}).fetchall()

    def _facts(self, condition: str, **values: object) -> list[Fact]:
        columns = f"id, path, {_STATUS}, verified, data, reason, unchanged, paths"
        rows = self._rows(f"SELECT {columns} FROM facts LEFT JOIN drift USING (id) WHERE {condition}", **values)
        rivals = self._rivals() if rows else {}
        facts = []
        for fact_id, path, status, verified, data, drift, unchanged, paths in rows:
            fields = json.loads(data)
            stale = status == "active" and verified < self._oldest and not unchanged
            against = rivals.get(fact_id, [])
            marks = [] if status == "active" else [status]
            if drift := (status == "active" and drift) or "":
                marks.append(f"drifted: {drift}")
            if paths:
                moved = (each for each in json.loads(paths) if each not in fields["paths"])
                marks.append(f"moved to {', '.join(moved)}")
            if stale:
                marks.append(f"stale, last verified {verified}")
            if fields.get("confidence") == "low":
                marks.append("low confidence")
            if against:
                marks.append(f"disputed by {', '.join(against)}")
            derived = {"origin": self.settings["name"], "status": status, "stale": stale, "rivals": against}
            facts.append(
                Fact.of(fields, path=path, marks=marks, drift=drift, code_unchanged=bool(unchanged), **derived)
            )
        return facts

    def _rivals(self) -> dict[str, list[str]]:
        sql = f"""SELECT source, target FROM links AS dispute WHERE kind IN ('disputes', 'rivals')
            AND EXISTS (SELECT 1 FROM facts WHERE id = dispute.source AND {_SERVED})
            AND EXISTS (SELECT 1 FROM facts WHERE id = dispute.target AND {_SERVED})"""
        rivals: dict[str, list[str]] = {}
        for one, other in sorted({pair for row in self._rows(sql) for pair in (row, row[::-1])}):
            rivals.setdefault(one, []).append(other)
        return rivals


def _days_before(today: date, days: int) -> str:
    return date.fromordinal(max(today.toordinal() - days, 1)).isoformat()


def _applies(paths: str, file: str) -> bool:
    from knowledge_lake.facts.places import applies

    return applies(json.loads(paths), file)
