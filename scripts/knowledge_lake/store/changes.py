"""A change to a store's files, and where it went."""

from collections.abc import Mapping
from typing import NamedTuple


class Change(NamedTuple):
    """Files to write, or to remove where they are None, by path in the store. With no files nothing is committed."""

    message: str
    files: Mapping[str, bytes | None]
    name: str | None = None  # Its id, should it become a proposal.


class Written(NamedTuple):
    """The commit on the trunk, or where the change waits for review; neither if there was nothing to write."""

    commit: str | None = None
    proposal: str | None = None


NO_CHANGE = Change("", {})
