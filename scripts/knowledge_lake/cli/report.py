"""The command that reports on a proposal, a branch or the staged changes."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from knowledge_lake.cli.plumbing import command, knowledge, show
from knowledge_lake.cli.review import proposal_ids
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.review.report.findings import Report
    from knowledge_lake.review.report.terminal import Line

_COLOURS = {"Problem": "red", "Refutes": "red", "-": "red", "Duplicates": "blue", "+": "green"}
_COLOURS |= dict.fromkeys(("Conflicts", "May", "Outdates"), "yellow")


@command()
@click.argument("name", metavar="[ID|REV]", required=False, shell_complete=proposal_ids)
@click.option("--staged", is_flag=True, help="Report on the staged code instead, as a pre-commit hook does.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print it as a pull request's body.")
@click.option("--judge", is_flag=True, help="Also ask an inference model; needs the judge extra.")
def report(name: str | None, staged: bool, as_markdown: bool, judge: bool) -> None:
    """Check a proposal, or show the facts that a branch's code touches.

    Without a name it reports on the checked-out branch, or on all that is pending when that is the main branch.
    It exits with 1 if the merged store would not be valid, or if the code fails a fact's check. In GitHub Actions
    it also annotates the lines.

    \b
    Examples:
      knowledge report logs-are-kept-90-days
      knowledge report my-branch --markdown
      knowledge report --staged
    """
    from knowledge_lake.review.report.markdown import code_sections, markdown
    from knowledge_lake.review.report.terminal import code_lines, sections

    proposals = knowledge().proposals
    if staged:
        if name:
            raise click.UsageError("Give a name or --staged, not both.")
        code = proposals.report_staged()
        brief = code if as_markdown else code._replace(applying=())  # At every commit, more would go unread.
        text = "\n\n".join(code_sections(code)) if as_markdown else _text(code_lines(brief))
        show(code, text)
        click.get_current_context().exit(bool(code.refuted))
    reports = proposals.report(name, judge=judge)
    proposals.mark_shown(each.proposal for each in reports)
    text = "\n\n".join(map(markdown, reports) if as_markdown else (_text(sections(each)) for each in reports))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        text = _for_actions(reports, text)
    show(reports, text, empty="Nothing awaits review.")
    click.get_current_context().exit(any(each.problems or (each.code and each.code.refuted) for each in reports))


def _text(sections: "Iterable[list[Line]]") -> str:
    from knowledge_lake.review.report.terminal import DIFF

    def line(label: str, text: str) -> str:
        if label == DIFF:
            return f"  {DIFF} {click.style(text, fg=_COLOURS.get(text[:1]))}"
        return f"{click.style(label.ljust(15), fg=_COLOURS.get(label.split()[0]), bold=True)} {one_line(text)}"

    return "\n\n".join("\n".join(line(*row) for row in section) for section in sections)


def _for_actions(reports: list["Report"], text: str) -> str:
    from knowledge_lake.review.report.markdown import markdown
    from knowledge_lake.review.report.terminal import annotations

    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.writelines(f"{markdown(each)}\n\n" for each in reports[:15])
    token = os.urandom(16).hex()  # The runner obeys nothing that is printed between the two.
    commands = annotations(reports, knowledge().workspace.store.prefix)
    return "\n".join([f"::stop-commands::{token}", text, f"::{token}::", *commands])
