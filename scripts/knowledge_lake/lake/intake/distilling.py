"""Turning text into records of the log: its entities and its topic."""

import unicodedata
from collections.abc import Collection, Sequence

from knowledge_lake.lake import log
from knowledge_lake.lake.curation import Curation, key_of
from knowledge_lake.lake.lists import entries, refuse_unreadable
from knowledge_lake.lake.model import Record, prose_of
from knowledge_lake.lake.names.finding import Named, extract, with_given
from knowledge_lake.lake.names.recogniser import Recognised, recognise
from knowledge_lake.lake.names.surnames import may_cut
from knowledge_lake.lake.view import View
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace


def distil(workspace: Workspace, records: Sequence[Record], named: Sequence[str] = ()) -> list[Record]:
    """`records` with entities, among them those `named`, and with a topic where they have none.

    All of a `summary` is read, though only its start is kept.
    """
    records = [record | _composed(record) for record in records]
    texts = [f"{record['text']}\n{prose_of(record)}" for record in records]
    # An outcome is written under the store's lock, which must not wait for a model to load.
    recognised = None if records[0]["kind"] == "outcome" else recognise(texts)
    records = log.read(workspace, lambda view: _with_entities(view, records, texts, recognised, named))
    if not all(record.get("topic") for record in records):
        from knowledge_lake.lake.topics.grouping import with_topics

        records = with_topics(workspace, records)
    length = workspace.settings["lake"]["summary_length"]
    for record in records:
        record["summary"] = length and one_line(prose_of(record), length)
        record["entities"] = record.pop("entities")  # Last in the file, as it takes several lines.
    return [{field: value for field, value in record.items() if value} for record in records]


def _composed(record: Record) -> Record:
    """An accented letter may be saved as one character or as two."""
    return {field: unicodedata.normalize("NFC", record[field]) for field in ("text", "summary") if field in record}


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
