"""A stand-in for GitLab on loopback: the same repository and rules as GitHub's, behind the merge-request API."""

import re

from tests.review.github import USERS, GitHub


def _user(user):
    return user and {"id": user["id"], "username": "project_1_bot_a1" if user["type"] == "Bot" else user["login"]}


class GitLab(GitHub):
    api, repository = "/api/v4/projects/acme%2Fplatform%2Fmemory", "/acme/platform/memory.git"
    head_ref = "refs/merge-requests/{}/head"

    def answer(self, method, path, query, body, user):
        self._follow_branches()
        number = int(found[0]) if (found := re.search(r"(?<=requests/)\d+", path)) else 0
        pull = self.pulls[number - 1] if number else None
        if pull and body.get("sha") not in (None, pull["head"]["sha"]):
            return 409, {"message": "SHA does not match HEAD of source branch"}
        route = (method, *re.sub(r"merge_requests/\d+", "MR", path).split("/")[1:])
        found = (
            self._read(route, number, pull, query) if method == "GET" else self._write(route, number, pull, body, user)
        )
        return found or (404, {"message": "404 Not found"})

    def _read(self, route, number, pull, query):
        match route:
            case ("GET",):
                return 200, {"merge_trains_enabled": "queue" in self.demands}
            case "GET", "members", "all", member if int(member) != USERS["stranger"]["id"]:
                return 200, {"access_level": 30}
            case "GET", "merge_requests":
                found = [each for each in map(self._shown, self.pulls) if query["state"] in ("all", each["state"])]
                return self._page(sorted(found, key=lambda each: each["updated_at"], reverse=True), query)
            case "GET", "MR":
                return 200, self._shown(pull) | {"head_pipeline": {"status": self.checks.replace("passed", "success")}}
            case "GET", "MR", "diffs":
                return self._page([{"old_path": name, "new_path": name} for name in self._files(pull)], query)
            case "GET", "MR", "notes":
                return self._page(list(self._notes(number)), query)
        return None

    def _write(self, route, number, pull, body, user):
        match route:
            case "POST", "merge_requests":
                fields = (body[name] for name in ("source_branch", "title", "description", "target_branch"))
                status, made = self.open(*fields, by=user)
                # It reads the branch in the background.
                return (201, self._shown(made) | {"sha": None}) if status == 201 else (409, {"message": ["Exists"]})
            case "PUT", "MR":
                state = {"close": "closed", "reopen": "open"}[body["state_event"]]
                self._touch(pull, state=state)
                self.closers[number] = USERS[user]
                return 200, self._shown(pull)
            case "POST", "MR", "approve":
                if pull["user"] == USERS[user]:
                    return 401, {"message": "401 Unauthorized"}
                self.review(number, "APPROVED", by=user)
                return 201, {}
            case "PUT", "MR", "rebase":
                self._update(pull, "main")
                return 202, {"rebase_in_progress": True}
            case "PUT", "MR", "merge":
                if self._status(pull) != "mergeable":
                    return 405, {"message": "405 Method Not Allowed"}
                self.squash(number)
                return 200, self._shown(pull)
            case "POST", "merge_trains", "MR":
                self.queue.append(number)
                return 201, [{"status": "idle"}]
            case "POST", "MR", "notes":
                return 201, {"body": self.say(number, body["body"], user)["body"]}
        return None

    def _notes(self, number):
        for each in self.comments.get(number, []):
            yield {
                "body": each["body"],
                "author": _user(each["user"]),
                "created_at": each["created_at"],
                "system": False,
            }
        last = {"author": _user(USERS["maintainer"]), "created_at": self._now()}
        yield last | {"body": "For members only.", "system": False, "internal": True}
        yield last | {"body": "mentioned in issue #1", "system": True}

    def _status(self, pull):
        if self._behind(pull):
            return "need_rebase"
        if not self._approved(pull):
            return "not_approved"
        return {"running": "ci_still_running", "failed": "ci_must_pass"}.get(self.checks, "mergeable")

    def _shown(self, pull):
        return {
            "iid": pull["number"],
            "web_url": pull["html_url"],
            "state": "merged" if pull["merged_at"] else pull["state"].replace("open", "opened"),
            "source_branch": pull["head"]["ref"],
            "target_branch": pull["base"]["ref"],
            "source_project_id": 1,
            "target_project_id": 1,
            "sha": pull["head"]["sha"],
            "updated_at": pull["updated_at"],
            "closed_by": _user(self.closers.get(pull["number"])),
            "labels": [label["name"] for label in pull["labels"]],
            "squash_on_merge": True,
            "detailed_merge_status": self._status(pull),
        }
