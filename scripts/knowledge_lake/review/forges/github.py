"""GitHub and GitHub Enterprise."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote

from knowledge_lake.review.forges.api import Json
from knowledge_lake.review.forges.client import PAUSES
from knowledge_lake.review.forges.model import Behind, ChecksRunning, ForgeError
from knowledge_lake.review.forges.pulls import PullsForge
from knowledge_lake.text import one_line

_METHODS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
_OF_METHOD = re.compile(r"not allowed|merge method|merge commits|be rebased", re.IGNORECASE)
_CHECKS = re.compile(r"status checks?\b.*\b(expected|pending|queued|in progress)")
_NO_USE_WAITING = re.compile(r"\b(failing|errored|cancelled|approving review|approval from)\b")


class GitHub(PullsForge):
    newest_first = {"sort": "updated", "direction": "desc"}  # noqa: RUF012
    approval, branch_field = "APPROVE", "ref"

    def _merge(self, number: int, commit: str, settings: Json) -> bool:
        try:
            return self._as_allowed(number, commit, settings)
        except ForgeError as error:
            if error.status != 405:
                raise
            if self.get(f"/pulls/{number}")["mergeable_state"] == "behind":
                raise Behind(str(error)) from None
            # Its own auto-merge would also take whatever a teammate pushes while the checks run.
            if _CHECKS.search(str(error)) and not _NO_USE_WAITING.search(re.sub(r'".*?"', "", str(error))):
                raise ChecksRunning(str(error)) from None
            raise

    def _as_allowed(self, number: int, commit: str, settings: Json) -> bool:
        methods, rules = [method for method, flag in _METHODS.items() if settings.get(flag) is not False], []
        with suppress(ForgeError):  # Not every plan has rulesets.
            rules = list(self.pages(f"/rules/branches/{quote(self.trunk, safe='')}"))
        for rule in rules:
            if rule["type"] == "merge_queue":
                return self._enqueue(number, commit)
            linear = ("squash", "rebase") if rule["type"] == "required_linear_history" else _METHODS
            allowed = rule.get("parameters", {}).get("allowed_merge_methods") or linear
            methods = [method for method in methods if method in allowed]
        refusals = []
        for method in methods:  # Classic protection is not among the rules, and shows only in a refusal.
            try:
                self.call("PUT", f"/pulls/{number}/merge", sha=commit, merge_method=method)
                return True
            except ForgeError as error:
                if error.status != 405:
                    raise
                if "merge queue" in str(error):
                    return self._enqueue(number, commit)
                refusals.append(error)
        none = ForgeError("The repository's settings and rules have no merge method in common.", 405)
        raise min(refusals, key=lambda error: bool(_OF_METHOD.search(str(error))), default=none)

    def _enqueue(self, number: int, commit: str) -> bool:
        path = f"/pulls/{number}/merge-async"
        result = self.call("PUT", path, sha=commit, merge_action="merge_queue").json()
        for pause in PAUSES:
            if result["status"] == "pending":
                time.sleep(pause)
                result = self.get(f"{path}/{quote(result['details']['uuid'], safe='')}")
        if result["status"] == "failed":
            raise ForgeError(f"The merge queue did not take it: {one_line(result['details']['message'], 300)}", 405)
        return bool(result["status"] == "merged")

    def _update(self, number: int, commit: str) -> None:
        self.call("PUT", f"/pulls/{number}/update-branch", expected_head_sha=commit)

    def _closing(self, number: int) -> tuple[Json | None, Iterable[str]]:
        issue = self.get(f"/issues/{number}")
        return issue.get("closed_by"), (each if isinstance(each, str) else each["name"] for each in issue["labels"])

    def _may_write(self, user: Json) -> bool:
        # `author_association` is no guide: it calls a reader a member, and a private member a stranger.
        path = f"/collaborators/{quote(user['login'], safe='')}/permission"
        return user["type"] != "Bot" and self.get(path)["permission"] in ("admin", "write")
