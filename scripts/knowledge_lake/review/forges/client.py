"""What the pull-request APIs of GitHub and Gitea have in common."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import chain, count, islice, takewhile
from typing import Any

from httpx2 import Response

from knowledge_lake.net.client import Client, NoAnswer, rate_limit
from knowledge_lake.review.forges.model import ForgeError, Pull
from knowledge_lake.text import one_line

Json = dict[str, Any]

_CLOSED_LIMIT = 1000  # Older ones reach a new clone as rejection records.
_MERGE_PAUSES = (0.25, 0.5, 1, 2, 4)


class Forge:
    """One repository's pull requests into its trunk. Every failure is a ForgeError."""

    newest_first: Mapping[str, str | int]
    approval: str

    def __init__(self, api: str, repository: str, trunk: str, token: str) -> None:
        self.repository, self.trunk, self._token = repository, trunk, token
        self._url = f"{api}/repos/{repository}"
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        self._http = Client(headers, connect=5)

    def pulls(self, since: float | None) -> list[Pull]:
        """Those that changed at `since` or later; without it, the open ones and the last that were closed."""
        if since is None:
            return list(chain(self._listed("open"), islice(self._listed("closed"), _CLOSED_LIMIT)))
        return list(takewhile(lambda pull: pull.updated >= since, self._listed("all")))

    def pull(self, number: int) -> Pull:
        return self._pull(self.call("GET", f"/pulls/{number}").json())

    def open(self, branch: str, title: str, body: str) -> Pull:
        """Open a pull request, or find the one that an earlier try opened before its answer was lost."""
        try:
            return self._pull(self.call("POST", "/pulls", title=title, head=branch, base=self.trunk, body=body).json())
        except ForgeError as error:
            listed = self._listed("open") if error.status in (409, 422) else ()
            if existing := next((pull for pull in listed if pull.branch == branch), None):
                return existing
            raise

    def merge(self, number: int, commit: str) -> None:
        """Approve and merge exactly `commit`."""
        pull = self.pull(number)
        for wait in _MERGE_PAUSES[:3]:  # A forge learns of a push a moment after it.
            if pull.commit == commit or pull.state != "open":
                break
            time.sleep(wait)
            pull = self.pull(number)
        if pull.state != "open":
            raise ForgeError(f"{pull.url} is already {pull.state}. Run `knowledge sync`.")
        if pull.commit != commit:
            raise ForgeError(f"{pull.url} has changed since it was shown. Read it again with `knowledge pending`.")
        with suppress(ForgeError):  # Authors may not approve their own; if an approval is needed, the merge says so.
            self.call("POST", f"/pulls/{number}/reviews", event=self.approval, commit_id=commit)
        settings = self.call("GET", "").json()
        for pause in (*_MERGE_PAUSES, None):
            try:
                self._merge(number, commit, settings)
                return
            except ForgeError as error:
                if error.status not in (405, 409):
                    raise
                if pause is None or error.status == 409 or "again" not in str(error):
                    mend = "Another person must approve it" if "approv" in str(error) else "See what holds it back"
                    raise ForgeError(f"{error} {mend}: {pull.url}", error.status) from None
                time.sleep(pause)  # It is still working out whether the branch merges.

    def close(self, number: int, comment: str) -> None:
        self.call("POST", f"/issues/{number}/comments", body=comment)
        self.call("PATCH", f"/pulls/{number}", state="closed")

    def last_comment(self, number: int) -> str | None:
        """The last thing that a person said."""
        comments = self._pages(f"/issues/{number}/comments", {"per_page": 100})
        said = [comment["body"] for comment in comments if (comment.get("user") or {}).get("type") != "Bot"]
        return said[-1] if said else None

    def call(self, method: str, path: str, query: Mapping[str, Any] | None = None, **body: object) -> Response:
        try:
            answer = self._http.call(method, self._url + path, params=query, json=body or None)
        except NoAnswer as error:
            raise ForgeError(f"The forge could not be reached ({error}).") from None
        if answer.is_success and (not answer.content or "json" in answer.headers.get("content-type", "")):
            return answer
        raise ForgeError(self._refusal(answer), answer.status_code)

    def _merge(self, number: int, commit: str, settings: Json) -> None:
        raise NotImplementedError

    def _branch(self, head: Json) -> str:
        raise NotImplementedError

    def _listed(self, state: str) -> Iterator[Pull]:
        return map(self._pull, self._pages("/pulls", {"state": state, **self.newest_first}))

    def _pages(self, path: str, query: Mapping[str, Any]) -> Iterator[Json]:
        # By number rather than by the link's address, which could lead the token elsewhere.
        for page in count(1):
            answer = self.call("GET", path, {**query, "page": page})
            items = answer.json()
            yield from filter(None, items)
            if not items or "next" not in answer.links:
                return

    def _pull(self, data: Json) -> Pull:
        head, base = data["head"], data["base"]
        state = "merged" if data.get("merged_at") else data["state"]
        return Pull(
            number=int(data["number"]),
            url=one_line(data["html_url"]),
            state=state if base["ref"] == self.trunk else "for another branch",
            branch=self._branch(head) if (head.get("repo") or {}).get("id") == base["repo"]["id"] else None,
            commit=head["sha"],
            updated=datetime.fromisoformat(data["updated_at"]).timestamp(),
        )

    def _refusal(self, answer: Response) -> str:
        if (wait := rate_limit(answer)) is not None:
            return f"The forge's rate limit is used up for another {wait:.0f} seconds."
        said = answer.reason_phrase
        with suppress(ValueError, KeyError, TypeError):
            said = str(answer.json()["message"]) or said
        said = one_line(said.replace(self._token, "…"), 300).rstrip(".")
        refusal = f"The forge answered {answer.status_code}: {said}."
        if answer.status_code in (401, 403, 404):
            return f"{refusal} Check that the token may write this repository's pull requests."
        if answer.is_redirect:
            return f"{refusal} If the repository moved, correct the remote's URL."
        return refusal
