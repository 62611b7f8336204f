"""A pull request, whichever forge it is on."""

from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError


class Pull(NamedTuple):
    number: int
    url: str
    state: str  # open, merged or closed; lapsed if it was closed without a decision
    branch: str | None  # None if it is in a fork.
    commit: str
    updated: float


class Remark(NamedTuple):
    """A comment, or the text of a review."""

    time: str
    user: dict[str, Any] | None  # None if the account was deleted.
    text: str


class ForgeError(KnowledgeError):
    """The forge refused with this HTTP status, or could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class NoToken(ForgeError):
    """There is a forge, but nothing to sign in to it with."""


class Behind(ForgeError):
    """The forge merges only a branch that has the trunk's latest commit."""


class ChecksRunning(ForgeError):
    """The forge merges only once checks have passed, and none has failed so far."""
