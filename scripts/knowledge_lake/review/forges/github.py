"""GitHub and GitHub Enterprise."""

from knowledge_lake.review.forges.client import Forge, Json

_METHODS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}


class GitHub(Forge):
    newest_first = {"sort": "updated", "direction": "desc", "per_page": 100}  # noqa: RUF012
    approval = "APPROVE"

    def _merge(self, number: int, commit: str, settings: Json) -> None:
        method = next((method for method, flag in _METHODS.items() if settings.get(flag)), "merge")
        self.call("PUT", f"/pulls/{number}/merge", sha=commit, merge_method=method)

    def _branch(self, head: Json) -> str:
        return str(head["ref"])
