"""What the APIs of GitHub and Gitea have in common."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from knowledge_lake.review.forges.api import Json
from knowledge_lake.review.forges.client import Forge
from knowledge_lake.review.forges.model import Pull, Remark
from knowledge_lake.text import one_line


class PullsForge(Forge):
    approval: str
    branch_field: str

    def close(self, number: int, comment: str) -> None:
        self.call("POST", f"/issues/{number}/comments", body=comment)
        self.call("PATCH", f"/pulls/{number}", state="closed")

    def reopen(self, number: int) -> Pull:
        return self._pull(self.call("PATCH", f"/pulls/{number}", state="open").json())

    def files(self, number: int) -> Iterator[str]:
        for file in self.pages(f"/pulls/{number}/files"):
            yield from filter(None, (file["filename"], file.get("previous_filename")))

    def _path(self, repository: str) -> str:
        return f"/repos/{repository}"

    def _pull(self, data: Json) -> Pull:
        head, base = data["head"], data["base"]
        state = "merged" if data.get("merged_at") else data["state"]
        return Pull(
            number=int(data["number"]),
            url=one_line(data["html_url"]),
            state=state if base["ref"] == self.trunk else "for another branch",
            branch=head[self.branch_field] if (head.get("repo") or {}).get("id") == base["repo"]["id"] else None,
            commit=head["sha"],
            updated=datetime.fromisoformat(data["updated_at"]).timestamp(),
        )

    def _new(self, branch: str, title: str, body: str) -> Json:
        return {"title": title, "head": branch, "base": self.trunk, "body": body}

    def _approve(self, number: int, commit: str) -> None:
        self.call("POST", f"/pulls/{number}/reviews", event=self.approval, commit_id=commit)

    def _remarks(self, number: int) -> Iterator[Remark]:
        for comment in self._all(f"/issues/{number}/comments"):
            yield Remark(comment["created_at"], comment["user"], comment.get("body", ""))
        for review in self._all(f"/pulls/{number}/reviews"):
            if review["state"] not in ("PENDING", "APPROVED"):  # A draft is private, and praise is no reason.
                yield Remark(review.get("submitted_at", ""), review["user"], review["body"])

    def _all(self, path: str) -> Iterable[Json]:
        return self.pages(path)
