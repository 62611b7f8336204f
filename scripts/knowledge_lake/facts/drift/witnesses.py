"""Where the code has what a claim names, so that a hook can notice its loss by reading a few files."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowledge_lake.facts import globs
from knowledge_lake.facts.drift.code import FEW, Code
from knowledge_lake.facts.drift.ties import Claim, ties


class Witness(NamedTuple):
    kind: str
    name: str
    file: str  # A folder's ends in a slash.
    text: str = ""  # To look for in the file.
    checksum: int | None = None  # Of that file, so that a hook need not look while it is the same.


def witnesses(code: Code, claim: Claim, starts: Sequence[str]) -> Iterator[Witness]:
    """A name that many files have is left out: no one edit takes it away. Names may start from `starts`."""
    tied = ties(claim)
    for name in tied.named_files:
        files = code.named(name)
        files = next(filter(None, ([file for file in files if file == at + name] for at in starts)), files)
        folders = {f"/{file}".partition(f"/{name}/")[0] + f"/{name}/" for file in files if f"/{name}/" in f"/{file}"}
        places = sorted(folder[1:] for folder in folders) or files
        yield from (Witness("path", name, place) for place in places if len(places) <= FEW)
    for symbol, name in tied.symbols.items():
        files = code.symbols.get(symbol, [])
        yield from (Witness("symbol", name, file, symbol) for file in files if len(files) <= FEW)


def its_files(code: Code, claim: Claim, found: list[Witness]) -> list[str]:
    """What is most narrowly a claim's code: the files that it names or that have its symbols, or else its folders."""
    folders = [each.file[:-1] for each in found if each.file.endswith("/")]
    files = [each.file for each in found if not each.file.endswith("/")]
    return files or folders or [*filter(code.named, map(globs.anchor, claim.paths))]
