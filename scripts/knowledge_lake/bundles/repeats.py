"""Keeping out of an instruction file what its reader gets from another one anyway."""

import re
from collections.abc import Mapping
from pathlib import Path

from knowledge_lake.bundles.into import markers
from knowledge_lake.bundles.rule_files import RuleFile
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.relevance.loaded import Loaded, with_imports
from knowledge_lake.text import start_of

# A long file is read only in part, so the end may be missing.
_BLOCK = re.compile(r"(?s){}.*?(?:{}|\Z)".format(*map(re.escape, markers("rules"))))
_RENDERED_ID = re.compile(r"(?m)^- \[(\S+)\] ")
_INCLUDES_AGENTS = re.compile(r"(?<!\S)@(\./)?AGENTS\.md\b")


def without_repeats(file: RuleFile, reader: str, top: Path, blocks: Mapping[str, str]) -> list[Fact]:
    """A file's facts, less those in its own text, and those that its reader loads anyway wherever it applies.

    `blocks` are those that are about to be written, by path, in place of what is on disk.
    """
    imported = [fact for fact in file.facts if ".md" in (fact.source or "") and not fact.marks]

    def said_in(text: str, block: str = "") -> set[str]:
        around = Loaded("", top, seen=_BLOCK.sub("", text))
        return {*_RENDERED_ID.findall(block), *(fact.id for fact in imported if around.has(fact.body))}

    def said_down_to(home: str) -> set[str]:
        folders = ["", *(home[: slash.end()] for slash in re.finditer("/", home))]
        return {name for folder in folders for name in said_in(*_loaded(reader, top, folder, blocks))}

    said = said_in(start_of(top / file.path)) | set.intersection(*map(said_down_to, file.homes))
    return [fact for fact in file.facts if fact.id not in said]


def _loaded(reader: str, top: Path, folder: str, blocks: Mapping[str, str]) -> tuple[str, str]:
    """The text that a reader loads from a folder, and our block in it if that is written for another reader."""
    agents, claude = top / folder / "AGENTS.md", top / folder / "CLAUDE.md"
    text = start_of(agents)
    block = blocks.get(f"{folder}AGENTS.md", "".join(_BLOCK.findall(text)))
    if reader == "claude":
        is_included = claude.resolve() == agents.resolve() or _INCLUDES_AGENTS.search(start_of(claude))
        return "\n".join(_BLOCK.sub("", each) for each in with_imports(claude)), block if is_included else ""
    return text, "" if reader == "agents" else block
