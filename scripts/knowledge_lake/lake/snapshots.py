"""Decay as a commit: a snapshot of the scores, and a message that says how they moved."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from knowledge_lake.errors import Invalid
from knowledge_lake.lake import branch, log, tables
from knowledge_lake.lake.lists import entries, refuse_unreadable
from knowledge_lake.lake.model import CURRENTS, Current, Move, Moves, digest, stamp
from knowledge_lake.lake.view import View
from knowledge_lake.store import documents
from knowledge_lake.store.changes import Change
from knowledge_lake.store.yaml_writer import dump
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace

_NAMED = 8


class Decayed(NamedTuple):
    """What moved since the snapshot before. With nothing to commit, `commit` and `path` are None."""

    commit: str | None
    path: str | None
    since: datetime | None
    entities: Moves
    topics: Moves
    message: str


def decay(workspace: Workspace) -> Decayed:
    result: Decayed

    def plan(view: View) -> Change:
        nonlocal result
        result, files = _decayed(workspace, view)
        return Change(result.message, files)

    commit = log.commit(workspace, plan)
    return result._replace(commit=commit)


def _decayed(workspace: Workspace, view: View) -> tuple[Decayed, dict[str, bytes]]:
    """What moved, and the snapshot to commit, if one is due."""
    refuse_unreadable(view.catalog, *CURRENTS)
    now, basis, earlier = view.now, _basis(view), _last_snapshots(workspace, view)
    since = max((at for at, _ in earlier), default=None)
    done = since and since.date() == now.date() and any(old == basis for _, old in earlier)
    scores = {current: view.scores(current) for current in CURRENTS}
    moves = {current: scores[current].moves(now if done else since, now) for current in CURRENTS}
    result = Decayed(None, None, since, moves["entities"], moves["topics"], "Nothing is new since today's snapshot.")
    if done:
        return result, {}
    snapshot: dict[str, Any] = {"at": stamp(now), "basis": basis}
    for current in CURRENTS:
        mentioned = [subject for subject in scores[current].at(now, every=True) if subject.mentions]
        active = [subject for subject in mentioned if not subject.archived]
        top = {subject.name: round(subject.score, 3) for subject in active[: view.settings["snapshot_size"]]}
        snapshot[current] = {"active": len(active), "archived": len(mentioned) - len(active), "scores": top}
    if not any(snapshot[current]["active"] or moves[current].archived for current in CURRENTS):
        return result._replace(message="Nothing in the lake has a score to decay."), {}
    path = f"lake/snapshots/{now.date()}-{digest(snapshot)[:12]}.yaml"
    return result._replace(path=path, message=_describe(now, moves)), {path: dump(snapshot)}


def _basis(view: View) -> str:
    """All but the time that a snapshot depends on."""
    logs = sorted(tables.log_blobs(view.index.db))
    rules = [view.settings[name] for name in ("mention", "decay", "archive_below")]
    return digest(logs, rules, [entries(view.catalog, current) for current in CURRENTS])


def _last_snapshots(workspace: Workspace, view: View) -> list[tuple[datetime, str]]:
    """The time and basis of those of the last day, up to today, that has a readable one."""
    today = f"lake/snapshots/{view.now.date()}"
    files = tables.files(workspace.store, [view.catalog.commit, *branch.tips(workspace).values()], "lake/snapshots")
    for day, of_day in groupby(reversed(files), lambda file: file.path[: len(today)]):
        found = []
        for path, data in workspace.store.contents([*of_day] if day <= today else []):
            with suppress(Invalid, ValueError):  # `validate` names it.
                snapshot = documents.read("snapshot", path, data if isinstance(data, bytes) else b"").data
                found.append((datetime.fromisoformat(snapshot["at"]), snapshot["basis"]))
        if found:
            return found
    return []


def _describe(now: datetime, moves: Mapping[Current, Moves]) -> str:
    """A commit message."""
    rose, fell, archived = (sum(map(len, groups)) for groups in zip(*moves.values(), strict=True))
    lines = [line for current, each in moves.items() for line in _lines(current, each)]
    return "\n".join([f"Decay {now.date()}: {rose:,} rose, {fell:,} fell, {archived:,} archived", "", *lines]).strip()


def _lines(current: Current, moves: Moves) -> Iterator[str]:
    for label, group in zip(("that rose", "that fell", "archived"), moves, strict=True):
        if group:
            more = f", and {len(group) - _NAMED:,} more" if group[_NAMED:] else ""
            yield f"{current.capitalize()} {label}: {', '.join(map(_said, group[:_NAMED]))}{more}"


def _said(move: Move) -> str:
    # A forge would read `@team` as a call and `fixes #1` as an order.
    name = one_line(move.name, 60).replace("@", "＠").replace("#", "＃")
    return f"{name} ({move.before:.2f} to {move.after:.2f})"
