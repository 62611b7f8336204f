"""Commands for real-time events."""

import json
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.plumbing import Group, knowledge, named_store, option, options, show, text_argument, warn
from knowledge_lake.cli.read import limit
from knowledge_lake.errors import NotFound, Problem
from knowledge_lake.text import counted

if TYPE_CHECKING:
    from knowledge_lake.events import Events
    from knowledge_lake.knowledge import Knowledge

journal_option = click.option("--journal", metavar="FILE|URL", help="This journal: a file, or a postgresql:// URL.")
capacity_option = click.option("--max-events", type=click.IntRange(1), help="Keep at most this many events.")
_filters = options(
    click.option(
        "--type",
        "types",
        multiple=True,
        callback=lambda context, parameter, types: types or None,
        help="Only this type; `github` covers `github.push`. Repeatable.",
    ),
    click.option("--since", metavar="WHEN", help="Only from then on: an age such as 15m, or a time."),
    click.option("--until", metavar="WHEN", help="Only up to then."),
    journal_option,
)


def opened(journal: str | None, max_events: int | None = None) -> tuple["Events", "Knowledge | None"]:
    """The journal that this run is about, and the store if there is one."""
    from knowledge_lake.events.opening import open_events

    try:
        store = knowledge()
    except NotFound:  # Events need no store, so that is an error only if one was named.
        if named_store() or option("at") or os.environ.get("KNOWLEDGE_STORE"):
            raise
        store = None
    found = open_events(store.workspace if store else None, journal, max_events=max_events)
    return click.get_current_context().with_resource(found), store


@click.group(cls=Group)
def events() -> None:
    """Record and ask about what is happening now.

    Events stay outside version control: in the store's own journal, or in yours when there is no store.

    \b
    Examples:
      knowledge events ingest slack '{"from": "on-call", "text": "staging is down"}'
      knowledge events query "what needs attention?"
    """


@events.command()
@click.argument("type", required=False)
@click.argument("data", required=False)
@click.option("--relevance", type=float, default=1.0, show_default=True, help="How much it matters.")
@click.option("--key", help="What it is about. Of events with one key, the latest stands.")
@click.option("--state", help="open or resolved.")
@click.option("--severity", help="info, warning, error or critical.")
@capacity_option
@journal_option
def ingest(type: str | None, data: str | None, max_events: int | None, journal: str | None, **shared: Any) -> None:
    """Store an event, or many from standard input.

    DATA is a JSON object or a text; with - each line of standard input is one. With no arguments, standard input is
    JSON Lines of whole events: "type", and any of "data", "relevance", "at", "key", "state" and "severity".

    \b
    Examples:
      knowledge events ingest ci '{"failed": 3}'
      knowledge events ingest alert "disk is full" --key db-disk --state open --severity critical
      tail -f app.log | knowledge events ingest log -
      knowledge events ingest < events.jsonl
    """
    if type is None and sys.stdin.isatty():
        raise click.UsageError("Give a TYPE and its DATA, or pipe in JSON Lines.")
    found, _ = opened(journal, max_events)
    if type is None or type == "-":
        _ingest_piped(found, **shared)
    elif data == "-":
        _ingest_piped(found, type=type, **shared)
    else:
        event = found.ingest(type, _data(data), **shared)
        show(event, f"Stored event {event.id}." if event.count == 1 else f"Merged into event {event.id}.")


def _data(text: str | None) -> Any:
    if not (text and text.lstrip().startswith("{")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        mend = """Put it in single quotes, like '{"failed": 3}'."""
        raise click.BadParameter(f"it starts with {{ but is not JSON ({error}). {mend}", param_hint="DATA") from None


def _ingest_piped(found: "Events", **shared: Any) -> None:
    from knowledge_lake.events.streams import ingest_stream

    stored = refused = 0
    for outcome in ingest_stream(found, sys.stdin.buffer, "stdin", **shared):  # type: ignore[arg-type]
        if isinstance(outcome, Problem):
            refused += 1
            warn(str(outcome))
        else:
            stored += outcome
    said = f"Stored {counted(stored, 'event')}" + (f" and refused {refused:,}." if refused else ".")
    show({"stored": stored, "refused": refused}, said)
    click.get_current_context().exit(1 if refused else 0)


@events.command()
@text_argument
@limit(5, most=1000)
@_filters
def query(text: str, journal: str | None, **wanted: Any) -> None:
    """Print the events that bear on a question, ready for a prompt.

    \b
    Example:
      knowledge events query "failing tests in the last hour"
    """
    context = opened(journal)[0].query(text, **wanted)
    show(context.as_json(), context.summary)


@events.command()
@limit(20)
@click.option("--all", "every", is_flag=True, help="All of them, however many.")
@_filters
def recent(limit: int, every: bool, journal: str | None, **wanted: Any) -> None:
    """List the latest events, latest first."""
    found, _ = opened(journal)
    listed, now = found.recent(None if every else limit, **wanted), found.clock()
    show(listed, (event.line(now) for event in listed), empty="No events.")


@events.command()
@_filters
def count(journal: str | None, **wanted: Any) -> None:
    """Print how many events are stored."""
    total = opened(journal)[0].count(**wanted)
    show({"count": total}, str(total))


@events.command()
@_filters
def clear(journal: str | None, **wanted: Any) -> None:
    """Delete events: all of them, unless a filter is given."""
    deleted = opened(journal)[0].clear(**wanted)
    show({"deleted": deleted}, f"Deleted {counted(deleted, 'event')}.")
