"""`knowledge lake show`: the lake's listings."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.plumbing import command, knowledge, name_bad_files, show, table, warn
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.lake.operations import Lake

_SUBJECT = "score mentions first_seen last_seen archived aliases"
# Each listing: how to get it, given --all and --limit, and the fields that its table shows.
_LISTINGS: dict[str, tuple[Callable[["Lake", bool, int | None], Sequence[Any]], str]] = {
    "entities": (lambda lake, every, _: lake.entities(every=every), f"name kind {_SUBJECT}"),
    "topics": (lambda lake, every, _: lake.topics(every=every), f"name {_SUBJECT}"),
    "preferences": (lambda lake, every, _: lake.preferences(every=every), "id kind text persona channel valid_until"),
    "performance": (
        lambda lake, *_: lake.performance(),
        "template approval_rate drafts approved rejected published hint",
    ),
    "identity": (lambda lake, every, _: lake.personas(every=every), "persona as_of name voice interests note"),
    "items": (
        lambda lake, every, limit: lake.items(limit=limit) if every or limit else lake.items(),
        "id at source topic text",
    ),
    "drafts": (lambda lake, *_: lake.drafts(), "at status template draft text reason"),
    "sources": (lambda lake, *_: lake.sources(), "name url enabled"),
}


@command("show")
@click.argument("listing", type=click.Choice([*_LISTINGS]))
@click.option(
    "--all", "every", is_flag=True, help="Also what is archived, expired, replaced, or past the latest 100 items."
)
@click.option("--limit", type=click.IntRange(1), help="Only the first so many.")
def show_(listing: str, every: bool, limit: int | None) -> None:
    """List one kind of thing that the lake holds.

    \b
    Examples:
      knowledge lake show entities --limit 20
      knowledge lake show identity --all
    """
    lake, (get, fields) = knowledge().lake, _LISTINGS[listing]
    rows = get(lake, every, limit)[:limit]
    columns = []
    for field in fields.split():
        cells = [_cell(getattr(row, field)) for row in rows]
        if any(cells):
            columns.append([field.replace("_", " ").upper(), *cells])
    show(rows, table(zip(*columns, strict=True)), empty=f"Nothing to show under {listing}.")
    name_bad_files()
    for problem in lake.problems()[:3]:
        warn(f"Left out: {problem}")


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, list | tuple):
        value = ", ".join(value)
    return value.isoformat()[:10] if isinstance(value, date) else one_line(str(value), 100)
