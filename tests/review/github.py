"""A stand-in for GitHub on loopback: real git over HTTP, and the pull-request API as GitHub documents it."""

import json
import os
import re
import subprocess
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.support import git

SECRET, ROBOT = "token-of-the-tests", "token-of-the-robot"
PAGE = 2  # So that every listing is paged.
USERS = {
    login: {"id": number, "login": login, "type": "Bot" if "[bot]" in login else "User"}
    for number, login in enumerate(("maintainer", "robot", "stranger", "stale[bot]"), 1)
}
METHODS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}


class GitHub(ThreadingHTTPServer):
    """`faults` maps "METHOD /path" to the (status, headers) that its next requests get; status 0 drops the answer.

    `demands` may hold linear, current, queue and approval. Unless the protection is `classic`, rulesets tell of them.
    """

    api, repository, head_ref = "/api/v3/repos/acme/memory", "/acme/memory.git", "refs/pull/{}/head"

    def __init__(self, bare):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.bare, self.url = bare, f"http://127.0.0.1:{self.server_port}{self.repository}"
        self.pulls, self.comments, self.reviews, self.faults, self.requests = [], {}, {}, {}, []
        self.settings = {"allow_merge_commit": False, "allow_squash_merge": True, "allow_rebase_merge": False}
        self.demands, self.methods, self.classic, self.checks = set(), list(METHODS), False, "passed"
        self.queue, self.actions_may_open, self.after_update = [], True, None
        self.closers = {}
        self._clock = count(int(time.time()))
        git(bare, "config", "http.receivepack", "true")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def open(self, head, title="By hand", body="", base="main", by="maintainer"):
        if any(pull["head"]["ref"] == head and pull["state"] == "open" for pull in self.pulls):
            errors = [{"code": "custom", "message": f"A pull request already exists for acme:{head}."}]
            return 422, {"message": "Validation Failed", "errors": errors}
        number, repo = len(self.pulls) + 1, {"id": 1}
        pull = {"number": number, "html_url": f"https://github.example/acme/memory/pull/{number}", "merged_at": None}
        pull |= {"head": {"ref": head, "sha": None, "repo": repo}, "base": {"ref": base, "repo": repo}}
        self.pulls.append(pull | {"title": title, "body": body, "state": "open", "user": USERS[by], "labels": []})
        self._follow_branches()
        return 201, self.pulls[-1]

    def say(self, number, body, by="maintainer"):
        comment = {"body": body, "user": USERS[by], "created_at": self._now()}
        self.comments.setdefault(number, []).append(comment)
        return comment

    def review(self, number, state, body="", by="maintainer"):
        review = {"body": body, "user": USERS[by], "state": state, "submitted_at": self._now()}
        self.reviews.setdefault(number, []).append(review | {"commit_id": self.pulls[number - 1]["head"]["sha"]})
        return review

    def close(self, number, comment=None, by="maintainer", label=None):
        if comment:
            self.say(number, comment, by)
        labels = [{"name": label}] if label else []
        self.closers[number] = USERS[by]
        self._touch(self.pulls[number - 1], state="closed", labels=labels)

    def squash(self, number, *parents):
        pull = self.pulls[number - 1]
        git(self.bare, "branch", "-f", "main", self._joined(pull, "main", *parents))
        self._touch(pull, state="closed", merged_at=pull["updated_at"])

    def answer(self, method, path, query, body, user):
        self._follow_branches()
        number = int(found[0]) if (found := re.search(r"(?<=/)\d+", path)) else 0
        pull = self.pulls[number - 1] if number else None
        route = (method, *re.sub(r"\d+", "N", path).split("/")[1:])
        found = (
            self._read(route, number, pull, query) if method == "GET" else self._write(route, number, pull, body, user)
        )
        return found or (422, {"message": "Unprocessable Entity"})

    def _read(self, route, number, pull, query):
        match route:
            case ("GET",):
                return 200, self.settings
            case "GET", "rules", "branches", "main":
                return self._page([] if self.classic else self._rules(), query)
            case "GET", "collaborators", login, "permission":
                return 200, {"permission": "read" if login == "stranger" else "write"}
            case "GET", "pulls":
                pulls = [pull for pull in self.pulls if query["state"] in ("all", pull["state"])]
                return self._page(sorted(pulls, key=lambda pull: pull["updated_at"], reverse=True), query)
            case "GET", "pulls", "N":
                return 200, pull | {"mergeable_state": "behind" if self._behind(pull) else "unknown"}
            case "GET", "issues", "N":
                return 200, {"closed_by": self.closers.get(number), "labels": pull["labels"]}
            case "GET", "pulls", "N", "files":
                return self._page([{"filename": name} for name in self._files(pull)], query)
            case "GET", "pulls", "N", "merge-async", "a-b":
                refusal = self._unmet(pull)
                self.queue += [] if refusal else [number]
                return 200, {
                    "status": "failed" if refusal else "enqueued",
                    "details": {"message": refusal or "Queued."},
                }
            case "GET", _, "N", "comments" | "reviews" as kind:
                return self._page(getattr(self, kind).get(number, []), query)
        return None

    def _write(self, route, number, pull, body, user):
        match route:
            case "POST", "pulls" if user != "robot" and not self.actions_may_open:
                return 403, {"message": "GitHub Actions is not permitted to create or approve pull requests."}
            case "POST", "pulls" if len(body["body"]) <= 65536:
                return self.open(**body, by=user)
            case "PATCH", "pulls", "N":
                self._touch(pull, state=body["state"])
                self.closers[number] = USERS[user]
                return 200, pull
            case "POST", "pulls", "N", "reviews" if pull["user"] != USERS[user]:
                return 200, self.review(number, "APPROVED", by=user)
            case "PUT", "pulls", "N", "update-branch" if body["expected_head_sha"] == pull["head"]["sha"]:
                self._update(pull, pull["head"]["sha"], "main")
                return 202, {"message": "Updating pull request branch."}
            case "PUT", "pulls", "N", "merge" if body["sha"] != pull["head"]["sha"]:
                return 409, {"message": "Head branch was modified. Review and try the merge again."}
            case "PUT", "pulls", "N", "merge":
                if refusal := self._refusal(pull, body["merge_method"]):
                    return 405, {"message": refusal}
                self.squash(number, *[body["sha"]] * (body["merge_method"] == "merge"))
                return 200, {"merged": True}
            case "PUT", "pulls", "N", "merge-async" if body["sha"] == pull["head"]["sha"]:
                details = {"message": "Accepted.", "uuid": "a-b", "merge_method": "default"}
                details |= {"merge_action": body["merge_action"], "expected_head_sha": body["sha"]}
                return 202, {"status": "pending", "details": details}
            case "POST", "issues", "N", "comments":
                return 201, self.say(number, body["body"], user)
        return None

    def _rules(self):
        types = {"linear": "required_linear_history", "queue": "merge_queue"}
        rules = [{"type": "deletion"}, {"type": "pull_request", "parameters": {"allowed_merge_methods": self.methods}}]
        return rules + [{"type": types[name]} for name in types if name in self.demands]

    def _refusal(self, pull, method):
        if "queue" in self.demands:
            return "Changes must be made through the merge queue"
        linear = method == "merge" and "linear" in self.demands
        if linear or method not in self.methods or not self.settings[METHODS[method]]:
            return f"{method.capitalize()} commits are not allowed on this repository."
        return 'Required status check "review" is expected.' if self._behind(pull) else self._unmet(pull)

    def _unmet(self, pull):
        if not self._approved(pull):
            return "At least 1 approving review is required by reviewers with write access."
        state = {"running": "in progress", "failed": "failing"}.get(self.checks)
        return state and f'Required status check "review" is {state}.'

    def _approved(self, pull):
        approved = [each["commit_id"] for each in self.reviews.get(pull["number"], []) if each["state"] == "APPROVED"]
        return "approval" not in self.demands or pull["head"]["sha"] in approved

    def _behind(self, pull):
        return "current" in self.demands and git(self.bare, "rev-list", "main", f"^{pull['head']['sha']}")

    def _files(self, pull):
        return git(self.bare, "diff", "--name-only", f"main...{pull['head']['sha']}").splitlines()

    def _joined(self, pull, *parents):
        tree = git(self.bare, "merge-tree", "--write-tree", "main", pull["head"]["sha"])
        return git(self.bare, "commit-tree", tree, *(f"-p{each}" for each in parents), "-m", pull["title"])

    def _update(self, pull, *parents):
        git(self.bare, "branch", "-f", pull["head"]["ref"], self._joined(pull, *parents))
        if self.after_update:
            self.after_update()

    def _now(self):
        return datetime.fromtimestamp(next(self._clock), UTC).isoformat()

    def _page(self, items, query):
        end = int(query["page"]) * PAGE
        return (
            200,
            items[end - PAGE : end],
            {"Link": '<https://github.example/next>; rel="next"'} if items[end:] else {},
        )

    def _touch(self, pull, **fields):
        pull.update(fields, updated_at=self._now())

    def _follow_branches(self):
        tips = dict(map(str.split, git(self.bare, "branch", "--format=%(refname:short) %(objectname)").splitlines()))
        for pull in (pull for pull in self.pulls if pull["state"] == "open"):
            if (tip := tips.get(pull["head"]["ref"])) is None:
                self.close(pull["number"])
            elif tip != pull["head"]["sha"]:
                git(self.bare, "update-ref", self.head_ref.format(pull["number"]), tip)
                self._touch(pull, head=pull["head"] | {"sha": tip})


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path == "/api/v4/version" and "v4" in self.server.api:
            return self._send(401, {"Content-Type": "application/json"}, b'{"message":"401 Unauthorized"}')
        if not url.path.startswith(self.server.api):
            return self._git(url, sent)
        path = url.path.removeprefix(self.server.api)
        self.server.requests.append(f"{self.command} {path}")
        status, headers = (self.server.faults.get(f"{self.command} {path}") or [(None, {})]).pop(0)
        user = {f"Bearer {SECRET}": "maintainer", f"Bearer {ROBOT}": "robot"}.get(self.headers.get("Authorization"))
        if not user:
            status = 401
        data = {"message": f"Refused: {self.headers.get('Authorization')}"}
        if not status:
            done, data, *more = self.server.answer(
                self.command, path, dict(parse_qsl(url.query)), json.loads(sent or "{}"), user
            )
            if status == 0:
                return None
            status, headers = done, dict(*more)
        return self._send(status, {"Content-Type": "application/json", **headers}, json.dumps(data).encode())

    do_GET = do_POST = do_PUT = do_PATCH = handle_any

    def _git(self, url, sent):
        cgi = {
            "GIT_PROJECT_ROOT": str(self.server.bare),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path.removeprefix(self.server.repository),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        out = subprocess.run(["git", "http-backend"], input=sent, capture_output=True, env=os.environ | cgi).stdout
        head, _, body = out.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._send(int(headers.pop("Status", "200")[:3]), headers, body)

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
