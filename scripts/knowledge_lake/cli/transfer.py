"""Commands that move facts in and out."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.plumbing import command, knowledge, name_bad_files, option, show
from knowledge_lake.cli.read import filters
from knowledge_lake.facts.model import Fact
from knowledge_lake.files import write_atomically
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.transfer.importing import Imported


@command("import")
@click.argument("source", metavar="PATH", type=click.Path(path_type=Path))
@click.option("--topic", help="The topic for records that name none.")
@click.option("--reviewed/--propose", default=None, help="Commit all of it, or propose all of it, whatever its format.")
@click.option("--dry-run", is_flag=True, help="Show each fact, and what would be passed over, and write nothing.")
def import_(source: Path, **choices: Any) -> None:
    """Bring in a repository's instruction files, or facts from a file or folder.

    AGENTS.md, CLAUDE.md, rule files, CSV and other tools' memories become one proposal. Facts in JSON Lines, YAML, or
    Markdown with frontmatter become one commit. Importing again proposes only what has changed.

    \b
    Examples:
      knowledge import . --dry-run
      knowledge import .
      knowledge import facts.jsonl
    """
    done = knowledge().transfer.import_(source, **choices)
    show(done, chain(_listing(done.facts), _summary(done, choices["dry_run"]), _passed_over(done), done.notes))


def _listing(facts: Sequence[Fact]) -> Iterator[str]:
    for (source, paths), group in groupby(facts, lambda fact: (fact.source, fact.paths)):
        yield one_line(f"{source or 'No source'}" + (f" (in {', '.join(paths)})" if paths else ""))
        for fact in group:
            notes = [fact.topic, "pinned"] if fact.pinned else [fact.topic]
            notes += [f"supersedes {old}" for old in fact.supersedes]
            yield "  " + one_line(f"{'-' if fact.invalidated_at else '+'} [{fact.id}] {fact.body} ({'; '.join(notes)})")


def _summary(done: "Imported", dry_run: bool) -> Iterator[str]:
    if done.added or not (done.proposed or done.proposals or done.retired):
        yield f"{'Would add' if dry_run else 'Added'} {counted(len(done.added), 'fact')}."
    if done.proposed or done.proposals:
        links = [where for where in done.proposals if "://" in where or not done.notes]  # A note names its proposal.
        where = f": {', '.join(links)}" if links else "."
        yield f"{'Would propose' if dry_run else 'Proposed'} {counted(len(done.proposed), 'fact')}{where}"
    for label, ids in (("Pinned", done.pinned), ("Superseded", done.superseded), ("Retired", done.retired)):
        if ids:
            yield f"{label}{' once approved' if done.proposals else ''}: {', '.join(ids)}"
    if done.skipped:
        yield f"Skipped {done.skipped:,} already there, said twice, pending, rejected or left out."
    if done.outdated:
        yield "These name code that is gone, and count as drifted, so mend them or leave them out:"
        yield from ("  " + one_line(f"[{fact_id}] `{name}`") for fact_id, name in done.outdated)


def _passed_over(done: "Imported") -> Iterator[str]:
    for why, count in done.passed_over.items():
        yield one_line(f"Passed over {count:,}: {why}.")
        for path, group in groupby((each for each in done.passed if each.why == why), lambda each: each.path):
            lines = ", ".join(str(each.line) for each in group if each.line)
            yield "  " + one_line(f"{path}:{lines}" if lines else path)


@command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "markdown"]),
    default="jsonl",
    show_default=True,
    help="What to write.",
)
@click.option("--out", type=click.Path(path_type=Path), help="A file for JSON Lines, or a folder for Markdown.")
@filters
def export(form: str, out: Path | None, **wanted: Any) -> None:
    """Write out facts of every status, as `import` reads them.

    \b
    Examples:
      knowledge export > facts.jsonl
      knowledge export --format markdown --out notes
    """
    from knowledge_lake.facts.exports import as_json_lines, exported, write_markdown

    if form == "markdown" and not out:
        raise click.UsageError("Markdown is a file for each fact, so name a folder with --out.")
    facts = exported(knowledge().workspace, **wanted)
    if out and form == "markdown":
        write_markdown(facts, out)
    elif out:
        write_atomically(out, as_json_lines(facts).encode())
    if option("json"):
        show([fact.fields() for fact in facts])
    else:
        show(None, f"Wrote {counted(len(facts), 'fact')} to {out}." if out else as_json_lines(facts))
    name_bad_files()
