"""Pulling sources, and the events that the settings name, into the log."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts import meaning
from knowledge_lake.lake import log
from knowledge_lake.lake.intake.distilling import distil
from knowledge_lake.lake.intake.feeds import read_feed
from knowledge_lake.lake.intake.items import Feed, FeedItem
from knowledge_lake.lake.intake.sources import Source, load, shown
from knowledge_lake.lake.lists import entries, refuse_unreadable
from knowledge_lake.lake.model import Record, digest, stamp
from knowledge_lake.lake.view import View
from knowledge_lake.store.yaml_writer import dump
from knowledge_lake.text import counted, one_line, secrets
from knowledge_lake.workspace.workspace import Workspace

_AT_ONCE = 16
_EVENT_LIMIT = 5000


class SourceReport(NamedTuple):
    source: str
    status: str  # ok, unchanged or failed
    items: int = 0
    new: int = 0
    error: str | None = None
    left_out: int = 0  # Items past the limit for one source.
    notes: Sequence[str] = ()  # What else of it was not read.


class Pulled(NamedTuple):
    new: int
    sources: list[SourceReport]
    commit: str | None


class _Reading(NamedTuple):
    """A feed, an error, or neither if the source has not changed."""

    feed: Feed | None = None
    error: str | None = None
    conditions: Mapping[str, str] | None = None


def pull(workspace: Workspace, wanted: Sequence[str]) -> Pulled:
    workspace.refuse_past()
    now, chosen = workspace.now(), log.read(workspace, lambda view: _chosen(view, wanted))
    read = partial(_read, workspace.store.root, workspace.settings["lake"])
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        readings = dict(zip(chosen, pool.map(read, chosen, chosen.values()), strict=True))
    if not wanted and workspace.settings["events"]["distil"]:
        readings[Source("", "events")] = _events(workspace)
    ids = {entry.id for reading in readings.values() if reading.feed for entry in reading.feed.entries}
    unseen = log.read(workspace, lambda view: {each for each in ids if each not in view.ledger})
    records: dict[str, Record] = {}
    reports = []
    for source, (feed, error, _) in readings.items():
        name = one_line(secrets.mask(source.name or (feed and feed.title) or shown(source.url)), 100)
        if feed is None:
            reports.append(SourceReport(name, "failed" if error else "unchanged", error=error))
            continue
        before = len(records)
        for entry in feed.entries:
            if entry.id in unseen and entry.id not in records:
                records[entry.id] = _record(entry, name, now)
        new = len(records) - before
        reports.append(SourceReport(name, "ok", len(feed.entries), new, left_out=feed.left_out, notes=feed.notes))
    commit = _log(workspace, [*records.values()]) if records else None
    # Only now: had the commit failed, the next pull would be told that nothing is new.
    log.read(workspace, partial(_keep_conditions, readings))
    return Pulled(len(records), reports, commit)


def _chosen(view: View, wanted: Sequence[str]) -> dict[Source, dict[str, str]]:
    """The sources to read, each with the conditions of its last answer."""
    refuse_unreadable(view.catalog, "sources", "entities", "topics")
    listed = [Source(**entry) for entry in entries(view.catalog, "sources")]
    chosen = [_named(each, listed) for each in wanted] or [source for source in listed if source.enabled]
    return {source: view.index.note(_note(source)) or {} for source in chosen}


def _named(wanted: str, listed: Sequence[Source]) -> Source:
    for source in listed:
        if wanted == source.url or wanted.casefold() == (source.name or "").casefold():
            return source
    return Source(wanted if "://" in wanted else os.path.abspath(os.path.expanduser(wanted)))


def _read(root: Path, settings: Mapping[str, Any], source: Source, conditions: Mapping[str, str]) -> _Reading:
    limit, seconds = int(settings["source_megabytes"] * (1 << 20)), settings["timeout_seconds"]
    try:
        if loaded := load(source.url, root, conditions, limit=limit, seconds=seconds):
            return _Reading(read_feed(loaded.data, loaded.charset, source.url), conditions=loaded.conditions)
    except KnowledgeError as error:
        return _Reading(error=str(error))
    return _Reading()


def _keep_conditions(readings: Mapping[Source, _Reading], view: View) -> None:
    for source, reading in readings.items():
        if reading.conditions is not None:
            view.index.set_note(_note(source), reading.conditions)


def _note(source: Source) -> str:
    return f"source {digest(source.url)}"


def _events(workspace: Workspace) -> _Reading:
    from knowledge_lake.events.opening import open_events

    try:
        with open_events(workspace) as events:
            found = events.recent(_EVENT_LIMIT, types=workspace.settings["events"]["distil"])
    except KnowledgeError as error:
        return _Reading(error=str(error))
    # The data of an event changes when a near repeat merges into it; its number and first time do not.
    by_id = {digest("event", it.type, it.id, it.first_at): it for it in reversed(found)}
    items = [FeedItem(k, "event", it.text or it.type, published=it.first_at, source=it.type) for k, it in by_id.items()]
    return _Reading(Feed("events", items))


def _record(entry: FeedItem, source: str, now: datetime) -> Record:
    fields = {
        "id": entry.id,
        "at": stamp(now),
        "kind": entry.kind,
        "source": one_line(entry.source or source, 100),
        "text": one_line(secrets.mask(entry.title[:10_000]), 300),
        "summary": secrets.mask(entry.body),
        "url": entry.url if entry.url and not secrets.find(entry.url) else None,
        "published": entry.published and stamp(entry.published),
    }
    return {field: value for field, value in fields.items() if value}


def _log(workspace: Workspace, records: list[Record]) -> str | None:
    weather = [record for record in records if record["kind"] == "weather"]
    stories = [record for record in records if record["kind"] != "weather" and "text" in record]
    if stories:
        meaning.download()  # Offline, topics are found by words alone.
        stories = distil(workspace, stories)
    sources = len({record.get("source") for record in records})
    message = f"Pull {counted(len(records), 'item')} from {counted(sources, 'source')}"
    return log.append(workspace, [*map(_without_secrets, [*stories, *weather])], message)


def _without_secrets(record: Record) -> Record:
    """Masked text can still look like a credential once it is cut, or stands beside a field's name."""
    if not _looks_secret(record):
        return record
    kept = {field: value for field, value in record.items() if field == "id" or not _looks_secret({field: value})}
    return {field: record[field] for field in ("id", "at", "kind")} if _looks_secret(kept) else kept


def _looks_secret(data: object) -> bool:
    return bool(secrets.find(dump(data).decode()))
