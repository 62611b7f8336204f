"""Bluesky, X, Discord, a model and a feed on one loopback port, each as its documentation has it."""

import hmac
import json
import re
import threading
import time
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tests.lake.feeds import rss

DID = "did:plc:q7mzx4kfw2vhn6tdjr3ybc5e"
CREDENTIALS = {
    "BLUESKY_HANDLE": "ops.example",
    **{name: f"the-{name.lower()}-of-the-tests" for name in ("BLUESKY_APP_PASSWORD", "DISCORD_BOT_TOKEN")},
    **{name: f"the-{name.lower()}-of-the-tests" for name in ("X_API_KEY", "X_API_SECRET", "POSTER_MODEL_KEY")},
    **{name: f"the-{name.lower()}-of-the-tests" for name in ("X_ACCESS_TOKEN", "X_ACCESS_TOKEN_SECRET")},
}
LIMITED = {
    "bluesky": lambda wait: ({"error": "RateLimitExceeded"}, {"ratelimit-reset": int(time.time() + wait)}),
    "x": lambda wait: ({"title": "Too Many Requests"}, {"x-rate-limit-reset": int(time.time() + wait)}),
    "discord": lambda wait: ({"message": "You are being rate limited.", "retry_after": wait + 0.01}, {}),
    "model": lambda wait: ({"error": {"message": "Rate limit reached"}}, {"retry-after": wait}),
}


def headline(prompt):
    return json.loads(re.search(r'## Write about\n- (".*?")', prompt)[1])


class Services(ThreadingHTTPServer):
    """`faults` maps the last word of a path to what its next requests meet.

    That is a status; `limited` (for a moment), `capped` (for an hour) or `expired`; `lost` or `slow`, where the work
    is done but no answer comes; `endless` or `trickle`, where the answer never ends; or a function, called first.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.records, self.tweets, self.messages, self.reactions = {}, [], {}, {}
        self.items, self.prompts, self.faults, self.logins = [], [], {}, 0
        self.write = lambda prompt: f"{headline(prompt)}, we hear."

    def posts(self, channel):
        return self.tweets if channel == "x" else [record["text"] for record in self.records.values()]

    def react(self, message, emoji, *users, kind=0):
        self.reactions.setdefault((str(message), emoji, str(kind)), []).extend(map(str, users))

    def model(self, method, path, given, authorization):
        if authorization != f"Bearer {CREDENTIALS['POSTER_MODEL_KEY']}":
            return 401, {"error": {"message": f"Incorrect API key provided: {authorization}"}}
        self.prompts.append(given["messages"][-1]["content"])
        return 200, {"choices": [{"message": {"role": "assistant", "content": self.write(self.prompts[-1])}}]}

    def bluesky(self, method, path, given, authorization):
        if (method, path) == ("POST", "/xrpc/com.atproto.server.createSession"):
            if [given["identifier"], given["password"]] != [*CREDENTIALS.values()][:2]:
                return 401, {"error": "AuthenticationRequired", "message": f"Invalid: {given['password']}"}
            self.logins += 1
            return 200, {"did": DID, "accessJwt": f"session-{self.logins}", "refreshJwt": "refresh"}
        if authorization != f"Bearer session-{self.logins}":
            return 400, {"error": "ExpiredToken", "message": "Token has expired"}
        key = given["rkey"]
        named = (given["repo"], given["collection"]) == (DID, "app.bsky.feed.post")
        if not named or not re.fullmatch("[2-7a-j][2-7a-z]{12}", key):
            return 400, {"error": "InvalidRequest"}
        if (method, path) == ("POST", "/xrpc/com.atproto.repo.createRecord"):
            if key in self.records:
                return 500, {"error": "InternalServerError"}
            self.records[key] = given["record"]
        found = {"uri": f"at://{DID}/app.bsky.feed.post/{key}", "cid": "bafy"}
        return (200, found) if key in self.records else (400, {"error": "RecordNotFound"})

    def x(self, method, path, given, authorization):
        if not self._signed(method, f"{self.url}/x{path}", authorization):
            return 401, {"title": "Unauthorized", "detail": authorization}
        self.tweets.append(given["text"])  # X refuses repeats for a while, but nothing may rest on that.
        return 201, {"data": {"id": str(1800000000000000000 + len(self.tweets)), "text": given["text"]}}

    def discord(self, method, path, given, authorization):
        if authorization != f"Bot {CREDENTIALS['DISCORD_BOT_TOKEN']}":
            return 401, {"message": "401: Unauthorized", "code": 0}
        number, emoji = re.fullmatch(r"/channels/7/messages(?:/(\d+))?(?:/reactions/(.+))?", path).groups()
        if method == "POST":
            number = str(len(self.messages) + 1)
            self.messages[number] = given | {"id": number, "edited_timestamp": None}
        if not self.messages.get(number):
            return 404, {"message": "Unknown Message", "code": 10008}
        if emoji:
            users = sorted(map(int, self.reactions.get((number, emoji, given.get("type", "0")), [])))
            later = [{"id": str(user)} for user in users if user > int(given.get("after", 0))]
            return 200, later[: int(given.get("limit", 25))]
        shown = [{"emoji": {"id": None, "name": key[1]}} for key in self.reactions if key[0] == number]
        return 200, self.messages[number] | ({"reactions": shown} if shown else {})

    def _signed(self, method, url, authorization):
        """RFC 5849, section 3.4."""
        fields = dict(re.findall(r'(\w+)="([^"]*)"', authorization))
        signature = unquote(fields.pop("oauth_signature", ""))
        parts = (method, url, "&".join(f"{name}={value}" for name, value in sorted(fields.items())))
        key = f"{CREDENTIALS['X_API_SECRET']}&{CREDENTIALS['X_ACCESS_TOKEN_SECRET']}"
        expected = hmac.digest(key.encode(), "&".join(quote(part, safe="") for part in parts).encode(), "sha1")
        owners = (fields.get("oauth_consumer_key"), fields.get("oauth_token"))
        return signature == b64encode(expected).decode() and set(owners) < set(CREDENTIALS.values())


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path == "/feed":
            return self._send(200, rss(*self.server.items))
        service, path = re.fullmatch(r"/(\w+)(.*)", unquote(url.path)).groups()
        fault = (self.server.faults.get(re.split("[./]", path)[-1]) or [None]).pop(0)
        if callable(fault):
            fault = fault()
        if fault in ("limited", "capped"):
            return self._send(429, *LIMITED[service](3600 if fault == "capped" else 0))
        if fault in ("endless", "trickle"):
            return self._send_for_ever(*((b" " * 65536, 0) if fault == "endless" else (b" ", 0.02)))
        if isinstance(fault, int | tuple):
            return self._send(*(fault if isinstance(fault, tuple) else (fault, {"title": "Trouble"})))
        given = json.loads(sent) if sent else dict(parse_qsl(url.query))
        authorization = "" if fault == "expired" else self.headers.get("Authorization", "")
        answer = getattr(self.server, service)(self.command, path, given, authorization)
        if fault == "slow":
            self.rfile.read()  # Until the client gives up.
        return None if fault in ("lost", "slow") else self._send(*answer)

    do_GET = do_POST = handle_any

    def _send(self, status, data, headers=None):
        body = (data if isinstance(data, str) else json.dumps(data)).encode()
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def _send_for_ever(self, piece, pause):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):
            while True:
                self.wfile.write(piece)
                threading.Event().wait(pause)

    def log_message(self, *_):
        pass
