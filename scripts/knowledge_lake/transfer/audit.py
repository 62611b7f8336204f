"""What is wrong with a repository's instruction files, and what they cost. It needs no store and writes nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from knowledge_lake.bundles.model import tokens
from knowledge_lake.errors import NotFound
from knowledge_lake.facts.drift.finding import Drift, drifts
from knowledge_lake.facts.drift.ties import Claim, ties
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.places import overlap
from knowledge_lake.facts.similarity.claims import read
from knowledge_lake.facts.similarity.relations import LONGEST, is_certain
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.text import one_line
from knowledge_lake.text.words import sentences
from knowledge_lake.transfer import blocks, finding, scopes
from knowledge_lake.transfer.finding import InstructionFile
from knowledge_lake.transfer.instructions import read_instructions
from knowledge_lake.transfer.records import Passed, Record

_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+", re.MULTILINE)
_FORBIDS = re.compile(r"(?i)\b(avoid|never|do not|don.t|instead of|rather than)\b")
_MOST_ALIKE = 20  # Sentences with the same words that one is compared with.


class Cost(NamedTuple):
    file: str
    tokens: int
    always: bool  # Agents that read this file load it in every conversation.


class Gone(NamedTuple):
    """A name that the code had when this line was written, and the commit that took it away."""

    file: str
    line: int
    name: str
    renamed: str
    commit: str
    date: str
    text: str


class Said(NamedTuple):
    file: str
    line: int
    text: str


class _Sentence(NamedTuple):
    said: Said
    headings: str  # Those that it needs to be understood.
    paths: Sequence[str]


class Audit(NamedTuple):
    files: list[Cost]  # The largest first.
    gone: list[Gone]
    contradictions: list[tuple[Said, Said]]
    passed: list[Passed]  # Files that were not read.
    notes: list[str]


def audit(folder: str | Path = ".") -> Audit:
    """Read the instruction files in and below `folder`, and compare them with the code as it is committed."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise NotFound(f"{folder} is not a folder. Give the folder of a repository.")
    top = finding.top_for(folder)
    found = list(finding.find(folder, top))
    files = [each for each in found if isinstance(each, InstructionFile)]
    records = _records(files)
    git = Git(top)
    readable, notes = _history(git)
    costs = [Cost(file.path, tokens(file.text), _scope(file).standing) for file in files]
    return Audit(
        sorted(costs, key=lambda cost: -cost.tokens),
        _gone(git, records) if readable and files else [],
        list(_contradictions([each for own in records.values() for each in own])),
        [each for each in found if isinstance(each, Passed)],
        notes if files else [],
    )


def outdated(source: Path, facts: Sequence[Fact]) -> list[tuple[str, str]]:
    """The facts just read from `source` that name lost code, each with the name. Drift sees only what goes later."""
    lines = [fact for fact in facts if "passage" in (fact.extra or {})]
    if not lines:
        return []
    git, sources = Git(top := finding.top_for(source)), {fact.source for fact in lines}
    if not _history(git)[0]:
        return []
    found = finding.find(source if source.is_dir() else source.parent, top)
    files = [each for each in found if isinstance(each, InstructionFile) and each.path in sources]
    gone = _gone(git, _records(files)) if files else []
    names = dict.fromkeys((each.file, each.name) for each in gone)
    return [
        (fact.id, name) for fact in lines for file, name in names if fact.source == file and name in _names(fact.body)
    ]


def _names(text: str) -> set[str]:
    tied = ties(Claim("", text, ""))
    return {*tied.files, *tied.symbols.values()}


def _records(files: Sequence[InstructionFile]) -> dict[InstructionFile, list[Record]]:
    return {file: [each for each in read_instructions(*file) if isinstance(each, Record)] for file in files}


def _scope(file: InstructionFile) -> scopes.Scope:
    return scopes.scope_of(file.place, scopes.split_header(blocks.tidy(file.text))[0])


