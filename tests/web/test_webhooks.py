import hmac
import json
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Events, config
from knowledge_lake.web import payloads
from knowledge_lake.web.app import create_app
from tests.support import TOKEN
from tests.web.support import served

SECRET = "It's a Secret to Everybody"
REPO = {"repository": {"full_name": "acme/billing", "id": 1, "owner": {"login": "acme"}}, "sender": {"login": "ci-bot"}}
PULL = {
    "action": "closed",
    "pull_request": {"number": 7, "title": "Retry charges", "merged": True, "body": None, "head": {"ref": "retry"}},
    **REPO,
}
MESSAGE = {
    "type": "event_callback",
    "event_id": "Ev1",
    "event": {"type": "message", "channel": "C1", "user": "U1", "text": "<!here> <#C2|ops> a &lt; b &copy=1"},
}
INCIDENT = {
    "event": {
        "id": "01",
        "event_type": "incident.triggered",
        "data": {"title": "Checkout is slow", "urgency": "high", "priority": None, "service": {"summary": "checkout"}},
    }
}


def digest(message, secret=SECRET):
    return hmac.new(secret.encode(), message, "sha256").hexdigest()


def github(body, delivery="d1", kind="pull_request", secret=SECRET):
    return {
        "x-github-event": kind,
        "x-github-delivery": delivery,
        "x-hub-signature-256": f"sha256={digest(body, secret)}",
    }


def slack(body, age=0, secret=SECRET):
    sent = str(int(config.now().timestamp()) - age)
    return {
        "x-slack-request-timestamp": sent,
        "x-slack-signature": f"v0={digest(f'v0:{sent}:'.encode() + body, secret)}",
    }


def pagerduty(body, secret=SECRET):
    return {"x-webhook-id": "w1", "x-pagerduty-signature": f"v1={digest(body, 'older')}, v1={digest(body, secret)}"}


@pytest.fixture
def events():
    return Events()


@pytest.fixture
def send(events):
    secrets = dict.fromkeys(("github", "slack", "pagerduty"), SECRET)
    with served(create_app(events, token="a-token-for-these-tests", secrets=secrets)) as client:

        def post(sender, payload, headers=None, **options):
            body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            headers = sender(body, **options) if headers is None else headers
            return client.post(f"/webhooks/{sender.__name__}", content=body, headers=headers)

        yield post


@pytest.mark.parametrize(
    ("sender", "payload", "type", "text"),
    [
        (
            github,
            PULL,
            "github.pull_request",
            "action: merged; repo: acme/billing; by: ci-bot; number: 7; title: Retry charges; branch: retry",
        ),
        (slack, MESSAGE, "slack.message", "channel: C1; from: U1; text: here ops a < b &copy=1"),
        (
            pagerduty,
            INCIDENT,
            "pagerduty.incident.triggered",
            "title: Checkout is slow; urgency: high; service: checkout",
        ),
    ],
)
def test_only_a_signed_delivery_is_stored_and_only_once(send, events, sender, payload, type, text):
    assert send(sender, payload, secret="guessed").status_code == 401
    assert send(sender, payload, headers={}).status_code == 401
    assert send(sender, payload, headers=sender(b"another body")).status_code == 401
    assert [send(sender, payload).json()["status"] for _ in range(2)] == ["stored", "duplicate"]
    assert [(event.type, event.text, event.count) for event in events.recent()] == [(type, text, 1)]


def test_deliveries_about_one_thing_form_a_thread(send, events):
    steps = [{"name": "Install", "conclusion": "success"}, {"name": "Lint", "conclusion": "failure"}]
    job = {"name": "check", "head_branch": "main", "conclusion": "failure", "steps": steps}
    alert = {"number": 3, "state": "open", "security_advisory": {"summary": "Slow regex", "severity": "critical"}}
    sent = [
        ("pull_request", {**PULL, "action": "labeled"}),
        ("pull_request", PULL),
        ("dependabot_alert", {"action": "created", "alert": alert, **REPO}),
        ("workflow_job", {"action": "completed", "workflow_job": job, **REPO}),
    ]
    for number, (kind, payload) in enumerate(sent):
        send(github, payload, kind=kind, delivery=str(number))
    send(pagerduty, INCIDENT)
    assert [(event.state, event.severity, event.superseded) for event in events.recent()] == [
        *[("open", "error", False)] * 3,
        ("resolved", None, False),
        ("open", None, True),
    ]
    assert events.recent()[1].data["failed_step"] == "Lint"


def test_any_other_github_event_names_its_parts():
    payload = {"action": "edited", "team": {"id": 1, "name": "core"}, "pages": [{"title": "Home"}, {"title": "FAQ"}]}
    _, data = payloads.github("new_kind", {**payload, "changes": {"privacy": {}}, "team_id": "1"})
    assert data == {"action": "edited", "team": "core", "pages": "Home, FAQ", "changed": "privacy"}


def test_githubs_published_signature_is_accepted(send):
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    reply = send(github, b"Hello, World!", {"x-hub-signature-256": signature})
    assert (reply.status_code, reply.json()["detail"]) == (400, "The body is not a JSON object.")


def test_githubs_form_encoding_and_large_pushes_are_read(send, events):
    commits = [{"message": f"Fix {n}\n\n" + "why " * 500} for n in range(1000)]
    push = {"ref": "refs/heads/fix/retry", "commits": commits, "head_commit": None, **REPO}
    send(github, urlencode({"payload": json.dumps(push)}).encode(), kind="push")
    assert events.recent()[0].text == (
        "action: pushed; repo: acme/billing; by: ci-bot; branch: fix/retry; commits: 1000; "
        "messages: Fix 999, Fix 998, Fix 997, Fix 996, Fix 995"
    )


def test_handshakes_are_answered_and_not_stored(send, events):
    assert send(slack, {"type": "url_verification", "challenge": "abc"}).json() == {"challenge": "abc"}
    assert send(github, {"zen": "Keep it simple."}, kind="ping").json() == {"status": "ignored"}
    assert events.count() == 0


def test_a_stale_slack_request_is_refused(send):
    assert [send(slack, MESSAGE, age=age).status_code for age in (301, -301, 299)] == [401, 401, 200]


def test_a_webhook_without_a_secret_is_off(events):
    with served(create_app(events)) as client:
        reply = client.post("/webhooks/github", content=b"{}", headers=github(b"{}", secret=""))
    assert (reply.status_code, "KNOWLEDGE_GITHUB_SECRET" in reply.text) == (403, True)


def test_a_secret_is_masked_before_long_text_is_cut():
    _, data = payloads.github("issue_comment", {"comment": {"body": "word " * 96 + TOKEN}})
    assert data["comment"].endswith("word [secret]")


_NAMES = st.sampled_from(
    ["action", "commits", "ref", "message", "pull_request", "text", "data", "title", "attachments"]
)
_ODD = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(_NAMES, inner),
    max_leaves=8,
)


@given(st.dictionaries(_NAMES, _ODD), st.sampled_from(["push", "pull_request", "star"]))
def test_a_payload_of_any_shape_becomes_an_event(payload, kind):
    events = Events()
    for reduced in (payloads.github(kind, payload), payloads.slack(payload), payloads.pagerduty(payload)):
        events.ingest(*reduced)
    assert events.count() == 3
