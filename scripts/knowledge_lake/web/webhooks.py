"""Receiving signed webhooks from GitHub, Slack and PagerDuty."""

import hmac
import json
import re
from binascii import a2b_qp
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from knowledge_lake.events import Events
from knowledge_lake.web import payloads

Answer = dict[str, Any]

_IGNORED = {"status": "ignored"}
_SLACK_SKEW = 300


class Delivery(NamedTuple):
    sender: str
    secret: str
    body: bytes
    headers: Headers
    events: Events

    def payload(self, signatures: list[str], version: str, lead: str = "") -> dict[str, Any]:
        """The body as JSON, if one of the `signatures` is that of `lead` and the body."""
        expected = f"{version}={hmac.new(self.secret.encode(), lead.encode() + self.body, sha256).hexdigest()}"
        if not any(hmac.compare_digest(each.strip().encode(), expected.encode()) for each in signatures):
            raise HTTPException(401, f"The signature is missing, stale, or not made with {variable(self.sender)}.")
        try:
            payload = json.loads(_form_field(self.body) if self.body.startswith(b"payload=") else self.body)
        except (ValueError, RecursionError):
            payload = None
        if not isinstance(payload, dict):
            raise HTTPException(400, "The body is not a JSON object.")
        return payload

    def store(self, id: object, event: payloads.Reduced, **thread: Any) -> Answer:
        """`id` is what the sender repeats when it sends the event again."""
        stored = self.events.ingest_once(f"{self.sender} {id or sha256(self.body).hexdigest()}", *event, **thread)
        return {"status": "stored", "id": stored.id} if stored else {"status": "duplicate"}


def _github(delivery: Delivery) -> Answer:
    headers = delivery.headers
    payload = delivery.payload(headers.getlist("x-hub-signature-256"), "sha256")
    kind = headers.get("x-github-event", "")
    if not re.fullmatch("[a-z0-9_]{1,60}", kind):
        raise HTTPException(400, "The X-GitHub-Event header is missing or malformed.")
    if kind == "ping":
        return _IGNORED
    thread = payloads.github_thread(kind, payload)
    return delivery.store(headers.get("x-github-delivery"), payloads.github(kind, payload), **thread)


def _slack(delivery: Delivery) -> Answer:
    sent, now = delivery.headers.get("x-slack-request-timestamp", ""), delivery.events.clock().timestamp()
    fresh = re.fullmatch("[0-9]{1,12}", sent) and abs(now - int(sent)) <= _SLACK_SKEW
    payload = delivery.payload(delivery.headers.getlist("x-slack-signature") if fresh else [], "v0", f"v0:{sent}:")
    if payload.get("type") == "url_verification":
        return {"challenge": str(payload.get("challenge"))}
    event = payload.get("event")
    return delivery.store(payload.get("event_id"), payloads.slack(event)) if isinstance(event, dict) else _IGNORED


def _pagerduty(delivery: Delivery) -> Answer:
    # There are several while a secret is being replaced.
    signatures = delivery.headers.get("x-pagerduty-signature", "").split(",")
    if not isinstance(event := delivery.payload(signatures, "v1").get("event"), dict):
        raise HTTPException(400, "The body has no `event`. Use a v3 webhook subscription.")
    if event.get("event_type") == "pagey.ping":
        return _IGNORED
    return delivery.store(delivery.headers.get("x-webhook-id") or event.get("id"), payloads.pagerduty(event))


SENDERS = {"github": _github, "slack": _slack, "pagerduty": _pagerduty}


def variable(sender: str) -> str:
    """The environment variable that holds a sender's signing secret."""
    return f"KNOWLEDGE_{sender.upper()}_SECRET"


def routes(events: Events, secrets: Mapping[str, str]) -> APIRouter:
    """`secrets` maps a sender's name to its signing secret. A sender without one is refused."""
    router = APIRouter(tags=["webhooks"])

    @router.post("/webhooks/{sender}")
    async def webhook(sender: str, request: Request) -> Answer:
        """Store a signed delivery from `github`, `slack` or `pagerduty`, once."""
        if sender not in SENDERS:
            raise HTTPException(404, f"The senders are {', '.join(SENDERS)}. Send other events to /ingest.")
        if not secrets.get(sender):
            raise HTTPException(403, f"This webhook is off. Start the server with {variable(sender)} set.")
        delivery = Delivery(sender, secrets[sender], await request.body(), request.headers, events)
        return await run_in_threadpool(SENDERS[sender], delivery)

    return router


def _form_field(body: bytes) -> bytes:
    """GitHub's default content type is a form with one field."""
    value = body.partition(b"&")[0].partition(b"=")[2]
    # Quoted-printable differs only in its escape. urllib makes objects of each one: gigabytes for a body at the limit.
    return a2b_qp(value.replace(b"=", b"%3D").replace(b"+", b" ").replace(b"%", b"="))
