"""Turning text into records of the log: its entities and its topic."""

from collections.abc import Collection, Sequence
from functools import partial

from knowledge_lake.lake import log
from knowledge_lake.lake.curation import Curation
from knowledge_lake.lake.intake.entities import Named, extract, with_given
from knowledge_lake.lake.lists import refuse_unreadable
from knowledge_lake.lake.model import DAY, Record
from knowledge_lake.lake.view import View
from knowledge_lake.search import model
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace


def distil(workspace: Workspace, records: Sequence[Record], named: Sequence[str] = ()) -> list[Record]:
    """`records` with entities, among them those `named`, and with a topic where they have none.

    All of a `summary` is read, though only its start is kept.
    """
    records = log.read(workspace, lambda view: _with_entities(view, records, named))
    length = workspace.settings["lake"]["summary_length"]
    finished = []
    for record, topic in zip(records, _topics(workspace, records), strict=True):
        fields = {**record, "summary": _start(record, length), "topic": topic}
        fields["entities"] = fields.pop("entities")  # Last in the file, as it takes several lines.
        finished.append({field: value for field, value in fields.items() if value})
    return finished


def _with_entities(view: View, records: Sequence[Record], named: Sequence[str]) -> list[Record]:
    refuse_unreadable(view.catalog, "entities", "topics")

    def known(keys: Collection[str]) -> dict[str, Named]:
        return {total.key: Named(total.name, total.kind) for total in view.ledger.totals("entities", keys=keys)}

    texts = [f"{record['text']}\n{record.get('summary') or ''}" for record in records]
    finished = []
    for record, found in zip(records, extract(texts, view.curation("entities"), known), strict=True):
        # What people search for is itself the name of something.
        given = [one_line(record["text"], 100)] if record["kind"] == "trend" else named
        finished.append(record | {"entities": with_given(given, found, known) if given else found})
    return finished


def _topics(workspace: Workspace, records: Sequence[Record]) -> list[str | None]:
    if all(given := [record.get("topic") for record in records]):
        return given
    from knowledge_lake.lake.intake.topics import COMPARED, Story, assign

    def gather(view: View) -> tuple[list[Story], Curation]:
        days = view.ledger.fades_in(min(view.settings["archive_below"] / view.settings["mention"], 0.5)) / DAY
        # Only those in the log: a topic that an agent named in this clone must not pass to what is shared.
        latest = [item for item in view.items(days, COMPARED) if item.topic and item.id in view.ledger]
        stories = [Story(item.id, item.text, item.summary or "", item.entities, item.topic) for item in latest]
        return stories, view.curation("topics")

    earlier, curation = log.read(workspace, gather)
    new = [Story(it["id"], it["text"], _start(it, 300), [*it["entities"]], it.get("topic")) for it in records]
    stories = assign(new, earlier, curation, partial(log.vectors, workspace) if model.installed() else None)
    return [story.topic for story in stories]


def _start(record: Record, length: int) -> str:
    return one_line(record.get("summary") or "", length) if length else ""
