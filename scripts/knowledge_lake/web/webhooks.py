"""Receiving signed webhooks from GitHub, Slack and PagerDuty."""

import hmac
import json
import re
from binascii import a2b_qp
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from knowledge_lake.events import Events
from knowledge_lake.web import payloads
from knowledge_lake.web.guard import MAX_BODY

_SLACK_SKEW = 300


class WebhookEvent(NamedTuple):
    """An event, and the id that its sender repeats when it sends it again."""

    id: object
    event: payloads.Reduced
    thread: Mapping[str, Any] = {}


class Sender(NamedTuple):
    """`read` gives a delivery, or the answer to a request that holds no event."""

    max_body: int
    signed: Callable[[bytes, bytes, Headers, float], bool]
    read: Callable[[dict[str, Any], Headers], WebhookEvent | dict[str, Any]]


def _matches(signature: str, prefix: str, secret: bytes, message: bytes) -> bool:
    expected = prefix + hmac.new(secret, message, sha256).hexdigest()
    return hmac.compare_digest(signature.strip().encode(), expected.encode())


def _github_signed(secret: bytes, body: bytes, headers: Headers, now: float) -> bool:
    return _matches(headers.get("x-hub-signature-256", ""), "sha256=", secret, body)


def _slack_signed(secret: bytes, body: bytes, headers: Headers, now: float) -> bool:
    sent = headers.get("x-slack-request-timestamp", "")
    if not re.fullmatch("[0-9]{1,12}", sent) or abs(now - int(sent)) > _SLACK_SKEW:
        return False
    return _matches(headers.get("x-slack-signature", ""), "v0=", secret, f"v0:{sent}:".encode() + body)


def _pagerduty_signed(secret: bytes, body: bytes, headers: Headers, now: float) -> bool:
    # There are several while a secret is being replaced.
    return any(_matches(one, "v1=", secret, body) for one in headers.get("x-pagerduty-signature", "").split(",")[:8])


def _github(payload: dict[str, Any], headers: Headers) -> WebhookEvent | dict[str, Any]:
    kind = headers.get("x-github-event", "")
    if not re.fullmatch("[a-z0-9_]{1,60}", kind):
        raise HTTPException(400, "The X-GitHub-Event header is missing or malformed.")
    if kind == "ping":
        return _IGNORED
    event, thread = payloads.github(kind, payload), payloads.github_thread(kind, payload)
    return WebhookEvent(headers.get("x-github-delivery"), event, thread)


def _slack(payload: dict[str, Any], headers: Headers) -> WebhookEvent | dict[str, Any]:
    if payload.get("type") == "url_verification":
        return {"challenge": str(payload.get("challenge"))}
    event = payload.get("event")
    return WebhookEvent(payload.get("event_id"), payloads.slack(event)) if isinstance(event, dict) else _IGNORED


def _pagerduty(payload: dict[str, Any], headers: Headers) -> WebhookEvent | dict[str, Any]:
    if not isinstance(event := payload.get("event"), dict):
        raise HTTPException(400, "The body has no `event`. Use a v3 webhook subscription.")
    if event.get("event_type") == "pagey.ping":
        return _IGNORED
    return WebhookEvent(headers.get("x-webhook-id") or event.get("id"), payloads.pagerduty(event))


_IGNORED = {"status": "ignored"}
SENDERS = {
    "github": Sender(25 << 20, _github_signed, _github),
    "slack": Sender(MAX_BODY, _slack_signed, _slack),
    "pagerduty": Sender(MAX_BODY, _pagerduty_signed, _pagerduty),
}


def variable(sender: str) -> str:
    """The environment variable that holds a sender's signing secret."""
    return f"KNOWLEDGE_{sender.upper()}_SECRET"


def routes(events: Events, secrets: Mapping[str, str]) -> APIRouter:
    """`secrets` maps a sender's name to its signing secret. A sender without one is refused."""
    router = APIRouter(tags=["webhooks"])

    def receive(name: str, body: bytes, headers: Headers) -> dict[str, Any]:
        if not SENDERS[name].signed(secrets[name].encode(), body, headers, events.clock().timestamp()):
            raise HTTPException(401, f"The signature is missing, stale, or not made with {variable(name)}.")
        delivery = SENDERS[name].read(_payload(body), headers)
        if not isinstance(delivery, WebhookEvent):
            return delivery
        sent = f"{name} {delivery.id or sha256(body).hexdigest()}"
        event = events.ingest_once(sent, *delivery.event, **delivery.thread)
        return {"status": "stored", "id": event.id} if event else {"status": "duplicate"}

    @router.post("/webhooks/{sender}")
    async def webhook(sender: str, request: Request) -> dict[str, Any]:
        """Store a signed delivery from `github`, `slack` or `pagerduty`, once."""
        if sender not in SENDERS:
            raise HTTPException(404, f"The senders are {', '.join(SENDERS)}. Send other events to /ingest.")
        if not secrets.get(sender):
            raise HTTPException(403, f"This webhook is off. Start the server with {variable(sender)} set.")
        return await run_in_threadpool(receive, sender, await request.body(), request.headers)

    return router


def _payload(body: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(_form_field(body) if body.startswith(b"payload=") else body)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise HTTPException(400, "The body is not a JSON object.")
    return payload


def _form_field(body: bytes) -> bytes:
    """GitHub's default content type is a form with one field."""
    value = body.partition(b"&")[0].partition(b"=")[2]
    # Quoted-printable differs only in its escape. urllib makes objects of each one: gigabytes for a body at the limit.
    return a2b_qp(value.replace(b"=", b"%3D").replace(b"+", b" ").replace(b"%", b"="))
