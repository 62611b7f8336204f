"""What a reviewer is told of a proposal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge_lake.errors import Problem
from knowledge_lake.facts.model import Fact
from knowledge_lake.review.model import CLAIMS, Proposal
from knowledge_lake.store.layout import kind_of
from knowledge_lake.text import counted, one_line

COMPARED = 200  # So many claims of one proposal are compared with other facts.
MOVE_ADVICE = "Once this is merged, `knowledge sweep` proposes the new paths of those facts."
LISTED = 10  # So many of the facts that apply to changed code are printed.
ADVICE = "Mend each fact's file in this same change; if it is no longer true at all, set its invalidated_at."
_SHOWN_APART = ("id", "topic", "body", "evidence", "supersedes", "last_verified_at", "paths", "pinned", "not_secret")


class Finding(NamedTuple):
    """One fact of a proposal, beside what is known already."""

    fact: Fact
    action: str
    before: Fact | None = None  # The trunk's version of it.
    replaces: Sequence[Fact] = ()
    nearest: Sequence[Fact] = ()  # Each has its `relation`, and its `proposal` if it is only pending.
    rejected: str | None = None  # Why the same words were rejected before.
    line: int = 1  # Where its text starts in its file.

    def related(self, *relations: str) -> list[Fact]:
        return [fact for fact in self.nearest if fact.relation in relations]

    def label(self, other: Fact) -> str:
        """How a near fact stands to this one, in words."""
        from knowledge_lake.facts.similarity.relations import is_certain

        relation = {"conflict": "Conflicts with", "duplicate": "Duplicates"}.get(other.relation or "", "Related to")
        rivals = {*self.fact.supersedes} & {*other.supersedes}
        if other.relation == "conflict" and not rivals and not is_certain(self.fact.body, other.body):
            relation = "May conflict with"
        return f"{relation} pending" if other.status == "proposed" else relation

    def details(self) -> Iterator[tuple[str, str]]:
        """What a reviewer needs to know besides the claim, as labels and texts."""
        for text in self.fact.not_secret:
            yield "Not a secret?", f"This looks like one, and its author says that it is none: {text}"
        if self.rejected:
            yield "Rejected before", self.rejected
        if self.before:
            yield from _changes(self.before, self.fact)
        for old in self.replaces:
            yield "Replaces", old.line()
        if self.fact.pinned:
            yield "Pinned", "given to every conversation from its start"
        if self.fact.paths:
            yield "Applies to", ", ".join(self.fact.paths)
        if self.action in CLAIMS:
            for line in self.fact.evidence or ["none given"]:
                yield "Evidence", line
            for name, value in self.fact.fields().items():
                if value and name not in _SHOWN_APART:
                    yield name.replace("_", " ").capitalize(), _in_words(value)


class Touch(NamedTuple):
    """A fact, and the place in a change that bears on it. `line` is 0 if the file was deleted."""

    fact: Fact
    reason: str
    file: str  # From the top of the repository.
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def brief(self) -> str:
        return f"[{self.fact.id}] {one_line(self.fact.body, 200)}"


class CodeReport(NamedTuple):
    """What a change to `files` files of code means for the facts. A fact is in one list at most."""

    files: int
    refuted: Sequence[Touch] = ()
    outdated: Sequence[Touch] = ()  # One for each name that a fact has lost.
    applying: Sequence[Touch] = ()  # Best first.
    moved: Sequence[str] = ()  # A sentence for each folder that it moves, if facts apply there.

    def summary(self) -> str:
        refutes = f"refutes {counted(len(self.refuted), 'fact')} and " if self.refuted else ""
        outdated = len({each.fact.id for each in self.outdated})
        outdates = counted(outdated, "fact") if outdated else "no other" if refutes else "no fact"
        return f"The change to {counted(self.files, 'file')} of code {refutes}outdates {outdates}."

    def by_fact(self) -> Iterator[tuple[str, list[Touch]]]:
        """What the change does to each fact that needs mending, and where."""
        for verb, touches in (("Refutes", self.refuted), ("Outdates", self.outdated)):
            yield from ((verb, list(own)) for _, own in groupby(touches, lambda each: each.fact.id))


class Report(NamedTuple):
    """All that bears on one decision. It cannot be approved while it has problems."""

    proposal: Proposal
    findings: Sequence[Finding]  # Those that need most care come first.
    problems: Sequence[Problem]
    diffs: Mapping[str, str]  # Of the knowledge files that are not facts.
    bundles: Mapping[str, str]  # The diff of each bundle that would change.
    code: CodeReport | None = None  # If it changes more than knowledge.

    def unshown(self) -> int:
        """How many files have no diff here, as there are too many."""
        return sum(kind_of(path) != "fact" and path not in self.diffs for path in self.proposal.files)

    def summary(self) -> str:
        if self.code and not self.proposal.files:
            return self.code.summary()
        counts = {
            "problem": len(self.problems),
            "conflict": sum(bool(finding.related("conflict")) for finding in self.findings),
            "duplicate": sum(bool(finding.related("duplicate")) for finding in self.findings),
        }
        found = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
        files = self.proposal.files
        size = counted(len(files), "fact" if len(files) == len(self.findings) else "file")
        sentences = [f"{size}: {found or 'valid, with no conflict or duplicate found'}."]
        if pinned := sum(bool(fact.pinned) for fact in self.proposal.claims()):
            sentences.append(f"It pins {counted(pinned, 'fact')}.")
        if len(self.proposal.claims()) > COMPARED:
            sentences.append(f"Only the first {COMPARED} claims were compared.")
        if unshown := self.unshown():
            sentences.append(f"The changes to {counted(unshown, 'file')} are not shown.")
        return " ".join([*sentences, self.code.summary()] if self.code else sentences)


def _changes(before: Fact, after: Fact) -> Iterator[tuple[str, str]]:
    if before.body != after.body:
        yield "Was", before.body
    old, new = before.fields(), after.fields()
    for name in old | new:
        if name != "body" and old.get(name) != new.get(name):
            yield "Changes", f"{name}: {_in_words(old.get(name))} → {_in_words(new.get(name))}"


def _in_words(value: object) -> str:
    """A field's value much as it is typed."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name}: {_in_words(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_in_words, value)) or "none"
    return "none" if value is None else str(value)
