"""The commands that change the lake's reviewed files: sources, preferences, personas and curated names."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.plumbing import Text, command, knowledge, name_bad_files, show, text_argument, warn
from knowledge_lake.cli.write import awaiting_review
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.lake.model import Current
    from knowledge_lake.store.lake_identity import Identity

_topic = click.option(
    "--topic", "current", flag_value="topics", default="entities", help="It is a topic, not an entity."
)


@command()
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


@command()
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


@command()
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


@command()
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


@command()
@click.argument("topic")
@click.argument("name")
def rename(topic: str, name: str) -> None:
    """Give a topic a name that it keeps, and that draws no items to it.

    \b
    Example:
      knowledge lake rename "Deals, Black Friday" "Holiday sales"
    """
    _done(knowledge().lake.rename(topic, name), f"Renamed {topic} to {name}.")


@command()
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


def _done(result: Any, said: str) -> None:
    show(result, awaiting_review(result.proposal) if result.proposal else one_line(said))


def _described(found: "Identity") -> Iterator[str]:
    yield f"{found.persona} as of {found.as_of}"
    for name, value in (found.carried() | ({"note": found.note} if found.note else {})).items():
        yield one_line(f"{name}: {value if isinstance(value, str) else '; '.join(value)}")
