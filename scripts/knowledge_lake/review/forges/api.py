"""Asking a forge, and putting its refusals into words."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from httpx2 import Response

from knowledge_lake.net.client import Client, NoAnswer, rate_limit
from knowledge_lake.review.forges.model import ForgeError
from knowledge_lake.text import one_line

Json = dict[str, Any]

_ACTIONS = (
    'Switch on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General, '
    "or set the secret KNOWLEDGE_PROPOSE_TOKEN."
)


class Api:
    """One repository's, with one token."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token
        self._http = Client({"Authorization": f"Bearer {token}", "Accept": "application/json"}, connect=5)

    def call(self, method: str, path: str, query: Mapping[str, Any] | None = None, **body: object) -> Response:
        try:
            answer = self._http.call(method, self._url + path, params=query, json=body or None)
        except NoAnswer as error:
            raise ForgeError(f"The forge could not be reached ({error}).") from None
        if answer.is_success and (not answer.content or "json" in answer.headers.get("content-type", "")):
            return answer
        raise self._refusal(answer)

    def get(self, path: str) -> Any:
        return self.call("GET", path).json()

    def pages(self, path: str, **query: object) -> Iterator[Json]:
        # Gitea calls the size of a page `limit`.
        # By number rather than by the link's address, which could lead the token elsewhere.
        for page in count(1):
            answer = self.call("GET", path, {"per_page": 100, "limit": 50, **query, "page": page})
            items = answer.json() or []
            yield from filter(None, items)
            if not items or "next" not in answer.links:
                return

    def _refusal(self, answer: Response) -> ForgeError:
        if (wait := rate_limit(answer)) is not None:
            return ForgeError(f"The forge's rate limit is used up for another {wait:.0f} seconds.", 429)
        said = answer.reason_phrase
        with suppress(ValueError, AttributeError, TypeError):
            data = answer.json()
            parts = (data, data.get("details"), *(data.get("errors") or ()))
            messages = (part.get("message") or part.get("error") if isinstance(part, dict) else part for part in parts)
            said = ": ".join(map(str, filter(None, messages))) or said
        said = one_line(said.replace(self._token, "…"), 300).rstrip(".")
        status, mend = answer.status_code, ""
        refusal = f"The forge answered {status}: {said}."
        if status == 403 and "rate limit" in said:  # GitHub's secondary limit may come with no header.
            status = 429
        elif status == 403 and "GitHub Actions" in said:
            mend = _ACTIONS
        elif status == 403 and "by integration" in said:
            mend = "Give the workflow or app the permissions `contents: write` and `pull-requests: write`."
        elif status in (401, 403, 404):
            mend = "Check that the token may write this repository's pull requests."
        elif answer.is_redirect:
            mend = "If the repository moved, correct the remote's URL."
        return ForgeError(f"{refusal} {mend}".strip(), status)
