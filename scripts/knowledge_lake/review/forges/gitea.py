"""Gitea and Forgejo."""

from knowledge_lake.net.client import Client, NoAnswer
from knowledge_lake.review.forges.client import Forge, Json
from knowledge_lake.review.forges.model import ForgeError


class Gitea(Forge):
    newest_first = {"sort": "recentupdate", "limit": 50}  # noqa: RUF012
    approval = "APPROVED"

    def _merge(self, number: int, commit: str, settings: Json) -> None:
        # GitHub's `sha` would be ignored here, and whatever the branch holds by now merged.
        style = settings.get("default_merge_style") or "merge"
        self.call("POST", f"/pulls/{number}/merge", Do=style, head_commit_id=commit)

    def _branch(self, head: Json) -> str:
        return str(head["label"])  # `ref` stops naming the branch once that is deleted.


def is_gitea(home: str) -> bool:
    """Asks with no token. Raises ForgeError if there is no telling yet."""
    try:
        answer = Client(connect=5).call("GET", f"{home}/api/v1/version")
    except NoAnswer as error:
        raise ForgeError(f"{home} could not be reached ({error}).") from None
    if answer.is_server_error:
        raise ForgeError(f"{home} answered {answer.status_code}.")
    is_json = "json" in answer.headers.get("content-type", "")
    return is_json and ('"version"' in answer.text if answer.is_success else "signed in user" in answer.text)
