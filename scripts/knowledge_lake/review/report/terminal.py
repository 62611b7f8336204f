"""A report as plain text, and as the commands that annotate a pull request from its check."""

from collections.abc import Iterator, Sequence

from knowledge_lake.review.report.findings import ADVICE, LISTED, MOVE_ADVICE, CodeReport, Report
from knowledge_lake.text import one_line

Line = tuple[str, str]  # A label of ours and someone's text, so that no line starts with their words.
DIFF = "|"  # The label of a diff's line, whose text is safe to print as it is.
_MOST_ANNOTATIONS = 10  # Of each level, GitHub shows no more for one step.


def sections(report: Report) -> Iterator[list[Line]]:
    proposal = report.proposal
    title = ("Branch", f"{proposal.id} by {proposal.author}")
    if proposal.files:
        title = ("Proposal", f"{title[1]}, at {proposal.commit[:10]}: {proposal.where}")
    problems = [("Problem", str(problem)) for problem in report.problems]
    outside = _first("Not knowledge", proposal.outside if proposal.files else ())
    yield [title, ("Summary", report.summary()), *problems, *outside]
    yield from code_lines(report.code) if report.code else ()
    for finding in report.findings:
        fact = finding.fact
        nearest = ((finding.label(other), other.line()) for other in finding.nearest)
        claim = [(finding.action.capitalize(), f"{fact.topic}/{fact.id}"), ("Claim", fact.body)]
        yield [*claim, *nearest, *finding.details()]
    for heading, diffs in (("File", report.diffs), ("Bundle", report.bundles)):
        for name, diff in diffs.items():
            yield [(heading, name), *((DIFF, _indented(line)) for line in diff.splitlines())]


def code_lines(code: CodeReport) -> Iterator[list[Line]]:
    for verb, touches in code.by_fact():
        yield [(verb, touches[0].brief), *(("Because", f"{each.reason} ({each.place})") for each in touches)]
    if code.refuted or code.outdated:
        yield [("To do", ADVICE)]
    if code.moved:
        yield [*_first("Moves", code.moved), ("To do", MOVE_ADVICE)]
    if code.applying:
        yield _first("Applies", [each.brief for each in code.applying])


def _first(label: str, texts: Sequence[str]) -> list[Line]:
    more = [f"{len(texts) - LISTED:,} more; --json lists them."] if texts[LISTED:] else []
    return [(label, text) for text in (*texts[:LISTED], *more)]


def annotations(reports: Sequence[Report], prefix: str) -> Iterator[str]:
    """Workflow commands for GitHub Actions. `prefix` leads from the repository's top to the store."""
    commands = [command for report in reports for command in _annotations(report, prefix)]
    for level in ("error", "warning", "notice"):
        own = [command for command in commands if command.startswith(f"::{level}")]
        if len(own) > _MOST_ANNOTATIONS:
            left = len(own) - _MOST_ANNOTATIONS + 1
            own[_MOST_ANNOTATIONS - 1 :] = [f"::{level}::{left:,} more are in the job's summary and log."]
        yield from own


def _annotations(report: Report, prefix: str) -> Iterator[str]:
    code = report.code or CodeReport(0)
    for verb, touches in code.by_fact():
        first, reasons = min(touches, key=lambda each: not each.line), "; ".join(each.reason for each in touches)
        # A deleted file has no line to show it on, so the fact's own file stands in.
        file, line = (first.file, first.line) if first.line else (prefix + first.fact.path, 1)
        yield _command("error" if verb == "Refutes" else "warning", file, line, f"{reasons}. {verb} {first.brief}")
    for each in code.applying[:3]:
        if each.line:
            yield _command("notice", each.file, each.line, f"Applies here: {each.brief}")
    for problem in report.problems:
        yield _command("error", prefix + problem.path, problem.line, f"{problem.cause}. {problem.mend}")
    for finding in report.findings:
        for other in finding.related("conflict", "duplicate"):
            text = f"{finding.label(other)} {other.line()}"
            yield _command("warning", prefix + finding.fact.path, finding.line, text)


def _indented(line: str) -> str:
    """A line of a diff with its sign and its indentation, which in YAML is meaning."""
    sign, text = line[:1].strip().ljust(1), line[1:].expandtabs()
    return sign + " " * (len(text) - len(text.lstrip(" "))) + one_line(text)


def _command(level: str, path: str, line: int, text: str) -> str:
    place, said = (one_line(part, 1000).replace("%", "%25") for part in (path, text))
    return f"::{level} file={place.replace(':', '%3A').replace(',', '%2C')},line={line}::{said}"
