"""What is done with pull requests on any forge."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import ClassVar

from knowledge_lake.review.forges.api import Api, Json
from knowledge_lake.review.forges.model import Behind, ChecksRunning, ForgeError, Pull, Remark

PAUSES = (0.25, 0.5, 1, 2, 4)  # In seconds, while the forge works something out.
_CLOSED_LIMIT = 1000  # Older ones reach a new clone as rejection records.
_STALE = re.compile(r"(.*[/: ])?(stale|rotten)", re.IGNORECASE)


class Forge(Api, ABC):
    """One repository's pull requests into its trunk. Every failure is a ForgeError."""

    folder = "/pulls"
    head_ref = "refs/pull/{}/head"
    newest_first: ClassVar[dict[str, str]]

    def __init__(self, api: str, repository: str, trunk: str, token: str, proposing_token: str = "") -> None:
        super().__init__(api + self._path(repository), token)
        self.repository, self.trunk = repository, trunk
        # Nobody may approve a pull request that their own token opened.
        self._proposer = Api(self._url, proposing_token) if proposing_token else self
        self._members: dict[int, bool] = {}

    def pulls(self, since: float | None) -> list[Pull]:
        """Those that changed at `since` or later; without it, the open ones and the last that were closed."""
        if since is None:
            return list(chain(self._listed("open"), islice(self._listed("closed"), _CLOSED_LIMIT)))
        return list(takewhile(lambda pull: pull.updated >= since, self._listed("all")))

    def pull(self, number: int) -> Pull:
        return self._pull(self.get(f"{self.folder}/{number}"))

    def open(self, branch: str, title: str, body: str) -> Pull:
        """Open a pull request, or find the one that an earlier try opened before its answer was lost."""
        try:
            return self._pull(self._proposer.call("POST", self.folder, **self._new(branch, title, body)).json())
        except ForgeError as error:
            listed = self._listed("open") if error.status in (409, 422) else ()
            if existing := next((pull for pull in listed if pull.branch == branch), None):
                return existing
            raise

    def merge(self, number: int, commit: str, *, approve: bool = True) -> bool:
        """Approve and merge exactly `commit`. False if the forge took it on for later. Raises Behind, ChecksRunning."""
        pull = self.pull(number)
        for wait in PAUSES[:3]:  # A forge learns of a push a moment after it.
            if pull.commit == commit or pull.state != "open":
                break
            time.sleep(wait)
            pull = self.pull(number)
        if pull.state != "open":
            raise ForgeError(f"{pull.url} is already {pull.state}. Run `knowledge sync`.", 405)
        if pull.commit != commit:
            raise ForgeError(f"{pull.url} has changed since it was shown. Read it again with `knowledge pending`.", 409)
        if approve:
            with suppress(ForgeError):  # Authors may not approve their own. If that matters, the merge says so.
                self._approve(number, commit)
        settings, pauses = self.get(""), iter(PAUSES)
        while True:
            try:
                return self._merge(number, commit, settings)
            except (Behind, ChecksRunning):
                raise
            except ForgeError as error:
                if error.status not in (400, 405, 409, 422):
                    raise
                if error.status == 409 or "again" not in str(error) or not (pause := next(pauses, None)):
                    raise ForgeError(f"{error} {_mend(str(error))}: {pull.url}", error.status) from None
                time.sleep(pause)  # It is still working out whether the branch merges.

    def update(self, number: int, commit: str) -> None:
        """Have the forge bring the branch up to date with the trunk, and wait until it has moved from `commit`."""
        self._update(number, commit)
        for pause in (*PAUSES, *PAUSES):
            if (pull := self.pull(number)).commit != commit:
                return
            time.sleep(pause)
        raise ForgeError(f"{pull.url} is behind {self.trunk}, and the forge has not updated it yet. Try again.")

    def decided(self, number: int) -> bool:
        """Whether a member of the team closed it, rather than a bot or an outsider."""
        closer, labels = self._closing(number)
        # A stale bot may run with a person's token; its label gives it away.
        return self._is_member(closer) and not any(map(_STALE.fullmatch, labels))

    def last_comment(self, number: int) -> str | None:
        """The last thing that a member of the team said. Agents are told it, so nobody else's words will do."""
        remarks = sorted(self._remarks(number), key=lambda remark: remark.time)
        return next((each.text for each in reversed(remarks) if each.text and self._is_member(each.user)), None)

    def _is_member(self, user: Json | None) -> bool:
        if user and user["id"] not in self._members:
            try:
                self._members[user["id"]] = self._may_write(user)
            except ForgeError as error:
                if error.status not in (403, 404):
                    raise
                self._members[user["id"]] = False
        return bool(user and self._members[user["id"]])

    def _listed(self, state: str) -> Iterator[Pull]:
        return map(self._pull, self.pages(self.folder, state=state, **self.newest_first))

    @abstractmethod
    def close(self, number: int, comment: str) -> None: ...
    @abstractmethod
    def reopen(self, number: int) -> Pull: ...
    @abstractmethod
    def files(self, number: int) -> Iterator[str]: ...
    @abstractmethod
    def _path(self, repository: str) -> str: ...
    @abstractmethod
    def _pull(self, data: Json) -> Pull: ...
    @abstractmethod
    def _new(self, branch: str, title: str, body: str) -> Json: ...
    @abstractmethod
    def _approve(self, number: int, commit: str) -> None: ...
    @abstractmethod
    def _merge(self, number: int, commit: str, settings: Json) -> bool: ...
    @abstractmethod
    def _update(self, number: int, commit: str) -> None: ...
    @abstractmethod
    def _closing(self, number: int) -> tuple[Json | None, Iterable[str]]: ...
    @abstractmethod
    def _remarks(self, number: int) -> Iterable[Remark]: ...
    @abstractmethod
    def _may_write(self, user: Json) -> bool: ...


def _mend(refusal: str) -> str:
    if "approv" not in refusal:
        return "See what holds it back"
    return (
        "Nobody can approve a pull request that their own token opened; KNOWLEDGE_PROPOSE_TOKEN opens new ones "
        "as another account. Another person must approve it"
    )
