"""Commands that move facts in and out."""

from pathlib import Path
from typing import Any

import click

from knowledge_lake.cli.plumbing import command, knowledge, option, show
from knowledge_lake.cli.read import filters, name_bad_files
from knowledge_lake.files import write_atomically
from knowledge_lake.text import counted


@command("import")
@click.argument("source", metavar="PATH", type=click.Path(path_type=Path))
@click.option("--topic", help="The topic for records that name none.")
@click.option("--reviewed/--propose", default=None, help="Commit all of it, or propose all of it, whatever its format.")
def import_(source: Path, **choices: Any) -> None:
    """Bring in facts from a file or folder, all or none.

    Facts in JSON Lines, YAML, or Markdown with frontmatter become one commit. CSV, bullet lists and other tools'
    memories become one proposal. A second import adds nothing.

    \b
    Examples:
      knowledge import facts.jsonl
      knowledge import CLAUDE.md
    """
    done = knowledge().transfer.import_(source, **choices)
    lines = []
    if done.added or not done.proposed:
        lines.append(f"Added {counted(len(done.added), 'fact')}.")
    if done.proposed:
        lines.append(f"Proposed {counted(len(done.proposed), 'fact')}: {', '.join(done.proposals)}")
    if done.skipped:
        lines.append(f"Skipped {done.skipped:,} already there, pending or rejected.")
    show(done, lines + [f"Passed over {count:,}: {why}." for why, count in done.passed_over.items()])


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
    from knowledge_lake.facts.exports import as_json_lines, write_markdown

    if form == "markdown" and not out:
        raise click.UsageError("Markdown is a file for each fact, so name a folder with --out.")
    facts = knowledge().transfer.export(**wanted)
    if out and form == "markdown":
        write_markdown(facts, out)
    elif out:
        write_atomically(out, as_json_lines(facts).encode())
    if option("json"):
        show([fact.fields() for fact in facts])
    else:
        show(None, f"Wrote {counted(len(facts), 'fact')} to {out}." if out else as_json_lines(facts))
    name_bad_files()
