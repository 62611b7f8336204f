"""The command that tries Knowledge Lake on a repository that has no store."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import click

from knowledge_lake.cli.plumbing import command, show, warn
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.transfer.audit import Audit

_LARGEST = 5


@command()
@click.argument("folder", default=".")
def audit(folder: str) -> None:
    """Find what is outdated in a repository's instruction files.

    It prints the lines of AGENTS.md, CLAUDE.md and rule files that name code which is gone, those that contradict
    each other, and the tokens that they cost. It needs no store, and writes nothing.

    \b
    Example:
      knowledge audit ../billing
    """
    from knowledge_lake.transfer import audit

    found = audit.audit(folder)
    none = "There is no instruction file here, such as AGENTS.md, CLAUDE.md or a rule file."
    show(found, [*(_lines(found) if found.files else [none]), *_unread(found)])
    for note in found.notes:
        warn(note)


def _lines(found: "Audit") -> Iterator[str]:
    yield f"Lines that name code which is gone: {len({gone[:2] for gone in found.gone}):,}"
    by_name = defaultdict(list)
    for gone in found.gone:
        by_name[gone.file, gone.name].append(gone)
    for gone, *others in by_name.values():
        also = f"; also at {', '.join(str(each.line) for each in others)}" if others else ""
        fate = f"is now `{gone.renamed}`," if gone.renamed else "is gone"
        yield (
            "  "
            + one_line(f"{gone.file}:{gone.line}: `{gone.name}` {fate} since {gone.commit[:10]} ({gone.date})")
            + also
        )
    yield f"Contradictions: {len(found.contradictions):,}"
    for pair in found.contradictions:
        for start, said in zip(("  ", "    against "), pair, strict=True):
            yield start + one_line(f"{said.file}:{said.line}: {said.text}", 300)
    total = sum(cost.tokens for cost in found.files)
    always = sum(cost.tokens for cost in found.files if cost.always)
    files = counted(len(found.files), "file")
    yield f"Tokens: about {total:,} in {files}, of which {always:,} load in every conversation"
    for cost in found.files[:_LARGEST]:
        yield f"  {cost.tokens:>7,}  {one_line(cost.file)}{' (always)' if cost.always else ''}"


def _unread(found: "Audit") -> Iterator[str]:
    for why, own in groupby(sorted(found.passed), lambda each: each.why.partition(" of ")[0]):
        first, *others = own
        more = f" and {len(others):,} more" if others else ""
        yield one_line(f"Not read: {first.path}{more} ({why if others else first.why}).")
