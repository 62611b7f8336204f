"""Commands about the lake."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.lake_show import show_
from knowledge_lake.cli.plumbing import Group, Text, knowledge, name_bad_files, show, table, text_argument, warn
from knowledge_lake.cli.write import awaiting_review
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.lake.intake.pull import SourceReport
    from knowledge_lake.lake.model import Current
    from knowledge_lake.store.lake_identity import Identity

_topic = click.option(
    "--topic", "current", flag_value="topics", default="entities", help="It is a topic, not an entity."
)


@click.group(cls=Group)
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
@click.argument("urls", nargs=-1, required=True)
@click.option("--name", help="What to call it; the feed's title if left out.")
def follow(urls: tuple[str, ...], name: str | None) -> None:
    """Add feeds, trends or weather, or all that an OPML file lists.

    \b
    Example:
      knowledge lake follow "https://trends.google.com/trending/rss?geo=US" --name trends
    """
    written = knowledge().lake.follow(*urls, name=name)
    _done(written, f"Following {name or ', '.join(urls)}." if written.commit else "That is followed already.")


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
@click.argument("kind", type=click.Choice(["boost", "block", "style"]))
@text_argument
@click.option("--weight", type=float, help="What a boost multiplies a score by; 2 if left out.")
@click.option("--persona", help="Apply it to this persona only.")
@click.option("--channel", help="Apply it on this channel only.")
@click.option("--valid-until", metavar="DATE", help="The last day that it applies.")
@click.option("--reason", help="Why it exists; agents are not shown this.")
def prefer(kind: str, text: str, **fields: Any) -> None:
    """Boost a subject, block a term, or add a note on style.

    \b
    Examples:
      knowledge lake prefer block "synergy"
      knowledge lake prefer style "Short sentences, no emoji."
    """
    lake = knowledge().lake
    added = lake.prefer(kind, text, **fields)
    _done(added, f"Added {added.id}.")
    known = [each.persona for each in lake.personas()]
    if added.persona and known and added.persona not in known:
        warn(f"It applies only to {added.persona}, which has no identity. Those that have one: {', '.join(known)}.")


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


@lake.command()
@click.argument("persona", required=False)
@click.option("--on", "--as-of", "on", metavar="DATE", help="The day to read or write it as of; today if left out.")
@click.option("--name", help="What it calls itself.")
@click.option("--bio", type=Text(), help="Who it is.")
@click.option("--voice", type=Text(), help="How it writes.")
@click.option("--value", "values", multiple=True, help="What it stands for; may be repeated.")
@click.option("--interest", "interests", multiple=True, help="A subject that ranks higher; may be repeated.")
@click.option("--example", "examples", multiple=True, help="A post in its voice; may be repeated.")
@click.option("--note", help="Why it changed; agents are not shown this.")
def identity(persona: str | None, on: str | None, **fields: Any) -> None:
    """Show a persona or, given any field, commit a new snapshot of it.

    \b
    Examples:
      knowledge lake identity guide --voice "Plain and curious." --interest storage
      knowledge lake identity guide --on 2026-03-01
    """
    lake = knowledge().lake
    if changes := {name: value for name, value in fields.items() if value}:
        made = lake.set_identity(persona or lake.identity().persona, on=on, **changes)
        _done(made, f"{made.persona} as of {made.as_of} is in {made.path}.")
    else:
        found = lake.identity(persona, on=on)
        show(found, _described(found))
        name_bad_files()


@lake.command()
@click.argument("name")
@click.argument("aliases", nargs=-1)
@click.option("--kind", type=click.Choice(["person", "tool", "organisation", "concept", "other"]), help="What it is.")
@_topic
def merge(name: str, aliases: tuple[str, ...], kind: str | None, current: "Current") -> None:
    """Curate a name, and count its aliases' mentions as its own.

    \b
    Example:
      knowledge lake merge PostgreSQL Postgres psql --kind tool
    """
    written = knowledge().lake.merge(name, *aliases, kind=kind, current=current)
    _done(written, f"Merged {', '.join(aliases)} into {name}." if aliases else f"Curated {name}.")


@lake.command()
@click.argument("topic")
@click.argument("name")
def rename(topic: str, name: str) -> None:
    """Give a topic a name that it keeps, and that draws no items to it.

    \b
    Example:
      knowledge lake rename "Deals, Black Friday" "Holiday sales"
    """
    _done(knowledge().lake.rename(topic, name), f"Renamed {topic} to {name}.")


@lake.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Stop ignoring it.")
@_topic
def ignore(name: str, undo: bool, current: "Current") -> None:
    """Leave an entity or topic out of every listing and bundle.

    \b
    Example:
      knowledge lake ignore "Sponsored Post"
    """
    written = knowledge().lake.ignore(name, undo=undo, current=current)
    _done(written, f"{name} is {'no longer ' if undo else ''}ignored.")


lake.add_command(show_)


def _done(result: Any, said: str) -> None:
    show(result, awaiting_review(result.proposal) if result.proposal else one_line(said))


def _progress(report: "SourceReport") -> str:
    more = f"; {report.left_out:,} more are past the limit" if report.left_out else ""
    return f"{report.new:,} new of {report.items:,}{more}" if report.status == "ok" else report.status


def _described(found: "Identity") -> Iterator[str]:
    yield f"{found.persona} as of {found.as_of}"
    for name, value in (found.carried() | ({"note": found.note} if found.note else {})).items():
        yield one_line(f"{name}: {value if isinstance(value, str) else '; '.join(value)}")


def _sharing() -> tuple[bool, str]:
    """Whether what this shell reports goes to the team, and the words that say so if it does not."""
    from knowledge_lake.review.agent_shell import agent_variable

    return (False, ", in this clone only, since this is an agent's shell") if agent_variable() else (True, "")
