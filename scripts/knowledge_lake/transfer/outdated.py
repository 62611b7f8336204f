"""Lines of instruction files that name code which is gone. It needs no store."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.drift.finding import Drift, drifts
from knowledge_lake.facts.drift.ties import Claim, ties
from knowledge_lake.facts.model import Fact
from knowledge_lake.store.git import Git
from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.transfer.following import digest_of

_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+.*\n(?:[^\t].*\n)*\t(.*)", re.MULTILINE)
_FORBIDS = re.compile(r"(?i)\b(avoid|never|do not|don.t|instead of|rather than)\b")


class Gone(NamedTuple):
    """A name that the code had when this line was written, and the commit that took it away."""

    file: str
    line: int
    name: str
    renamed: str
    commit: str
    date: str
    text: str


class _Line(NamedTuple):
    file: str
    number: int
    text: str
    claim: Claim


def history(git: Git) -> tuple[bool, list[str]]:
    """Whether it can be read, and why not all of it."""
    if not git.commit_of("HEAD"):
        return False, ["There is no git history here, so code that is gone was not looked for."]
    if git.maybe("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        return False, ["This clone is partial, so code that is gone was not looked for. Run it in a full clone."]
    if git("rev-parse", "--is-shallow-repository") == "true":
        return True, ["This clone is shallow, so code that went earlier is not seen. Run `git fetch --unshallow`."]
    return True, []


def gone(git: Git, passages: Sequence[Mapping[str, Any]]) -> list[Gone]:
    """In the files that these passages are from. Each has a fact's `source`, `paths` and `body`."""
    paths = {passage["source"]: passage.get("paths", ()) for passage in passages}
    with ThreadPoolExecutor(4) as pool:
        lines = [line for own in pool.map(lambda file: list(_lines(git, file, paths[file])), paths) for line in own]
    bodies = defaultdict(list)
    for passage in passages:
        bodies[passage["source"]].append(passage["body"])
    # A store that has imported these files repeats their names, and is no code.
    stores = git("ls-files", "-z", f":(glob)**/{SETTINGS}").split("\0")[:-1]
    skip = [f"{settings.removesuffix(SETTINGS)}facts/" for settings in stores]
    found = []
    for drift in drifts(git, [line.claim._replace(id=str(at)) for at, line in enumerate(lines)], skip=skip):
        line = lines[int(drift.id)]
        if _is_relied_on(drift, line.text, bodies[line.file]):
            found.append((line, drift))
    dates = _shown(git, [drift.commit for _, drift in found], "%cs")
    return [
        Gone(line.file, line.number, drift.name, drift.renamed, drift.commit, dates[drift.commit], line.text)
        for line, drift in found
    ]


def already_lost(git: Git, facts: Sequence[Fact]) -> Iterator[tuple[str, list[str], str]]:
    """Each imported fact that names lost code: its id, those names, and the last commit that had them."""
    lines = [fact for fact in facts if digest_of(fact)]
    with suppress(KnowledgeError):  # A history that cannot be read does not fail an import.
        found = gone(git, [fact.fields() for fact in lines]) if lines and history(git)[0] else []
        parents = _shown(git, [each.commit for each in found], "%P")
        for fact in lines if found else ():
            tied = ties(Claim("", fact.body, ""))
            names = {*tied.files, *tied.symbols.values()}
            if lost := {each.name: each.commit for each in found if each.file == fact.source and each.name in names}:
                first_loss = max(lost.values(), key=list(parents).index)
                yield fact.id, list(lost), parents[first_loss].split()[0]


def _shown(git: Git, commits: Sequence[str], field: str) -> dict[str, str]:
    """One field of each commit, newest first."""
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    rows = git("rev-list", "--no-walk", "--stdin", f"--format={field}", stdin=asked).splitlines() if asked else []
    return {header.removeprefix("commit "): value for header, value in zip(rows[::2], rows[1::2], strict=True)}


def _is_relied_on(drift: Drift, line: str, bodies: Sequence[str]) -> bool:
    """A name in a comment is in no passage. A symbol that a file forbids is gone because the code obeyed."""
    word = drift.name.split()[-1]
    sentences = [re.split(r"[.;]\s", body.partition(word)[0])[-1] for body in bodies if word in body]
    is_forbidden = drift.kind == "symbol" and any(map(_FORBIDS.search, sentences))
    return word in line and bool(sentences) and not is_forbidden


def _lines(git: Git, file: str, paths: Sequence[str]) -> Iterator[_Line]:
    """Each committed line, as a claim that held when it was written."""
    blamed = git.maybe("blame", "--porcelain", "-w", "-M", "--ignore-revs-file=", "--", file) or ""
    fenced = False
    for number, (commit, line) in enumerate(_BLAMED.findall(blamed), 1):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif line.strip() and commit.strip("0"):
            yield _Line(file, number, line.strip(), Claim("", f"```\n{line}\n```" if fenced else line, commit, paths))
