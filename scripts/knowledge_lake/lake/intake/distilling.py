"""Turning text into records of the log: its entities and its topic."""

from collections.abc import Collection, Sequence
from functools import partial

from knowledge_lake.lake import log
from knowledge_lake.lake.aliases import may_cut
from knowledge_lake.lake.curation import Curation, key_of
from knowledge_lake.lake.intake.entities import Named, extract, with_given
from knowledge_lake.lake.intake.recogniser import Recognised, recognise
from knowledge_lake.lake.lists import entries, refuse_unreadable
from knowledge_lake.lake.model import DAY, Record, without_tallies
from knowledge_lake.lake.view import View
from knowledge_lake.search import model
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace


def distil(workspace: Workspace, records: Sequence[Record], named: Sequence[str] = ()) -> list[Record]:
    """`records` with entities, among them those `named`, and with a topic where they have none.

    All of a `summary` is read, though only its start is kept.
    """
    texts = [f"{record['text']}\n{_prose(record)}" for record in records]
    # An outcome is written under the store's lock, which must not wait for a model to load.
    recognised = None if records[0]["kind"] == "outcome" else recognise(texts)
    records = log.read(workspace, lambda view: _with_entities(view, records, texts, recognised, named))
    length = workspace.settings["lake"]["summary_length"]
    finished = []
    for record, topic in zip(records, _topics(workspace, records), strict=True):
        fields = {**record, "summary": length and one_line(record.get("summary") or "", length), "topic": topic}
        fields["entities"] = fields.pop("entities")  # Last in the file, as it takes several lines.
        finished.append({field: value for field, value in fields.items() if value})
    return finished


def _with_entities(
    view: View, records: Sequence[Record], texts: list[str], recognised: list[Recognised] | None, named: Sequence[str]
) -> list[Record]:
    refuse_unreadable(view.catalog, "entities", "topics")

    def known(keys: Collection[str]) -> dict[str, Named]:
        seen = {total.key: total for total in view.ledger.totals("entities", keys=keys)}
        for full in view.ledger.ending_in(keys):
            if not (short := seen.get(key_of(full.name.split()[-1]))) or may_cut(full, short):
                seen[full.key] = full
        return {key: Named(total.name, total.kind) for key, total in seen.items()}

    finished, curated = [], Curation(entries(view.catalog, "entities"))
    for record, found in zip(records, extract(texts, curated, known, recognised), strict=True):
        if topic := record.get("topic"):
            record = record | {"topic": view.topic_id(topic) or topic}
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
        curation, stories = view.curation("topics"), []
        # Only those in the log: a topic that an agent named in this clone must not pass to what is shared.
        for it in view.ledger.latest(since=view.now.timestamp() - days * DAY, limit=COMPARED):
            if topic := it.get("topic"):
                topic = curated.id if (curated := curation.find(topic)) else topic
                stories.append(
                    Story(it["id"], it.get("text", ""), one_line(_prose(it), 300), [*it.get("entities", ())], topic)
                )
        return stories, curation

    earlier, curation = log.read(workspace, gather)
    new = [Story(it["id"], it["text"], one_line(_prose(it), 300), [*it["entities"]], it.get("topic")) for it in records]
    stories = assign(new, earlier, curation, partial(log.vectors, workspace) if model.installed() else None)
    return [story.topic for story in stories]


def _prose(record: Record) -> str:
    return without_tallies(record.get("summary") or "")
