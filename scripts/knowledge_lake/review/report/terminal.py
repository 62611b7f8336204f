"""A report as plain text, and as the commands that annotate a pull request from its check."""

from collections.abc import Iterator

from knowledge_lake.review.report.findings import Report, label
from knowledge_lake.text import one_line

Line = tuple[str, str]  # A label of ours and someone's text, so that no line starts with their words.
DIFF = "|"  # The label of a diff's line, whose text is safe to print as it is.


def sections(report: Report) -> Iterator[list[Line]]:
    proposal = report.proposal
    yield [
        ("Proposal", f"{proposal.id} by {proposal.author}, at {proposal.commit[:10]}: {proposal.where}"),
        ("Summary", report.summary()),
        *(("Problem", str(problem)) for problem in report.problems),
        *(("Not knowledge", path) for path in proposal.outside),
    ]
    for finding in report.findings:
        fact = finding.fact
        nearest = ((label(other), other.line()) for other in finding.nearest)
        yield [
            (finding.action.capitalize(), f"{fact.topic}/{fact.id}"),
            ("Claim", fact.body),
            *nearest,
            *finding.details(),
        ]
    for heading, diffs in (("File", report.diffs), ("Bundle", report.bundles)):
        for name, diff in diffs.items():
            yield [(heading, name), *((DIFF, _indented(line)) for line in diff.splitlines())]


def annotations(report: Report, prefix: str) -> Iterator[str]:
    """Workflow commands for GitHub Actions. `prefix` leads from the repository's top to the store."""
    for problem in report.problems:
        yield _command("error", prefix + problem.path, problem.line, f"{problem.cause}. {problem.mend}")
    for finding in report.findings:
        for other in finding.related("conflict", "duplicate"):
            yield _command("warning", prefix + finding.fact.path, finding.line, f"{label(other)} {other.line()}")


def _indented(line: str) -> str:
    """A line of a diff with its sign and its indentation, which in YAML is meaning."""
    sign, text = line[:1].strip().ljust(1), line[1:].expandtabs()
    return sign + " " * (len(text) - len(text.lstrip(" "))) + one_line(text)


def _command(level: str, path: str, line: int, text: str) -> str:
    place, said = (one_line(part, 1000).replace("%", "%25") for part in (path, text))
    return f"::{level} file={place.replace(':', '%3A').replace(',', '%2C')},line={line}::{said}"
