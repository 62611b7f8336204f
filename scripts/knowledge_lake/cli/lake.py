"""`knowledge lake`, and its commands that add to the log."""

from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.lake_curate import follow, identity, ignore, merge, prefer, rename
from knowledge_lake.cli.lake_show import show_
from knowledge_lake.cli.plumbing import Group, Text, knowledge, show, table, text_argument, warn
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.lake.intake.pull import SourceReport


@click.group(cls=Group, commands=[follow, identity, ignore, merge, prefer, rename, show_])
def lake() -> None:
    """What has momentum, what works, and what may never be said."""


@lake.command()
@click.argument("sources", nargs=-1)
def pull(sources: tuple[str, ...]) -> None:
    """Read feeds, trends and weather into the lake.

    SOURCES are URLs, files, or names in lake/sources.yaml; by default, all that it lists. A source that fails stops
    no other, and the exit status is 1 only if all of them fail.

    \b
    Examples:
      knowledge lake pull
      knowledge lake pull https://blog.example.com/feed.xml
    """
    pulled = knowledge().lake.pull(*sources)
    read = [report for report in pulled.sources if not report.error]
    lines = [
        *table((report.source, _progress(report)) for report in read),
        f"Logged {counted(pulled.new, 'new item')}.",
    ]
    show(pulled, lines if pulled.sources else "There are no sources. Add one with `knowledge lake follow URL`.")
    for report in pulled.sources:
        for note in report.notes:
            warn(f"{report.source}: {note}.")
        if report.error:
            warn(f"Could not read {report.source}: {report.error.rstrip('.')}.")
    if pulled.sources and not read:
        click.get_current_context().exit(1)


@lake.command()
@text_argument
@click.option("--entity", "entities", metavar="NAME", multiple=True, help="Count this name too; may be repeated.")
@click.option("--topic", help="Its topic, instead of the nearest one.")
@click.option("--source", help="Where it came from.")
def observe(text: str, **fields: Any) -> None:
    """Let any text flow into the lake.

    \b
    Example:
      knowledge lake observe "Customers keep asking about passkeys" --entity passkeys
    """
    shared, where = _sharing()
    item = knowledge().lake.observe(text, shared=shared, **fields)
    names = ", ".join(item.entities) or "none"
    show(item, one_line(f"Observed {item.id}{where}. Topic: {item.topic or 'none'}. Entities: {names}."))


@lake.command()
def decay() -> None:
    """Commit a snapshot that says what rose, fell and was archived."""
    decayed = knowledge().lake.decay()
    show(decayed, decayed.message)


@lake.command()
@click.argument("status", type=click.Choice(["generated", "approved", "rejected", "published"], case_sensitive=False))
@click.option("--template", help="The kind of post; approval rates are kept for each.")
@click.option("--text", type=Text(), help="The draft, so that it is not repeated.")
@click.option("--reason", help="Why it was rejected.")
@click.option("--draft", metavar="ID", help="Any id; later outcomes with it need not repeat the other options.")
@click.option("--item", metavar="ID", help="The lake's item that it is about.")
@click.option("--persona", help="Who wrote it.")
@click.option("--channel", help="Where it is meant for.")
@click.option("--url", help="Where it was published.")
def outcome(status: Any, **fields: Any) -> None:
    """Record what became of a draft.

    \b
    Examples:
      knowledge lake outcome rejected --template launch --reason "too salesy"
      knowledge lake outcome published --template tip --text "Label your cables."
    """
    shared, where = _sharing()
    recorded = knowledge().lake.outcome(status, shared=shared, **fields)
    show(recorded, f"Recorded a draft of {recorded.template} as {recorded.status}{where}.")


def _progress(report: "SourceReport") -> str:
    more = f"; {report.left_out:,} more are past the limit" if report.left_out else ""
    return f"{report.new:,} new of {report.items:,}{more}" if report.status == "ok" else report.status


def _sharing() -> tuple[bool, str]:
    """Whether what this shell reports goes to the team, and the words that say so if it does not."""
    from knowledge_lake.review.agent_shell import agent_variable

    return (False, ", in this clone only, since this is an agent's shell") if agent_variable() else (True, "")
