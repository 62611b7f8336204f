"""Accepted decision records in Markdown, in Nygard's layout or in MADR."""

import re
from collections.abc import Iterator

from knowledge_lake.checks.gather.model import Candidate, Sources
from knowledge_lake.facts.checks.verdicts import Check
from knowledge_lake.text import one_line

_FOLDERS = [
    f"{parent}{name}"
    for parent in ("", "doc/", "docs/", "architecture/", "doc/architecture/", "docs/architecture/")
    for name in ("adr", "adrs", "ADR", "decisions", "decision-records")
]
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_HEADING = re.compile(r"^#{1,6}[ \t]+(.+)$", re.MULTILINE)
_NUMBER = re.compile(r"^\W*(ADR)?[-\s]*\d+[.:\]\s-]+", re.IGNORECASE)
_ACCEPTED = re.compile(r"^[ \t*_|#-]*status\b[\s*_:|\"']{1,20}(accepted|approved)\b", re.IGNORECASE | re.MULTILINE)
_REPLACED = re.compile(r"super[sc]eded by", re.IGNORECASE)
_LENGTH_LIMIT = 600


def claims(sources: Sources) -> Iterator[Candidate]:
    for folder in filter(None, dict.fromkeys([sources.text(".adr-dir").strip().rstrip("/"), *_FOLDERS])):
        for name in sources.tree.names(folder):
            if name.endswith(".md") and not re.search("template|^readme|^index", name, re.IGNORECASE):
                yield from _record(sources, f"{folder}/{name}")


def _record(sources: Sources, path: str) -> Iterator[Candidate]:
    text = re.sub(r"<!--[^>]*-->", "", sources.text(path).replace("\r\n", "\n"))
    status = _ACCEPTED.search(text)
    parts = _HEADING.split(_FRONT_MATTER.sub("", text))[1:]  # Headings and their texts, in turn.
    if not status or not parts or _REPLACED.search(text):
        return
    title = _plain(_NUMBER.sub("", parts[0])).rstrip(".")
    sections = {heading.strip(" :*#").lower(): part for heading, part in zip(parts[::2], parts[1::2], strict=True)}
    decision = _opening(sections.get("decision") or sections.get("decision outcome") or "")
    body = f'{sources.name} accepted the decision "{title}" ({path})' + (f": {_plain(decision)}" if decision else ".")
    checks: list[Check] = [{"contains": one_line(status[0])}, {"lacks": "Superseded by"}, {"lacks": "superseded by"}]
    checks.append({"contains": decision or parts[0].strip()})
    yield Candidate("decisions", path, "", body, checks, one_line(status[0]))


def _opening(section: str) -> str:
    """The first paragraph, with the list that it introduces; nothing if it is too long to quote whole."""
    first, second, *_ = [*re.split(r"\n\s*\n", section.strip()), ""]
    ended = first.rstrip("*_`\")' ").endswith((".", "!", "。"))
    opening = one_line(first if ended or not re.match(r"\s*([-*+]|1\.) ", second) else f"{first} {second}")
    whole = len(opening) <= _LENGTH_LIMIT and not opening.endswith((":", "because"))
    return opening if whole and not re.search(r"```|^[|!]", opening) else ""


def _plain(markdown: str) -> str:
    return re.sub(r"\[([^][]*)\]\([^)]*\)", r"\1", markdown).replace("**", "").strip()
