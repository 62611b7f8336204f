"""The instruction files that agents without hooks read, and which facts belong in each."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from knowledge_lake.bundles.model import tokens
from knowledge_lake.facts.model import Fact
from knowledge_lake.text import counted, slug

# Each reader's rule files: the folder and the ending of their names. "agents" has a block in each AGENTS.md instead.
RULES = {
    "claude": (".claude/rules/", ".md"),
    "copilot": (".github/instructions/", ".instructions.md"),
    "cursor": (".cursor/rules/", ".mdc"),
}
READERS = ("agents", *RULES)
_HEADING = "## Team knowledge\n\nReviewed facts. `knowledge render` writes this block, so edit the facts instead.\n"


class RuleFile(NamedTuple):
    path: str  # From the top of the repository.
    front: str  # What a new file starts with.
    homes: frozenset[str]  # The folders that hold all the files to which it applies.
    facts: Sequence[Fact]


def is_ours(reader: str, path: str) -> bool:
    """Whether we might have written to a file of this name."""
    if reader == "agents":
        return path.rpartition("/")[2] == "AGENTS.md"
    folder, ending = RULES[reader]
    return path.startswith(f"{folder}knowledge-") and path.endswith(ending) and "/" not in path.removeprefix(folder)


def rule_files(reader: str, facts: Sequence[Fact], folders: Container[str]) -> Iterator[RuleFile]:
    """An AGENTS.md goes only into one of `folders`. A pinned fact is for every conversation, whatever its paths."""
    groups: dict[tuple[str, str, frozenset[str]], list[Fact]] = defaultdict(list)

    @cache
    def places(patterns: tuple[str, ...]) -> list[tuple[str, str, frozenset[str]]]:
        globs = sorted({glob for pattern in patterns for glob in _globs(pattern)})
        homes = {_home(pattern, folders) for pattern in (patterns if reader == "agents" else globs)} or {""}
        widest = [home for home in homes if not any(home.startswith(other) for other in homes - {home})]
        if reader == "agents":
            return [(f"{home}AGENTS.md", "", frozenset([home])) for home in widest]
        return [(_name(reader, globs), _front(reader, globs), frozenset(widest))]

    for fact in facts:
        patterns = () if fact.pinned else tuple(pattern for pattern in fact.paths if not pattern.startswith("!"))
        in_frontmatter = reader != "agents" and len(patterns) == len(fact.paths)
        for place in places(patterns):
            groups[place].append(fact._replace(paths=()) if in_frontmatter else fact)
    return (RuleFile(*place, group) for place, group in groups.items())


def block(facts: Sequence[Fact], budget: int) -> tuple[str, int]:
    """The text of a file's block, and how many facts it leaves out. Pins always stay, and a dispute stays whole."""
    entries, room = {}, budget
    for fact in sorted(facts, key=lambda fact: (not fact.pinned, fact.confidence != "high", fact.topic, fact.id)):
        if len(fact.body) > 4 * room and not fact.pinned:
            continue  # Wording each of 10,000 facts only to leave it out would take most of the time.
        entry = f"- {fact.entry()}\n".replace("<!--", "<\\!--")
        if fact.pinned or tokens(entry) <= room:
            entries[fact.id], room = entry, room - tokens(entry)
    cut = {fact.id for fact in facts} - entries.keys()
    cut |= {fact.id for fact in facts if fact.rivals and not fact.pinned and cut.intersection(fact.rivals)}
    note = f"\n{counted(len(cut), 'more fact')} did not fit. `knowledge search WORDS` finds them.\n" if cut else ""
    return f"{_HEADING}\n{''.join(entry for name, entry in entries.items() if name not in cut)}{note}", len(cut)


def _home(pattern: str, folders: Container[str]) -> str:
    """The deepest folder that holds all that a pattern matches."""
    names = pattern.strip("/").replace("\\", "").split("/") if "/" in pattern.rstrip("/") else []
    above = ("/".join(names[:end]) + "/" for end in range(1, len(names) + 1))
    return ["", *takewhile(lambda folder: folder in folders, above)][-1]


def _globs(pattern: str) -> list[str]:
    """A gitignore pattern also matches at any depth, and all inside a folder; a glob must say so."""
    # Readers differ on escapes, and some part globs at every comma.
    is_anchored = "/" in pattern.rstrip("/") or pattern == "**"
    glob = re.sub(r"\\.", "?", pattern.lstrip("/") if is_anchored else f"**/{pattern}")
    if glob.endswith("/"):
        return [f"{glob}**"]
    return [glob] if re.search(r"\*\*$|\*[^/]*\.[^/]+$", glob) else [glob, f"{glob}/**"]


def _name(reader: str, globs: list[str]) -> str:
    folder, ending = RULES[reader]
    place = f"{slug(globs[0])[:40].strip('-') or 'files'}-{zlib.crc32(str(globs).encode()):08x}" if globs else "always"
    return f"{folder}knowledge-{place}{ending}"


def _front(reader: str, globs: list[str]) -> str:
    if reader == "cursor":  # It does not read this as YAML, and quotes would become part of a glob.
        fields = f"globs: {','.join(globs)}\nalwaysApply: false" if globs else "alwaysApply: true"
    elif reader == "copilot":
        fields = f"applyTo: {json.dumps(','.join(globs) or '**', ensure_ascii=False)}"
    else:
        fields = f"paths: {json.dumps(globs, ensure_ascii=False)}" if globs else ""
    return f"---\n{fields}\n---\n" if fields else ""
