"""Gitea and Forgejo."""

from collections.abc import Iterable

from knowledge_lake.review.forges.api import Json
from knowledge_lake.review.forges.model import Behind, ChecksRunning, ForgeError
from knowledge_lake.review.forges.pulls import PullsForge

_FAILED = ("failure", "error")
_STYLES = {
    "merge": "allow_merge_commits",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase",
    "rebase-merge": "allow_rebase_explicit",
    "fast-forward-only": "allow_fast_forward_only_merge",
}


class Gitea(PullsForge):
    newest_first = {"sort": "recentupdate"}  # noqa: RUF012
    approval, branch_field = "APPROVED", "label"  # `ref` stops naming the branch once that is deleted.

    def _merge(self, number: int, commit: str, settings: Json) -> bool:
        try:
            # GitHub's `sha` would be ignored here, and whatever the branch holds by now merged.
            self.call("POST", f"/pulls/{number}/merge", Do=_style(settings), head_commit_id=commit)
        except ForgeError as error:
            if "is behind" in str(error) or (error.status == 500 and self._cannot_fast_forward(number, settings)):
                raise Behind(str(error)) from None
            if "status check" in str(error) and self.get(f"/commits/{commit}/status")["state"] not in _FAILED:
                raise ChecksRunning(str(error)) from None
            raise
        return True

    def _cannot_fast_forward(self, number: int, settings: Json) -> bool:
        pull = self.get(f"/pulls/{number}")
        return _style(settings) == "fast-forward-only" and bool(pull["merge_base"] != pull["base"]["sha"])

    def _update(self, number: int, commit: str) -> None:
        linear = _style(self.get("")) == "fast-forward-only"
        self.call("POST", f"/pulls/{number}/update", {"style": "rebase" if linear else "merge"})

    def _closing(self, number: int) -> tuple[Json | None, Iterable[str]]:
        closers = [event["user"] for event in self._all(f"/issues/{number}/timeline") if event["type"] == "close"]
        return closers[-1] if closers else None, (label["name"] for label in self._all(f"/issues/{number}/labels"))

    def _may_write(self, user: Json) -> bool:
        # Only an administrator may ask for another's permission.
        return any(each["id"] == user["id"] for each in self._all("/assignees"))

    def _all(self, path: str) -> Iterable[Json]:
        return self.get(path) or ()  # These come whole if no page is asked for, and have no link if one is.


def _style(settings: Json) -> str:
    allowed = [style for style, flag in _STYLES.items() if settings.get(flag)] or ["merge"]
    return next((style for style in allowed if style == settings.get("default_merge_style")), allowed[0])
