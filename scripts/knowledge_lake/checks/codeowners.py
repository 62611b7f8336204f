"""The CODEOWNERS format, as GitHub and GitLab read it with globs and Gitea with regular expressions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from knowledge_lake.store.layout import SETTINGS
from knowledge_lake.text import decode_loosely
from knowledge_lake.text.typed import as_name

START, END = "# knowledge:owners{} start", "# knowledge:owners{} end"
EVERYTHING = "*"
_RECORD = "# Written for {}, where the remote is."
# Where each forge looks, in order, and where a new file goes.
PLACES = {
    "github": ((".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"), ".github/CODEOWNERS"),
    "gitlab": (("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"), ".gitlab/CODEOWNERS"),
    "gitea": (("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS"), ".gitea/CODEOWNERS"),
}


class Rule(NamedTuple):
    number: int
    line: str
    pattern: str
    owners: tuple[str, ...]
    section: str  # GitLab's, whose rules never override those of another.
    heading: str = ""  # The section's line, if the owners are its default ones.

    def matches(self, path: str) -> bool:
        """As a glob: one with no inner slash matches at any depth, and `docs/*` leaves out deeper files."""
        glob, parts = self.pattern.rstrip("/").split("/"), path.split("/")
        if not glob[0]:
            glob = glob[1:]
        elif len(glob) == 1:
            glob = ["**", *glob]
        reached = {0}  # How many parts of the path the steps so far can have matched.
        for step in glob:
            if step == "**":
                reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], step)}
        return len(parts) in reached or (bool(reached) and not self.pattern.endswith("/*"))


def rules(text: str) -> Iterator[Rule]:
    """The rules that people wrote; those in our own blocks are left out."""
    section, heading, ours = "", "", False
    for number, line in enumerate(map(str.strip, re.split("\r\n?|\n", text)), 1):
        if line.startswith("# knowledge:owners"):
            ours = line.endswith("start")
        elif found := re.match(r"\^?\[([^]]+)\](\[\d+\])?(\s|$)", line):
            section, heading = found[1].lower(), line
        elif not ours and (words := _words(line)):
            inherits = len(words) == 1 and words[0][0] != "!"
            names = _words(heading.rpartition("]")[2]) if inherits else words[1:]
            owners = tuple(name.rstrip(",") for name in names if "@" in name)
            yield Rule(number, line, words[0], owners, section, heading if inherits else "")


def _words(line: str) -> list[str]:
    return re.findall(r"(?:\\.|\S)+", re.split(r"(?:^|\s)#", line)[0])


def owned_paths(owners: Mapping[str, Sequence[str]], prefix: str, file: str) -> dict[str, Sequence[str]]:
    """Each owned file, or folder with a slash at its end. The general comes first, as the last match wins."""
    general = owners.get(EVERYTHING)
    paths = dict.fromkeys((f"{prefix}facts/", f"{prefix}lake/", prefix + SETTINGS, file), general) if general else {}
    topics = sorted((as_name(topic), names) for topic, names in owners.items() if topic != EVERYTHING and names)
    return paths | {f"{prefix}facts/{topic}/": names for topic, names in topics}


def block(paths: Mapping[str, Sequence[str]], forge: str, recorded: bool) -> str:
    lines = [f"# Made by `knowledge owners` from {SETTINGS}; change it there."]
    lines += [_RECORD.format(forge)] if recorded else []
    lines += [" ".join([_pattern(path, forge), *names]) for path, names in paths.items()]
    return "\n".join(lines) + "\n"


def is_recorded(data: bytes, forge: str) -> bool:
    """Whether a block in this file names `forge` as its dialect."""
    return _RECORD.format(forge) in decode_loosely(data)


def _pattern(path: str, forge: str) -> str:
    if forge == "gitea":  # It takes one level of backslashes off before it compiles the expression.
        path = re.sub(r"[.+*?()|\[\]{}^$]", r"\\\\\g<0>", path) + (".*" if path.endswith("/") else "")
        return re.sub("[ #]", r"\\\g<0>", path)
    return "/" + re.sub(r"[ *?\[\]]", r"\\\g<0>", path)
