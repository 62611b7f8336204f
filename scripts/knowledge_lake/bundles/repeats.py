"""Keeping out of an instruction file what its reader gets from another one anyway."""

import re
from collections.abc import Callable
from functools import cache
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


class Repeats:
    """For one reader. `blocks` are those that are about to be written, by path, in place of what is on disk."""

    def __init__(self, reader: str, top: Path, blocks: dict[str, str]) -> None:
        self._reader, self._top, self._blocks = reader, top, blocks
        self._says = cache(self._said_in)

    def removed(self, file: RuleFile) -> RuleFile:
        """Without the facts that the file's own text has, or that are loaded in every folder to which it applies."""
        own = self._in_own_words(start_of(self._top / file.path))
        # For each of those folders, what is loaded in it and above it.
        loaded = [[self._says(folder) for folder in _down_to(home)] for home in file.homes]
        return file._replace(
            facts=[
                fact
                for fact in file.facts
                if not own(fact) and not all(any(says(fact) for says in chain) for chain in loaded)
            ]
        )

    def _said_in(self, folder: str) -> Callable[[Fact], bool]:
        agents, claude = self._top / folder / "AGENTS.md", self._top / folder / "CLAUDE.md"
        text = start_of(agents)
        block = self._blocks.get(f"{folder}AGENTS.md", "".join(_BLOCK.findall(text)))
        if self._reader == "agents":
            block = ""
        elif self._reader == "copilot" and folder:  # Not every Copilot reads an AGENTS.md below the top.
            text = block = ""
        elif self._reader == "claude":
            is_included = claude.resolve() == agents.resolve() or _INCLUDES_AGENTS.search(start_of(claude))
            text, block = "\n".join(_BLOCK.sub("", each) for each in with_imports(claude)), block if is_included else ""
        ids, in_own_words = set(_RENDERED_ID.findall(block)), self._in_own_words(text)
        return lambda fact: fact.id in ids or in_own_words(fact)

    def _in_own_words(self, text: str) -> Callable[[Fact], bool]:
        """Whether a fact was imported, and the text around our block still says all that there is to say of it."""
        own = Loaded("", self._top, seen=_BLOCK.sub("", text))
        return lambda fact: ".md" in (fact.source or "") and not fact.marks and own.has(fact.body)


def _down_to(folder: str) -> list[str]:
    return ["", *(folder[: slash.end()] for slash in re.finditer("/", folder))]
