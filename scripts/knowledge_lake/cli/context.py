"""Commands that give an agent its context."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.completion import completing
from knowledge_lake.cli.plumbing import Text, command, knowledge, name_bad_files, show, table, text_argument, warn
from knowledge_lake.cli.read import path_option, scope_filters
from knowledge_lake.text import counted

if TYPE_CHECKING:
    from knowledge_lake.bundles.model import Bundle

_PASSED_OVER = 10  # How many that only ranked too low --explain prints for each list; --json has them all.
_FILE = click.Path(dir_okay=False, path_type=Path)


@command()
@click.argument("name", default="session", shell_complete=completing(lambda store: store.bundle_names()))
@click.option("--query", "-q", type=Text(), help="The task at hand; facts that bear on it are included.")
@click.option(
    "--budget", metavar="TOKENS", type=click.IntRange(1), help="The most it may take, instead of the store's setting."
)
@click.option("--persona", help="Also apply this persona's preferences.")
@click.option("--channel", help="Also apply this channel's preferences.")
@click.option("--template", help="The kind of post to write; its hint is included.")
@click.option("--item", metavar="ID", help="The lake's item to write about.")
@scope_filters
@path_option
@click.option("--explain", is_flag=True, help="Say why each item is in or out, instead of printing the bundle.")
@click.option("--out", type=_FILE, help="Write it to this file.")
@click.option("--into", type=_FILE, help="Keep it in a marked block of this file.")
@click.option("--all", "every", is_flag=True, help="Write every bundle to build/bundles/ in the store.")
def bundle(name: str, out: Path | None, into: Path | None, every: bool, **wanted: Any) -> None:
    """Render context for an agent from a template.

    A bundle that is written to a file holds nothing personal, and is the same on every machine.

    \b
    Examples:
      knowledge bundle session --query "add a retry to the charge call"
      knowledge bundle session --into AGENTS.md
      knowledge bundle post --template tip --explain
    """
    if sum(map(bool, (out, into, every, wanted["explain"]))) > 1:
        raise click.UsageError("Give only one of --out, --into, --all and --explain.")
    store = knowledge()
    if every:
        files = {name: store.root / "build" / "bundles" / f"{name}.md" for name in store.bundle_names()}
        written = [store.write_bundle(name, file, **wanted) for name, file in files.items()]
        show(written, (f"Wrote {file}." for file in files.values()))
    elif file := out or into:
        show(store.write_bundle(name, file, as_block=bool(into), **wanted), f"Wrote {name} to {file}.")
    else:
        rendered = store.bundle(name, **wanted)
        show(rendered, _explained(rendered) if wanted["explain"] else rendered.text)
    name_bad_files()


def _explained(rendered: "Bundle") -> Iterator[str]:
    yield f"{rendered.name}: {rendered.tokens:,} tokens, {rendered.left_out:,} left out to fit the budget"
    for variable, group in groupby(rendered.explanation, lambda reason: reason.variable):
        reasons = [*group]
        low = [reason for reason in reasons if reason.why.startswith(("not among", "archived", "its topic"))]
        unsaid = {*low[_PASSED_OVER:]}
        yield f"\n{variable}"
        yield from table(("  in" if it.included else "  out", it.item, it.why) for it in reasons if it not in unsaid)
        if unsaid:
            yield f"  and {len(unsaid):,} more that rank lower; --json lists them"


@command()
@click.argument("readers", nargs=-1, type=click.Choice(["agents", "claude", "copilot", "cursor"], case_sensitive=False))
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file is out of date.")
@click.option("--repo", help="This repository's name in facts' `repo`, if not that of its origin.")
@click.option(
    "--budget", metavar="TOKENS", type=click.IntRange(1), default=6000, show_default=True, help="For each file."
)
def render(readers: tuple[str, ...], **wanted: Any) -> None:
    """Write the facts into instruction files, for agents without hooks.

    The readers, all unless you name some, are agents (a block in each folder's AGENTS.md), claude (.claude/rules),
    copilot (.github/instructions) and cursor (.cursor/rules). Your own text is never changed.

    \b
    Examples:
      knowledge render
      knowledge render agents cursor --check
    """
    done = knowledge().render(*readers, **wanted)
    outdated = sorted(done.written + done.removed) if wanted["check"] else []
    if outdated:
        lines = [*(f"{path} is out of date." for path in outdated), "Run this without --check, and commit the files."]
    else:
        lines = [*(f"Wrote {path}." for path in done.written), *(f"Removed {path}." for path in done.removed)]
    show(done, lines or "The instruction files are up to date.")
    for path, count in done.left_out.items():
        warn(f"{counted(count, 'fact')} did not fit {path}. Give them paths, or raise --budget.")
    if done.elsewhere:
        warn(f"Left out {counted(done.elsewhere, 'fact')} about other repositories. --repo names this one.")
    name_bad_files()
    click.get_current_context().exit(bool(outdated))


@command()
@text_argument
@click.option("--persona", help="Also apply this persona's blocks; by default the only persona's.")
@click.option("--channel", help="Also apply this channel's blocks.")
@click.option("--draft", metavar="ID", help="The draft's id, so that it is not taken for a repeat of itself.")
def check(text: str, **context: Any) -> None:
    """Exit 1 if a draft uses a blocked term or repeats a recent post.

    \b
    Examples:
      knowledge check "Unlock synergies with our new cache"
      knowledge check - --channel bluesky < draft.txt
    """
    checked = knowledge().lake.check(text, **context)
    show(checked, [objection.message for objection in checked.objections] or "Nothing is blocked or repeated.")
    click.get_current_context().exit(0 if checked.ok else 1)
