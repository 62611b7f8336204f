"""The lake's files: what their schemas cannot say of them."""

from datetime import datetime

from knowledge_lake.errors import Invalid
from knowledge_lake.lake.model import Record
from knowledge_lake.store import documents
from knowledge_lake.store.identity import Identity


def read_log(path: str, data: bytes) -> list[Record]:
    """Raises Invalid."""
    document = documents.read("log", path, data)
    records: list[Record] = document.data["records"]
    for at, record in enumerate(records):
        for field in record.keys() & {"at", "published"}:
            try:
                datetime.fromisoformat(record[field])
            except ValueError:
                cause = f"{record[field]} is not a time in the calendar"
                raise Invalid([document.problem(("records", at, field), cause, "Correct it.")]) from None
    return records


def check_lake_file(kind: str, path: str, data: bytes) -> None:
    """Raises Invalid unless this is a good file of its kind."""
    if kind == "log":
        read_log(path, data)
    elif kind == "identity":
        Identity.of(documents.read(kind, path, data).data, path)
    else:
        documents.read(kind, path, data)