def _history(git: Git) -> tuple[bool, list[str]]:
    """Whether it can be read, and why not all of it."""
    if not git.commit_of("HEAD"):
        return False, ["There is no git history here, so code that is gone was not looked for."]
    if git.maybe("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        return False, ["This clone is partial, so code that is gone was not looked for. Run it in a full clone."]
    if git("rev-parse", "--is-shallow-repository") == "true":
        return True, ["This clone is shallow, so code that went earlier is not seen. Run `git fetch --unshallow`."]
    return True, []


def _gone(git: Git, records: dict[InstructionFile, list[Record]]) -> list[Gone]:
    with ThreadPoolExecutor(4) as pool:
        lines = [each for own in pool.map(lambda file: list(_lines(git, file)), records) for each in own]
    bodies = {file.path: [each.fields["body"] for each in own] for file, own in records.items()}
    # A store that has imported these files repeats their names, and is no code.
    stores = git("ls-files", "-z", f":(glob)**/{SETTINGS}").split("\0")[:-1]
    skip = [f"{settings.removesuffix(SETTINGS)}facts/" for settings in stores]
    drifted = drifts(git, [claim._replace(id=str(at)) for at, (_, claim) in enumerate(lines)], skip=skip)
    placed = ((lines[int(drift.id)][0], drift) for drift in drifted)
    found = [
        (said, drift)
        for said, drift in placed
        if drift.name.split()[-1] in said.text and _is_relied_on(drift, bodies[said.file])
    ]
    commits = "".join(f"{drift.commit}\n" for _, drift in found).encode()
    dated = git("rev-list", "--no-walk", "--stdin", "--format=%cs", stdin=commits).split() if found else []
    dates = dict(zip(dated[1::3], dated[2::3], strict=True))
    return [
        Gone(said.file, said.line, drift.name, drift.renamed, drift.commit, dates[drift.commit], said.text)
        for said, drift in found
    ]


def _is_relied_on(drift: Drift, bodies: Sequence[str]) -> bool:
    """A name in a comment is in no passage. A symbol that a file forbids is gone because the code obeyed."""
    word = drift.name.split()[-1]
    before = [body.partition(word)[0] for body in bodies if word in body]
    clauses = (re.split(r"[.;] |\n", text)[-1] for text in before)
    return bool(before) and not (drift.kind == "symbol" and any(map(_FORBIDS.search, clauses)))


def _lines(git: Git, file: InstructionFile) -> Iterator[tuple[Said, Claim]]:
    """Each committed line, as a claim that held when it was written."""
    blamed = git.maybe("blame", "--porcelain", "-w", "-M", "--ignore-revs-file=", "--", file.path) or ""
    paths, fenced = _scope(file).paths, False
    for number, (commit, line) in enumerate(zip(_BLAMED.findall(blamed), file.text.split("\n"), strict=False), 1):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif line.strip() and commit.strip("0"):
            yield (
                Said(file.path, number, line.strip()),
                Claim("", f"```\n{line}\n```" if fenced else line, commit, paths),
            )


def _contradictions(records: Sequence[Record]) -> Iterator[tuple[Said, Said]]:
    """Sentences that have the same words, but for a figure, a denial or an opposite."""
    alike: dict[frozenset[str], list[_Sentence]] = defaultdict(list)
    for one in (sentence for record in records for sentence in _sentences(record)):
        if words := read(one.said.text).words:
            for other in alike[words][-_MOST_ALIKE:]:
                if _comparable(one, other) and is_certain(other.said.text, one.said.text):
                    yield other.said, one.said
            alike[words].append(one)


def _comparable(one: _Sentence, other: _Sentence) -> bool:
    if one.said[:2] == other.said[:2] or not overlap(one.paths, other.paths):
        return False
    if read(one.headings).denied != read(other.headings).denied:  # Such as "Don't", above what not to do.
        return False
    if one.said.file != other.said.file or read(one.said.text).quantities == read(other.said.text).quantities:
        return True
    # In one file, figures differ by heading, and among the items of a list that one lead-in introduces.
    lead, colon, _ = one.said.text.partition(": ")
    return one.headings == other.headings and not (colon and other.said.text.startswith(lead + colon))


def _sentences(record: Record) -> Iterator[_Sentence]:
    """Those of a passage, less its samples of code."""
    body: str = record.fields["body"]
    headings = "|".join(re.escape(each.rstrip(":")) for each in record.fields["extra"].get("heading", "").split(" > "))
    above = re.match(rf"(?:(?:{headings})(?: > |:\s))*", body)
    start = above.end() if above else 0
    for text in sentences(one_line(re.sub(r"(?s)```.*?```", " ", body[start:]), LONGEST)):
        if any(map(str.isalpha, text)):
            yield _Sentence(Said(record.path, record.line, text), body[:start], record.fields["paths"])
