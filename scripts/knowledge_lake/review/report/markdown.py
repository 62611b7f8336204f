"""A report as the body of a pull request, or as the summary of its check."""

from collections.abc import Iterator

from knowledge_lake.review.markup import block, code, defused
from knowledge_lake.review.report.findings import ADVICE, LISTED, MOVE_ADVICE, CodeReport, Finding, Report
from knowledge_lake.store.layout import kind_of
from knowledge_lake.text import counted, one_line

_BODY_LIMIT = 60_000  # In bytes; GitHub takes 65,536 characters.
_SIGNS = {"conflict": "⚠️ ", "duplicate": "♻️ ", "Refutes": "❌ ", "Outdates": "⚠️ "}


def pull_request(report: Report) -> tuple[str, str]:
    """Its title and body."""
    proposal, title = report.proposal, report.proposal.title
    if len(proposal.files) == len(report.findings) == 1:
        (only,) = report.findings
        title = f"{only.action.capitalize()} in {only.fact.topic}: {only.fact.body}"
    drafts = all(kind_of(path) == "draft" for path in proposal.files)
    effect = "lets this text be published" if drafts else "serves this to agents"
    footer = f"Merging {effect}. Closing rejects it for good, with your last comment as the reason."
    return defused(one_line(title, 120)), f"{markdown(report)}\n\n---\n{footer}\n"


def markdown(report: Report) -> str:
    kept: list[str] = []
    room, sections = _BODY_LIMIT, list(_sections(report))
    for section in sections:
        if (room := room - len(section.encode()) - 2) < 0:
            left = counted(len(sections) - len(kept), "more section")
            kept.append(f"{left} did not fit. See {code(f'knowledge report {report.proposal.id}')}.")
            break
        kept.append(section)
    return "\n\n".join(kept)


def _sections(report: Report) -> Iterator[str]:
    yield f"**{report.summary()}**"
    yield from (f"❌ {code(str(problem), 1000)}" for problem in report.problems[:30])
    if report.proposal.files and (outside := report.proposal.outside):
        yield f"⚠️ It changes {counted(len(outside), 'file')} besides knowledge, such as {code(outside[0])}."
    yield from code_sections(report.code) if report.code else ()
    yield from (f"### Change {code(path)}\n\n{_diff(diff)}" for path, diff in report.diffs.items())
    yield from map(_finding, report.findings)
    for name, diff in report.bundles.items():
        yield f"<details><summary>A bundle changes</summary>\n\n{code(name)}\n\n{_diff(diff)}\n\n</details>"


def code_sections(report: CodeReport) -> Iterator[str]:
    for verb, touches in report.by_fact():
        fact = touches[0].fact
        reasons = "\n".join(f"- {code(each.reason, 500)} at {code(each.place)}" for each in touches)
        yield f"### {_SIGNS[verb]}{verb} {code(fact.id)} in {code(fact.path)}\n\n> {code(fact.body, 500)}\n\n{reasons}"
    if report.refuted or report.outdated:
        yield ADVICE
    if report.moved:
        yield "\n".join(
            ["### Folders that move", "", *(f"- {code(each, 500)}" for each in report.moved), "", MOVE_ADVICE]
        )
    if report.applying:
        lines = [f"- {code(each.brief)}" for each in report.applying[:LISTED]]
        lines += [f"- and {len(report.applying) - LISTED:,} more"] if report.applying[LISTED:] else []
        yield "\n".join(["### Facts that apply to these files", "", *lines])


def _finding(finding: Finding) -> str:
    fact = finding.fact
    lines = [f"### {finding.action.capitalize()} {code(fact.id)} in {code(fact.topic)}", "", f"> {code(fact.body)}", ""]
    for other in finding.nearest:
        lines.append(f"- {_SIGNS.get(other.relation or '', '')}**{finding.label(other)}** {code(other.line(), 500)}")
    lines += [f"- **{name}** {code(text, 500)}" for name, text in finding.details()]
    return "\n".join(lines)


def _diff(text: str) -> str:
    return block(text if len(text) < 8000 else f"{text[:8000]}\n… the rest is left out", "diff")
