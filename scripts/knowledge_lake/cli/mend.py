"""Commands that change facts in place: one, several, or all of a topic, place or source."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.completion import fact_ids, topic_names
from knowledge_lake.cli.plumbing import Function, Text, command, knowledge, options, show, warn
from knowledge_lake.cli.write import awaiting_review, not_secret_option, path_option
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.text import counted

if TYPE_CHECKING:
    from knowledge_lake.facts.model import Fact


def _choosing(prefix: str = "") -> Callable[[Function], Function]:
    return options(
        click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=fact_ids),
        click.option(f"--{prefix}topic", "in_topic", shell_complete=topic_names, help="The facts of this topic."),
        click.option(f"--{prefix}path", "in_path", help="The facts whose own paths reach this file or folder."),
        click.option("--source", help="The facts that came from this source, or from a part of it."),
        click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing."),
    )


def _chosen(ids: Sequence[str], in_topic: str | None, in_path: str | None, source: str | None) -> list[str]:
    given = [value for value in (in_topic, in_path, source) if value is not None]
    if bool(ids) == bool(given) or not all(map(str.strip, given)):
        raise click.UsageError("Give either ids, or a topic, path or source to select facts by.")
    found = [*ids] or [fact.id for fact in knowledge().facts.select(topic=in_topic, path=in_path, source=source)]
    if not found:
        raise KnowledgeError("No served fact of this store matches, so nothing was changed.")
    return [*dict.fromkeys(found)]


def _done(verb: str, done: str, facts: Sequence["Fact"], asked: Sequence[str], dry_run: bool, one: bool) -> None:
    """With --json, `one` id gives an object and all else a list."""
    if not facts:
        lines = [f"Nothing to {verb}: {asked[0] if len(asked) == 1 else 'each of them'} is up to date."]
    elif dry_run:
        lines = [*(fact.line() for fact in facts), f"Would {verb} {counted(len(facts), 'fact')}. Nothing was written."]
    elif facts[0].proposal:
        lines = [awaiting_review(facts[0].proposal)]
    else:
        lines = [f"{done} {facts[0].id if len(facts) == 1 else counted(len(facts), 'fact')} in {facts[0].origin}."]
    if facts and len(asked) > len(facts):
        lines.append(f"{len(asked) - len(facts):,} more needed no change.")
    show((facts[0] if facts else knowledge().facts.get(asked[0])) if one else facts, lines)


@command()
@_choosing()
def verify(dry_run: bool, **which: Any) -> None:
    """Record that facts still hold today.

    \b
    Examples:
      knowledge verify logs-are-kept-30-days backups-are-hourly
      knowledge verify --topic logs --dry-run
    """
    ids = _chosen(**which)
    facts = knowledge().facts.verify(ids, dry_run=dry_run)
    _done("verify", "Verified", facts, ids, dry_run, len(which["ids"]) == 1)


@command()
@_choosing()
@click.option("--reason", required=True, help="Why they no longer hold.")
def invalidate(reason: str, dry_run: bool, **which: Any) -> None:
    """Stop serving facts; their files and history stay.

    \b
    Examples:
      knowledge invalidate logs-are-kept-30-days --reason "Retention went to 90 days."
      knowledge invalidate --path legacy/ --reason "That code is gone." --dry-run
    """
    ids = _chosen(**which)
    facts = knowledge().facts.invalidate(ids, reason=reason, dry_run=dry_run)
    _done("invalidate", "Invalidated", facts, ids, dry_run, len(which["ids"]) == 1)


@command()
@click.option("--text", type=Text(), help="Its new text, which counts as verified today.")
@click.option("--topic", shell_complete=topic_names, help="Its new topic.")
@path_option
@click.option("--anywhere", is_flag=True, help="Remove its paths.")
@click.option("--pin/--no-pin", "pinned", default=None, help="Whether every conversation gets it from its start.")
@not_secret_option
@_choosing("in-")
def edit(ids: Sequence[str], paths: list[str], anywhere: bool, dry_run: bool, **given: Any) -> None:
    """Mend a fact in place. If the truth changed, supersede it.

    \b
    Examples:
      knowledge edit logs-are-kept-30-days --text "Logs are kept for 30 days."
      knowledge edit --source web/AGENTS.md --path "web/**" --no-pin
    """
    if paths and anywhere:
        raise click.UsageError("Give --path or --anywhere, not both.")
    chosen = _chosen(ids, *map(given.pop, ("in_topic", "in_path", "source")))
    given |= {"paths": [] if anywhere else paths or None, "not_secret": given["not_secret"] or None}
    _done("edit", "Edited", knowledge().facts.edit(chosen, dry_run=dry_run, **given), chosen, dry_run, len(ids) == 1)


@command()
@_choosing()
@click.option("--to", required=True, shell_complete=topic_names, help="The topic to move them to; it may exist.")
def move(to: str, dry_run: bool, **which: Any) -> None:
    """Rename or merge a topic, or move some facts to another.

    A whole topic takes its retired facts and its owners with it.

    \b
    Examples:
      knowledge move --topic logs --to observability
      knowledge move --source web/AGENTS.md --to frontend
    """
    from knowledge_lake.facts.moving import left_to_do

    store, topic = knowledge(), which["in_topic"]
    if topic and not which["ids"] and which["in_path"] is None and which["source"] is None:
        notes = store.workspace.read(lambda catalog: left_to_do(catalog, topic))
        facts = store.facts.move(topic, to=to, dry_run=dry_run)
        _done("move", "Moved", facts, [topic], dry_run, one=False)
        for note in notes if facts else ():
            warn(note)
    else:
        ids = _chosen(**which)
        _done("move", "Moved", store.facts.edit(ids, topic=to, dry_run=dry_run), ids, dry_run, one=False)
