"""GitLab, whose pull requests are called merge requests."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from urllib.parse import quote

from knowledge_lake.review.forges.api import Json
from knowledge_lake.review.forges.client import Forge
from knowledge_lake.review.forges.model import Behind, ChecksRunning, ForgeError, Pull, Remark
from knowledge_lake.text import one_line

_DEVELOPER = 30  # The lowest role that may push.
_TOKEN_USER = re.compile(r"(project|group)_\d+_bot\w*|service_account_\w+")
_WORKING = ("unchecked", "checking", "preparing", "approvals_syncing")
_CHECKS = ("ci_still_running", "ci_must_pass", "status_checks_must_pass")


class GitLab(Forge):
    folder, head_ref = "/merge_requests", "refs/merge-requests/{}/head"
    newest_first = {"order_by": "updated_at", "sort": "desc"}  # noqa: RUF012

    def close(self, number: int, comment: str) -> None:
        self.call("POST", f"/merge_requests/{number}/notes", body=comment)
        self.call("PUT", f"/merge_requests/{number}", state_event="close")

    def reopen(self, number: int) -> Pull:
        return self._pull(self.call("PUT", f"/merge_requests/{number}", state_event="reopen").json())

    def files(self, number: int) -> Iterator[str]:
        for diff in self.pages(f"/merge_requests/{number}/diffs", per_page=30):
            yield from (diff["new_path"], diff["old_path"])

    def _path(self, repository: str) -> str:
        return f"/projects/{quote(repository, safe='')}"

    def _listed(self, state: str) -> Iterator[Pull]:
        if state == "closed":  # Here that leaves out the merged ones.
            return (pull for pull in super()._listed("all") if pull.state != "open")
        return super()._listed("opened" if state == "open" else state)

    def _pull(self, data: Json) -> Pull:
        state = "open" if data["state"] in ("opened", "locked") else data["state"]  # Locked while it is being merged.
        return Pull(
            number=int(data["iid"]),
            url=one_line(data["web_url"]),
            state=state if data["target_branch"] == self.trunk else "for another branch",
            branch=data["source_branch"] if data["source_project_id"] == data["target_project_id"] else None,
            commit=data["sha"] or "",  # It has none for a moment after it is opened.
            updated=datetime.fromisoformat(data["updated_at"]).timestamp(),
        )

    def _new(self, branch: str, title: str, body: str) -> Json:
        text = re.sub(r"(?m)^/", "\u2060/", body)  # A line such as /merge would be obeyed.
        return {"source_branch": branch, "target_branch": self.trunk, "title": title, "description": text}

    def _approve(self, number: int, commit: str) -> None:
        self.call("POST", f"/merge_requests/{number}/approve", sha=commit)

    def _merge(self, number: int, commit: str, settings: Json) -> bool:
        # A refused merge says only "405", so the cause is read beforehand.
        data = self.get(f"/merge_requests/{number}")
        status, pipeline = data["detailed_merge_status"], (data.get("head_pipeline") or {}).get("status")
        if status in _WORKING:
            raise ForgeError("GitLab is still checking it; try again.", 405)
        if status == "need_rebase":
            raise Behind("Its branch must be rebased.")
        if status in _CHECKS and pipeline not in ("failed", "canceled"):
            raise ChecksRunning("Its pipeline has not passed yet.")
        if status != "mergeable":
            raise ForgeError(f"GitLab does not merge it: {one_line(status).replace('_', ' ')}.", 405)
        how: Json = {"sha": commit, "squash": bool(data.get("squash_on_merge"))}
        if settings.get("merge_trains_enabled"):
            self.call("POST", f"/merge_trains/merge_requests/{number}", **how)
            return False
        return bool(self.call("PUT", f"/merge_requests/{number}/merge", **how).json()["state"] == "merged")

    def _update(self, number: int, commit: str) -> None:
        self.call("PUT", f"/merge_requests/{number}/rebase")

    def _closing(self, number: int) -> tuple[Json | None, Iterable[str]]:
        data = self.get(f"/merge_requests/{number}")
        return data["closed_by"], data["labels"]

    def _remarks(self, number: int) -> Iterator[Remark]:
        for note in self.pages(f"/merge_requests/{number}/notes", sort="asc"):
            # An internal note stays out, since whoever can fetch can read a rejection.
            if not (note["system"] or note.get("internal") or note.get("confidential")):
                yield Remark(note["created_at"], note["author"], note["body"])

    def _may_write(self, user: Json) -> bool:
        is_bot = _TOKEN_USER.fullmatch(user["username"])
        return not is_bot and self.get(f"/members/all/{int(user['id'])}")["access_level"] >= _DEVELOPER
