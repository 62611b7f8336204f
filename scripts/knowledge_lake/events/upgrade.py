"""Bringing a journal of format 1 to format 2, in which each event has its thread."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events.importance import lead
from knowledge_lake.events.journal import THREAD_COLUMNS, THREAD_INDEX
from knowledge_lake.events.model import fields, stored_data
from knowledge_lake.events.threads import thread_of

_PAGE = (
    """SELECT seq, type, data, terms, at FROM knowledge_events WHERE seq > ? AND count > 0 ORDER BY seq LIMIT 5000"""
)
_SET = "UPDATE knowledge_events SET key = ?, state = ?, severity = ?, superseded = ?, rank = rank + ? WHERE seq = ?"


def add_threads(run: Callable[..., list[Any]]) -> None:
    """`run` gives the rows of a statement, inside the caller's transaction."""
    for column in THREAD_COLUMNS:
        run(f"ALTER TABLE knowledge_events ADD COLUMN {column}", ())
    found, last = [], 0
    while rows := run(_PAGE, (last,)):
        for seq, type, data, terms, at in rows:
            # A damaged event must not keep the journal from being opened, and so from being cleared.
            with suppress(KnowledgeError):
                found.append((at, seq, thread_of(type, fields(stored_data(data)), terms)))
        last = rows[-1][0]
    later = set()
    for _, seq, (key, state, severity) in sorted(found, reverse=True):
        if key or severity:
            superseded = int(bool(key) and key in later)
            run(_SET, (key, state, severity, superseded, 0 if superseded else lead(state, severity), seq))
            later.add(key)
    run(THREAD_INDEX, ())
