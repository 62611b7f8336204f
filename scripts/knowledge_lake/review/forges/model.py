"""A pull request, whichever forge it is on."""

from typing import NamedTuple

from knowledge_lake.errors import KnowledgeError


class Pull(NamedTuple):
    number: int
    url: str
    state: str  # open, merged or closed
    branch: str | None  # None if it is in a fork.
    commit: str
    updated: float


class ForgeError(KnowledgeError):
    """The forge refused with this HTTP status, or could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class NoToken(ForgeError):
    """There is a forge, but nothing to sign in to it with."""
