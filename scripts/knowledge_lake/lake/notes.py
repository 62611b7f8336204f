"""What an agent or a person tells the lake: observations, and the outcomes of drafts."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.lake import log, unshared
from knowledge_lake.lake.intake.distilling import distil
from knowledge_lake.lake.model import Item, Outcome, Record, digest, stamp
from knowledge_lake.lake.performance import latest_outcomes
from knowledge_lake.lake.view import View
from knowledge_lake.store import documents
from knowledge_lake.text import one_line, secrets
from knowledge_lake.workspace.workspace import Workspace

OBSERVED_LIMIT = 100_000
_CARRIED = ("template", "text", "item", "persona", "channel")
_KEPT = 500  # Characters of an observation.


def observe(
    workspace: Workspace, text: str, entities: Sequence[str], topic: str | None, source: str | None, shared: bool
) -> Item:
    workspace.refuse_past()
    if not one_line(text):
        raise KnowledgeError("There is no text to observe.")
    if len(text) > OBSERVED_LIMIT:
        raise KnowledgeError(f"The text is longer than {OBSERVED_LIMIT:,} characters. Observe it in parts.")
    names = [one_line(name) for name in entities]
    if not all(0 < len(name) <= 100 for name in names) or len(names) > 50:
        raise KnowledgeError("Name up to 50 entities, each in 1 to 100 characters.")
    secrets.refuse(text, *names)
    now = workspace.now()
    given = {"source": source and one_line(source), "text": one_line(text, _KEPT), "topic": topic and one_line(topic)}
    record = _drafted({"id": digest("note", now, text, names, given), "at": stamp(now), "kind": "note", **given})
    if len(text) > _KEPT or "\n" in text:
        record["summary"] = text  # So that all of it is searched for names, before it is let go.
    (record,) = distil(workspace, [record], names)
    record.pop("summary", None)
    if not shared:
        with workspace.store.lock():
            unshared.add(workspace, record)
    else:
        log.append(workspace, [record], "Observe 1 item")
    return log.read(workspace, lambda view: view.named([Item.of(record)])[0])


def outcome(workspace: Workspace, status: str, fields: Mapping[str, str | None], shared: bool) -> Outcome:
    workspace.refuse_past()
    now = workspace.now()
    given = {field: value.strip() for field, value in fields.items() if value}
    record = _drafted({"id": "0", "at": stamp(now), "kind": "outcome", "status": status, **given})
    if record["status"] == "rejected" and "reason" not in record:
        raise KnowledgeError("A rejection needs its reason, which is what the hints are made of. Give --reason.")

    with workspace.store.lock():
        record, is_new_post = log.read(workspace, partial(_completed, record))
        if shared:
            (record,) = distil(workspace, [record]) if is_new_post else [record]
            log.append(workspace, [record], f"Record a draft as {record['status']}")
        else:
            unshared.add(workspace, record)
    return Outcome.of(record)


def _completed(given: Record, view: View) -> tuple[Record, bool]:
    """With its id and what the draft's earlier outcomes said; and whether to find its names and topic now."""
    this = Outcome.of(given)
    # Nothing tells two drafts with no id and no text apart, so each one counts even under a stopped clock.
    ids = (digest("outcome", view.now, given, number) for number in count())
    taken = {outcome.id for outcome in view.outcomes}
    record = given | {"id": next(each for each in ids if this.draft or this.text or each not in taken)}
    earlier = latest_outcomes(each for each in view.outcomes if each.key == this.key)
    for last in earlier:
        record |= {field: value for field in _CARRIED if field not in record and (value := getattr(last, field))}
    if "template" not in record:
        raise KnowledgeError("Name the template that the draft was written to, with --template.")
    # An item that is named now must exist. One that was carried over may have been purged since.
    topic = view.item(record["item"]).topic if this.item or record.get("item") in view.ledger else None
    was_published = any(last.status == "published" for last in earlier)
    if this.status == "published" and not was_published and "text" in record:
        return record | {"topic": topic}, True
    return record, False


def _drafted(fields: Mapping[str, object]) -> Record:
    given = {field: value for field, value in fields.items() if value}
    try:
        (record,) = documents.drafted("log", {"records": [given]})["records"]
    except Invalid as error:
        raise Invalid(it._replace(cause=it.cause.removeprefix("records[1].")) for it in error.problems) from None
    return dict(record)
