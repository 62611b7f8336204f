"""The commits that changed a fact, and who approved each and when, as far as git's history tells."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from knowledge_lake.facts.model import Fact
from knowledge_lake.store.git import Git
from knowledge_lake.text import one_line

_FORMAT = "--format=%H%x00%P%x00%an%x00%at%x00%cn%x00%ce%x00%ct%x00%B"
_PULL = re.compile(
    r"\AMerge pull request (?:#(\d+)|'.*' \(#(\d+)\) from )|\A.*\(#(\d+)\)$|^See merge request \S*!(\d+)$", re.M
)
_MERGES_PROPOSAL = re.compile(r"Approve \S+$|Merge (remote-tracking )?branch '(\S+/)?proposal[^/ ]*/\S+'(?! of )", re.M)
_PROPOSED = re.compile(r"^ *Knowledge-(Proposal|Edit): ", re.M)
_REVIEWER = re.compile(r"^(?:Reviewed|Approved)-by: ([^<\n]+)", re.M)
_GITHUB = "noreply@github.com"  # It commits every squash itself, and names nobody but the author.
_LATEST = 1 << 35  # In seconds. A commit may claim a time that no datetime can hold.


class Approval(NamedTuple):
    by: str | None  # None if only the forge knows.
    at: datetime
    pull: int | None = None  # The number of its pull request.

    def __str__(self) -> str:
        who, where = f" by {self.by}" if self.by else "", f" in #{self.pull}" if self.pull else ""
        return f"approved{who} on {self.at.date()}{where}"


class Revision(NamedTuple):
    """A commit that changed a fact."""

    commit: str
    at: datetime
    author: str
    subject: str
    approval: Approval | None = None  # If it came through review.


class _Commit(NamedTuple):
    parents: str
    author: str
    written: str
    committer: str
    address: str
    committed: str
    message: str


def revisions(git: Git, tip: str, fact: Fact) -> list[Revision]:
    """Newest first."""
    paths = (f":(literal){fact.path}", f":(glob)facts/*/{fact.id}.y*ml")  # The second follows it across topics.
    log = git("log", "--no-show-signature", "--format=%H%x00%aI%x00%an%x00%s", tip, "--", *paths)
    rows = [line.split("\0") for line in log.split("\n") if line]
    approved = approvals(git, tip, rows[-1][0]) if rows else {}
    return [Revision(name, datetime.fromisoformat(at), by, what, approved.get(name)) for name, at, by, what in rows]


def approvals(git: Git, tip: str, oldest: str | None = None) -> dict[str, Approval]:
    """By commit, for those that came through review, from one walk of the history back to `oldest`."""
    since = ("--not", f"{oldest}^@") if oldest else ()
    fields = git("log", "-z", "--no-show-signature", _FORMAT, tip, *since, "--").split("\0")
    left = {fields[at]: _Commit(*fields[at + 1 : at + 8]) for at in range(0, len(fields) - 7, 8)}
    found = {}
    # First parents first, so that what is still left behind a merge's second parent is what that merge brought.
    stack: list[tuple[str, Approval | None]] = [(tip, None)]
    while stack:
        name, around = stack.pop()
        if commit := left.pop(name, None):
            first, *others = commit.parents.split() or [""]
            approval = (_of_merge(commit) or around) if others else (around or _of_copy(commit))
            if approval:
                found[name] = approval
            stack += [*((other, approval) for other in others), (first, around)]
    return found


def _of_merge(commit: _Commit) -> Approval | None:
    is_review = _PULL.search(commit.message) or _MERGES_PROPOSAL.match(commit.message)
    return _approval(commit, commit.author) if is_review else None


def _of_copy(commit: _Commit) -> Approval | None:
    """A squash or a rebase keeps the author, and makes whoever merged it the committer."""
    copied = (commit.author, commit.written) != (commit.committer, commit.committed)
    if _PULL.search(commit.message) or (copied and _PROPOSED.search(commit.message)):
        return _approval(commit, None if commit.address == _GITHUB else commit.committer)
    return None


def _approval(commit: _Commit, merger: str | None) -> Approval:
    # Only the last paragraph: the others may quote a proposal's text.
    reviewers = ", ".join(map(str.strip, _REVIEWER.findall(commit.message.strip().rpartition("\n\n")[2])))
    pull = _PULL.search(commit.message)
    at = datetime.fromtimestamp(min(int(commit.committed or 0), _LATEST), UTC)
    return Approval(one_line(reviewers or merger or "", 100) or None, at, pull and int("".join(pull.groups(""))))
