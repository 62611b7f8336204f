"""Pulling sources, and the events that the settings name, into the log."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts import meaning
from knowledge_lake.lake import log
from knowledge_lake.lake.intake.distilling import distil
from knowledge_lake.lake.intake.items import Feed, FeedItem
from knowledge_lake.lake.intake.sources import Reading, Source, read_source
from knowledge_lake.lake.lists import entries, refuse_unreadable
from knowledge_lake.lake.model import Record, digest, stamp, without_tallies
from knowledge_lake.lake.view import View
from knowledge_lake.store.index import Index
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


def pull(workspace: Workspace, wanted: Sequence[str]) -> Pulled:
    workspace.refuse_past()
    now = workspace.now()
    readings = _read(workspace, wanted)
    if not wanted and workspace.settings["events"]["distil"]:
        readings[Source("", "events")] = _events(workspace)
    ids = {entry.id for reading in readings.values() if reading.feed for entry in reading.feed.entries}
    unseen = log.read(workspace, lambda view: {each for each in ids if each not in view.ledger})
    records, reports = [], []
    for source, (feed, error, _) in readings.items():
        name = one_line(secrets.mask(source.name or (feed and feed.title) or _shown(source.url)), 100)
        if feed is None:
            reports.append(SourceReport(name, "failed" if error else "unchanged", error=error))
            continue
        new = [_record(entry, name, now) for entry in _first_sightings(feed.entries, unseen)]
        records += new
        reports.append(SourceReport(name, "ok", len(feed.entries), len(new), left_out=feed.left_out, notes=feed.notes))
    commit = _log(workspace, records) if records else None
    # Only now: had the commit failed, the next pull would be told that nothing is new.
    log.keep(workspace, lambda index: _keep_conditions(index, readings))
    return Pulled(len(records), reports, commit)


def _read(workspace: Workspace, wanted: Sequence[str]) -> dict[Source, Reading]:
    def choose(view: View) -> dict[Source, dict[str, str]]:
        refuse_unreadable(view.catalog, "sources", "entities", "topics")
        listed = [Source(**entry) for entry in entries(view.catalog, "sources")]
        chosen = [_named(each, listed) for each in wanted] or [source for source in listed if source.enabled]
        return {source: view.index.note(_note(source)) or {} for source in chosen}

    conditions, settings = log.read(workspace, choose), workspace.settings["lake"]
    limit, seconds = int(settings["source_megabytes"] * (1 << 20)), settings["timeout_seconds"]

    def read(source: Source) -> Reading:
        return read_source(source.url, workspace.store.root, conditions[source], limit=limit, seconds=seconds)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(conditions, pool.map(read, conditions), strict=True))


def _named(wanted: str, listed: Sequence[Source]) -> Source:
    for source in listed:
        if wanted == source.url or wanted.casefold() == (source.name or "").casefold():
            return source
    return Source(wanted if "://" in wanted else os.path.abspath(os.path.expanduser(wanted)))


def _keep_conditions(index: Index, readings: dict[Source, Reading]) -> None:
    for source, reading in readings.items():
        if reading.conditions is not None:
            index.set_note(_note(source), reading.conditions)


def _note(source: Source) -> str:
    return f"source {digest(source.url)}"


def _shown(url: str) -> str:
    """An address less its password and query, which may hold a key."""
    scheme, separator, rest = url.partition("?")[0].rpartition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}" if separator else Path(url).name


def _events(workspace: Workspace) -> Reading:
    from knowledge_lake.events.opening import open_events

    try:
        with open_events(workspace) as events:
            found = events.recent(_EVENT_LIMIT, types=workspace.settings["events"]["distil"])
    except KnowledgeError as error:
        return Reading(error=str(error))
    feed = Feed("events", [])
    for event in reversed(found):
        # The data of an event changes when a near repeat merges into it; its number and first time do not.
        key = digest("event", event.type, event.id, event.first_at)
        feed.entries.append(
            FeedItem(key, "event", event.text or event.type, published=event.first_at, source=event.type)
        )
    return Reading(feed)


def _first_sightings(entries: Sequence[FeedItem], unseen: set[str]) -> Iterator[FeedItem]:
    for entry in entries:
        if entry.id in unseen:
            unseen.remove(entry.id)
            yield entry


def _record(entry: FeedItem, source: str, now: datetime) -> Record:
    fields = {
        "id": entry.id,
        "at": stamp(now),
        "kind": entry.kind,
        "source": one_line(entry.source or source, 100),
        "text": one_line(secrets.mask(entry.title[:10_000]), 300),
        "summary": secrets.mask(without_tallies(entry.body)),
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
    return log.append(workspace, _without_secrets([*stories, *weather]), message)


def _without_secrets(records: list[Record]) -> list[Record]:
    """Masked text can still look like a credential once it is cut, or stands beside a field's name."""
    return [_harmless(record) for record in records] if _looks_secret(records) else records


def _harmless(record: Record) -> Record:
    kept = {field: value for field, value in record.items() if field == "id" or not _looks_secret({field: value})}
    return {field: record[field] for field in ("id", "at", "kind")} if _looks_secret(kept) else kept


def _looks_secret(data: object) -> bool:
    return bool(secrets.find(dump(data).decode()))
