"""Commands that keep a store true."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from knowledge_lake.cli.plumbing import command, knowledge, show, warn
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.checks.run import Swept

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what is found, and write nothing.")
_UNKNOWN_LIMIT = 20


@command()
@dry_run_option
@click.option("--check", is_flag=True, help="For CI: test the work tree offline, and exit 1 if a fact is refuted.")
@click.option("--new", is_flag=True, help="With --check: pass over facts that were already refuted on the main branch.")
@click.option("--drift", is_flag=True, help="Only list the facts that have drifted, and write nothing.")
def sweep(dry_run: bool, check: bool, new: bool, drift: bool) -> None:
    """Compare the facts with the code, and run their checks.

    A fact has drifted when something that it names is gone, or lines that it cites have changed. Where git shows a
    rename, the mended fact is proposed. A folder that moved is listed once, and its facts' new paths are proposed.

    Facts that hold are recorded as verified in one commit. Those that are refuted or expired go into one proposal.
    What cannot be reached is unknown, and stays as it is.

    \b
    Examples:
      knowledge sweep
      knowledge sweep --check
    """
    if check and drift:
        raise click.UsageError("Give --check or --drift. `knowledge report` shows the drift of a branch.")
    if new and not check:
        raise click.UsageError("--new goes with --check.")
    upkeep = knowledge().upkeep
    swept = upkeep.check(new=new) if check else upkeep.drift() if drift else upkeep.sweep(dry_run=dry_run)
    lines = [] if check else [*_drifted_lines(swept)]
    lines += [] if drift else _swept_lines(swept, wrote=not (check or dry_run))
    show(swept, map(one_line, lines))
    for note in swept.notes:
        warn(note)
    if check and swept.refuted:
        warn(
            "Undo the change, or edit each refuted fact's file along with it: mend its body and check, or set "
            "invalidated_at and invalidation_reason. (`knowledge invalidate` changes the main branch, not yours.)"
        )
        click.get_current_context().exit(1)


def _drifted_lines(swept: "Swept") -> Iterator[str]:
    yield from (f"drifted: [{each.id}] {each.reason} ({each.evidence})" for each in swept.drifted)
    if swept.drifted:
        yield f"{counted(len(swept.drifted), 'fact')} drifted. Look at each, then `verify`, `edit` or `invalidate` it."
    else:
        yield "No fact has drifted."
    yield from map(str, swept.moved)
    if swept.mend:
        yield f"Proposed to mend {counted(len(swept.mended), 'fact')}. To accept: knowledge approve {swept.mend}"


def _swept_lines(swept: "Swept", wrote: bool) -> Iterator[str]:
    for each in (*swept.refuted, *swept.expired, *swept.unknown[:_UNKNOWN_LIMIT]):
        yield f"{each.state}: [{each.id}] {each.reason}" + (f" ({each.evidence})" if each.evidence else "")
    if len(swept.unknown) > _UNKNOWN_LIMIT:
        yield f"--json lists {len(swept.unknown) - _UNKNOWN_LIMIT:,} more that are unknown."
    if swept.holding or swept.refuted or swept.unknown:
        counts = f"{len(swept.refuted):,} refuted, {len(swept.expired):,} expired, {len(swept.unknown):,} unknown"
        yield f"{counted(len(swept.holding), 'fact')} held; {counts}."
    else:
        yield f"No served fact has a check{f'; {len(swept.expired):,} expired' if swept.expired else ''}."
    if swept.commit:
        yield f"Recorded {counted(len(swept.recorded), 'verification')} in {swept.commit[:10]}."
    if swept.proposal:
        yield f"Proposed {swept.proposal}: {swept.where}"
    if wrote and (old := len(swept.refuted) + len(swept.expired) - len(swept.proposed)):
        yield f"Not proposed again, as pending or rejected: {counted(old, 'fact')}."


@command()
@click.argument("repo", default=".")
@click.option("--each", is_flag=True, help="Make a proposal of each fact, instead of one of them all.")
@dry_run_option
def gather(repo: str, each: bool, dry_run: bool) -> None:
    """Propose facts that a repository states about itself.

    REPO is a name under checks.repos, a folder or a git URL. Its CODEOWNERS, manifests, CI files and decision
    records are read, and nothing in it is run.

    \b
    Example:
      knowledge gather ../billing --dry-run
    """
    gathered = knowledge().upkeep.gather(repo, each=each, dry_run=dry_run)
    lines = [fact.line() for fact in gathered.facts]
    lines += [f"{counted(len(gathered.facts), 'new fact')} from {gathered.repo}; {gathered.known:,} already known."]
    lines += [f"Proposed {proposal.id}: {proposal.where}" for proposal in gathered.proposals]
    show(gathered, map(one_line, lines))
    for note in gathered.notes:
        warn(note)


@command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if CODEOWNERS is out of step.")
def owners(check: bool) -> None:
    """Write the topics' owners into CODEOWNERS.

    It reads `owners` in the work tree's knowledge.yaml and keeps one marked block. Commit both files together.
    """
    found = knowledge().upkeep.owners(dry_run=check)
    lines = [f"Wrote {found.file} for {found.forge}. Commit it with knowledge.yaml."] if found.written else []
    lines += [one_line(str(problem)) for problem in found.problems]
    nobody = "No topic has owners. Name them in knowledge.yaml, such as: owners: {billing: '@acme/payments'}"
    show(found, lines or [f"{found.file} is up to date." if found.paths else nobody])
    if found.note:
        warn(found.note)
    click.get_current_context().exit(bool(found.problems))
