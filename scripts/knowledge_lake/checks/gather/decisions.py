"""Accepted decision records in Markdown, in Nygard's layout or in MADR."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from markdown_it import MarkdownIt

from knowledge_lake.checks.gather.model import Candidate, Sources
from knowledge_lake.facts.checks.verdicts import Check
from knowledge_lake.text import one_line

_FOLDERS = [
    f"{parent}{name}"
    for parent in ("", "doc/", "docs/", "architecture/", "doc/architecture/", "docs/architecture/")
    for name in ("adr", "adrs", "ADR", "ADRs", "decisions", "decision-records", "architecture-decisions")
]
_PARSER = MarkdownIt("commonmark", {"html": False}).disable("inline")
_NO_RECORD = re.compile(r"(readme|_?index|[\W\d_]*(m?adr[\W\d_]*)?template([-_](bare|minimal|short|long))*)\.\w+", re.I)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*\n", re.DOTALL)
_NUMBER = re.compile(r"^\W*(ADR)?[-\s]*\d+[.:\]\s-]+", re.IGNORECASE)
_STATUS = re.compile(r"^[ \t*_|#>-]*status[*_ \t]*[:|\n][^\w{]{0,80}_*([^\W_]+)(.*)", re.IGNORECASE | re.MULTILINE)
_REPLACED = re.compile(r"super[sc]eded by", re.IGNORECASE)
_DECISION = re.compile(r"[\W\d]*(the |final )?(decisions?(?! (driver|maker|criteria|factor|record))|outcome)\b", re.I)
_DECIDES = re.compile(r"(?i)\b(chosen?|decided|selected|we will|going to)\b(?! (against|not)\b)")
_OPTION = re.compile(r"(?i)\boption\W{1,3}(\d+|[A-Z])\b(?=\W*($|because|\.|,))")
_LENGTH_LIMIT = 600


class _Block(NamedTuple):
    text: str
    level: int = 0  # Of a heading.
    is_code: bool = False


class _Skipped(Exception):
    """Why a record gives no fact."""


def claims(sources: Sources) -> Iterator[Candidate]:
    for folder in filter(None, dict.fromkeys([sources.text(".adr-dir").strip().rstrip("/"), *_FOLDERS])):
        for path in _files(sources, folder):
            try:
                if path.lower().endswith((".md", ".markdown", ".mdx")):
                    yield _record(sources, path)
                elif path.endswith((".rst", ".adoc", ".txt")):
                    raise _Skipped("only records in Markdown are read")
            except _Skipped as why:
                sources.skipped.setdefault(path, str(why))


def _files(sources: Sources, folder: str) -> Iterator[str]:
    """Those in the folder and in its folders. A record that has a folder to itself may be called README."""
    for name in sources.tree.names(folder):
        inner = [] if name.lower().endswith(".md") else sources.tree.names(f"{folder}/{name}")
        yield from (f"{folder}/{name}/{each}" for each in inner if name[0].isdigit() or not _NO_RECORD.fullmatch(each))
        if not inner and not _NO_RECORD.fullmatch(name):
            yield f"{folder}/{name}"


def _record(sources: Sources, path: str) -> Candidate:
    text = re.sub(r"(?s)<!--.*?-->", "", re.sub("\r\n?", "\n", sources.text(path)).replace("\xa0", " "))
    front = _FRONT_MATTER.match(text)
    header, blocks = front[1] if front else "", _blocks(text[front.end() if front else 0 :])
    status = _accepted(header, blocks)
    named = re.search(r"(?mi)^title:[ \t]*([\"']?)(.+)\1[ \t]*$", header)
    top = next((block.text for block in blocks[:3] if block.level), "")
    title = named[2] if named else "" if re.match(r"(?i)\W*(status|context|decision)\W*$", top) else top.split("\n")[0]
    title = _plain(_NUMBER.sub("", title.strip("# ") or path.rpartition("/")[2].rpartition(".")[0])).rstrip(".")
    said, quote = _decision(blocks)
    checks: list[Check] = [{"contains": status}]
    checks += [{"lacks": words} for words in ("Superseded by", "superseded by") if words not in text]
    body = f'{sources.name} accepted the decision "{title}" ({path}): {said}'
    return Candidate("decisions", path, "", body, [*checks, {"contains": quote}], status)


def _blocks(text: str) -> list[_Block]:
    """The top-level blocks, as they were typed."""
    lines = text.split("\n")
    return [
        _Block(
            "\n".join(lines[slice(*token.map)]).strip(),
            int(token.tag[1]) if token.type == "heading_open" else 0,
            token.tag == "code",
        )
        for token in _PARSER.parse(text)
        if token.map and not token.level and token.type != "hr"
    ]


def _section(blocks: list[_Block], name: re.Pattern[str]) -> list[_Block]:
    """What is under the last of the highest headings of that name, but for the title."""
    named = [
        at for at, block in enumerate(blocks) if block.level and name.match(block.text) and (at or block.level > 1)
    ]
    if not named:
        return []
    start = min(named, key=lambda at: (blocks[at].level, -at))
    ends = (at for at in range(start + 1, len(blocks)) if 0 < blocks[at].level <= blocks[start].level)
    return blocks[start : next(ends, None)]


def _accepted(header: str, blocks: list[_Block]) -> str:
    """The words that say so. Only the record's own status counts: not one in its prose or in a sample."""
    first = next((at for at, block in enumerate(blocks) if at and block.level), len(blocks))
    own = [*_section(blocks, re.compile(r"(?i)[\W\d]*status\W*$")), *blocks[:first]]
    text = "\n".join([header, *(re.sub(r"(?s)```.*?```", "", block.text) for block in own if not block.is_code)])
    if not (status := _STATUS.search(text)):
        raise _Skipped("no status is given")
    if _REPLACED.search(text):
        raise _Skipped("superseded")
    if status[1].lower() not in ("accepted", "approved", "adopted") or re.match(r" *[|/] *[a-z]+ *[|/] *\w", status[2]):
        raise _Skipped(f"the status is not accepted but {one_line(status[1] + status[2], 40).strip('*_|. ').lower()!r}")
    return one_line(text[status.start() : status.end(1)])


def _decision(blocks: list[_Block]) -> tuple[str, str]:
    """What was decided, and the words in the record that say it."""
    section = _section(blocks, _DECISION) or _section(blocks, re.compile(r"(?i)[\W\d]*(proposal|solution)\b"))
    section = list(dropwhile(lambda block: block.level or block.text.startswith("!["), section))
    if section and re.search(r"\b(options|alternatives)\b", section[0].text):  # The choice may follow the choices.
        section = section[next((at for at, block in enumerate(section) if _DECIDES.search(block.text)), 0) :]
    quote = ""
    for block in section:
        quote = one_line(f"{quote} {block.text}")
        ended = quote.rstrip("*_`\")' ").endswith((".", "!", "。"))
        if not block.level and (ended or len(quote) > 60) and not quote.rstrip("*_ ").endswith((":", "because")):
            break
    if not re.search(r"\w", quote):
        raise _Skipped("no section says what was decided")
    said = _OPTION.sub(lambda option: _named(option, blocks), _plain(quote))
    if len(said) > _LENGTH_LIMIT:
        start = said[:_LENGTH_LIMIT]
        said = (start.rpartition(". ")[0] or start.rpartition(" ")[0] or start) + " …"
    return said, quote if len(quote) <= _LENGTH_LIMIT else quote[:_LENGTH_LIMIT].rsplit(" ", 1)[0]


def _named(option: re.Match[str], blocks: list[_Block]) -> str:
    """A mere number of an option, with what the record calls it."""
    listed = "\n".join(block.text for block in _section(blocks, re.compile(r"(?i).*\b(options|alternatives)\b")))
    labelled = rf"(?im)^[\W\d]*option\W+{option[1]}\b\W+(\w.*)"
    found = re.search(labelled, "\n".join(block.text for block in blocks if not _DECIDES.search(block.text)))
    found = found or re.search(rf"(?im)^[# ]*{option[1]}[.):] +(.+)", listed)
    if not found and len(option.string) < 60:
        raise _Skipped(f"it does not say what {option[0].lower()} is")
    return f"{option[0]} ({one_line(_plain(found[1]), 200).rstrip('.')})" if found else option[0]


def _plain(markdown: str) -> str:
    return re.sub(r"\[([^][]*)\]\([^)]*\)|(?<!\S)#{2,6} ", r"\1", markdown).replace("**", "").strip()
